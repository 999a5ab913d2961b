package result

import (
	"encoding/json"
	"iter"
	"math"
	"slices"
	"sort"
	"strconv"
	"strings"
	"unicode"
)

// Metrics is a read-only set of named, finite numbers. A missing number is
// absent, never 0. Points of one shape may share Names.
type Metrics struct {
	// Names is sorted, and Values is in the same order.
	Names  []string
	Values []float64
}

// NewMetrics copies the finite values of a map. A blank key, or one with a
// control character, is no name: a store may use those as separators.
func NewMetrics(values map[string]float64) Metrics {
	m := Metrics{Names: make([]string, 0, len(values)), Values: make([]float64, 0, len(values))}
	for name, value := range values {
		if !math.IsNaN(value) && !math.IsInf(value, 0) && name != "" && !strings.ContainsFunc(name, unicode.IsControl) {
			m.Names = append(m.Names, name)
		}
	}
	slices.Sort(m.Names)
	for _, name := range m.Names {
		m.Values = append(m.Values, values[name])
	}
	return m
}

// Get gives a value, and whether the set has it.
func (m Metrics) Get(name string) (float64, bool) {
	if i := sort.SearchStrings(m.Names, name); i < len(m.Names) && m.Names[i] == name {
		return m.Values[i], true
	}
	return 0, false
}

// All yields the metrics in name order.
func (m Metrics) All() iter.Seq2[string, float64] {
	return func(yield func(string, float64) bool) {
		for i, name := range m.Names {
			if !yield(name, m.Values[i]) {
				return
			}
		}
	}
}

// MarshalJSON writes the set as one object.
func (m Metrics) MarshalJSON() ([]byte, error) { return m.AppendJSON(nil, nil), nil }

// AppendJSON appends the metrics that pass a test as one object; a nil test
// passes all. It is the hot path of the read API, and writes by hand because
// BenchmarkMetricsJSON shows that to be several times as fast as encoding/json.
func (m Metrics) AppendJSON(out []byte, keep func(name string) bool) []byte {
	out = append(out, '{')
	for i, name := range m.Names {
		if keep != nil && !keep(name) {
			continue
		}
		if out[len(out)-1] != '{' {
			out = append(out, ',')
		}
		out = AppendJSONString(out, name)
		out = append(out, ':')
		out = appendNumber(out, m.Values[i])
	}
	return append(out, '}')
}

// AppendJSONString appends text as a JSON string.
func AppendJSONString(out []byte, text string) []byte {
	for i := range len(text) {
		if c := text[i]; c < ' ' || c > '~' || c == '"' || c == '\\' || c == '<' {
			quoted, _ := json.Marshal(text) // a string always marshals
			return append(out, quoted...)
		}
	}
	out = append(out, '"')
	out = append(out, text...)
	return append(out, '"')
}

// appendNumber appends the shortest digits that read back as the same number.
func appendNumber(out []byte, v float64) []byte {
	if size := math.Abs(v); size != 0 && (size < 1e-6 || size >= 1e21) {
		return strconv.AppendFloat(out, v, 'e', -1, 64)
	}
	return strconv.AppendFloat(out, v, 'f', -1, 64)
}

// UnmarshalJSON reads what MarshalJSON writes.
func (m *Metrics) UnmarshalJSON(data []byte) error {
	var values map[string]float64
	if err := json.Unmarshal(data, &values); err != nil {
		return err
	}
	*m = NewMetrics(values)
	return nil
}

// RequestFailures gives how many of a point's requests failed, and of how
// many, leaving out the warm-up. Both are 0 when the row does not say.
func (m Metrics) RequestFailures() (failed, measured float64) {
	total, ok := m.Get("request_accounting_records_total")
	if completed, ofClient := m.Get("completed"); ofClient && !ok {
		sent, _ := m.Get("num_prompts")
		failed, _ = m.Get("failed")
		failed = max(failed, sent-completed, 0)
		return failed, completed + failed
	}
	if !ok {
		measured, _ = m.Get("benchmark_outcome_requested")
		failed, _ = m.Get("benchmark_outcome_failed")
		return min(failed, measured), measured
	}
	warmup, _ := m.Get("request_accounting_records_warmup_dropped")
	measured = max(total-warmup, 0)
	// The error count includes warm-up errors, so it is only an upper bound.
	failed, hasErrors := m.Get("request_accounting_records_error_dropped")
	if profiled, ok := m.Get("request_accounting_records_profiled"); ok && (!hasErrors || measured-profiled < failed) {
		failed = measured - profiled
	}
	return max(min(failed, measured), 0), measured
}

// HasManyFailures reports whether over one in twenty of a point's measured requests failed.
func (m Metrics) HasManyFailures() bool {
	failed, measured := m.RequestFailures()
	return failed > measured/20
}
