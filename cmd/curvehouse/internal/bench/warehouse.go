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
	"sync/atomic"
	"syscall"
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

// prepare gives the binary a copy of a generated warehouse, so that every benchmark starts from the same one.
func (b *bench) prepare(kept string, points int) {
	b.data = kept
	b.generate(points)
	b.data = kept + "-in-use"
	check(os.RemoveAll(b.data))
	check(os.CopyFS(b.data, os.DirFS(kept)))
	syscall.Sync() // or the copy would be written out during the measurements
}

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
	b.compare("Start to ready", "ms", b.byTurns(7, func(b *bench, _ int) float64 {
		b.stop()
		return timed(func() {
			b.start()
			b.get("/readyz")
		})
	}))
}

// serial numbers the runs that are added, and the URLs that must be new.
var serial atomic.Int64

// offer puts a run on the stand-in GitHub, and gives its ID.
func (b *bench) offer(run standin.Run) string {
	run.ID = 9_000_000_000 + serial.Add(1)
	return fmt.Sprint(b.github.AddRun(run).ID)
}

// addRun has each binary ingest an unofficial run.
func (b *bench) addRun(artifacts ...standin.Artifact) string {
	id := b.offer(standin.Run{Artifacts: artifacts})
	for _, one := range b.both() {
		one.post("/api/v1/runs/" + id + "/ingest")
	}
	return id
}

func (b *bench) measureIngest() {
	benchmarks := b.benchmarksPath()
	first := samples{}
	b.compare("Ingest of a 1,000-row run", "ms", b.byTurns(15, func(b *bench, i int) float64 {
		aggregate := standin.Zipped("results_bmk", "agg_bmk.json", demo.Nightly(distinctNights+i, 1000))
		id := b.offer(standin.Official(standin.Run{Artifacts: []standin.Artifact{aggregate}}))
		b.get(benchmarks)
		took := timed(func() { b.post("/api/v1/runs/" + id + "/ingest") })
		first.add(b, timed(func() { b.get(benchmarks) }))
		return took
	}))
	b.compare("`/api/v1/benchmarks`, first request after new data", "ms", first)

	b.github.SetLatency(100 * time.Millisecond)
	defer b.github.SetLatency(0)
	withAggregate := b.byTurns(3, func(b *bench, _ int) float64 { return b.firstView(300, true) })
	b.compare("First view of a run: 300 artifacts and an aggregate", "ms", withAggregate)
	withNone := b.byTurns(3, func(b *bench, _ int) float64 { return b.firstView(50, false) })
	b.compare("First view of a run: 50 artifacts and none", "ms", withNone)
}

func (b *bench) firstView(jobs int, aggregate bool) float64 {
	rows := make([]standin.Row, jobs)
	lowest := float64(100 + serial.Add(1)%1000)
	for i := range rows {
		rows[i] = standin.FixedRow(i+1, lowest+float64(10*i), 400/float64(i+1))
	}
	run := standin.Run{Artifacts: standin.JobResults(rows...), Jobs: slices.Repeat([]standin.Job{{Name: "benchmark"}}, jobs)}
	if aggregate {
		run.Artifacts = append(run.Artifacts, standin.Results(rows...))
	}
	path := "/inference?unofficialRun=" + b.offer(run)
	return timed(func() {
		for !bytes.Contains(b.read(path), []byte(`id="chart"`)) {
			time.Sleep(150 * time.Millisecond) // as the progress page does
		}
	})
}

func (b *bench) measureRebuild() {
	var points float64
	for line := range strings.Lines(string(b.read("/metrics"))) {
		if value, ok := strings.CutPrefix(line, "curvehouse_points "); ok {
			points = gjson.Parse(value).Float()
		}
	}
	b.stopBoth()
	b.compare("Rebuild", "points/s", b.byTurns(1, func(b *bench, _ int) float64 {
		took := timed(func() { check(exec.Command(b.binary, "rebuild", "--data", b.data, "--github-url", b.github.URL).Run()) })
		return 1000 * points / took
	}))
}
