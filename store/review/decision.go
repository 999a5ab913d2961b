package review

import (
	"fmt"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/store/result"
)

// Decision says whether a run may be published.
type Decision string

// The decisions.
const (
	Ready   Decision = "ready"
	Look    Decision = "look"
	Blocked Decision = "blocked"
)

// Decisions lists every decision, mildest first.
func Decisions() []Decision { return []Decision{Ready, Look, Blocked} }

// Title gives the decision as a heading: "Look first".
func (d Decision) Title() string {
	switch d {
	case Ready:
		return "Ready"
	case Look:
		return "Look first"
	}
	return "Blocked"
}

// reason is one ground for a decision. What a run or a person wrote stands apart
// from our own words, so that each format can keep it from being read as markup.
type reason struct {
	words, quoted string
	// more counts the others of its kind.
	more int
}

func (r reason) text(quote func(string) string) string {
	var asides []string
	if r.quoted != "" {
		asides = append(asides, quote(r.quoted))
	}
	if r.more > 0 {
		asides = append(asides, fmt.Sprintf("%d more like it", r.more))
	}
	switch {
	case len(asides) == 0:
		return r.words
	case r.words == "":
		return asides[0]
	}
	return r.words + " (" + strings.Join(asides, ", and ") + ")"
}

// onCurve gives a reason that names its curve, if the run has several.
func (r *Review) onCurve(i int, words string) reason {
	if len(r.Curves) == 1 {
		return reason{words: words}
	}
	return reason{words: words, quoted: r.Curves[i].Label}
}

// someCurves gives "the curve", "3 curves" or "2 of 3 curves".
func (r *Review) someCurves(n int) string {
	switch {
	case len(r.Curves) == 1:
		return "the curve"
	case n == len(r.Curves):
		return "its " + Plural(n, "curve")
	}
	return fmt.Sprintf("%d of %d curves", n, len(r.Curves))
}

func (r *Review) decide(concerns concernList) {
	blocking := concerns.reasons(Blocked)
	if len(r.Curves)+len(r.Evals)+len(r.FailedEvals) == 0 {
		blocking = append(blocking, reason{words: "it has no results"})
	}
	doubts := slices.Concat(r.losses(), concerns.reasons(Look), r.unmatched())
	switch {
	case r.Run.State == result.Retracted:
		r.setDecision(Blocked, reason{quoted: strings.TrimRight(r.Run.Reason, ". ")})
	case r.Sweep != nil:
		r.takeDecisionOf(r.Sweep)
	case r.Run.NothingToPublish != "":
		r.setDecision(Blocked, reason{words: r.Run.NothingToPublish})
	case len(blocking) > 0:
		r.setDecision(Blocked, blocking...)
	case len(doubts) > 0:
		r.setDecision(Look, doubts...)
	default:
		r.setDecision(Ready)
	}
}

func (r *Review) takeDecisionOf(other *Review) { r.setDecision(other.Decision, other.reasons...) }

func (r *Review) setDecision(d Decision, reasons ...reason) {
	r.Decision = d
	r.reasons = reasons
	r.Reasons = make([]string, len(reasons))
	for i, why := range reasons {
		r.Reasons[i] = why.text(Printable)
	}
	r.Headline = r.Title() + ": " + r.Grounds()
}

// reasons gives one reason for each kind of concern that leads to a decision. The list is in order of kind.
func (l concernList) reasons(d Decision) []reason {
	var reasons []reason
	for i, c := range l {
		switch {
		case c.Kind.decision() != d:
		case i > 0 && l[i-1].Kind == c.Kind:
			reasons[len(reasons)-1].more++
		default:
			reasons = append(reasons, c.reason)
		}
	}
	return reasons
}

// losses gives a reason for the curves that are worse, wholly or in part.
func (r *Review) losses() []reason {
	var reasons []reason
	for _, verdict := range []Verdict{Worse, Mixed} {
		// Curves come largest change first.
		if at := slices.IndexFunc(r.Curves, func(c Curve) bool { return c.Verdict == verdict }); at >= 0 {
			why := r.onCurve(at, r.Curves[at].loss(r.Band))
			why.more = r.Count(verdict) - 1
			reasons = append(reasons, why)
		}
	}
	return reasons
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
	worst := slices.Min(c.ThirdsPct[:])
	third := thirdNames[slices.Index(c.ThirdsPct[:], worst)]
	return fmt.Sprintf("throughput per GPU falls by %s in the curve's %s third", magnitude(worst), third)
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

// Subject gives the review that judges the results: a merge's sweep's, or else r.
func (r *Review) Subject() *Review {
	if r.Sweep != nil {
		return r.Sweep
	}
	return r
}

// Title gives the decision as the review's first words, which a retraction takes the place of.
func (r *Review) Title() string {
	run := r.Subject().Run
	switch {
	case run.State == result.Retracted:
		return "Retracted"
	case run.NothingToPublish != "":
		return "Nothing to publish"
	case run.State == result.Official:
		return r.Decision.Title() + " (already published)"
	case r.Decision == Ready:
		return "Ready to publish"
	}
	return r.Decision.Title()
}

// Grounds is what Headline says after Title.
func (r *Review) Grounds() string { return r.grounds(Printable) }

func (r *Review) grounds(quote func(string) string) string {
	const shown = 3
	if len(r.reasons) == 0 {
		return "no loss and no warning."
	}
	var texts []string
	for _, why := range r.reasons[:min(len(r.reasons), shown)] {
		texts = append(texts, why.text(quote))
	}
	if more := len(r.reasons) - shown; more > 0 {
		texts = append(texts, "and "+Plural(more, "more reason"))
	}
	return strings.Join(texts, "; ") + "."
}

// FirstReason gives the gravest reason in the fewest words, or "" for Ready.
func (r *Review) FirstReason() string {
	if len(r.reasons) == 0 {
		return ""
	}
	if first := r.reasons[0]; first.words != "" {
		return first.words
	}
	return r.Reasons[0]
}

// OfAttempt gives the decision and the verdict for an attempt that is not the one on show,
// and so has not been published, whatever the run's state.
func (r *Review) OfAttempt() string {
	return fmt.Sprintf("Attempt %d. %s: %s %s", r.Run.Attempt, r.Decision.Title(), r.Grounds(), r.Summary)
}
