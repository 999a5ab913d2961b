// Bench measures the real binary on generated warehouses, over loopback and in
// Chromium, and prints the figures as a Markdown table. Run it with `make bench`.
package main

import (
	"flag"
	"os"
	"path/filepath"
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
	// beside, if not nil, is a second binary that takes turns with this one.
	beside *bench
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
	only := flag.String("only", "", "measure only these of start, pages, api, browser, rebuild, import, ingest, series, evidence, load")
	beside := flag.String("beside", "", "a second `binary`, such as a release, to measure by turns with this one")
	bare := flag.String("bare", "", "serve this file from a bare handler, for comparison")
	flag.Parse()
	if *bare != "" {
		serveBare(*bare)
		return
	}

	check(os.MkdirAll(*dir, 0o750))
	b := &bench{binary: must(rig.Build(*dir)), github: must(standin.Start()), results: &results{figures: map[string][]string{}}}
	defer b.github.Close()
	defer b.stopBoth()
	b.github.SetQuota(1e6, 1e6, time.Now().Add(24*time.Hour))
	if *beside != "" {
		b.beside = &bench{binary: *beside, github: b.github}
	}
	// Those that add runs come last.
	parts := []struct {
		name    string
		measure func()
	}{
		{name: "start", measure: b.measureStart},
		{name: "pages", measure: b.measurePages},
		{name: "api", measure: b.measureAPI},
		{name: "browser", measure: b.measureBrowser},
		{name: "rebuild", measure: b.measureRebuild},
		{name: "import", measure: b.measureImport},
		{name: "ingest", measure: b.measureIngest},
		{name: "series", measure: b.measureSeries},
		{name: "evidence", measure: b.measureEvidence},
		{name: "load", measure: b.measureLoad},
	}
	columns := strings.Split(*sizes, ",")
	for _, size := range columns {
		points := must(strconv.Atoi(size))
		b.prepare(filepath.Join(*dir, size), points)
		if b.beside != nil {
			// A release cannot open what a later version has stored.
			b.beside.prepare(filepath.Join(*dir, size+"-"+filepath.Base(*beside)), points)
		}
		for _, part := range parts {
			if *only == "" || strings.Contains(*only, part.name) {
				b.restartBoth()
				part.measure()
			}
		}
		b.stopBoth()
		for _, one := range b.both() {
			check(os.RemoveAll(one.data))
		}
	}
	b.results.print(columns)
}

func (b *bench) stop() {
	if b.server != nil {
		check(b.server.Stop())
		b.server = nil
	}
}

func (b *bench) stopBoth() {
	for _, one := range b.both() {
		one.stop()
	}
}

// start runs the server, through a wrapper if one is given.
func (b *bench) start(wrapper ...string) {
	command := append(wrapper, b.binary, "serve", "--data", b.data, "--github-url", b.github.URL)
	b.server = must(rig.Serve(command[0], []string{"GITHUB_TOKEN=" + b.github.Token}, command[1:]...))
}

// restart leaves the server with nothing in its caches.
func (b *bench) restart() {
	b.stop()
	b.start()
}

func (b *bench) restartBoth() {
	for _, one := range b.both() {
		one.restart()
	}
}
