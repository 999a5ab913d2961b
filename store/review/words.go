package review

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/curvehouse/curvehouse/store/internal/words"
	"github.com/curvehouse/curvehouse/store/result"
)

// Plural gives "1 curve" or "3 curves".
func Plural(n int, noun string) string { return words.Plural(n, noun) }

// agreeing gives the form of a verb that goes with a count.
func agreeing(n int, singular, plural string) string {
	if n == 1 {
		return singular
	}
	return plural
}

// Number writes a figure for people: about four digits, thousands separated.
func Number(v float64) string { return words.Number(v) }

// Percent writes a signed change: +12%, −0.4%.
func Percent(change float64) string {
	digits := strconv.FormatFloat(math.Abs(change), 'f', 1, 64)
	if math.Abs(change) >= 9.95 {
		digits = Number(math.Round(math.Abs(change)))
	}
	switch {
	case digits == "0.0":
		return "0.0%"
	case change < 0:
		return "−" + digits + "%"
	}
	return "+" + digits + "%"
}

// magnitude writes a change without its sign: 12%.
func magnitude(change float64) string { return strings.TrimLeft(Percent(change), "+−") }

// Title gives the verdict as a heading: "Not comparable".
func (v Verdict) Title() string {
	return strings.ToUpper(string(v[:1])) + strings.ReplaceAll(string(v[1:]), "_", " ")
}

// Change gives a curve's change in a few words.
func (c *Curve) Change() string {
	switch {
	case c.Method == ByDominance && c.Verdict == Better:
		return "ahead on both axes"
	case c.Method == ByDominance:
		return "behind on both axes"
	case c.ChangePct == nil && c.Verdict == New:
		return "no baseline"
	case c.OtherDataset():
		return "another dataset"
	case c.ChangePct == nil:
		return "nothing in common"
	}
	return Percent(*c.ChangePct)
}

// Spread says where along interactivity the change lies, when that is uneven.
func (c *Curve) Spread() string {
	if c.ThirdsPct == nil || !c.Verdict.Changed() || slices.Max(c.ThirdsPct[:])-slices.Min(c.ThirdsPct[:]) < 5 {
		return ""
	}
	return fmt.Sprintf("%s at low interactivity, %s in the middle, %s at high",
		Percent(c.ThirdsPct[0]), Percent(c.ThirdsPct[1]), Percent(c.ThirdsPct[2]))
}

// extremeThird gives the third that gains most, or else the one that loses most, with its change.
func (c *Curve) extremeThird(gain bool) (name string, change float64) {
	change = slices.Min(c.ThirdsPct[:])
	if gain {
		change = slices.Max(c.ThirdsPct[:])
	}
	return []string{"slowest", "middle", "fastest"}[slices.Index(c.ThirdsPct[:], change)], change
}

// MergeOutcome says what a merge did with the sweep that it reuses, by the sweep's present state.
func MergeOutcome(sweepID string, state result.State) string {
	switch state {
	case result.Official:
		return "published run " + sweepID
	case result.Retracted:
		return "reused run " + sweepID + ", which has been retracted"
	}
	return "reused run " + sweepID + ", which is not published"
}

func (r *Review) finding() string {
	if r.Sweep != nil {
		return "this merge " + MergeOutcome(r.Sweep.RunID, r.Sweep.Run.State) + "."
	}
	if r.Run.ReusedRunID != "" {
		return "this merge reuses run " + r.Run.ReusedRunID + ", whose review judges the results."
	}
	if r.Run.NothingToPublish != "" {
		return "this merge has nothing to publish, as " + r.Run.NothingToPublish + "."
	}
	text := r.curveClause()
	if r.against != "" && r.Verdict != New && r.Verdict != NoResults {
		text += ", against " + r.against
	}
	return text + ". " + r.evalSentence()
}

func (r *Review) curveClause() string {
	n := r.Count(r.Verdict)
	curves := Plural(n, "curve")
	if n < len(r.Curves) {
		curves = fmt.Sprintf("%d of %d curves", n, len(r.Curves))
	}
	switch r.Verdict {
	case NoResults:
		return "this run has no benchmark points"
	case New:
		if r.against != "" {
			return "the chosen baseline, " + r.against + ", has no match for " + curves
		}
		return "no published baseline for " + curves
	case NotComparable:
		return r.whyNotComparable() + " on " + curves
	case Unchanged:
		return fmt.Sprintf("within the ±%g%% noise band on %s", r.Band, curves)
	case Mixed:
		if len(r.Curves) == 1 && r.Curves[0].Spread() != "" {
			return "throughput per GPU is " + r.Curves[0].Spread()
		}
		return r.tally()
	}
	return r.changes(r.Curves[:n]) + " on " + curves
}

// whyNotComparable is for a run none of whose curves can be compared.
func (r *Review) whyNotComparable() string {
	const otherDataset, apart = "another dataset than the baseline's", "no shared interactivity range or point with the baseline"
	switch {
	case !slices.ContainsFunc(r.Curves, func(c Curve) bool { return c.OtherDataset() }):
		return apart
	case len(r.unmatched()) == 0:
		return otherDataset
	}
	return otherDataset + ", or " + apart + ","
}

// changes sums up the curves that carry the run's verdict.
func (r *Review) changes(curves []Curve) string {
	var changes []float64
	basis := "at equal " + curves[0].AxisName()
	if slices.ContainsFunc(curves, func(c Curve) bool { return c.Axis != curves[0].Axis }) {
		basis = "at equal interactivity"
	}
	for i := range curves {
		if c := &curves[i]; c.ChangePct != nil {
			changes = append(changes, *c.ChangePct)
		}
	}
	if len(changes) == 0 {
		return curves[0].Change()
	}
	if !slices.ContainsFunc(curves, func(c Curve) bool { return c.Method == ByOverlap }) {
		basis = "at equal concurrency"
	}
	text := Percent(slices.Min(changes))
	if highest := Percent(slices.Max(changes)); highest != text {
		text += " to " + highest
	}
	text += " throughput per GPU " + basis
	if len(curves) == 1 && math.Abs(changes[0]) <= r.Band && curves[0].Spread() != "" {
		third, change := curves[0].extremeThird(r.Verdict == Better)
		text += " (" + Percent(change) + " in the " + third + " third)"
	}
	return text
}

// tally gives "2 curves better, 1 worse, 5 unchanged".
func (r *Review) tally() string {
	var parts []string
	for _, v := range []Verdict{Better, Worse, Mixed, Unchanged, New, NotComparable} {
		n := r.Count(v)
		if n == 0 {
			continue
		}
		word := strings.ToLower(v.Title())
		if v == Mixed {
			word = "both faster and slower"
		}
		count := strconv.Itoa(n)
		if len(parts) == 0 {
			count = Plural(n, "curve")
		}
		parts = append(parts, count+" "+word)
	}
	return strings.Join(parts, ", ")
}

func (r *Review) evalSentence() string {
	failed := 0
	for _, e := range r.Evals {
		if !e.Passed {
			failed++
		}
	}
	unrun := Plural(len(r.FailedEvals), "eval") + " could not run"
	switch {
	case len(r.FailedEvals) > 0 && len(r.Evals) == 0:
		return unrun + "."
	case len(r.FailedEvals) > 0 && failed > 0:
		return fmt.Sprintf("%s, and %d %s.", unrun, failed, agreeing(failed, "fails", "fail"))
	case len(r.FailedEvals) > 0:
		return fmt.Sprintf("%s; %d %s.", unrun, len(r.Evals), agreeing(len(r.Evals), "passes", "pass"))
	case len(r.Evals) == 0:
		return "No evals."
	case failed == 0:
		return "Evals pass."
	case failed == len(r.Evals):
		return Plural(failed, "eval") + " " + agreeing(failed, "fails", "fail") + "."
	}
	return fmt.Sprintf("%d of %d evals %s.", failed, len(r.Evals), agreeing(failed, "fails", "fail"))
}
