// Package signoff answers, from a run's own data, the checks that a code owner
// signs before a benchmark's pull request merges. It signs nothing, and does no I/O.
//
// Evidence that is missing makes a check Unknown, and never a Pass.
package signoff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/diagnosis"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/review"
)

// Status is the answer to one check.
type Status string

// The statuses.
const (
	Fail          Status = "fail"
	Unknown       Status = "unknown"
	Pass          Status = "pass"
	NotApplicable Status = "not_applicable"
)

// Statuses lists every status, gravest first.
func Statuses() []Status { return []Status{Fail, Unknown, Pass, NotApplicable} }

// Title gives the status in words.
func (s Status) Title() string { return strings.ReplaceAll(string(s), "_", " ") }

// Input is everything that a sign-off reads.
type Input struct {
	Catalog *catalog.Catalog
	// Review is against what is published.
	Review *review.Review
	Jobs   []result.Job
	// Published lists the official curves of the warehouse.
	Published []result.CurveKey
	// Pull is the pull request that the run swept. If it is nil and the run has one, PullFault says why.
	Pull      *result.Pull
	PullFault string
	// Evidence holds what has been read of the [Subjects], by their keys. Unread are those that have more.
	Evidence map[string]*diagnosis.Record
	Unread   []diagnosis.Subject
}

// Check is the answer to one item of the checklist.
type Check struct {
	ID      string `json:"id"`
	Title   string `json:"title"`
	Status  Status `json:"status"`
	Message string `json:"message"`
	// MarkdownMessage is Message with the run's own text made safe for GitHub.
	MarkdownMessage string `json:"markdown"`
	// Link leads to the evidence: a path on this server, or an address on GitHub.
	Link string `json:"link"`
}

// Signoff is the answer to every check for one run.
type Signoff struct {
	RunID string `json:"run_id"`
	// Attempt is 0 for an import.
	Attempt int `json:"attempt"`
	// Summary counts the checks in a sentence.
	Summary string  `json:"summary"`
	Checks  []Check `json:"checks"`
	// LeftToPeople is what no data of a run can answer.
	LeftToPeople []string `json:"left_to_people"`
}

// rule answers one check.
type rule struct {
	title  string
	answer func(*judge) outcome
}

// rules has one for each of [catalog.SignoffChecks].
var rules = map[string]rule{
	"sweep":             {title: "Sweep", answer: (*judge).sweep},
	"evals":             {title: "Evals", answer: (*judge).evals},
	"reuse":             {title: "Chosen run", answer: (*judge).reuse},
	"upstream_image":    {title: "Upstream image", answer: (*judge).upstreamImage},
	"engine_first":      {title: "Open engine first", answer: (*judge).engineFirst},
	"deprecated":        {title: "Not deprecated", answer: (*judge).deprecated},
	"overrides":         {title: "Model overrides", answer: (*judge).overrides},
	"chat_template":     {title: "Chat template", answer: (*judge).chatTemplate},
	"acceptance_length": {title: "Acceptance length", answer: (*judge).acceptanceLength},
	"append_only":       {title: "Append-only", answer: (*judge).appendOnly},
	"frontier_points":   {title: "Frontier points", answer: (*judge).frontierPoints},
	"changelog":         {title: "Changelog", answer: (*judge).changelog},
}

// judge is an Input with what most checks start from.
type judge struct {
	Input
	run   *result.Run
	lists catalog.Signoff
	// points are those that the run itself measured.
	points []curve.Point
	unread map[string]bool
}

// Judge answers every check.
func Judge(in Input) *Signoff {
	j := &judge{Input: in, run: in.Review.Run, lists: in.Catalog.Signoff, points: ownPoints(in.Review), unread: map[string]bool{}}
	for _, subject := range in.Unread {
		j.unread[subject.Key()] = true
	}
	s := &Signoff{RunID: j.run.ID, Attempt: j.run.Attempt, LeftToPeople: []string{
		"Whether the signer owns the changed files, and the quality of the code.",
		"Whether later commits change what was measured.",
		"Patches to the engine, and their waivers.",
		"Whether the upstream recipe is merged, and its flags match.",
		"Every exception that a maintainer grants.",
	}}
	for _, id := range catalog.SignoffChecks() {
		o := notApplicable("This warehouse's catalog turns the check off")
		if !slices.Contains(j.lists.Off, id) {
			o = rules[id].answer(j)
		}
		if o.link == "" {
			o.link = j.run.Path()
		}
		s.Checks = append(s.Checks, Check{
			ID:              id,
			Title:           rules[id].title,
			Status:          o.status,
			Message:         o.sentence.text(review.Printable) + ".",
			MarkdownMessage: o.sentence.text(review.Literal) + ".",
			Link:            o.link,
		})
	}
	s.Summary = s.summary()
	return s
}

// Subjects lists the points whose launch a sign-off reads.
func Subjects(r *review.Review) []diagnosis.Subject {
	var subjects []diagnosis.Subject
	for _, p := range ownPoints(r) {
		subjects = append(subjects, diagnosis.Subject{Run: p.Run, Point: p.Point})
	}
	return subjects
}

func ownPoints(r *review.Review) []curve.Point {
	var points []curve.Point
	for i := range r.Curves {
		points = append(points, measuredBy(r.Run, r.Curves[i].Run.Points)...)
	}
	return points
}

func measuredBy(run *result.Run, points []curve.Point) []curve.Point {
	return slices.DeleteFunc(slices.Clone(points), func(p curve.Point) bool { return p.Run != run })
}

// With gives the checks that have one of some statuses, in the order of those.
func (s *Signoff) With(statuses ...Status) []Check {
	var checks []Check
	for _, status := range statuses {
		checks = append(checks, slices.DeleteFunc(slices.Clone(s.Checks), func(c Check) bool { return c.Status != status })...)
	}
	return checks
}

// Status is the gravest of the checks'.
func (s *Signoff) Status() Status { return s.With(Statuses()...)[0].Status }

func (s *Signoff) summary() string {
	var counts []string
	for _, status := range Statuses() {
		forms := map[Status][2]string{
			Fail: {"fails", "fail"}, Unknown: {"is unknown", "are unknown"},
			Pass: {"passes", "pass"}, NotApplicable: {"does not apply", "do not apply"},
		}[status]
		n := len(s.With(status))
		switch {
		case n == 0:
		case len(counts) == 0:
			counts = append(counts, review.Plural(n, "check")+" "+forms[min(n, 2)-1])
		default:
			counts = append(counts, fmt.Sprint(n, " ", forms[min(n, 2)-1]))
		}
	}
	if s.Status() == Pass {
		return "Every check that applies passes: " + strings.Join(counts, ", ") + "."
	}
	return strings.Join(counts, ", ") + "."
}
