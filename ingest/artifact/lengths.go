package artifact

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"
	"regexp"
	"slices"
	"strconv"

	"github.com/curvehouse/curvehouse/ingest/artifact/internal/record"
	"github.com/curvehouse/curvehouse/store/result"
)

// length is the input or the output of a workload.
type length struct {
	field, word string
	// total is the field that counts the tokens of all requests.
	total string
	of    func(*result.Scenario) *int
}

var lengths = [2]length{
	{field: "isl", word: "input", total: "total_input_tokens", of: func(s *result.Scenario) *int { return &s.ISL }},
	{field: "osl", word: "output", total: "total_output_tokens", of: func(s *result.Scenario) *int { return &s.OSL }},
}

// lengthSlack is how far requests may average from the length that they stand for. The benchmark's own are a tenth under.
const lengthSlack = 0.25

func bearsOut(average, stated float64) bool { return math.Abs(average-stated) <= lengthSlack*stated }

// average gives the tokens in a request, or 0 if the row does not say.
func (l length) average(r record.Record) float64 {
	total, _ := r.Get(l.total).Float()
	if completed, _ := r.Get("completed").Float(); completed > 0 {
		return total / completed
	}
	return 0
}

var labelledLengths = regexp.MustCompile(`(?i)(?:^|[^a-z])isl[_=-]?(\d{1,7})[_-]osl[_=-]?(\d{1,7})(?:[_./-]|$)`)

// lengthsOf gives the lengths in a file's name, written as the benchmark writes them, if its requests bear them out. It also
// gives what they average.
func lengthsOf(c *candidate, r record.Record) (named, averages record.Record) {
	inName, _ := scenarioInName(c.from.name)
	if match := labelledLengths.FindStringSubmatch(c.from.name); match != nil {
		inName.ISL, _ = strconv.Atoi(match[1])
		inName.OSL, _ = strconv.Atoi(match[2])
	}
	for _, l := range lengths {
		average, stated := l.average(r), *l.of(&inName)
		if average <= 0 {
			continue
		}
		averages = averages.With(numberField(l.field, max(math.Round(average), 1)))
		if bearsOut(average, float64(stated)) {
			named = named.With(numberField(l.field, stated))
		}
	}
	return named, averages
}

// averaged is a point with a length that only its token totals give.
type averaged struct {
	*candidate
	dataset string
	tokens  float64
}

func (d *decoder) holdAverages(c *candidate, r *row, own record.Record) {
	for i, l := range lengths {
		if r.givers[l.field] == result.GivenAverage {
			d.averaged[i] = append(d.averaged[i], averaged{candidate: c, dataset: own.Get("dataset_name").Text(), tokens: l.average(own)})
		}
	}
}

// noteAverages reports the lengths of a row that will not be among those that are settled.
func noteAverages(c *candidate, r *row) {
	for _, l := range lengths {
		if r.givers[l.field] == result.GivenAverage && !isAgentic(r.Record) {
			c.from.report.note(l.field, r.Get(l.field).Text(), result.GivenAverage)
		}
	}
}

// settleLengths puts the points of one sweep on one curve, although their requests average a little differently.
func (d *decoder) settleLengths() {
	for i, l := range lengths {
		points := slices.DeleteFunc(d.averaged[i], func(a averaged) bool { return !a.admitted })
		slices.SortStableFunc(points, func(a, b averaged) int {
			return cmp.Or(cmp.Compare(a.point.Model, b.point.Model), cmp.Compare(a.dataset, b.dataset), cmp.Compare(a.tokens, b.tokens))
		})
		for start, end := 0, 1; start < len(points); end++ {
			if end == len(points) || !points[end].follows(points[end-1]) {
				d.settleLength(l, points[start:end])
				start = end
			}
		}
	}
	d.points = slices.DeleteFunc(d.points, func(c *candidate) bool { return c.fate != "" })
}

// The averages of one workload may lie sweepSlack apart, or noiseSlack if they are whole or are of one setup.
const sweepSlack, noiseSlack = 0.15, 0.02

func (a averaged) follows(before averaged) bool {
	return a.point.Model == before.point.Model && a.dataset == before.dataset && a.tokens <= (1+sweepSlack)*before.tokens
}

// settleLength is given points whose averages rise in small steps.
func (d *decoder) settleLength(l length, points []averaged) {
	first, last := points[0], points[len(points)-1]
	whole := !slices.ContainsFunc(points, func(a averaged) bool { return a.tokens != math.Round(a.tokens) })
	at, step := widestStep(points)
	if whole && step > 1+noiseSlack || sweepsLength(l, points) {
		d.settleLength(l, points[:at])
		d.settleLength(l, points[at:])
		return
	}
	if last.tokens > (1+2*sweepSlack)*first.tokens {
		for _, a := range points {
			r := new(row)
			r.asks(l.field, fmt.Sprintf("and the averages, from %.0f to %.0f tokens, do not show which rows share one",
				first.tokens, last.tokens))
			r.rejects(a.candidate)
			d.admit(a.candidate)
		}
		return
	}
	sum := 0.0
	for _, a := range points {
		sum += a.tokens
	}
	mean := max(int(math.Round(sum/float64(len(points)))), 1)
	for _, a := range points {
		*l.of(&a.point.Scenario) = mean
		a.from.report.note(l.field, strconv.Itoa(mean), result.GivenAverage)
	}
	if !whole || first.tokens != last.tokens {
		d.problem("%s: no %s length is stated, so %s is %d, which the requests average. Give %s if they stand for another.",
			andOthers(first.describeRow(), len(points)-1), l.word, l.field, mean, l.field)
	}
}

// widestStep finds the point whose average is the most times that of the one before.
func widestStep(points []averaged) (at int, ratio float64) {
	for i := 1; i < len(points); i++ {
		if step := points[i].tokens / points[i-1].tokens; step > ratio {
			at, ratio = i, step
		}
	}
	return at, ratio
}

// sweepsLength reports whether one setup was measured at two of the averages, which then cannot be one length.
func sweepsLength(l length, points []averaged) bool {
	shortest := map[result.Identity]float64{}
	for _, a := range points {
		setup := a.point.Identity
		*l.of(&setup.Scenario) = 0
		// The other length may be an average that is not settled yet, so only its size counts.
		for _, other := range lengths {
			*other.of(&setup.Scenario) = bits.Len(uint(*other.of(&setup.Scenario) * 4 / 3))
		}
		if shortest[setup] = cmp.Or(shortest[setup], a.tokens); a.tokens > (1+noiseSlack)*shortest[setup] {
			return true
		}
	}
	return false
}
