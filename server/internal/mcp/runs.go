package mcp

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/query"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/review"
	"github.com/curvehouse/curvehouse/store/signoff"
)

var findRunsTool = tool{
	name: "find_runs",
	description: "List benchmark runs, newest first, each with its decision (may it be published?) and verdict (is it better?). " +
		"Naming a pull request finds its sweeps on GitHub. Start here to get a run's ID for the other tools.",
	choices: map[string]string{"state": "state", "decision": "decision", "verdict": "verdict"},
}

type findRunsInput struct {
	Search   string `json:"search,omitempty" jsonschema:"part of a title, branch or commit, or the address of a run or a pull request"`
	PR       int    `json:"pr,omitempty" jsonschema:"a pull request's number"`
	State    string `json:"state,omitempty"`
	Decision string `json:"decision,omitempty"`
	Verdict  string `json:"verdict,omitempty"`
	Model    string `json:"model,omitempty" jsonschema:"such as dsv4 or DeepSeek-V4-Pro"`
	Hardware string `json:"hardware,omitempty" jsonschema:"such as b200 or mi355x"`
	From     string `json:"from,omitempty" jsonschema:"the first day, YYYY-MM-DD"`
	To       string `json:"to,omitempty" jsonschema:"the last day, YYYY-MM-DD"`
	paged
}

type foundRuns struct {
	about
	Total       int        `json:"total" jsonschema:"how many runs match, on all pages"`
	Runs        []foundRun `json:"runs"`
	PullLink    string     `json:"pull_request_link,omitempty" jsonschema:"the page with every try of the named pull request"`
	ChosenRunID string     `json:"chosen_run_id,omitempty" jsonschema:"the run that /use has chosen on that pull request"`
}

type foundRun struct {
	ID       string          `json:"id"`
	State    result.State    `json:"state"`
	Date     string          `json:"date"`
	Title    foreign         `json:"title,omitempty"`
	PR       int             `json:"pr,omitempty"`
	Commit   foreign         `json:"commit,omitempty"`
	Decision review.Decision `json:"decision"`
	Verdict  review.Verdict  `json:"verdict"`
	Warnings []review.Kind   `json:"warnings,omitempty"`
	Points   int             `json:"points"`
	Evals    int             `json:"evals"`
	MergeOf  string          `json:"merge_of,omitempty" jsonschema:"set on a merge, whose results stand under this run"`
}

// number gives "" for 0, which is an input that was left out.
func number[T int | float64](value T) string {
	if value == 0 {
		return ""
	}
	return fmt.Sprint(value)
}

func findRuns(ctx context.Context, c *call, in findRunsInput) (out foundRuns, err error) {
	q, err := parse(
		input{name: "search", param: "q", value: in.Search},
		input{name: "pr", param: "pr", value: number(in.PR)},
		input{name: "state", param: "state", value: in.State},
		input{name: "decision", param: "decision", value: in.Decision},
		input{name: "verdict", param: "verdict", value: in.Verdict},
		input{name: "model", param: "g_model", value: in.Model},
		input{name: "hardware", param: "i_hw", value: in.Hardware},
		input{name: "from", param: "i_dstart", value: in.From},
		input{name: "to", param: "i_dend", value: in.To},
		input{name: "page", param: "page", value: number(in.Page)},
	)
	if err != nil {
		return out, err
	}
	pull, _ := query.PullNamedBy(q, nil)
	if err := c.need(query.Needs{Pull: pull}); err != nil {
		return out, err
	}
	r, err := query.AskRuns(ctx, c.source, q)
	if err != nil {
		return out, err
	}
	c.begin(q.URL(link.Runs), in.paged)
	c.about.Pages = int(r.Paging.Last)
	c.notice(c.source.Pull.Notices()...)
	if r.Pull != nil {
		out.PullLink, out.ChosenRunID = c.address(r.Pull.URL), c.source.Pull.ChosenRun()
	}
	if ids := c.source.UnfetchedTries(); len(ids) > 0 {
		c.notice("Some tries of the pull request are not listed, as they have not been fetched. The review tool fetches one: " +
			strings.Join(ids, ", ") + ".")
	}
	out.Total = r.Total
	out.Runs = lists.Map(r.Rows, func(l query.ListedRun) foundRun {
		return foundRun{
			ID:       l.ID,
			State:    l.State,
			Date:     l.Date,
			Title:    quote(l.Title),
			PR:       l.PR,
			Commit:   quote(result.ShortSHA(l.SHA)),
			Decision: l.Decision,
			Verdict:  l.Verdict,
			Warnings: l.Kinds,
			Points:   l.Points,
			Evals:    l.Evals,
			MergeOf:  l.ReusedRunID,
		}
	})
	return out, nil
}

// ofRun is the input of a tool about one run.
type ofRun struct {
	Run string `json:"run" jsonschema:"a run's ID, or its address on GitHub or here; one that is not stored is fetched"`
}

func runID(text string) (string, error) {
	id, err := result.ParseRunRef(text)
	if err != nil {
		return "", invalid("run", err)
	}
	return id, nil
}

// needRun fetches a run and its baseline. For a merge it gives the run that it reuses.
func (c *call) needRun(ref, baseline string) (run *result.Run, q link.Query, err error) {
	id, err := runID(ref)
	if err != nil {
		return nil, q, err
	}
	if q, err = parse(input{name: "baseline", param: "baseline", value: baseline}); err != nil {
		return nil, q, err
	}
	if err := c.need(query.Needs{Runs: link.Query{Runs: []string{id}, Baseline: q.Baseline}.NamedRuns()}); err != nil {
		return nil, q, err
	}
	if run, err = query.FindResults(c.source.View, id); err == nil {
		c.noticeMerge(id, run.ID)
	}
	return run, q, err
}

func (c *call) noticeMerge(asked, answered string) {
	if asked != answered {
		c.notice("Run " + asked + " is a merge that reuses run " + answered + ", which this answer is about.")
	}
}

var reviewTool = tool{
	name: "review",
	description: "Say whether a run may be published (ready, look or blocked) and whether each of its curves is better than " +
		"the published one, with warnings, evals and failed jobs.",
}

type reviewInput struct {
	ofRun
	Baseline string `json:"baseline,omitempty" jsonschema:"another run, or a day as YYYY-MM-DD, to compare with instead"`
	paged
}

type reviewed struct {
	about
	RunID      string          `json:"run_id"`
	State      result.State    `json:"state"`
	Decision   review.Decision `json:"decision" jsonschema:"always about publishing now, whatever the baseline"`
	Headline   foreign         `json:"headline"`
	Verdict    review.Verdict  `json:"verdict"`
	Summary    string          `json:"summary"`
	Band       float64         `json:"noise_band_pct"`
	Units      string          `json:"units"`
	Warnings   []warning       `json:"warnings"`
	Curves     []reviewedCurve `json:"curves" jsonschema:"changed ones first"`
	Evals      []eval          `json:"evals" jsonschema:"failing ones first"`
	FailedJobs []failedJob     `json:"failed_jobs" jsonschema:"search_log reads their logs"`
}

type warning struct {
	Kind    review.Kind `json:"kind"`
	Message foreign     `json:"message"`
}

type reviewedCurve struct {
	Label         foreign        `json:"label"`
	Verdict       review.Verdict `json:"verdict"`
	Method        review.Method  `json:"method,omitempty"`
	Axis          string         `json:"axis"`
	ChangePct     *float64       `json:"change_pct"`
	ThirdsPct     []float64      `json:"thirds_pct,omitempty" jsonschema:"at low, middle and high interactivity"`
	BaselineRunID *string        `json:"baseline_run_id"`
	Effect        foreign        `json:"effect" jsonschema:"the points that publishing adds and drops"`
}

type failedJob struct {
	ID      string  `json:"id"`
	Name    foreign `json:"name"`
	Outcome string  `json:"outcome"`
}

func reviewRun(ctx context.Context, c *call, in reviewInput) (out reviewed, err error) {
	const perPage = 10
	run, q, err := c.needRun(in.Run, in.Baseline)
	if err != nil {
		return out, err
	}
	r, err := query.AskRun(ctx, c.source, run.ID, q)
	if err != nil {
		return out, err
	}
	c.begin(q.URL(link.Run(run.ID)), in.paged)
	c.notice(lists.Map(onPage(c, r.Notices, perPage), func(n query.RunNotice) string { return n.Text })...)
	judged := r.Review
	failed := lists.Keep(result.LastAttempts(r.Detail.Jobs), result.Job.Failed)
	return reviewed{
		RunID:    run.ID,
		State:    run.State,
		Decision: judged.Decision,
		Headline: quote(judged.Headline),
		Verdict:  judged.Verdict,
		Summary:  judged.Summary,
		Band:     judged.Band,
		Units: "Changes are percent of total throughput per GPU: at equal values of the axis if the method is overlap, " +
			"and at equal concurrency if it is shared_points. Scores run from 0 to 1.",
		Warnings: lists.Map(onPage(c, judged.Warnings, perPage), func(w review.Warning) warning {
			return warning{Kind: w.Kind, Message: quote(w.Message)}
		}),
		Curves: lists.Map(onPage(c, judged.Curves, perPage), reviewedCurveOf),
		Evals:  lists.Map(onPage(c, judged.Evals, perPage), evalOf),
		FailedJobs: lists.Map(onPage(c, failed, perPage), func(j result.Job) failedJob {
			return failedJob{ID: strconv.FormatInt(j.ID, 10), Name: quote(j.Name), Outcome: j.Conclusion}
		}),
	}, nil
}

func reviewedCurveOf(c review.Curve) reviewedCurve {
	out := reviewedCurve{
		Label:         quote(c.Label),
		Verdict:       c.Verdict,
		Method:        c.Method,
		Axis:          c.Axis,
		ChangePct:     roundedOrNil(c.ChangePct),
		BaselineRunID: c.BaselineRunID,
		Effect:        quote(c.Effect()),
	}
	if c.ThirdsPct != nil {
		out.ThirdsPct = lists.Map(c.ThirdsPct[:], rounded)
	}
	return out
}

var signoffTool = tool{
	name: "signoff",
	description: "Answer the twelve checks that a run must pass before its pull request merges. Each is pass, fail, unknown or " +
		"not_applicable; unknown means that evidence is missing, and is no pass. It signs nothing.",
}

type signedOff struct {
	about
	RunID        string   `json:"run_id"`
	Summary      string   `json:"summary"`
	Checks       []check  `json:"checks"`
	LeftToPeople []string `json:"left_to_people"`
}

type check struct {
	ID      string         `json:"id"`
	Status  signoff.Status `json:"status"`
	Message foreign        `json:"message"`
	Link    string         `json:"link" jsonschema:"the evidence"`
}

func signoffRun(ctx context.Context, c *call, in ofRun) (out signedOff, err error) {
	id, err := runID(in.Run)
	if err != nil {
		return out, err
	}
	if err := c.need(query.Needs{Runs: []string{id}, PullOf: id}); err != nil {
		return out, err
	}
	r, err := query.AskSignoff(ctx, c.source, id)
	if err != nil {
		return out, err
	}
	c.begin(link.Run(r.RunID).URL()+"#signoff", paged{})
	c.noticeMerge(id, r.RunID)
	c.notice(r.Progress.Failure)
	checks := lists.Map(r.Checks, func(each signoff.Check) check {
		return check{ID: each.ID, Status: each.Status, Message: quote(each.Message), Link: cmp.Or(each.Address(r.Site), each.Link)}
	})
	return signedOff{RunID: r.RunID, Summary: r.Summary, Checks: checks, LeftToPeople: r.LeftToPeople}, nil
}
