package review

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Plural gives "1 curve" or "3 curves".
func Plural(n int, noun string) string {
	return Number(float64(n)) + " " + noun + pick(n == 1, "", "s")
}

func pick(first bool, a, b string) string {
	if first {
		return a
	}
	return b
}

// Number writes a figure for people: about four digits, thousands separated.
func Number(v float64) string {
	size := math.Abs(v)
	if size != 0 && (size < 1e-4 || size >= 1e15) {
		return strconv.FormatFloat(v, 'g', 3, 64)
	}
	decimals := 0
	if v != math.Trunc(v) {
		decimals = min(max(3-int(math.Floor(math.Log10(size))), 0), 6)
		if size < 100 {
			decimals--
		}
	}
	whole, fraction, _ := strings.Cut(strconv.FormatFloat(size, 'f', decimals, 64), ".")
	for at := len(whole) - 3; at > 0; at -= 3 {
		whole = whole[:at] + "," + whole[at:]
	}
	return pick(v < 0, "−", "") + whole + pick(fraction == "", "", "."+fraction)
}

// Percent writes a signed change: +12%, −0.4%.
func Percent(change float64) string {
	digits := strconv.FormatFloat(math.Abs(change), 'f', 1, 64)
	if math.Abs(change) >= 9.95 {
		digits = Number(math.Round(math.Abs(change)))
	}
	if digits == "0.0" {
		return "0.0%"
	}
	return pick(change < 0, "−", "+") + digits + "%"
}

// Title gives the verdict as a heading: "Not comparable".
func (v Verdict) Title() string {
	return strings.ToUpper(string(v[:1])) + strings.ReplaceAll(string(v[1:]), "_", " ")
}

// Change gives a curve's change in a few words.
func (c *Curve) Change() string {
	switch {
	case c.Method == ByDominance:
		return pick(c.Verdict == Better, "ahead on both axes", "behind on both axes")
	case c.ChangePct == nil:
		return pick(c.Verdict == New, "no baseline", "nothing in common")
	}
	return Percent(*c.ChangePct)
}

// Spread says where along interactivity the change lies, when that is uneven.
func (c *Curve) Spread() string {
	if c.ThirdsPct == nil || !c.Verdict.Changed() || slices.Max(c.ThirdsPct[:])-slices.Min(c.ThirdsPct[:]) < 5 {
		return ""
	}
	return fmt.Sprintf("%s at low interactivity, %s in the middle, %s at high", Percent(c.ThirdsPct[0]), Percent(c.ThirdsPct[1]), Percent(c.ThirdsPct[2]))
}

func (r *Review) summary() string {
	if r.Run.ReusedRunID != "" {
		return r.Verdict.Title() + ": this merge published run " + r.Run.ReusedRunID + ", whose review judges the results."
	}
	if r.Run.NothingToPublish != "" {
		return r.Verdict.Title() + ": this merge has nothing to publish, as " + r.Run.NothingToPublish + "."
	}
	return r.curveSentence() + " " + r.evalSentence()
}

func (r *Review) curveSentence() string {
	lead, n := r.Verdict.Title()+": ", r.Count(r.Verdict)
	curves := Plural(n, "curve")
	if n < len(r.Curves) {
		curves = fmt.Sprintf("%d of %d curves", n, len(r.Curves))
	}
	switch r.Verdict {
	case NoResults:
		return lead + "this run has no benchmark points."
	case New:
		if r.against != "" {
			return lead + "the chosen baseline, " + r.against + ", has no match for " + curves + "."
		}
		return lead + "no published baseline for " + curves + "."
	case NotComparable:
		return lead + "no shared interactivity range or point with the baseline on " + curves + "."
	case Unchanged:
		return fmt.Sprintf("%swithin the ±%g%% noise band on %s.", lead, r.Band, curves)
	case Mixed:
		if len(r.Curves) == 1 && r.Curves[0].Spread() != "" {
			return lead + "throughput per GPU is " + r.Curves[0].Spread() + "."
		}
		return lead + r.tally() + "."
	}
	return lead + r.changes(r.Curves[:n]) + " on " + curves + "."
}

// changes sums up the curves that carry the run's verdict.
func (r *Review) changes(curves []Curve) string {
	var changes []float64
	basis := "at equal interactivity"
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
	lo, hi := Percent(slices.Min(changes)), Percent(slices.Max(changes))
	text := pick(lo == hi, lo, lo+" to "+hi) + " throughput per GPU " + basis
	if len(curves) == 1 && math.Abs(changes[0]) <= r.Band && curves[0].Spread() != "" {
		text += " (" + curves[0].Spread() + ")"
	}
	return text
}

// tally gives "2 curves better, 1 worse, 5 unchanged".
func (r *Review) tally() string {
	var parts []string
	for _, v := range []Verdict{Better, Worse, Mixed, Unchanged, New, NotComparable} {
		if n := r.Count(v); n > 0 {
			word := pick(v == Mixed, "both faster and slower", strings.ToLower(v.Title()))
			parts = append(parts, pick(len(parts) == 0, Plural(n, "curve"), strconv.Itoa(n))+" "+word)
		}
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
		return fmt.Sprintf("%s, and %d %s.", unrun, failed, pick(failed == 1, "fails", "fail"))
	case len(r.FailedEvals) > 0:
		return fmt.Sprintf("%s; %d %s.", unrun, len(r.Evals), pick(len(r.Evals) == 1, "passes", "pass"))
	case len(r.Evals) == 0:
		return "No evals."
	case failed == 0:
		return "Evals pass."
	case failed == len(r.Evals):
		return Plural(failed, "eval") + pick(failed == 1, " fails.", " fail.")
	}
	return fmt.Sprintf("%d of %d evals %s.", failed, len(r.Evals), pick(failed == 1, "fails", "fail"))
}
