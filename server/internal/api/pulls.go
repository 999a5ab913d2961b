package api

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/query"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/review"
)

// pull is a pull request. What only GitHub knows is null while it cannot be asked.
type pull struct {
	Repo    string  `json:"repo"`
	Number  int     `json:"number"`
	Title   *string `json:"title"`
	State   *string `json:"state"`
	URL     *string `json:"url"`
	HeadSHA *string `json:"head_sha"`
	// Runs come oldest first.
	Runs []pullRun `json:"runs"`
	// LeadRunID is the newest that has results.
	LeadRunID  *string `json:"lead_run_id"`
	ReuseRunID *string `json:"reuse_run_id"`
	// IdleRunIDs are the sweeps that measured nothing and did not fail.
	IdleRunIDs []string `json:"idle_run_ids"`
	Notices    []string `json:"notices"`
}

// pullRun is one try. Its state, decision and verdicts are null until it has been fetched.
type pullRun struct {
	ID         string           `json:"id"`
	Try        int              `json:"try"`
	SHA        *string          `json:"sha"`
	InPull     *bool            `json:"commit_in_pr"`
	CreatedAt  *string          `json:"created_at"`
	Status     *string          `json:"status"`
	Conclusion *string          `json:"conclusion"`
	State      *result.State    `json:"state"`
	Decision   *review.Decision `json:"decision"`
	Verdict    *review.Verdict  `json:"verdict"`
	// The previous run is the nearest earlier one with points.
	PreviousRunID   *string         `json:"previous_run_id"`
	AgainstPrevious *review.Verdict `json:"verdict_against_previous"`
	Curves          []pullCurve     `json:"curves"`
}

type pullCurve struct {
	Model           string         `json:"model"`
	Scenario        string         `json:"scenario"`
	Series          string         `json:"series"`
	Precision       string         `json:"precision"`
	Verdict         review.Verdict `json:"verdict"`
	BaselineRunID   *string        `json:"baseline_run_id"`
	ChangePct       *float64       `json:"change_pct"`
	AgainstPrevious *float64       `json:"change_pct_against_previous"`
}

// PullNumber reads the number in a pull request's path.
func PullNumber(text string) (int, error) {
	number, err := strconv.ParseInt(text, 10, 32)
	if err != nil || number <= 0 {
		return 0, notFound(fmt.Sprintf("%.40q is not the number of a pull request", text))
	}
	return int(number), nil
}

func namedPull(r Request) (query.Needs, error) {
	number, err := PullNumber(r.ID)
	if err != nil {
		return query.Needs{}, err
	}
	q, err := link.Parse(r.Params)
	return query.Needs{Pull: query.PullRef{Repo: q.Repo, Number: number}}, err
}

func onePull(ctx context.Context, r Request) (Response, error) {
	asked, err := query.AskPull(ctx, r.Source, link.Query{Notices: r.Notices})
	if err != nil {
		return Response{}, err
	}
	return PullJSON(asked), nil
}

// PullJSON writes /pulls/{number}.
func PullJSON(r *query.Pull) Response {
	out := pull{
		Repo:       r.Repo,
		Number:     r.Number,
		Runs:       lists.Map(r.Tries, pullRunOf),
		ReuseRunID: null(r.ChosenRunID),
		IdleRunIDs: lists.Map(r.Idle, func(s result.Sweep) string { return s.ID }),
		Notices:    list(r.Notices),
	}
	if known := r.Known; known != nil {
		out.Title, out.State, out.URL, out.HeadSHA = null(known.Title), null(known.State), null(known.URL), null(known.HeadSHA)
	}
	if r.Lead != nil {
		out.LeadRunID = &r.Lead.ID
	}
	return JSON(out)
}

func pullRunOf(t *query.Try) pullRun {
	run := pullRun{
		ID:         t.ID,
		Try:        t.Number,
		SHA:        null(t.SHA),
		InPull:     t.InPull,
		CreatedAt:  timestamp(t.CreatedAt, time.RFC3339),
		Status:     null(t.Status),
		Conclusion: null(t.Conclusion),
		Curves:     []pullCurve{},
	}
	if t.Review == nil {
		return run
	}
	run.State, run.Decision, run.Verdict = &t.Run.State, &t.Review.Decision, &t.Review.Verdict
	if t.Since != nil {
		run.PreviousRunID, run.AgainstPrevious = &t.Previous.ID, &t.Since.Verdict
	}
	run.Curves = lists.Map(t.Curves(), func(c query.TriedCurve) pullCurve {
		out := pullCurve{
			Model:         c.Review.Model,
			Scenario:      c.Review.Scenario,
			Series:        c.Review.Series,
			Precision:     c.Review.Precision,
			Verdict:       c.Review.Verdict,
			BaselineRunID: c.Review.BaselineRunID,
			ChangePct:     c.Review.ChangePct,
		}
		if c.Since != nil {
			out.AgainstPrevious = c.Since.ChangePct
		}
		return out
	})
	return run
}
