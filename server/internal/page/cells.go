package page

import (
	"cmp"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/a-h/templ"

	"github.com/curvehouse/curvehouse/server/internal/words"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/review"
	"github.com/curvehouse/curvehouse/views"
)

var (
	verdictTones = map[review.Verdict]views.Tone{
		review.Better: views.Good,
		review.Worse:  views.Bad,
		review.Mixed:  views.Warn,
		review.New:    views.Info,
	}
	decisionTones = map[review.Decision]views.Tone{review.Ready: views.Good, review.Look: views.Warn, review.Blocked: views.Bad}
	stateTones    = map[result.State]views.Tone{result.Official: views.Good, result.Staged: views.Info, result.Retracted: views.Bad}
)

func verdictTone(v review.Verdict) views.Tone { return cmp.Or(verdictTones[v], views.Quiet) }

// reviewTone is the decision's. A merge with nothing to publish is blocked, and needs nobody's attention.
func reviewTone(r *review.Review) views.Tone {
	if r.Run.NothingToPublish != "" {
		return views.Quiet
	}
	return decisionTones[r.Decision]
}

// Badge draws a review as an SVG picture: the decision, its first reason, and the verdict.
func Badge(r *review.Review) templ.Component {
	const longestReason = 70
	r = r.Subject()
	title := r.Decision.Title()
	isJudged := r.Run.State != result.Retracted && r.Run.NothingToPublish == ""
	if !isJudged {
		title = r.Title()
	}
	reason := r.FirstReason()
	if utf8.RuneCountInString(reason) > longestReason {
		reason = review.Shorten(reason, longestReason-1) // the mark of the cut counts too
	}
	text := words.Join(": ", strings.ToLower(title), reason)
	if isJudged && len(r.Curves) > 0 {
		text += " · " + strings.ToLower(r.Verdict.Title())
		if len(r.Curves) == 1 && r.Curves[0].ChangePct != nil {
			text += " " + r.Curves[0].Change()
		}
	}
	return views.Badge(text, reviewTone(r))
}

func pill(text string, tone views.Tone) views.Cell {
	return views.Cell{Text: text, Tone: tone, Badge: true}
}

func verdictCell(v review.Verdict) views.Cell { return pill(v.Title(), verdictTone(v)) }

func stateCell(run *result.Run) views.Cell {
	return pill(string(run.State), cmp.Or(stateTones[run.State], views.Quiet))
}

func passCell(passed bool) views.Cell {
	if passed {
		return pill("pass", views.Good)
	}
	return pill("fail", views.Bad)
}

func runCell(run *result.Run) views.Cell {
	return views.Cell{Text: run.ID, Href: run.Path(), Sub: unusualState(run)}
}

// changeCell colours a change only when it is outside the noise band.
func changeCell(change *float64, band float64, lowerIsBetter bool) views.Cell {
	if change == nil {
		return views.Cell{Text: dash}
	}
	cell := views.Cell{Text: review.Percent(*change)}
	if math.Abs(*change) <= band {
		return cell
	}
	cell.Tone = views.Bad
	if rises := *change > 0; rises != lowerIsBetter {
		cell.Tone = views.Good
	}
	return cell
}

// roughChange marks a change between readings of which one is thin.
func roughChange(change float64, thin bool) string {
	if thin {
		return "≈ " + review.Percent(change)
	}
	return review.Percent(change)
}

// partlyDrawn reports whether the lines alone give a change that a reader would see is not the backed one.
func partlyDrawn(backed, drawn *float64) bool {
	return drawn != nil && math.Abs(*drawn-*backed) >= 1
}
