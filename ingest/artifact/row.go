package artifact

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/curvehouse/curvehouse/ingest/artifact/internal/record"
	"github.com/curvehouse/curvehouse/store/result"
)

// row reads a record's fields and notes every one that is unusable, so that a
// rejection can name them all.
type row struct {
	record.Record
	faults  []string
	missing []string
	// instructed is set if its file has a reading. givers then says where its main fields came from.
	instructed bool
	givers     map[string]result.Giver
}

func (r *row) fault(format string, args ...any) {
	if fault := fmt.Sprintf(format, args...); !slices.Contains(r.faults, fault) {
		r.faults = append(r.faults, fault)
	}
}

func (r *row) lacks(name string) { r.asks(name, "or blank") }

// asks faults a row for want of a field, and says why it needs one.
func (r *row) asks(name, why string) {
	r.missing = append(r.missing, name)
	r.fault("%s is missing %s", name, why)
}

// required gives a name that the row must have.
func (r *row) required(name string) string {
	text := r.Get(name).Keyword()
	if text == "" {
		r.lacks(name)
	}
	return text
}

// count gives a whole number, or 0 when the row has none.
func (r *row) count(names ...string) int {
	value := r.Get(names...)
	n, ok := value.Int()
	if !value.Absent() && (!ok || n > math.MaxInt32) {
		r.fault("%s is %.40q, not a whole number", names[0], value.Verbatim())
		return 0
	}
	return int(n)
}

func (r *row) positive(names ...string) int {
	n := r.count(names...)
	if value := r.Get(names...); value.Absent() {
		r.lacks(names[0])
	} else if number, ok := value.Float(); ok && number == 0 {
		r.fault("%s is 0", names[0])
	}
	return n
}

// rejects gives the candidate its fate if any field was unusable.
func (r *row) rejects(c *candidate) bool {
	if len(r.faults) > 0 {
		c.fate = result.Rejected
		c.reason = strings.Join(r.faults, "; ")
		c.missing = r.missing
	}
	return len(r.faults) > 0
}

var lengthsInName = regexp.MustCompile(`(?i)[_-](\d{1,4})k(\d{1,4})k(?:[_./-]|$)`)

// scenarioInName reads lengths such as _8k1k from the first name that has them.
func scenarioInName(names ...string) (result.Scenario, bool) {
	for _, name := range names {
		if match := lengthsInName.FindStringSubmatch(name); match != nil {
			in, _ := strconv.Atoi(match[1])
			out, _ := strconv.Atoi(match[2])
			return result.Scenario{ISL: in * 1024, OSL: out * 1024}, true
		}
	}
	return result.Scenario{}, false
}

// withLengthsFromName serves the early rows, which do not give their lengths.
func withLengthsFromName(r record.Record, names ...string) record.Record {
	if !r.Get("isl").Absent() && !r.Get("osl").Absent() {
		return r
	}
	if lengths, ok := scenarioInName(names...); ok {
		return r.Fill(numberField("isl", lengths.ISL), numberField("osl", lengths.OSL))
	}
	return r
}
