package main

import (
	"context"
	"fmt"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/curvehouse/curvehouse/cmd/curvehouse/internal/rig"
	"github.com/curvehouse/curvehouse/static"
)

// pageLoad is the time from the start of navigation to the drawn chart, and what was fetched for it.
type pageLoad struct{ Millis, Bytes, Requests float64 }

const loadScript = `new Promise(done => requestAnimationFrame(() => setTimeout(() => {
	const all = [...performance.getEntriesByType("navigation"), ...performance.getEntriesByType("resource")];
	done({
		Millis: performance.getEntriesByName("chart-drawn")[0].startTime,
		Bytes: all.reduce((sum, entry) => sum + entry.transferSize, 0),
		Requests: all.length,
	});
})))`

// clickScript gives the time from a click in the legend until the frame after it.
const clickScript = `new Promise(done => setTimeout(() => {
	const start = performance.now();
	document.querySelectorAll("#legend %s")[%d].click();
	requestAnimationFrame(() => setTimeout(() => done(performance.now() - start)));
}, 150))`

// coldLoads is how often each binary's page is loaded.
const coldLoads = 15

// visits holds what the browser measured of one binary, in milliseconds and bytes.
type visits struct {
	loads, toggles, rescales []float64
	transferred, requests    float64
}

// measureBrowser takes turns with the second binary, if there is one, so that
// both meet the same changes in the machine's speed.
func (b *bench) measureBrowser() {
	browser, stop, err := rig.Browser(context.Background())
	check(err)
	defer stop()
	b.restart()
	if b.beside != nil {
		b.beside.restart()
		defer b.beside.stop()
	}
	var own, other visits
	for i := range coldLoads {
		own.visit(browser, b.runLink(i))
		if b.beside != nil {
			other.visit(browser, b.beside.runLink(i))
		}
	}
	b.reportVisits("", own)
	b.report("The same without brotli", "%.0f kB", (own.transferred+brotliSaving())/1000)
	if b.beside != nil {
		b.reportVisits(", second binary", other)
		ratios := repeat(coldLoads, func(i int) float64 { return own.loads[i] / other.loads[i] })
		b.report("Cold load over the second binary's: median of the pairs, and quartiles", "%.2f (%.2f–%.2f)",
			median(ratios), quantile(ratios, 0.25), quantile(ratios, 0.75))
	}
}

func (b *bench) reportVisits(suffix string, v visits) {
	b.report("Cold browser, link to drawn chart"+suffix, "%.0f ms", median(v.loads))
	b.report("Legend toggle, to the next frame"+suffix, "%.0f ms", median(v.toggles))
	b.report("Show all after isolating a series, which moves the axes"+suffix, "%.0f ms", median(v.rescales))
	b.report("Transferred for that page"+suffix, "%.0f kB in %.0f requests", v.transferred/1000, v.requests)
}

// brotliSaving is the bytes that a browser loses by not offering brotli, as
// Chromium does not over plain HTTP to any host but its own.
func brotliSaving() float64 {
	saving := 0
	for _, name := range []string{"vendor/echarts.js", "vendor/echarts-core.js"} {
		file, _ := static.Find(name)
		saving += len(file.Gzipped) - len(file.Brotli)
	}
	return float64(saving)
}

// runLink gives a nightly run's link under a new URL, which the server has not cached.
func (b *bench) runLink(n int) string {
	runs := b.nightlyRuns()
	return fmt.Sprintf("%s/inference?unofficialRun=%s&n=%d", b.server.URL, runs[n%len(runs)].Get("id"), n)
}

// visit opens a link in a new profile, so that the browser has nothing cached.
func (v *visits) visit(browser context.Context, link string) {
	tab, closeTab := chromedp.NewContext(browser, chromedp.WithNewBrowserContext())
	defer closeTab()
	check(chromedp.Do(tab, chromedp.EmulateViewport(1440, 900), chromedp.Sleep(time.Second), chromedp.Navigate(link)))
	must(chromedp.Run(tab, chromedp.Poll[bool](`!!document.querySelector("#chart[data-ready]")`)))
	load := must(chromedp.Run(tab, chromedp.Evaluate[pageLoad](loadScript, chromedp.EvalAwaitPromise)))
	v.loads = append(v.loads, load.Millis)
	v.transferred = max(v.transferred, load.Bytes)
	v.requests = max(v.requests, load.Requests)

	click := func(selector string, n int) float64 {
		return must(chromedp.Run(tab, chromedp.Evaluate[float64](fmt.Sprintf(clickScript, selector, n), chromedp.EvalAwaitPromise)))
	}
	v.toggles = append(v.toggles, repeat(6, func(n int) float64 { return click(".entry input", n/2) })...)
	click("[data-only]", 0)
	v.rescales = append(v.rescales, click("[data-all]", 0))
}
