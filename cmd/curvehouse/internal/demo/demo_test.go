package demo

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/curvehouse/curvehouse/ingest/artifact"
	"github.com/curvehouse/curvehouse/ingest/github"
	"github.com/curvehouse/curvehouse/ingest/github/standin"
	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/review"
)

var now = time.Date(2026, 12, 1, 9, 0, 0, 0, time.UTC)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// fetched is a run as the real client and decoder see it.
type fetched struct {
	github.Run
	artifact.Output
	files []artifact.File
}

// play populates a stand-in, makes the script's changes, and fetches every run.
func play(t *testing.T) (Script, map[int64]fetched) {
	server := must(standin.Start())
	t.Cleanup(server.Close)
	script := Populate(server, now)
	for _, step := range script.Steps {
		if (step.Do != nil) != (step.Action == Rerun) {
			t.Fatalf("step %+v: only a rerun has a Do", step)
		}
		if step.Do != nil {
			step.Do()
		}
	}
	client := must(github.New(github.Options{BaseURL: server.URL, Token: server.Token}))
	runs := map[int64]fetched{}
	for _, run := range must(client.Runs(t.Context(), Repo, github.RunFilter{})) {
		var files []artifact.File
		for _, a := range must(client.Artifacts(t.Context(), Repo, run.ID)) {
			data := must(client.Download(t.Context(), Repo, a, artifact.MaxFileBytes))
			a.SHA256 = fmt.Sprintf("%x", sha256.Sum256(data))
			files = append(files, artifact.File{Artifact: a.Artifact, Data: data})
		}
		runs[run.ID] = fetched{Run: run, Output: artifact.Decode(artifact.Input{RunID: runID(run.ID), Files: files}), files: files}
	}
	return script, runs
}

func (f fetched) curves(run *result.Run) map[result.CurveKey]*curve.Curve {
	curves := map[result.CurveKey]*curve.Curve{}
	for i, point := range f.Points {
		key := point.Line().Curve()
		if curves[key] == nil {
			curves[key] = &curve.Curve{CurveKey: key, Run: run}
		}
		curves[key].Points = append(curves[key].Points, curve.Point{Point: &f.Points[i], Run: run, Seed: run})
	}
	return curves
}

// judge reviews a run against the newest curves of the history.
func judge(runs map[int64]fetched, id int64) *review.Review {
	baselines := map[result.CurveKey]*curve.Curve{}
	for old := int64(firstHistoryRun); runs[old].ID != 0 && old != id; old++ {
		for key, c := range runs[old].curves(&result.Run{ID: runID(old)}) {
			baselines[key] = c
		}
	}
	f := runs[id]
	in := review.Input{Catalog: catalog.Default(), Run: &result.Run{ID: runID(id), Changelog: f.Changelog, Points: len(f.Points)}}
	if len(f.PRs) > 0 {
		in.Run.PR = f.PRs[0]
	}
	for key, c := range f.curves(in.Run) {
		in.Pairs = append(in.Pairs, review.Pair{Run: *c, Baseline: baselines[key]})
	}
	for i := range f.Evals {
		in.Evals = append(in.Evals, curve.Eval{Eval: &f.Evals[i], Run: in.Run})
	}
	return review.Judge(in)
}

func outcome(r *review.Review) string {
	words := []string{string(r.Verdict)}
	for _, warning := range r.Warnings {
		words = append(words, string(warning.Kind))
	}
	return strings.Join(slices.Compact(words), " ")
}

func TestDemo(t *testing.T) {
	script, runs := play(t)

	t.Run("every row is good, but for one eval", func(t *testing.T) {
		points := 0
		var warned []string
		for id, run := range runs {
			points += len(run.Points)
			if (run.Rows.Failed > 0) != (id == brokenEvalRun) ||
				run.Rows.Rejected+len(run.Problems) > 0 || run.Conflicts || run.UpdatedAt.After(now) {
				t.Errorf("run %d, updated %v: %+v %v", id, run.UpdatedAt, run.Rows, run.Problems)
			}
			if id < appendOnlyRun && len(judge(runs, id).Warnings) > 0 {
				warned = append(warned, runID(id)+" "+outcome(judge(runs, id)))
			}
		}
		// Noise takes one point of one night just off its frontier.
		if !slices.Equal(warned, []string{"9000000020 unchanged gap"}) {
			t.Errorf("the history has warnings: %q", warned)
		}
		if len(runs) < 50 || points < 2000 || points > 4000 {
			t.Errorf("%d runs with %d points", len(runs), points)
		}
	})

	t.Run("only the first link's run and the new model's are left to fetch", func(t *testing.T) {
		for id := range runs {
			fetches := slices.ContainsFunc(script.Steps, func(s Step) bool { return s.RunID == runID(id) })
			if fetches == (strings.HasSuffix(script.Links[0].Path, runID(id)) || id == newModelRun) {
				t.Errorf("run %d: fetched by the script: %t", id, fetches)
			}
		}
	})

	t.Run("the stories get their verdicts", func(t *testing.T) {
		for id, want := range map[int64]string{
			newModelRun: "new", noBaselineRun: "new", clearGainRun: "better", mergedRun: "better", mixedRun: "mixed",
			narrowRun: "unchanged coverage", wrongLinkRun: "unchanged changelog_link", failingEvalRun: "better eval_failed coverage",
			outOfMemoryRun: "unchanged", topologyRun: "better coverage", usedRun: "better", cliffRun: "better coverage",
		} {
			if r := judge(runs, id); outcome(r) != want {
				t.Errorf("run %d is %q, want %q\n%s", id, outcome(r), want, r.Text())
			}
		}
		if change := *judge(runs, clearGainRun).Curves[0].ChangePct; math.Round(change) != 12 {
			t.Errorf("the clear gain is %.2f%%", change)
		}
		const effect = "drops TP8 concurrency 1, 2, 4, 8; adds TP4 concurrency 1, 2, 4, 8, 10"
		if c := judge(runs, topologyRun).Curves[0]; !strings.Contains(c.Effect(), effect) || len(c.PointsShared) != 3 {
			t.Errorf("the topology change %s and shares %d points", c.Effect(), len(c.PointsShared))
		}
	})

	t.Run("a re-run gives every point once", func(t *testing.T) {
		var concs []int
		for _, point := range runs[outOfMemoryRun].Points {
			concs = append(concs, point.Conc)
		}
		slices.Sort(concs)
		if !slices.Equal(concs, []int{4, 8, 16, 32, 64, 128, 256, 512, 768, 1024}) {
			t.Errorf("concurrencies are %v", concs)
		}
	})

	t.Run("samples agree with their score", func(t *testing.T) {
		run := runs[failingEvalRun]
		i := slices.IndexFunc(run.files, func(f artifact.File) bool { return artifact.Classify(f.Name) == artifact.EvalJob })
		documents := must(artifact.Samples(run.files[i], &run.Evals[0]))
		passed := slices.DeleteFunc(slices.Clone(documents), func(s result.Sample) bool { return !s.Passed() })
		if share := strconv.FormatFloat(float64(len(passed))/float64(len(documents)), 'f', 2, 64); share != "0.62" || len(run.Evals) != 1 {
			t.Errorf("%s of the samples pass, in %d evals", share, len(run.Evals))
		}
	})

	t.Run("server logs pair with their points", func(t *testing.T) {
		run := runs[newModelRun]
		var listed []result.Artifact
		for _, file := range run.files {
			listed = append(listed, file.Artifact)
		}
		for _, point := range run.Points {
			if logs := artifact.ServerLogsOf(&point, listed, catalog.Default()); len(logs) != 1 {
				t.Errorf("%s has %d logs", point.Source.Artifact, len(logs))
			}
		}
	})
}

func TestNightly(t *testing.T) {
	decode := func(night, n int) []result.Point {
		return artifact.Decode(artifact.Input{
			RunID: "1",
			Files: []artifact.File{{Artifact: result.Artifact{Name: "agg_bmk.json"}, Data: Nightly(night, n)}},
		}).Points
	}
	for _, n := range []int{6, 13, 100, 4000} {
		points := decode(1, n)
		if len(points) != n {
			t.Fatalf("%d points, want %d", len(points), n)
		}
		sizes := map[result.CurveKey]int{}
		for _, point := range points {
			sizes[point.Line().Curve()]++
			if count := len(point.Metrics.Names); count < 25 || count > 150 {
				t.Fatalf("%v has %d metrics", point.Line().Curve(), count)
			}
		}
		for key, size := range sizes {
			if size < 6 || size > 12 {
				t.Errorf("%v has %d points", key, size)
			}
		}
	}

	tonight := map[result.Identity][]float64{}
	for _, point := range decode(1, 100) {
		tonight[point.Identity] = point.Metrics.Values
	}
	for _, point := range decode(2, 100) {
		if values, ok := tonight[point.Identity]; !ok || slices.Equal(values, point.Metrics.Values) {
			t.Errorf("%v: measured the night before: %t; want the same point with other values", point.Identity, ok)
		}
	}
	first, again := Nightly(3, 100), Nightly(3, 100)
	if !bytes.Equal(first, again) {
		t.Error("one night gives different bytes")
	}
}

func BenchmarkNightly(b *testing.B) {
	for b.Loop() {
		Nightly(1, 4000)
	}
}
