// Package query answers the questions that links ask. Each question is one
// function from a [Source] and a [link.Query] to a typed result:
//
//	curves, err := query.AskCurves(ctx, source, q)
//
// A question about charts first resolves the link into a [Selection], which
// never changes afterwards. Its result holds the numbers, the link with every
// default filled in, and the [Notices] that must stand beside them. No question
// reads the link's format: package page draws a result, and package api writes
// it as JSON or CSV. Nothing here knows of HTTP or HTML.
package query

import (
	"cmp"
	"context"
	"io"
	"slices"
	"time"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/diagnosis"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/review"
)

// Source is what questions are asked of.
type Source struct {
	View     *store.View
	Files    Files
	Evidence Evidence
	// Repo gives a repository as the settings spell it, if it is among them. An empty name is that of the official runs.
	Repo func(name string) (configured string, ok bool)
	// Pull is the pull request that the question [Needs], if it needs one.
	Pull PullState
	// Site starts a link that leaves the browser, and may be empty.
	Site string
	// Band is the noise band in percent.
	Band float64
	Now  time.Time
}

// Needs is what must be had from GitHub before a question is asked.
type Needs struct {
	Runs []string
	// PullOf is the run whose pull request is needed.
	PullOf string
	// Pull is needed with its newest tries, unless its number is 0.
	Pull PullRef
}

// Files reads what the database does not hold, on behalf of whoever asks. A
// file that was never uploaded is store.ErrNotFound.
type Files interface {
	SourceRow(context.Context, result.Detail, result.Source) (string, error)
	Samples(context.Context, curve.Eval) ([]result.Sample, error)
	ServerLog(context.Context, diagnosis.Subject) (io.ReadSeekCloser, error)
	JobLog(context.Context, *result.Run, result.Job) (string, error)
}

// Common is what every result that starts from a Selection has.
type Common struct {
	*Selection
	// Link is the question with its defaults filled in. Share also pins the
	// date, so that it gives the same answer whatever is published later.
	Link, Share link.Query
	Notices     Notices
	// Empty is set when there is nothing to show.
	Empty *Empty
	// Linked are the runs that the link names, in its order.
	Linked []LinkedRun
	// Preview is set when staged runs count as published.
	Preview *Preview
	// Otherwise says which other precisions would change the answer.
	Otherwise []Otherwise
}

// Question is what links to other pages start from. A metric that nobody chose is left to them.
func (r *Common) Question() link.Query {
	q := r.Link
	if r.asked.Metric == "" {
		q.Metric = ""
	}
	q.RunDate = cmp.Or(q.EvalDate, q.RunDate)
	return q
}

// Asked is the link as it came.
func (s *Selection) Asked() link.Query { return s.asked }

// AllNotices lists all that a page says around its chart. More alerts may follow the result's own.
func (r *Common) AllNotices(more ...string) []string {
	return r.Notices.All(r.Empty, append(more, lists.Map(r.Otherwise, func(o Otherwise) string { return o.Text })...)...)
}

// Preview says where the staged results are.
type Preview struct {
	Runs int
	// NoneHere says that the selected tracks have none, and Elsewhere holds the other tracks that do.
	NoneHere  bool
	Elsewhere []*curve.Track
}

// LinkedRun is a run that a link names.
type LinkedRun struct {
	Review *review.Review
	// PullURL is the page of its pull request, if it has one.
	PullURL string
	// Elsewhere are the run's tracks outside the selection.
	Elsewhere []*curve.Track
}

// finish gives a result its common part, with a review of each named run.
func (s *Selection) finish(ctx context.Context, filled link.Query, n Notices, empty *Empty) (Common, error) {
	common := Common{Selection: s, Link: filled, Share: s.pinned(filled), Notices: n, Empty: empty, Preview: s.preview()}
	for _, run := range s.named {
		judged, err := s.source.View.Review(ctx, run, store.ReviewOptions{Band: s.source.Band})
		if err != nil {
			return Common{}, err
		}
		elsewhere := lists.Keep(s.offered, func(t *curve.Track) bool { return hasRun(t, run) && !slices.Contains(s.tracks, t) })
		common.Linked = append(common.Linked, LinkedRun{Review: judged, PullURL: s.source.PullURL(run), Elsewhere: elsewhere})
	}
	return common, nil
}

func (s *Selection) preview() *Preview {
	if !s.q.Staged {
		return nil
	}
	return &Preview{
		Runs:      len(stagedRuns(s.source.View)),
		NoneHere:  len(s.tracks) > 0 && !slices.ContainsFunc(s.tracks, s.previews),
		Elsewhere: lists.Keep(s.offered, func(t *curve.Track) bool { return s.previews(t) && !slices.Contains(s.tracks, t) }),
	}
}

func isDated(q link.Query) bool {
	return q.RunDate != "" || q.AsOfRun != "" || q.EvalDate != "" || q.To != ""
}

// pinned stops a link that has no date at the newest results.
func (s *Selection) pinned(q link.Query) link.Query {
	if isDated(q) {
		return q
	}
	q.RunDate = s.NewestDate()
	if q.RunDate != s.Today() {
		return q
	}
	// Today is not over, so the link also stops at the last run to have started.
	started := lists.Keep(s.source.View.Runs(), func(run *result.Run) bool {
		return run.State == result.Official && !run.Empty() && !run.StartedAt.IsZero()
	})
	if len(started) > 0 {
		q.AsOfRun = slices.MaxFunc(started, func(a, b *result.Run) int { return a.StartedAt.Compare(b.StartedAt) }).ID
	}
	return q
}

// Optional gives nil for an absent value.
func Optional(value float64, ok bool) *float64 {
	if !ok {
		return nil
	}
	return &value
}

// Paging says which page of a long list a result holds. The first is 1.
type Paging struct{ Number, Last int64 }

// paged gives the page of items that is nearest to the one asked for.
func paged[T any](items []T, size int, asked int64) ([]T, Paging) {
	last := int64(max(len(items)-1, 0)/size + 1)
	number := min(max(asked, 1), last)
	return lists.First(items[int(number-1)*size:], size), Paging{Number: number, Last: last}
}
