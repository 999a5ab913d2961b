package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/tidwall/gjson"

	"github.com/curvehouse/curvehouse/cmd/curvehouse/internal/rig"
	"github.com/curvehouse/curvehouse/ingest/github/standin"
)

// zoomScript turns the wheel over the timeline, in and out again, and gives the time from each turn until the frame after it.
const zoomScript = `(async () => {
	const canvas = document.querySelector(".lanes canvas");
	canvas.scrollIntoView();
	const times = [];
	for (let i = 0; i < 40; i++) {
		const start = performance.now();
		canvas.dispatchEvent(new WheelEvent("wheel", {bubbles: true, ctrlKey: true, clientX: 700, deltaY: i < 20 ? -30 : 30}));
		await new Promise(done => requestAnimationFrame(() => setTimeout(done)));
		times.push(performance.now() - start);
	}
	return times;
})()`

// measureEvidence reads one large job through the stand-in GitHub, and opens its point.
func (b *bench) measureEvidence() {
	row := standin.AgenticRow(256, 1000, 30)
	metrics := standin.Artifact{Name: "agentic_" + row.JobName(), Data: zipped(metricsFile)}
	_, point := b.addPoint(row, metrics)
	took := timed(func() {
		if peak := gjson.GetBytes(b.read("/api/v1"+point+"/diagnosis"), "server.kv_peak"); peak.Float() != 1 {
			check(fmt.Errorf("the metrics were not read: their KV peak is %q", peak.Raw))
		}
	})
	b.report("Fetch, archive and read 500 MB of server metrics", "%.1f s", took/1000)
	b.report("Peak memory until then", "%d MB", b.peakMegabytes())

	_, point = b.addPoint(row, standin.Artifact{Name: metrics.Name, Data: zipped(metricsFile, traceFile)},
		standin.Artifact{Name: "gpu_metrics_" + row.JobName(), Data: zipped(telemetryFile)})
	b.get("/api/v1" + point + "/diagnosis")
	b.restart()
	pages := repeat(60, func(int) float64 { return timed(func() { b.get(unseen(point)) }) })
	b.report("The page of a point with those, 50,000 requests and 8 GPUs, not cached: median, p95, worst", "%.0f, %.0f, %.0f ms",
		median(pages), quantile(pages, 0.95), slices.Max(pages))

	browser, stop, err := rig.Browser(context.Background())
	check(err)
	defer stop()
	var frames []float64
	loads := repeat(5, func(int) float64 {
		b.restart()
		tab, closeTab := chromedp.NewContext(browser, chromedp.WithNewBrowserContext())
		defer closeTab()
		check(chromedp.Do(tab, chromedp.EmulateViewport(1440, 900), chromedp.Sleep(time.Second), chromedp.Navigate(b.server.URL+point)))
		drawn := must(chromedp.Run(tab, chromedp.Poll[float64](`performance.getEntriesByName("timeline-drawn")[0]?.startTime`)))
		frames = append(frames, must(chromedp.Run(tab, chromedp.Evaluate[[]float64](zoomScript, chromedp.EvalAwaitPromise)))...)
		return drawn
	})
	b.report("Cold browser and server, link to its drawn timeline", "%.0f ms", median(loads))
	b.report("A step of zoom, to the next frame: median, p95", "%.0f, %.0f ms", median(frames), quantile(frames, 0.95))
}

// addPoint ingests an unofficial run of one job, and gives its ID with the path of its point.
func (b *bench) addPoint(row standin.Row, evidence ...standin.Artifact) (runID, path string) {
	id := b.offer(standin.Run{Artifacts: append(standin.JobResults(row), evidence...)})
	b.post("/api/v1/runs/" + id + "/ingest")
	return id, "/points/" + gjson.GetBytes(b.read("/api/v1/runs/"+id+"/points"), "0.id").String()
}
