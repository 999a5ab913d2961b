package query

import (
	"fmt"
	"slices"

	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/words"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
)

// Notices are what a result must tell beside its numbers.
type Notices struct {
	// Alerts could change the reader's conclusion. Notes count what is hidden, and say how to read the rest.
	Alerts, Notes []string
	// Legend counts what the legend hides.
	Legend string
	// Caveats are those of the notes that a chart needs wherever it goes.
	Caveats []string
}

func (n *Notices) caveat(format string, args ...any) {
	n.note(format, args...)
	n.Caveats = lists.AppendNew(n.Caveats, fmt.Sprintf(format, args...))
}

func (n *Notices) alert(format string, args ...any) {
	n.Alerts = lists.AppendNew(n.Alerts, fmt.Sprintf(format, args...))
}

func (n *Notices) note(format string, args ...any) {
	n.Notes = lists.AppendNew(n.Notes, fmt.Sprintf(format, args...))
}

const yourChoice = "Your choice"

func (n *Notices) countOff(why string, count int, noun string) {
	if count > 0 {
		n.Legend = why + ": " + words.Plural(count, noun) + " off in the legend."
	}
}

// Topic is what a RunNotice is about.
type Topic int

// The topics.
const (
	AboutState Topic = iota
	AboutCorrections
	AboutRows
	AboutProblem
	AboutRetraction
)

// RunNotice is something that anyone who looks at a run must know.
type RunNotice struct {
	Topic Topic
	Text  string
	// Problem is the run's own sentence, in a notice about one.
	Problem string
}

// UncheckedNote is said of a run that was staged while GitHub was down.
const UncheckedNote = "It was staged without an answer from GitHub, so we could not check for a newer attempt. Stage it again to check."

func runNotices(run *result.Run) []RunNotice {
	var notices []RunNotice
	say := func(topic Topic, format string, args ...any) {
		notices = append(notices, RunNotice{Topic: topic, Text: "Run " + run.ID + fmt.Sprintf(format, args...)})
	}
	sayProblem := func(problem string) {
		notice := RunNotice{Topic: AboutProblem, Text: "Run " + run.ID + ": " + problem, Problem: problem}
		notices = lists.AppendNew(notices, notice)
	}
	switch {
	case run.State == result.Retracted:
		say(AboutRetraction, " is retracted: %s", run.Reason)
	case !run.Finished() && run.Empty():
		say(AboutState, " is in progress and has no results yet. This page follows it.")
	case !run.Finished():
		say(AboutState, " is in progress, so more results may come. This page follows it.")
	case run.Partial() && (run.Conclusion == "" || run.Conclusion == "success"):
		say(AboutState, " ended in unreadable or missing artifacts, so its results are partial.")
	case run.Partial():
		say(AboutState, " ended in %s, so its results are partial.", run.Conclusion)
	case run.Alert != "":
		sayProblem(run.Alert)
	case isEmptyForNoReason(run):
		say(AboutState, " has no results. Its jobs may have been skipped or have failed.")
	}
	if run.NewerAttempt > 0 {
		say(AboutState, " is pinned to attempt %d, and a newer attempt, %d, exists. Stage or publish it again to take that.",
			run.Attempt, run.NewerAttempt)
	}
	if run.Held != "" {
		say(AboutState, " is held back. %s", run.Held)
	}
	if run.Unchecked {
		say(AboutState, ": %s", UncheckedNote)
	}
	if c := run.Corrections; c.Overruled {
		say(AboutCorrections, " is shown as its artifacts have it, by a maintainer's choice. It differs from what %s published.", c.Source)
	} else if c.Followed > 0 {
		say(AboutCorrections, " follows %s, and not its own artifacts, in %s.", c.Source, words.Plural(c.Followed, "place"))
	}
	if run.RetractedPoints > 0 {
		say(AboutState, " has %s, left out of every chart.", words.Plural(run.RetractedPoints, "retracted point"))
	}
	if rows := run.Rows; rows.Failed+rows.Rejected > 0 {
		say(AboutRows, ": of %s read, %d kept, %d duplicate, %d failed and %d rejected. Its review gives each reason.",
			words.Plural(rows.Read, "row"), rows.Kept, rows.Duplicate, rows.Failed, rows.Rejected)
	}
	for _, problem := range run.Problems {
		sayProblem(problem)
	}
	return notices
}

func isEmptyForNoReason(run *result.Run) bool {
	explained := run.ReusedRunID != "" || run.NothingToPublish != "" || len(run.Problems)+len(run.Stats)+len(run.FailedEvals) > 0
	return run.Empty() && !explained
}

func (n *Notices) alertOfRun(run *result.Run) {
	for _, notice := range runNotices(run) {
		n.alert("%s", notice.Text)
	}
}

// noteNamedRuns reports on the named runs, and on any that has none of what is selected.
func (s *Selection) noteNamedRuns(n *Notices, what string) {
	for _, run := range s.named {
		n.alertOfRun(run)
		if !run.Empty() && !slices.ContainsFunc(s.tracks, func(t *curve.Track) bool { return hasRun(t, run) }) {
			n.alert("Run %s has no %s. It has %s and %s in all.",
				run.ID, what, words.Plural(run.Points, "point"), words.Plural(run.Evals, "eval"))
		}
	}
}

// All lists the notices in one list, with the reason that there is nothing to show, if there is one.
func (n Notices) All(empty *Empty, more ...string) []string {
	all := append([]string{}, n.Alerts...)
	if empty != nil {
		all = append(all, empty.Title+": "+empty.Text)
	}
	for _, alert := range more {
		if alert != "" {
			all = lists.AppendNew(all, alert)
		}
	}
	if n.Legend != "" {
		all = append(all, n.Legend)
	}
	return append(all, n.Notes...)
}
