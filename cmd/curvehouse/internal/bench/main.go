// Bench measures the real binary on generated warehouses, over loopback and in
// Chromium, and prints the figures as a Markdown table. Run it with `make bench`.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/curvehouse/curvehouse/cmd/curvehouse/internal/rig"
	"github.com/curvehouse/curvehouse/ingest/github/standin"
)

// bench measures one warehouse.
type bench struct {
	binary, data string
	github       *standin.Server
	server       *rig.Server
	results      *results
}

// results is a table of measures against warehouse sizes.
type results struct {
	measures []string
	figures  map[string][]string
}

func (b *bench) report(measure, format string, args ...any) {
	r, figure := b.results, fmt.Sprintf(format, args...)
	if r.figures[measure] == nil {
		r.measures = append(r.measures, measure)
	}
	r.figures[measure] = append(r.figures[measure], figure)
	log.Println(measure+":", figure)
}

// must ends the benchmark on any failure: a figure from a failed request would be false.
func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func main() {
	dir := flag.String("dir", filepath.Join(os.TempDir(), "curvehouse-bench"), "where the generated warehouses are kept between runs")
	sizes := flag.String("points", "100000,1000000", "the warehouses' sizes")
	only := flag.String("only", "", "measure only these of start, pages, api, browser, ingest, rebuild")
	bare := flag.String("bare", "", "serve this file from a bare handler, for comparison")
	flag.Parse()
	if *bare != "" {
		serveBare(*bare)
		return
	}

	check(os.MkdirAll(*dir, 0o750))
	b := &bench{binary: must(rig.Build(*dir)), github: must(standin.Start()), results: &results{figures: map[string][]string{}}}
	defer b.github.Close()
	defer b.stop()
	b.github.SetQuota(1e6, 1e6, time.Now().Add(24*time.Hour))
	for size := range strings.SplitSeq(*sizes, ",") {
		b.data = filepath.Join(*dir, size)
		b.generate(must(strconv.Atoi(size)))
		for _, part := range []struct {
			name string
			run  func()
		}{{"start", b.measureStart}, {"pages", b.measurePages}, {"api", b.measureAPI}, {"browser", b.measureBrowser}, {"ingest", b.measureIngest}, {"rebuild", b.measureRebuild}} {
			if *only == "" || strings.Contains(*only, part.name) {
				part.run()
			}
		}
		b.stop()
	}
	fmt.Printf("| Measure | %s points |\n|---%s|\n", strings.ReplaceAll(*sizes, ",", " points | "), strings.Repeat("|--:", 1+strings.Count(*sizes, ",")))
	for _, measure := range b.results.measures {
		fmt.Printf("| %s | %s |\n", measure, strings.Join(b.results.figures[measure], " | "))
	}
}

func (b *bench) stop() {
	if b.server != nil {
		check(b.server.Stop())
		b.server = nil
	}
}

// restart leaves the server with nothing in its caches.
func (b *bench) restart() {
	b.stop()
	b.server = must(rig.Serve(b.binary, []string{"GITHUB_TOKEN=" + b.github.Token}, "serve", "--data", b.data, "--github-url", b.github.URL))
}

// timed gives how many milliseconds something takes.
func timed(do func()) float64 {
	start := time.Now()
	do()
	return float64(time.Since(start).Microseconds()) / 1000
}

func repeat(n int, measure func(i int) float64) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = measure(i)
	}
	return values
}

func quantile(values []float64, q float64) float64 {
	return slices.Sorted(slices.Values(values))[int(q*float64(len(values)-1)+0.5)]
}

func median(values []float64) float64 { return quantile(values, 0.5) }
