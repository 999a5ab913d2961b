// Package demo generates benchmark runs for a stand-in GitHub: six months of
// official history, and pull requests that each show one thing a reviewer
// meets. Every number comes from a small performance model; none was measured.
package demo

import (
	"strconv"
	"time"

	"github.com/curvehouse/curvehouse/ingest/github/standin"
)

// Repo is the made-up repository of the generated runs.
const Repo = "curvehouse-demo/generated"

// The actions of a Step.
const (
	Ingest  = "ingest"
	Stage   = "stage"
	Retract = "retract"
	// Rerun asks only for the step's Do. A later step fetches the new attempt.
	Rerun = "rerun"
	// Comment asks for the step's Webhook to be delivered, and its work done.
	Comment = "comment"
)

const (
	contributor = "demo-contributor"
	reviewer    = "demo-reviewer"
	maintainer  = "demo-maintainer"

	day = 24 * time.Hour
)

// Script says what to do with the generated runs, and what to look at then.
type Script struct {
	// Steps are to be run in order.
	Steps []Step
	// Links lead to the pages worth seeing. No step fetches the first one's run, or the new model's.
	Links []Link
}

// Step is one thing that happens to a run.
type Step struct {
	Action string
	RunID  string
	Actor  string
	Reason string
	// Do changes the stand-in. It is set for Rerun only.
	Do func()
	// Webhook is set for Comment only.
	Webhook standin.Webhook
}

// Link is a page of the site.
type Link struct{ Title, Path string }

// Populate adds the runs to a stand-in. Their IDs and numbers are always the
// same, and their dates lead up to now.
func Populate(gh *standin.Server, now time.Time) Script {
	g := &generator{gh: gh, now: now.UTC().Truncate(time.Second)}
	gh.SetPermission(maintainer, "admin")
	gh.SetPermission(reviewer, "write")
	gh.SetPermission(contributor, "read")
	for _, tell := range []func(){
		g.twoTries, g.newModel, g.history, g.usedThenMerged, g.brokenEval,
		g.clearGain, g.cliff, g.secondAttempt, g.topologyChange, g.mixedResult, g.failingEval, g.narrowSweep,
		g.timedOutJobs, g.wrongChangelogLink, g.noBaseline,
		g.stagedThenMerged, g.outOfMemory, g.manualRun, g.retractedRun, g.appendOnly, g.evalsOnly,
	} {
		tell()
	}
	return g.script
}

type generator struct {
	gh     *standin.Server
	now    time.Time
	script Script
}

func (g *generator) ago(d time.Duration) time.Time { return g.now.Add(-d) }

func (g *generator) step(id int64, step Step) {
	step.RunID = runID(id)
	g.script.Steps = append(g.script.Steps, step)
}

// ingest adds a run and has it fetched.
func (g *generator) ingest(run standin.Run) {
	g.gh.AddRun(run)
	g.step(run.ID, Step{Action: Ingest, Actor: maintainer})
}

func (g *generator) stage(id int64) { g.step(id, Step{Action: Stage, Actor: reviewer}) }

func (g *generator) link(title, path string) {
	g.script.Links = append(g.script.Links, Link{Title: title, Path: path})
}

func (g *generator) linkReview(title string, id int64) { g.link(title, "/runs/"+runID(id)) }

func runID(id int64) string { return strconv.FormatInt(id, 10) }
