package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// measureImport imports exports of several sizes into empty warehouses, to show how memory follows the size.
func (b *bench) measureImport() {
	dir := must(os.MkdirTemp("", "curvehouse-bench-"))
	defer func() { check(os.RemoveAll(dir)) }()
	newest := must(time.Parse(time.DateOnly, b.nightlyRuns()[0].Get("date").String()))
	file := filepath.Join(dir, "export.json")
	for _, nights := range []int{4, 11, 18} {
		from := newest.AddDate(0, 0, 1-nights).Format(time.DateOnly)
		export := b.read("/api/v1/export?format=json&from=" + from + "&to=" + newest.Format(time.DateOnly))
		check(os.WriteFile(file, export, 0o600))
		peaks := samples{}
		seconds := b.byTurns(1, func(one *bench, _ int) float64 {
			data := must(os.MkdirTemp(dir, "data"))
			return timed(func() {
				peaks.add(one, peakOf(exec.Command(one.binary, "import", file, "--data", data, "--github-url", b.github.URL)))
			}) / 1000
		})
		b.report(fmt.Sprintf("Import of %d nights' export: size; peak memory; time", nights),
			"%d MB; %s; %s", len(export)/1e6, b.figure("MB", peaks, 0.5), b.figure("s", seconds, 0.5))
	}
}

// peakOf runs a command and watches its memory. The kernel's own total would start from that of this process.
func peakOf(cmd *exec.Cmd) (megabytes float64) {
	check(cmd.Start())
	ended := make(chan error)
	go func() { ended <- cmd.Wait() }()
	for {
		select {
		case err := <-ended:
			check(err)
			return megabytes
		case <-time.After(10 * time.Millisecond):
			megabytes = max(megabytes, float64(peakMegabytesOf(cmd.Process.Pid)))
		}
	}
}
