package page

import (
	"fmt"
	"slices"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/query"
	"github.com/curvehouse/curvehouse/server/internal/words"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/review"
	"github.com/curvehouse/curvehouse/views"
)

func runAction(run *result.Run, label, verb string) views.Action {
	return views.Action{Label: label, URL: link.RunAPI(run.ID, verb).URL(), NeedsReason: verb == "retract" || verb == "use-artifacts"}
}

func runActions(r *query.Run) []views.Action {
	run := r.Run
	var actions []views.Action
	shown := r.Review.Publishing()
	hasNewer := r.Newer != nil && r.Newer.Run.Finished()
	switch {
	case run.State == result.Retracted:
		return []views.Action{runAction(run, "Restore", "restore")}
	case run.ReusedRunID != "":
		return nil
	case run.State == result.Staged:
		stage := attemptAction(shown, "Stage again", "stage")
		if hasNewer {
			stage = attemptAction(r.Newer, numbered("Stage attempt", r.Newer.Run.Attempt), "stage")
		}
		actions = []views.Action{stage, runAction(run, "Unstage", "unstage"), publishAction("Publish", shown)}
	case run.State == result.Unofficial && !run.Empty() && run.Finished():
		actions = []views.Action{attemptAction(shown, "Stage", "stage"), publishAction("Publish", shown)}
	case hasNewer:
		actions = []views.Action{publishAction(numbered("Publish attempt", r.Newer.Run.Attempt), r.Newer)}
	}
	if run.State == result.Official && run.Origin == result.FromImport && run.MergeRunID == "" {
		redate := runAction(run, "Redate", "redate")
		redate.NeedsDate, redate.Note = true, "Its date ranks it among the official runs."
		actions = append(actions, redate)
	}
	return slices.Concat(actions, correctionActions(r), []views.Action{runAction(run, "Retract", "retract")})
}

// attemptAction acts on the attempt that a review is of, and on no other.
func attemptAction(judged *review.Review, label, verb string) views.Action {
	action := runAction(judged.Run, label, verb)
	action.Attempt = numbered("", judged.Run.Attempt)
	return action
}

func publishAction(label string, judged *review.Review) views.Action {
	action := attemptAction(judged, label, "publish")
	action.Force = len(judged.Blockers()) > 0
	if judged.Decision != review.Ready {
		action.Note = judged.Decision.Title() + ": " + judged.Grounds()
	}
	if len(judged.Curves) > 0 {
		subject := words.Join(" ", "Publishing", numbered("attempt", judged.Run.Attempt))
		action.Note = words.Join("\n", action.Note, effectSentence(subject, judged))
	}
	return action
}

// attemptAlerts say that the attempt which the reader saw has been overtaken, and how a newer one fares.
func attemptAlerts(r *query.Run) []views.Alert {
	var alerts []views.Alert
	run := r.Run
	if seen := int(r.Link.Attempt); seen != 0 && seen != run.Attempt && seen < max(run.Attempt, run.NewerAttempt) {
		text := fmt.Sprintf("You came from attempt %d, and the run is now at attempt %d. Read that one before you stage or publish it.",
			seen, max(run.Attempt, run.NewerAttempt))
		alerts = append(alerts, views.Alert{Tone: views.Bad, Badge: "stopped", Text: text})
	}
	if r.Newer != nil {
		alerts = append(alerts, views.Alert{Tone: decisionTones[r.Newer.Decision], Badge: "newer attempt", Text: r.Newer.OfAttempt()})
	}
	return alerts
}
