package review

import (
	"cmp"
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

// Subject gives the review that judges the results: a merge's sweep's, or else r.
func (r *Review) Subject() *Review { return cmp.Or(r.Sweep, r) }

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

// grounds gives the first reason, and as many more as can be read at a glance.
func (r *Review) grounds(quote func(string) string) string {
	const glance = 120
	if len(r.reasons) == 0 && r.against != "" {
		return "against what is published, there is no warning and no curve is worse."
	}
	if len(r.reasons) == 0 {
		return "no warning, and no curve is worse."
	}
	var texts []string
	for i, why := range r.reasons {
		if i > 0 && len(strings.Join(r.Reasons[:i+1], "; ")) > glance {
			texts = append(texts, "and "+Plural(len(r.reasons)-i, "more reason"))
			break
		}
		texts = append(texts, why.text(quote))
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
