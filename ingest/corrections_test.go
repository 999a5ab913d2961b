package ingest

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/curvehouse/curvehouse/ingest/github/standin"
	"github.com/curvehouse/curvehouse/ingest/internal/encode"
	"github.com/curvehouse/curvehouse/ingest/internal/ledger"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/result"
	rt "github.com/curvehouse/curvehouse/store/result/resulttest"
)

// wantCorrections checks a run's differences, each written kind/concurrency/followed.
func (w *world) wantCorrections(id, want string) {
	w.t.Helper()
	detail, err := w.View().Detail(w.ctx, id)
	rt.OK(w.t, err)
	var got []string
	for _, c := range detail.Corrections {
		_, conc, _ := strings.Cut(c.Row, "concurrency ")
		got = append(got, fmt.Sprintf("%s/%s/%t", c.Kind, conc, c.Followed))
	}
	rt.Same(w.t, want, strings.Join(got, " "))
}

func (w *world) frameworks() (names []string) {
	for _, p := range w.latest() {
		names = append(names, p.Framework)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func TestTheSourcesCorrectionsStandInEitherOrder(t *testing.T) {
	for _, order := range []string{"mirror first", "artifacts first"} {
		t.Run(order, func(t *testing.T) {
			w := newWorld(t)
			atom := fields{"framework": "atom"}
			rows := []fields{published(1, 2, 4, atom), published(1, 2, 16, atom)}
			s := smallSite(t, &rows, &rows)
			w.addOfficial(1, 2, 4, 8, 16)
			if order == "mirror first" {
				w.mirror(s)
				w.ingest("1")
			} else {
				w.ingest("1")
				wantText(t, fmt.Sprint(w.mirror(s).Corrected), "Run 1 follows the source")
			}
			w.wantChart("1/4 1/16")
			rt.Same(t, []string{"atom"}, w.frameworks())
			rt.Same(t, "results_bmk", w.latest()[0].Source.Artifact)
			w.wantCorrections("1", "relabelled/4/true relabelled/8/true purged/8/true relabelled/16/true")
			rt.Same(t, result.Corrections{Source: s.URL, Followed: 4}, w.View().Run("1").Corrections)
			rt.Same(t, result.RowCounts{Read: 5, Kept: 3, Duplicate: 2}, w.View().Run("1").Rows)
			w.unchanged(func() { w.mirror(s); w.ingest("1") })
			w.wantVerified()
			w.twin().wantChart("1/4 1/16")
		})
	}
}

func TestAMaintainerReversesCorrectionsThroughTheJournal(t *testing.T) {
	w := newWorld(t)
	rows := []fields{published(1, 2, 4, fields{"framework": "atom"}), published(1, 2, 32, fields{"framework": "atom"})}
	w.mirror(smallSite(t, &rows, &rows))
	run := Request{RunID: "1", Reason: "the relabelling was a mistake"}
	w.refuses(w.UseArtifacts, run, ErrConflict, "ingest it first")
	w.addOfficial(1, 2, 4, 8, 16)
	w.ingest("1")
	w.wantChart("1/4 1/32")
	w.refuses(w.UseSource, run, ErrConflict, "no correction")
	w.refuses(w.UseArtifacts, Request{RunID: "1"}, ErrInvalid, "needs a reason")

	purged := Request{RunID: "1", PointID: w.points("1")[1].ID, Reason: "it was sound"}
	w.do(w.Restore, purged)
	w.wantChart("1/4 1/8 1/32")
	rt.Same(t, []string{"atom"}, w.frameworks())
	w.refuses(w.Restore, purged, ErrConflict, "no such retraction")
	w.do(w.Retract, purged)
	w.wantChart("1/4 1/32")
	w.do(w.Restore, purged)
	w.wantChart("1/4 1/8 1/32")

	w.do(w.UseArtifacts, run)
	w.unchanged(func() { w.do(w.UseArtifacts, run) })
	w.wantChart("1/4 1/8 1/16")
	rt.Same(t, []string{"sglang"}, w.frameworks())
	w.wantCorrections("1", "relabelled/4/false relabelled/8/false purged/8/false relabelled/16/false purged/16/false added/32/false")
	w.twin().wantChart("1/4 1/8 1/16")

	w.do(w.UseSource, Request{RunID: "1"})
	w.wantChart("1/4 1/32")
	w.wantVerified()
}

func TestLaterCorrectionsReachAnIngestedRun(t *testing.T) {
	w := newWorld(t)
	rows := []fields{published(1, 2, 4, nil), published(1, 2, 8, nil)}
	s := smallSite(t, &rows, &rows)
	w.addOfficial(1, 2, 4, 8)
	w.sync()
	rt.Same(t, nil, w.mirror(s).Corrected)
	rt.Same(t, result.Corrections{}, w.View().Run("1").Corrections)
	both := rows
	rows = rows[:1]
	w.mirror(s)
	w.wantChart("1/4")
	rows = both
	w.mirror(s)
	w.wantChart("1/4 1/8")

	other := []fields{published(1, 2, 4, nil)}
	w.mirror(smallSite(t, &other, &other))
	w.wantChart("1/4 1/8")
}

func TestARescaledRunKeepsTheSourcesRatesAndItsRetraction(t *testing.T) {
	w := newWorld(t)
	perChip := func(conc int) fields {
		return published(1, 2, conc, fields{
			"num_prefill_gpu": 4,
			"num_decode_gpu":  4,
			"metrics":         fields{"tput_per_gpu": 200 * conc, "median_ttft": 0.25},
		})
	}
	rows := []fields{perChip(4), perChip(8)}
	w.mirror(smallSite(t, &rows, &rows))
	w.do(w.Retract, Request{RunID: "1", PointID: w.points("1")[1].ID, Reason: "noisy"})
	w.addOfficial(1, 2, 4, 8)
	w.sync()
	rates := func() string {
		p := w.latest()[0]
		total, _ := p.Metrics.Get("tput_per_gpu")
		output, _ := p.Metrics.Get("output_tput_per_gpu")
		return fmt.Sprintf("%.0f and %.0f on %d", total, output, p.GPUs)
	}
	w.wantChart("1/4")
	rt.Same(t, "800 and 89 on 4", rates())
	w.do(w.UseArtifacts, Request{RunID: "1", Reason: "it ran on eight"})
	w.wantChart("1/4")
	rt.Same(t, "400 and 44 on 8", rates())
}

func TestAnotherMeasurementIsTakenWhole(t *testing.T) {
	w := newWorld(t)
	rows := []fields{published(1, 2, 4, fields{"metrics": fields{"tput_per_gpu": 390, "median_ttft": 0.3}})}
	w.mirror(smallSite(t, &rows, &rows))
	w.addOfficial(1, 2, 4)
	w.sync()
	w.wantCorrections("1", "replaced/4/true")
	rt.Same(t, result.NewMetrics(map[string]float64{"tput_per_gpu": 390, "median_ttft": 0.3}), w.latest()[0].Metrics)
}

func TestOnlyAPointThatTheSourceWouldListCountsAsPurged(t *testing.T) {
	w := newWorld(t)
	offers := []fields{published(1, 2, 4, nil), published(2, 1, 4, fields{"isl": 1024})}
	s := newSite(t, func(route string, r *http.Request) any {
		history := offers[:1]
		if r.URL.Query().Get("isl") == "1024" {
			history = []fields{} // a hiccup
		}
		return fields{"availability": offers, "benchmarks": offers[:1], "benchmarks/history": history}[route]
	})
	w.gh.AddRun(standin.Official(standin.Run{ID: 1, CreatedAt: daysAgo(2), Artifacts: []standin.Artifact{standin.Results(
		row(4),
		row(4).With(func(r *standin.Row) { r.Fingerprint, r.Throughput = "another recipe", 401 }),
		row(8).With(func(r *standin.Row) { r.ISL = 1024 }),
		row(16).With(func(r *standin.Row) { r.Hardware = "x999" }),
		row(32).With(func(r *standin.Row) { r.Model = "newmodel" }),
		row(64),
	)}}))
	w.mirror(s)
	w.sync()
	w.wantChart("1/4 1/4 1/8 1/16 1/32")

	// A re-run repeats the purged row in its aggregate, and measures one point again.
	w.gh.Rerun(1, func(r *standin.Run) {
		r.Artifacts = append(r.Artifacts, standin.Results(row(4).With(func(r *standin.Row) { r.Throughput = 450 }), row(64), row(128)))
	})
	w.sync()
	w.wantChart("1/4 1/4 1/8 1/16 1/32 1/128")
	rates := map[float64]bool{}
	for _, p := range w.latest() {
		rate, _ := p.Metrics.Get("tput_per_gpu")
		rates[rate] = true
	}
	rt.Same(t, []float64{401, 450, 800, 1600, 3200, 12800}, slices.Sorted(maps.Keys(rates)))
}

func TestImportedRowsCorrectNothing(t *testing.T) {
	w := newWorld(t)
	rows := []fields{published(1, 2, 4, fields{"framework": "atom", "id": 427})}
	w.bring(ImportRequest{As: result.Official}, file("benchmarks.json", encode.JSON(rows)))
	imported := w.points("1")[0].ID
	w.addOfficial(1, 2, 4, 8)
	w.sync()
	w.wantChart("1/4 1/8")
	rt.Same(t, []string{"sglang"}, w.frameworks())
	for _, id := range []int64{imported, 427} {
		p, err := w.View().Point(w.ctx, id)
		rt.OK(t, err)
		rt.Same(t, w.points("1")[0].ID, p.ID)
	}
}

func TestLinksLogsAndSamplesSurviveTheArtifactsAndARelabelling(t *testing.T) {
	w := newWorld(t)
	rows := []fields{published(1, 2, 4, fields{"framework": "atom", "id": "427"})}
	evals := []fields{published(1, 2, 4, fields{"framework": "atom", "id": 31, "task": "gsm8k", "metrics": fields{"em_strict": 0.95}})}
	w.mirror(newSite(t, func(route string, _ *http.Request) any {
		return fields{"availability": rows, "benchmarks": rows, "benchmarks/history": rows, "evaluations": evals}[route]
	}))
	points, mirroredEvals, err := w.View().Results(w.ctx, "1")
	rt.OK(t, err)
	bySource, err := w.View().Point(w.ctx, 427)
	rt.OK(t, err)
	rt.Same(t, points[0].ID, bySource.ID)

	eval := standin.EvalRow(4, 0.95)
	w.gh.AddRun(standin.Official(standin.Run{ID: 1, CreatedAt: daysAgo(2), Artifacts: []standin.Artifact{
		standin.Results(row(4)),
		standin.ServerLog(row(4), "ready"),
		standin.EvalResults(eval),
		standin.EvalFiles(eval, standin.Sample{Question: "1+1", Target: "2", Answer: "2"}),
	}}))
	w.sync()
	for _, id := range []int64{427, points[0].ID} {
		p, err := w.View().Point(w.ctx, id)
		rt.OK(t, err)
		log, err := w.ServerLog(w.ctx, p, Visitor{Trusted: true})
		rt.OK(t, err)
		rt.Same(t, "atom results_bmk ready", p.Framework+" "+p.Source.Artifact+" "+strings.TrimSpace(log))
	}
	for _, id := range []int64{31, mirroredEvals[0].ID} {
		e, err := w.View().Eval(w.ctx, id)
		rt.OK(t, err)
		samples, err := w.Samples(w.ctx, e, Visitor{Trusted: true})
		rt.OK(t, err)
		rt.Same(t, "atom 1", fmt.Sprint(e.Framework, " ", len(samples)))
	}
	w.do(w.Retract, Request{RunID: "1", PointID: 427, Reason: "noisy"})
	w.wantChart("")
	w.do(w.Restore, Request{RunID: "1", PointID: points[0].ID})
	w.wantChart("1/4")
	_, err = w.View().Point(w.ctx, 31)
	wantError(t, err, store.ErrNotFound, "point 31")
}

// The captures are trimmed, so that most of these runs' points look purged.
func TestRealArtifactsPairWithTheirPublishedRows(t *testing.T) {
	s := realSite(t)
	w := newWorld(t)
	w.mirror(s)
	paired := 0
	for _, id := range []int64{20356790608, 20384527243, 20621824084, 20832485469} {
		run := fmt.Sprint(id)
		mirrored := w.points(run)
		rows := rt.RealFile(t, "runs/"+run+"/results_bmk/agg_bmk.json")
		w.gh.AddRun(standin.Official(standin.Run{
			ID:        id,
			Attempt:   w.View().Run(run).Attempt,
			Artifacts: []standin.Artifact{standin.Zipped("results_bmk", "agg_bmk.json", rows)},
		}))
		w.ingest(run)
		for _, before := range mirrored {
			p, err := w.View().Point(w.ctx, before.ID)
			rt.OK(t, err)
			rt.Same(t, "results_bmk "+ledger.Measurement(before.Point), p.Source.Artifact+" "+ledger.Measurement(p.Point))
			paired++
		}
		detail, err := w.View().Detail(w.ctx, run)
		rt.OK(t, err)
		rt.Same(t, nil, slices.DeleteFunc(detail.Corrections, func(c result.Correction) bool {
			return c.Kind == result.Purged || c.Kind == result.Unlisted
		}))
	}
	rt.Same(t, 65, paired)
}

// drawn gives the official points, each written framework/concurrency/rate/GPUs.
func (w *world) drawn() string {
	var all []string
	for _, p := range w.latest() {
		rate, _ := p.Metrics.Get("tput_per_gpu")
		all = append(all, fmt.Sprintf("%s/%d/%.0f/%d", p.Framework, p.Conc, rate, p.GPUs))
	}
	slices.Sort(all)
	return strings.Join(all, " ")
}

func TestOnlyTheFirstDashboardHasAWord(t *testing.T) {
	other := []fields{published(1, 2, 4, fields{"metrics": fields{"tput_per_gpu": 9999}}), published(1, 2, 8, nil)}
	for name, bring := range map[string]func(*world){
		"an import": func(w *world) {
			w.bring(ImportRequest{As: result.Official}, file("benchmarks.json", encode.JSON(other)))
		},
		"another dashboard": func(w *world) { w.mirror(smallSite(w.t, &other, &other)) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			rows := []fields{published(1, 2, 4, fields{"framework": "atom"})}
			s := smallSite(t, &rows, &rows)
			w.addOfficial(1, 2, 4, 8)
			w.sync()
			w.mirror(s)
			bring(w)
			rt.Same(t, "atom/4/400/8", w.drawn())
			rows = []fields{published(1, 2, 8, nil), published(2, 9, 8, nil)}
			w.mirror(s)
			rt.Same(t, "sglang/8/800/8", w.drawn())
			w.wantVerified()
		})
	}
}

func TestALaterMeasurementGoesWithItsCorrectedSeries(t *testing.T) {
	w := newWorld(t)
	corrected := func(conc int) fields {
		return published(1, 2, conc, fields{
			"framework":       "atom",
			"num_prefill_gpu": 4,
			"num_decode_gpu":  4,
			"metrics":         fields{"tput_per_gpu": 200 * conc, "median_ttft": 0.25},
		})
	}
	rows := []fields{corrected(4), corrected(8)}
	w.mirror(smallSite(t, &rows, &rows))
	w.addOfficial(1, 2, 4, 8, 9)
	w.sync()
	w.do(w.Restore, Request{RunID: "1", PointID: w.points("1")[2].ID})
	rt.Same(t, "atom/4/800/4 atom/8/1600/4 atom/9/1800/4", w.drawn())
	w.rerun(1, row(8).With(func(r *standin.Row) { r.Throughput, r.TTFT = 850, 0.2 }))
	w.sync()
	rt.Same(t, "atom/4/800/4 atom/8/1700/4 atom/9/1800/4", w.drawn())
}

func TestCorrectionsReachASweepThatWasRerunAfterItsMerge(t *testing.T) {
	for _, mirrorFirst := range []bool{true, false} {
		t.Run(fmt.Sprint(mirrorFirst), func(t *testing.T) {
			w := newWorld(t)
			w.addPR(1, 7, 5, 4, 8)
			w.merge(2, 1, 2)
			w.rerun(1, row(16))
			rows := []fields{published(1, 2, 4, fields{"framework": "atom"})}
			s := smallSite(t, &rows, &rows)
			if mirrorFirst {
				w.mirror(s)
			}
			w.sync()
			w.mirror(s)
			rt.Same(t, "atom/4/400/8", w.drawn())
			w.wantRun("1", "official, attempt 1, 1 points")
			w.wantVerified()
		})
	}
}

func TestAnEarlySpeculativePointThatTheSourceOverwroteIsNotPurged(t *testing.T) {
	w := newWorld(t)
	rows := []fields{published(1, 0, 4, fields{"date": "2025-10-17"})}
	w.mirror(smallSite(t, &rows, &rows))
	w.gh.AddRun(standin.Official(standin.Run{ID: 1, CreatedAt: result.DayStart("2025-10-17"), Artifacts: []standin.Artifact{
		standin.Results(row(4), row(4).With(func(r *standin.Row) { r.Spec, r.Throughput = "mtp", 600 }))}}))
	w.ingest("1")
	rt.Same(t, "sglang/4/400/8 sglang/4/600/8", w.drawn())
}

func TestAPublishedEvalThatCouldNotRunIsAFailedOne(t *testing.T) {
	w := newWorld(t)
	w.bring(ImportRequest{As: result.Official}, file("evaluations.json", encode.JSON([]fields{
		published(1, 2, 4, fields{"task": "gsm8k", "metrics": fields{"em_strict": 0, "n_eff": 0}}),
		published(1, 2, 8, fields{"task": "gsm8k", "metrics": fields{"em_strict": 0.97, "n_eff": 100}}),
	})))
	verdict, err := w.Review(w.ctx, w.View().Run("1"))
	rt.OK(t, err)
	rt.Same(t, true, verdict.Has("eval_failed"))
}
