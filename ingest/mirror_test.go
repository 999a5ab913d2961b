package ingest

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/curvehouse/curvehouse/ingest/github/standin"
	"github.com/curvehouse/curvehouse/store/result"
	rt "github.com/curvehouse/curvehouse/store/result/resulttest"
)

type fields = map[string]any

// site is a stand-in dashboard. answer gives nil for what it does not have.
type site struct {
	*httptest.Server
	sync.Mutex
	asked []string
	down  string
}

func newSite(t *testing.T, answer func(route string, r *http.Request) any) *site {
	s := new(site)
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.Lock()
		defer s.Unlock()
		route := strings.TrimPrefix(r.URL.Path, "/api/v1/")
		s.asked = append(s.asked, route)
		body := answer(route, r)
		if route == s.down {
			w.Header().Set("Retry-After", "3600")
			w.WriteHeader(http.StatusTooManyRequests)
		} else if body == nil {
			w.WriteHeader(http.StatusNotFound)
		} else if err := json.NewEncoder(w).Encode(body); err != nil {
			t.Error(err)
		}
	}))
	t.Cleanup(s.Close)
	return s
}

// published is row(conc) of a run as the old API gives it.
func published(run, days, conc int, more fields) fields {
	r := fields{
		"model":           "dsr1",
		"hardware":        "b200",
		"framework":       "sglang",
		"precision":       "fp8",
		"spec_method":     "none",
		"disagg":          false,
		"is_multinode":    false,
		"prefill_tp":      8,
		"prefill_ep":      1,
		"decode_tp":       8,
		"decode_ep":       1,
		"num_prefill_gpu": 8,
		"num_decode_gpu":  8,
		"isl":             8192,
		"osl":             1024,
		"conc":            conc,
		"date":            result.Day(daysAgo(days)),
		"run_url":         fmt.Sprintf("https://github.com/%s/actions/runs/%d/attempts/1", standin.Repo, run),
		"metrics":         fields{"tput_per_gpu": 100 * conc, "median_intvty": 1000 / conc},
	}
	maps.Copy(r, more)
	return r
}

// smallSite serves the latest and history rows that the pointers hold.
func smallSite(t *testing.T, latest, history *[]fields) *site {
	return newSite(t, func(route string, _ *http.Request) any {
		return fields{"availability": history, "benchmarks": latest, "benchmarks/history": history, "evaluations": []fields{},
			"submissions": fields{"summary": []fields{{"model": "dsr1", "total_datapoints": len(*history)}}}}[route]
	})
}

func (w *world) mirror(s *site) Mirrored {
	w.t.Helper()
	outcome, err := w.Mirror(w.ctx, s.URL+"/api/v1/", "admin", nil)
	rt.OK(w.t, err)
	return outcome
}

func TestALaterMirrorKeepsFieldsIDsAndRetractions(t *testing.T) {
	w := newWorld(t)
	imaged := fields{"image": "sglang:1"}
	latest := []fields{published(1, 5, 4, imaged), published(1, 5, 8, imaged)}
	history := []fields{published(1, 5, 4, nil), published(1, 5, 8, nil)}
	s := smallSite(t, &latest, &history)
	w.mirror(s)
	w.unchanged(func() { w.mirror(s) })
	before := w.points("1")
	w.do(w.Retract, Request{RunID: "1", PointID: before[1].ID, Reason: "noisy"})

	latest = []fields{published(2, 4, 16, imaged)}
	history = append(history, published(2, 4, 16, nil))
	w.mirror(s)
	w.wantChart("2/16")
	after := w.points("1")
	rt.Same(t, fmt.Sprint(before[0].ID, " sglang:1 true"), fmt.Sprint(after[0].ID, " ", after[0].Image, " ", after[1].Retracted))
	rt.Same(t, result.RowCounts{Read: 2, Kept: 2}, w.View().Run("1").Rows)

	latest, history = history[:2], history[:2]
	w.addOfficial(3, 6, 4)
	w.ingest("3")
	rt.Same(t, []string{"3", "2"}, w.mirror(s).Missing)
	w.wantVerified()
}

func TestAnotherAttemptsFieldsAreNotMergedIn(t *testing.T) {
	w := newWorld(t)
	rows := []fields{published(1, 5, 4, fields{"metrics": fields{"tput_per_gpu": 1, "avg_power_w": 700}})}
	s := smallSite(t, &rows, &rows)
	w.mirror(s)
	rows = []fields{published(1, 5, 4, fields{"run_url": "https://github.com/" + standin.Repo + "/actions/runs/1/attempts/2"})}
	w.mirror(s)
	rt.Same(t, []string{"median_intvty", "tput_per_gpu"}, w.latest()[0].Metrics.Names)
}

func TestAMirrorFollowsTheSourcesCorrections(t *testing.T) {
	w := newWorld(t)
	second := fields{"run_url": "https://github.com/" + standin.Repo + "/actions/runs/1/attempts/2", "metrics": fields{"tput_per_gpu": 77}}
	rows := []fields{published(1, 5, 4, second), published(1, 5, 8, second)}
	s := smallSite(t, &rows, &rows)
	w.mirror(s)

	rows = rows[:1]
	wantText(t, fmt.Sprint(w.mirror(s).Withdrawn), "1 row of run 1")
	w.wantChart("1/4")

	rows = []fields{published(1, 5, 4, nil)}
	rt.Same(t, 1, w.mirror(s).Runs)
	w.wantRun("1", "official, attempt 1, 1 points")
	throughput, _ := w.latest()[0].Metrics.Get("tput_per_gpu")
	rt.Same(t, 400, throughput)

	rows = []fields{published(1, 5, 4, fields{"framework": "atom"})}
	w.mirror(s)
	w.wantChart("1/4")
	rt.Same(t, "atom", w.latest()[0].Framework)
	w.wantVerified()
}

func TestAMirrorDropsOnlyWhatItsSourceGaveAndWithdrew(t *testing.T) {
	w := newWorld(t)
	both := []fields{published(1, 5, 4, nil), published(1, 5, 8, fields{"isl": 1024})}
	latest := both
	hiccup := false
	s := newSite(t, func(route string, r *http.Request) any {
		history := both[:1]
		if r.URL.Query().Get("isl") == "1024" {
			history = both[1:]
			if hiccup {
				history = []fields{}
			}
		}
		return fields{"availability": both, "benchmarks": latest, "benchmarks/history": history}[route]
	})
	w.mirror(s)
	latest = both[:1]
	hiccup = true
	w.mirror(s)
	w.wantChart("1/4 1/8")

	wantText(t, fmt.Sprint(w.mirror(smallSite(t, &latest, &latest)).Withdrawn), "lacks 1 row of run 1. Nothing was dropped")
	w.wantChart("1/4 1/8")
}

func TestAMirrorListsEveryKindOfWithdrawnRun(t *testing.T) {
	w := newWorld(t)
	latest := []fields{published(2, 5, 8, nil)}
	history := []fields{published(1, 5, 4, nil), latest[0]}
	evals := []fields{published(3, 4, 8, fields{"task": "gsm8k", "metrics": fields{"em_strict": 0.9}})}
	s := newSite(t, func(route string, _ *http.Request) any {
		return fields{"availability": latest, "benchmarks": latest, "benchmarks/history": history, "evaluations": evals,
			"submissions": fields{"summary": []fields{{"model": "dsr1", "total_datapoints": len(history)}}}}[route]
	})
	w.addOfficial(4, 0, 4)
	w.ingest("4")
	rt.Same(t, nil, w.mirror(s).Missing)
	history = latest
	evals = []fields{}
	rt.Same(t, []string{"1", "3"}, w.mirror(s).Missing)
}

func TestOwnArtifactsBeatMirroredRows(t *testing.T) {
	w := newWorld(t)
	rows := []fields{published(1, 2, 4, nil), published(1, 2, 8, nil)}
	s := smallSite(t, &rows, &rows)
	w.mirror(s)
	retraction := Request{RunID: "1", PointID: w.points("1")[1].ID, Reason: "noisy"}
	w.do(w.Retract, retraction)
	w.addOfficial(1, 3, 4, 8)
	w.sync()
	w.wantChart("1/4")
	rt.Same(t, "results_bmk", w.latest()[0].Source.Artifact)
	rt.Same(t, result.Day(daysAgo(2)), w.View().Run("1").Date)
	w.wantVerified()
	w.do(w.Restore, retraction)
	w.rerun(1, row(16))
	w.sync()
	w.wantChart("1/4 1/8 1/16")
}

func TestMirroredChainsHold(t *testing.T) {
	w := newWorld(t)
	chained := fields{"image": "sglang:1", "curve_workflow_run_id": 77}
	latest := []fields{published(2, 4, 8, chained), published(3, 3, 16, chained)}
	history := []fields{published(1, 5, 4, nil), published(2, 4, 8, nil), published(3, 3, 16, nil)}
	w.mirror(smallSite(t, &latest, &history))
	w.wantChart("2/8 3/16")
}

// realSite serves the captures of the real API.
func realSite(t *testing.T) *site {
	files := map[string]any{}
	for _, route := range []string{"availability", "benchmarks", "benchmarks/history", "evaluations", "reliability", "workflow-info"} {
		files[route] = json.RawMessage(rt.RealFile(t, "api/"+strings.ReplaceAll(route, "/", "-")+".json"))
	}
	var history []fields
	rt.RealJSON(t, "api/benchmarks-history.json", &history)
	return newSite(t, func(route string, r *http.Request) any {
		query := r.URL.Query()
		if query.Has("model") && query.Get("model") != "DeepSeek-R1-0528" {
			return nil
		}
		if route != "benchmarks/history" {
			return files[route]
		}
		rows := []fields{}
		for _, row := range history {
			if fmt.Sprint(row["isl"], row["osl"]) == query.Get("isl")+" "+query.Get("osl") {
				rows = append(rows, row)
			}
		}
		return rows
	})
}

func TestMirrorOfTheRealAPI(t *testing.T) {
	s := realSite(t)
	w := newWorld(t)
	s.down = "evaluations"
	_, err := w.Mirror(w.ctx, s.URL, "admin", nil)
	wantError(t, err, nil, "run the mirror again")
	s.down = ""
	s.asked = nil
	rt.Same(t, nil, w.mirror(s).Missing)
	rt.Same(t, false, strings.Contains(fmt.Sprint(s.asked), "history"))
	w.unchanged(func() { rt.Same(t, 0, w.mirror(s).Runs) })

	points, evals := 0, 0
	for _, run := range w.View().Runs() {
		points = points + run.Points
		evals = evals + run.Evals
		rt.Same(t, s.URL, run.Credit)
	}
	rt.Same(t, []int{435 + 1462 - 230, 519}, []int{points, evals})
	rt.Same(t, true, len(slices.Collect(w.View().JobStats(func(*result.Run) bool { return true }))) > 0)
}
