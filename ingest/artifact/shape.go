package artifact

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/ingest/artifact/internal/record"
)

// shape is what a row is, by its fields.
type shape int

const (
	unknownShape shape = iota
	benchmarkRow
	clientResult
	evalRow
	harnessResult // lm-eval's results file
	publishedRow  // from a dashboard's API, or our export
	pageRow       // from the CSV of /inference
	pageEvalRow   // from the CSV of /evaluation
	otherPageRow  // from the CSV of a page that shows no measurements
	changelogFile
	statsFile
)

func shapeOf(r record.Record) shape {
	switch {
	case r.Has("hardware") && r.Has("conc", "task") && r.Has("metrics", "spec_method"):
		return publishedRow
	case r.Has("task") && r.Has("em_strict", "em_flexible", "score", "infrastructure_success"):
		return evalRow
	case r.Has("tput_per_gpu", "request_metrics", "num_requests_total", "benchmark_outcome") && r.Has("hw", "conc", "users", "model"):
		return benchmarkRow
	case r.Has("output_throughput") && r.Has("completed", "max_concurrency"):
		return clientResult
	case r.Get("results").IsObject() && r.Has("lm_eval_version", "n-samples", "configs", "config", "result_format"),
		r.Has("result_format") && r.Has("integration_error"):
		return harnessResult
	case r.Has("hw") && r.Has("conc", "users", "tp"), r.Has("tput_per_gpu"):
		return benchmarkRow
	case r.Has("entries") && r.Has("base_ref", "head_ref"):
		return changelogFile
	case len(r) > 0 && r[0].Record().Has("n_success"):
		return statsFile
	}
	return pageShapeOf(r)
}

var (
	errParquet = errors.New("it is a Parquet file, which only an import can read")
	errEmpty   = errors.New("it is empty")
	rowLimits  = record.Limits{Depth: MaxJSONDepth, Rows: MaxRows}
)

func isParquet(content string) bool {
	return strings.HasPrefix(content, "PAR1") && strings.HasSuffix(content, "PAR1")
}

// table reads a member as JSON or CSV, whatever its name says.
func (m *member) table() (record.Table, error) {
	content, err := m.content()
	if err != nil {
		return record.Table{}, err
	}
	return readTable(content)
}

func readTable(content string) (record.Table, error) {
	if isParquet(content) {
		return record.Table{}, errParquet
	}
	text, err := record.Text(content)
	switch trimmed := strings.TrimSpace(text); {
	case err != nil:
		return record.Table{}, err
	case trimmed == "":
		return record.Table{}, errEmpty
	case trimmed == "null":
		return record.ReadJSON("[]", rowLimits)
	case record.LooksLikeJSON(text):
		return record.ReadJSON(text, rowLimits, "benchmarks", "evaluations", "points", "evals", "rows", "data", "results")
	}
	return record.ReadCSV(text, rowLimits, record.Columns{
		IsHeader: func(header record.Record) bool { return shapeOf(header) != unknownShape },
		IsText:   func(name string) bool { return slices.Contains(textColumns, name) },
	})
}

var textColumns = strings.Fields(`
	model model_key hw hardware prefill_hardware decode_hardware framework precision spec_method spec_decoding task
	image fingerprint recipe_fingerprint offload_mode offload_backend credit`)

// hasOwnDate is true where the date field is the day of measurement.
func hasOwnDate(r record.Record, s shape) bool {
	return s == publishedRow || s == pageRow && isOurPage(r)
}

// tidyRows gives a table's rows with booleans and dates in one spelling, and
// fails if any of them could be read in two ways.
func tidyRows(table record.Table, visit func(number int, r record.Record, s shape)) error {
	var order record.DayOrder
	surveyed := false
	number := 0
	for r := range table.Rows {
		number++
		s := shapeOf(r)
		var err error
		if table.Raw == nil {
			r, err = spellBooleans(r)
		}
		if err == nil && hasOwnDate(r, s) {
			var dated record.Record
			dated, err = spellDates(r, order)
			if err != nil && !surveyed {
				order = dayOrderOf(table)
				surveyed = true
				dated, err = spellDates(r, order)
			}
			r = dated
		}
		if err != nil {
			return fmt.Errorf("in row %d, %w", number, err)
		}
		visit(number, r, s)
	}
	return nil
}

var dateFields = []string{"date", "run_started_at", "timestamp"}

func dayOrderOf(table record.Table) (order record.DayOrder) {
	for r := range table.Rows {
		for _, name := range dateFields {
			order.Observe(r.Get(name))
		}
	}
	return order
}

func spellDates(r record.Record, order record.DayOrder) (record.Record, error) {
	var changed []record.Field
	for _, name := range dateFields {
		value := r.Get(name)
		t, err := value.Time(order)
		if err != nil {
			return nil, err
		}
		layout := "2006-01-02T15:04:05.999999999Z"
		if name == "date" {
			layout = "2006-01-02"
		}
		if text := t.Format(layout); !t.IsZero() && text != value.Verbatim() {
			changed = append(changed, textField(name, text))
		}
	}
	return r.With(changed...), nil
}

// spellBooleans reads the ways in which spreadsheets write yes and no.
func spellBooleans(r record.Record) (record.Record, error) {
	var changed []record.Field
	for _, f := range r {
		if _, plain := f.Bool(); plain || f.Absent() || !isBooleanField(f.Name) {
			continue
		}
		switch word := f.Lower(); word {
		case "1", "yes", "y", "t", "on", "wahr", "vrai", "verdadero":
			changed = append(changed, boolField(f.Name, true))
		case "0", "no", "n", "f", "off", "none", "falsch", "faux", "falso":
			changed = append(changed, boolField(f.Name, false))
		default:
			if !strings.Contains(word, "prefill=") {
				return nil, fmt.Errorf("%s is %.40q: write true or false", f.Name, f.Text())
			}
		}
	}
	return r.With(changed...), nil
}

func isBooleanField(name string) bool {
	switch name {
	case "disagg", "disaggregated", "is_multinode", "append_only", "evals_only":
		return true
	}
	return strings.HasSuffix(name, "dp_attention")
}

func field(name string, value record.Value) record.Field {
	return record.Field{Name: name, Value: value}
}

func textField(name, text string) record.Field { return field(name, record.String(text)) }

func boolField(name string, truth bool) record.Field { return field(name, record.Bool(truth)) }

func numberField[N int | float64](name string, number N) record.Field {
	return field(name, record.Number(float64(number)))
}
