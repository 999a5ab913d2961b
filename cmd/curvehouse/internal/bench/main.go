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
	// beside, if not nil, is a second binary to compare the browser's figures with.
	beside *bench
}

// results is a table of measures against warehouse sizes.
type results struct {
	measures []string
	figures  map[string][]string
}

func (b *bench) report(measure, format string, args ...any) {
	r := b.results
	figure := fmt.Sprintf(format, args...)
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
	only := flag.String("only", "", "measure only these of start, pages, api, browser, evidence, ingest, rebuild")
	beside := flag.String("beside", "", "a second `binary`, such as a release, to measure in the browser by turns with this one")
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
	if *beside != "" {
		b.beside = &bench{binary: *beside, github: b.github}
		defer b.beside.stop()
	}
	parts := []struct {
		name    string
		measure func()
	}{
		{name: "start", measure: b.measureStart},
		{name: "pages", measure: b.measurePages},
		{name: "api", measure: b.measureAPI},
		{name: "browser", measure: b.measureBrowser},
		{name: "evidence", measure: b.measureEvidence},
		{name: "ingest", measure: b.measureIngest},
		{name: "rebuild", measure: b.measureRebuild},
	}
	columns := strings.Split(*sizes, ",")
	for _, size := range columns {
		points := must(strconv.Atoi(size))
		b.data = filepath.Join(*dir, size)
		b.generate(points)
		if b.beside != nil {
			// A release cannot open what a later version has stored.
			b.beside.data = filepath.Join(*dir, size+"-"+filepath.Base(*beside))
			b.beside.generate(points)
		}
		for _, part := range parts {
			if *only == "" || strings.Contains(*only, part.name) {
				part.measure()
			}
		}
		b.stop()
	}
	b.results.print(columns)
}

func (r *results) print(sizes []string) {
	fmt.Printf("| Measure | %s points |\n", strings.Join(sizes, " points | "))
	fmt.Printf("|---%s|\n", strings.Repeat("|--:", len(sizes)))
	for _, measure := range r.measures {
		fmt.Printf("| %s | %s |\n", measure, strings.Join(r.figures[measure], " | "))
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
	env := []string{"GITHUB_TOKEN=" + b.github.Token}
	b.server = must(rig.Serve(b.binary, env, "serve", "--data", b.data, "--github-url", b.github.URL))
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
