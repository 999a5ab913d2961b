package server_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"testing"

	"github.com/curvehouse/curvehouse/ingest/github/standin"
	"github.com/curvehouse/curvehouse/server"
)

func TestLongRangeKeepsTheNewestDaysAndSaysSo(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	var rows []standin.Row
	for i := range 150 {
		rows = append(rows, sweep(1, on("b200", fmt.Sprint("engine", i)))[0])
	}
	for day := 1; day <= 3; day++ {
		s.add(official(int64(day), march(day, 8), standin.Results(rows...)))
	}
	const path = "/inference?i_dstart=2026-03-01&i_dend=2026-03-03"
	same(t, "curves", len(s.data(path).Curves), 300)
	s.get(as("json", path)).says("since 2026-03-02", "150 curves before")
	s.shows(path+"&i_gpus=b200_engine7", "b200_engine7/fp8@1 b200_engine7/fp8@2 b200_engine7/fp8@3")
}

func TestHugeCurveIsSampledOnThePageAndWholeInExports(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	const points = 700
	var rows []standin.Row
	for conc := 1; conc <= points; conc++ {
		rows = append(rows, standin.FixedRow(conc, float64(conc), float64(points+1-conc)))
	}
	s.upload("as=official", standin.RowsJSON(rows...)).is(http.StatusOK)
	s.get("/inference").is(http.StatusOK).says("even sample", "The exports hold")
	same(t, "points in the JSON and the CSV", []int{
		countRows(s.data("/inference")),
		len(s.get("/inference?format=csv").csv()),
	}, []int{points, points})
}

func TestRunsArePagedWithoutLoss(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	const runs = 501
	s.add(official(1, march(1, 8), results(sweep(1)[:1])))
	row := decode[[]object](s.get("/api/v1/benchmarks?model=dsr1"))[0]
	var rows []object
	for id := 2; id <= runs; id++ {
		row = maps.Clone(row)
		row["run_id"], row["run_url"] = fmt.Sprint(id), nil
		rows = append(rows, row)
	}
	s.upload("as=official", must(json.Marshal(rows))).is(http.StatusOK)
	seen, pages := map[string]bool{}, 0
	for next := new("/api/v1/runs?state=official"); next != nil; pages++ {
		list := decode[server.RunList](s.get(*next))
		for _, run := range list.Runs {
			seen[run.ID] = true
		}
		next = list.Next
	}
	same(t, "runs and pages", []int{len(seen), pages}, []int{runs, 2})
}
