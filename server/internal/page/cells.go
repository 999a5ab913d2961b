package page

import (
	"cmp"
	"math"
	"strings"

	"github.com/a-h/templ"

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
	stateTones = map[result.State]views.Tone{result.Official: views.Good, result.Staged: views.Info, result.Retracted: views.Bad}
)

func verdictTone(v review.Verdict) views.Tone { return cmp.Or(verdictTones[v], views.Quiet) }

// reviewTone is the verdict's, but never calm while something blocks publishing.
func reviewTone(r *review.Review) views.Tone {
	tone := verdictTone(r.Verdict)
	if tone != views.Bad && len(r.Blockers()) > 0 {
		return views.Warn
	}
	return tone
}

// Badge draws a review as an SVG picture.
func Badge(r *review.Review) templ.Component {
	text := strings.ToLower(r.Verdict.Title())
	if len(r.Curves) == 1 && r.Curves[0].ChangePct != nil {
		text += " " + r.Curves[0].Change()
	}
	if blockers := r.Blockers(); len(blockers) > 0 {
		return views.Badge(text+", "+kindName(blockers[0].Kind), views.Bad)
	}
	return views.Badge(text, verdictTone(r.Verdict))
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
