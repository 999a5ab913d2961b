package main

import (
	"bytes"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"

	"github.com/curvehouse/curvehouse/cmd/curvehouse/internal/demo"
	"github.com/curvehouse/curvehouse/ingest/github/standin"
)

const (
	// configurations are measured again every night, in one run for each model.
	configurations = 3000
	// Generating rows is slower than ingesting them, so the nights' values repeat.
	distinctNights = 7
)

// generate ingests nightly runs until the warehouse has so many points, unless
// an earlier benchmark has done so.
func (b *bench) generate(points int) {
	done := filepath.Join(b.data, "generated")
	if _, err := os.Stat(done); err == nil {
		return
	}
	check(os.RemoveAll(b.data))
	b.restart()
	nights := (points + configurations - 1) / configurations
	log.Printf("generating %d nights of %d points", nights, configurations)
	var uploads [distinctNights][][]standin.Artifact
	var ingests errgroup.Group
	ingests.SetLimit(3)
	for night := range nights {
		if night < distinctNights {
			uploads[night] = demo.NightlyUploads(night, configurations)
		}
		for i, artifacts := range uploads[night%distinctNights] {
			run := b.github.AddRun(standin.Official(standin.Run{
				ID:        int64(8_000_000_000 + 100*night + i),
				Title:     "Generated nightly sweep",
				CreatedAt: time.Now().AddDate(0, 0, night-nights),
				Artifacts: artifacts,
			}))
			ingests.Go(func() error {
				b.post(fmt.Sprintf("/api/v1/runs/%d/ingest", run.ID))
				b.github.DeleteRun(run.ID)
				return nil
			})
		}
	}
	check(ingests.Wait())
	b.stop()
	check(os.WriteFile(done, []byte("Every number here is generated.\n"), 0o600))
}

func (b *bench) measureStart() {
	b.report("Start to ready", "%.0f ms", median(repeat(5, func(int) float64 {
		b.stop()
		return timed(func() {
			b.restart()
			b.get("/readyz")
		})
	})))
}

// measureIngest adds runs, and then retracts them so that the next benchmark
// finds the same curves.
func (b *bench) measureIngest() {
	b.restart()
	next := time.Now().UnixMilli()
	var added []int64
	add := func(run standin.Run) int64 {
		next++
		run.ID = next
		added = append(added, next)
		return b.github.AddRun(run).ID
	}
	benchmarks := b.benchmarksPath()
	b.get(benchmarks)
	var first []float64
	b.report("Ingest of a 1,000-row run", "%.0f ms", median(repeat(9, func(i int) float64 {
		aggregate := standin.Zipped("results_bmk", "agg_bmk.json", demo.Nightly(int(next%1e6)+i, 1000))
		id := add(standin.Official(standin.Run{Artifacts: []standin.Artifact{aggregate}}))
		took := timed(func() { b.post(fmt.Sprintf("/api/v1/runs/%d/ingest", id)) })
		first = append(first, timed(func() { b.get(benchmarks) }))
		return took
	})))
	b.report("`/api/v1/benchmarks`, first request after new data", "%.0f ms", median(first))

	firstView := func(jobs int, aggregate bool) float64 {
		rows := make([]standin.Row, jobs)
		for i := range rows {
			rows[i] = standin.FixedRow(i+1, float64(next%1000+100)+float64(10*i), 400/float64(i+1))
		}
		run := standin.Run{Artifacts: standin.JobResults(rows...), Jobs: slices.Repeat([]standin.Job{{Name: "benchmark"}}, jobs)}
		if aggregate {
			run.Artifacts = append(run.Artifacts, standin.Results(rows...))
		}
		path := fmt.Sprint("/inference?unofficialRun=", add(run))
		return timed(func() {
			for !bytes.Contains(b.read(path), []byte(`id="chart"`)) {
				time.Sleep(150 * time.Millisecond) // as the progress page does
			}
		})
	}
	b.github.SetLatency(100 * time.Millisecond)
	withAggregate := repeat(3, func(int) float64 { return firstView(300, true) })
	b.report("First view of a run: 300 artifacts and an aggregate", "%.0f ms", median(withAggregate))
	withNone := repeat(3, func(int) float64 { return firstView(50, false) })
	b.report("First view of a run: 50 artifacts and none", "%.0f ms", median(withNone))
	b.github.SetLatency(0)
	for _, id := range added {
		b.post(fmt.Sprintf("/api/v1/runs/%d/retract?reason=benchmark", id))
	}
}

func (b *bench) measureRebuild() {
	b.restart()
	var points float64
	for line := range strings.Lines(string(b.read("/metrics"))) {
		if value, ok := strings.CutPrefix(line, "curvehouse_points "); ok {
			points = gjson.Parse(value).Float()
		}
	}
	b.stop()
	took := timed(func() { check(exec.Command(b.binary, "rebuild", "--data", b.data, "--github-url", b.github.URL).Run()) })
	b.report("Rebuild", "%.0f points/s", 1000*points/took)
}
