package review

import (
	"fmt"
	"slices"
)

// reason is one ground for a decision. What a run or a person wrote stands apart
// from our own words, so that each format can keep it from being read as markup.
type reason struct{ words, quoted string }

func (r reason) text(quote func(string) string) string {
	switch {
	case r.quoted == "":
		return r.words
	case r.words == "":
		return quote(r.quoted)
	}
	return r.words + " (" + quote(r.quoted) + ")"
}

// onOneCurve gives a reason that holds for one curve. Its warning names which.
func (r *Review) onOneCurve(words string) reason {
	if len(r.Curves) > 1 {
		words = "on one curve, " + words
	}
	return reason{words: words}
}

// someCurves gives "the curve", "its 3 curves" or "2 of 3 curves".
func (r *Review) someCurves(n int) string {
	switch {
	case len(r.Curves) == 1:
		return "the curve"
	case n == len(r.Curves):
		return "its " + Plural(n, "curve")
	}
	return fmt.Sprintf("%d of %d curves", n, len(r.Curves))
}

// severalOf words a kind of concern by its count. A kind that is not here is told by its first.
var severalOf = map[Kind]string{
	EvalFailed:         "%d evals fail or could not run",
	AppendBroken:       "%d curves would be replaced and not extended, as their images differ",
	Coverage:           "%d curves lose range or points",
	Workload:           "%d curves were measured on another dataset or for another duration",
	Latency:            "time to first token rises on %d curves",
	Gap:                "%d curves have a stretch that no point backs",
	EvalDropped:        "%d evals score lower than before",
	RequestErrors:      "requests failed on %d curves",
	UnknownName:        "the catalog lacks %d of its hardware and model names",
	ChangelogUnmatched: "%d configurations in the changelog have no results",
}

// reasons gives one reason for each kind of concern that leads to a decision, gravest first.
func (l concernList) reasons(d Decision) []reason {
	var reasons []reason
	for _, kind := range Kinds() {
		same := slices.DeleteFunc(slices.Clone(l), func(c concern) bool { return c.Kind != kind })
		same = slices.CompactFunc(same, func(a, b concern) bool { return a.Curve != noCurve && a.Curve == b.Curve })
		switch {
		case len(same) == 0 || kind.decision() != d:
		case len(same) > 1 && severalOf[kind] != "":
			reasons = append(reasons, reason{words: fmt.Sprintf(severalOf[kind], len(same))})
		default:
			reasons = append(reasons, same[0].reason)
		}
	}
	return reasons
}

// losses gives one reason for the curves that are worse or mixed, if there are any.
func (r *Review) losses() []reason {
	losing := r.Count(Worse) + r.Count(Mixed)
	switch {
	case losing == 0:
		return nil
	case losing == 1: // such curves come first
		return []reason{r.onOneCurve(r.Curves[0].loss(r.Band))}
	case r.Count(Mixed) > 0:
		return []reason{{words: fmt.Sprintf("throughput per GPU falls on all or part of %d curves", losing)}}
	}
	return []reason{{words: fmt.Sprintf("throughput per GPU falls on %d curves", losing)}}
}

// loss words what a worse or mixed curve loses.
func (c *Curve) loss(band float64) string {
	switch {
	case c.Method == ByDominance:
		return "it is behind on both throughput and interactivity"
	case c.Verdict == Worse && *c.ChangePct < -band:
		return "throughput per GPU falls by " + magnitude(*c.ChangePct)
	case c.ThirdsPct == nil:
		return "throughput per GPU rises at some points and falls at others"
	}
	third, worst := c.extremeThird(false)
	return fmt.Sprintf("throughput per GPU falls by %s in the %s third of the range", magnitude(worst), third)
}

// unmatched gives a reason for the curves that cannot be compared, unless a warning names their datasets.
func (r *Review) unmatched() []reason {
	n := 0
	for i := range r.Curves {
		if c := &r.Curves[i]; c.Verdict == NotComparable && !c.OtherDataset() {
			n++
		}
	}
	if n == 0 {
		return nil
	}
	return []reason{{words: r.someCurves(n) + " cannot be compared with what came before"}}
}
