package store

import (
	"errors"
	"fmt"
	"sync"
	"testing"

	"github.com/curvehouse/curvehouse/store/result"
	rt "github.com/curvehouse/curvehouse/store/result/resulttest"
)

const (
	pointAlias = 77
	evalAlias  = 88
)

// edition is run 1 with n in its detail and its throughput, and aliases for its first point and its eval.
func edition(n int, concs ...int) RunWrite {
	w := sweep("1", 1, result.Official, float64(n), concs...)
	w.Detail.Jobs = []result.Job{{ID: int64(n)}}
	w.Results.Aliases = result.Aliases{
		Points: map[int64]int64{pointAlias: w.Results.Points[0].ID},
		Evals:  map[int64]int64{evalAlias: w.Results.Evals[0].ID},
	}
	return w
}

// tableAnswers asks a view everything that takes a table other than packs.
func tableAnswers(t *testing.T, v *View) map[string]string {
	t.Helper()
	answers := map[string]string{}
	note := func(question string, answer any, err error) {
		if !errors.Is(err, ErrNotFound) {
			rt.OK(t, err)
			answers[question] = mustJSON(answer)
		}
	}
	for _, runID := range []string{"1", "2", "3", "4"} {
		detail, err := v.Detail(t.Context(), runID)
		note("detail "+runID, detail, err)
		for _, id := range []int64{rt.RowID(runID, 0), rt.RowID(runID, 4), rt.RowID(runID, 8), pointAlias, evalAlias} {
			point, err := v.Point(t.Context(), id)
			note(fmt.Sprint("point ", id), point, err)
			eval, err := v.Eval(t.Context(), id)
			note(fmt.Sprint("eval ", id), eval, err)
		}
	}
	submissions, err := v.Submissions(t.Context())
	note("submissions", submissions, err)
	points, _ := parquetRows(t, v, ExportFilter{})
	note("parquet", points, nil)
	return answers
}

func TestNoLaterChangeAltersAView(t *testing.T) {
	s := fresh(t, edition(1, 4), sweep("2", 2, result.Official, 1, 4, 8), sweep("3", 3, result.Staged, 1, 4))
	views := []*View{s.View()}
	answers := []map[string]string{tableAnswers(t, s.View())}
	rt.Same(t, 3+4+3+2+2, len(answers[0])) // details, points, evals, aliases, and the two lists

	published := RunWrite{Run: *rt.Run("3", 3), Detail: result.Detail{Jobs: []result.Job{{ID: 3}}}}
	for i, change := range []Change{
		{Runs: []RunWrite{sweep("4", 4, result.Official, 1, 4)}},
		{Runs: []RunWrite{published}},
		{Runs: []RunWrite{edition(2, 8, 4)}},
		{Remove: []string{"2"}},
		{Runs: []RunWrite{sweep("2", 2, result.Official, 3, 8), sweep("3", 3, result.Official, 3, 8)}},
		{Remove: []string{"1"}},
	} {
		if i == 3 {
			rt.OK(t, s.db.Load().Close())
			rt.OK(t, s.reconnect(t.Context()))
		}
		rt.OK(t, s.Apply(t.Context(), change))
		views = append(views, s.View())
		answers = append(answers, tableAnswers(t, s.View()))
		rt.Same(t, false, mustJSON(answers[i]) == mustJSON(answers[i+1]))
	}
	for i, v := range views {
		rt.Same(t, answers[i], tableAnswers(t, v))
	}
}

func TestAViewIsOneMomentDuringWrites(t *testing.T) {
	s := fresh(t, edition(1, 4))
	written := make(chan struct{})
	var writer sync.WaitGroup
	defer writer.Wait()
	writer.Go(func() {
		defer close(written)
		for n := 2; n <= 20; n++ {
			if err := s.Apply(t.Context(), Change{Seq: int64(n), Runs: []RunWrite{edition(n, 4)}}); err != nil {
				t.Error(err)
			}
		}
	})
	for {
		v := s.View()
		n := max(v.Seq(), 1)
		detail, err := v.Detail(t.Context(), "1")
		rt.OK(t, err)
		rt.Same(t, n, detail.Jobs[0].ID)
		point, err := v.Point(t.Context(), pointAlias)
		rt.OK(t, err)
		throughput, _ := point.Metrics.Get("tput_per_gpu")
		rt.Same(t, float64(400*n), throughput)
		select {
		case <-written:
			return
		default:
		}
	}
}

func TestSubmissionsAreCountedInWholeDays(t *testing.T) {
	var runs []*result.Run
	for i, day := range []int{5, 4, 4, 4, 3, 2, 1} {
		runs = append(runs, rt.Run(fmt.Sprint(i), day))
		runs[i].Points = 10
	}
	rt.Same(t, [][]string{{"0", "1", "2", "3"}, {"4", "5"}, {"6"}}, inWholeDays(runs, 20))
}

func TestSubmissionsCountOfficialPoints(t *testing.T) {
	two := sweep("2", 2, result.Official, 1, 16, 32, 64)
	two.Results.Points[0].Retracted = true
	two.Results.Points[1].Hardware = "h200"
	evalsOnly := sweep("4", 4, result.Official, 1, 2)
	evalsOnly.Run.EvalsOnly = true
	v := fresh(t, sweep("1", 1, result.Official, 1, 4, 8), two, sweep("3", 3, result.Staged, 1, 1), evalsOnly).View()
	submissions, err := v.Submissions(t.Context())
	rt.OK(t, err)
	var got []string
	for _, s := range submissions {
		got = append(got, fmt.Sprint(s.Date, " ", s.Hardware, " ", s.Points, " up to ", s.MaxConcurrency))
	}
	rt.Same(t, []string{"2026-08-02 b200 1 up to 64", "2026-08-02 h200 1 up to 32", "2026-08-01 b200 2 up to 8"}, got)
}
