package query_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/query"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
	rt "github.com/curvehouse/curvehouse/store/result/resulttest"
)

func TestRunsAreListedWithTheirVerdicts(t *testing.T) {
	source := warehouse(t)
	listed := func(r *query.Runs) []string {
		return lists.Map(r.Rows, func(l query.ListedRun) string { return l.ID + " " + string(l.Verdict) })
	}
	rt.Same(t, []string{"2 better", "1 new"}, listed(ask(t, query.AskRuns, source, "state=official&page=7")))
	rt.Same(t, []string{"4 better"}, listed(ask(t, query.AskStaged, source, "state=official")))
	rt.Same(t, "/runs/99", ask(t, query.AskRuns, source, "q=99").Empty.Offers[0].URL)
}

func TestAReviewTakesARunOrADateAsItsBaseline(t *testing.T) {
	source := warehouse(t)
	for baseline, want := range map[string]float64{"": 25, "1": 50, "2026-08-15": 50} {
		r, err := query.AskReview(t.Context(), source, "3", baseline)
		rt.OK(t, err)
		rt.Near(t, want, *r.Curves[0].ChangePct)
	}
	_, err := query.AskReview(t.Context(), source, "3", "99")
	rt.Same(t, true, errors.Is(err, store.ErrNotFound))
}

func TestARunTellsEachProblemOnceAndAlwaysItsRetraction(t *testing.T) {
	w := write("1", 1, result.Retracted, line(2, 1))
	w.Run.Reason = "eval" // a word that the review's warnings have too
	w.Run.Expired = 1
	w.Run.Problems = []string{"First.", "Second.", "Third.", "Fourth.", "Fourth."}
	r, err := query.AskRun(t.Context(), sourceOf(t, w), "1", link.Query{})
	rt.OK(t, err)
	says(t, []string{r.Review.Warnings[0].Message}, "First. Second. Third.")
	rt.Same(t, "Retracted: eval.", r.Review.Headline)
	rt.Same(t, []string{"Run 1: Fourth."}, lists.Map(r.Notices, func(n query.RunNotice) string { return n.Text }))
}

func TestAPointHasItsNeighboursAndDoesWithoutItsRow(t *testing.T) {
	source := warehouse(t)
	r, err := query.AskPoint(t.Context(), source, point(t, source, rt.RowID("2", 0)), link.Query{})
	rt.OK(t, err)
	name := func(p curve.Point) string { return fmt.Sprint(p.RunID, "/", p.Conc) }
	rt.Same(
		t,
		[]string{"2/4", "2/16", "2/32", "2/64"},
		lists.Map(r.Pictures.Neighbours, func(p query.Explained) string { return name(p.Point) }),
	)
	rt.Same(t, "1/64", name(*r.Pictures.Baseline))
	rt.Same(t, []string{"2/64", "1/64"}, lists.Map(r.History, name))
	rt.Same(t, false, r.OwnEvals)
	rt.Same(t, "1", r.Evals[0].Source.RunID)
}

func TestSamplesOpenOnThePageOfTheOneAskedFor(t *testing.T) {
	source := warehouse(t)
	scores := make([]float64, 60)
	scores[7] = 1
	source.Files = files{scores: scores}
	r := ask(t, query.AskSamples, source, fmt.Sprintf("eval=%d&filter=failed&sample=26", rt.RowID("1", 100)))
	rt.Same(t, query.Paging{Number: 2, Last: 3}, r.Paging)
	rt.Same(t, 26, r.Samples[0].DocID)
	rt.Same(t, []int{60, 1, 59}, lists.Map(r.Filters, func(f query.SampleFilter) int { return f.Count }))
}

func TestALogIsSearchedOrSaidToBeMissing(t *testing.T) {
	source := warehouse(t)
	first := point(t, source, rt.RowID("1", 0))
	_, err := query.AskServerLog(t.Context(), source, first, link.Query{})
	missing, _ := errors.AsType[*query.NeverUploaded](err)
	rt.Same(t, first.Path.URL(), missing.Back.URL)
	rt.Same(t, true, errors.Is(err, store.ErrNotFound))

	source.Files = files{log: strings.Repeat("quiet\n", 5) + "KV\nkv\n" + strings.Repeat("quiet\n", 5)}
	r, err := query.AskServerLog(t.Context(), source, first, link.Query{Search: "Kv"})
	rt.OK(t, err)
	excerpt := r.Excerpt
	rt.Same(t, []int{12, 2, 3}, []int{excerpt.Total, excerpt.Matches, excerpt.Lines[0].LeftOut})
	rt.Same(t, []int{0, 4, 5, 6, 7, 8, 9}, lists.Map(excerpt.Lines, func(l query.LogLine) int { return l.Number }))
}

func TestAJobsFailureIsNamedByItsLikeliestCause(t *testing.T) {
	for _, c := range []struct{ conclusion, log, want string }{
		{"failure", "ValueError: x\nCUDA out of memory\n", "Out of memory."},
		{"timed_out", "CUDA out of memory\n", "Out of memory."},
		{"timed_out", "ValueError: x\n", "Timed out."},
		{"failure", "bye\n", "No known error stands in the log; this is its end."},
	} {
		log := query.JobLog{Job: result.Job{Conclusion: c.conclusion}, Text: c.log}
		cause, _ := log.Diagnose()
		rt.Same(t, c.want, cause)
	}
}
