package main

import (
	"context"
	"fmt"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/curvehouse/curvehouse/cmd/curvehouse/internal/rig"
)

// loadScript gives the time from the start of navigation to the drawn chart,
// the bytes transferred, and the number of requests.
const loadScript = `new Promise(done => requestAnimationFrame(() => setTimeout(() => {
	const all = [...performance.getEntriesByType("navigation"), ...performance.getEntriesByType("resource")];
	done([performance.getEntriesByName("chart-drawn")[0].startTime, all.reduce((sum, e) => sum + e.transferSize, 0), all.length]);
})))`

// clickScript gives the time from a click in the legend until the frame after it.
const clickScript = `new Promise(done => setTimeout(() => {
	const start = performance.now();
	document.querySelectorAll("#legend %s")[%d].click();
	requestAnimationFrame(() => setTimeout(() => done(performance.now() - start)));
}, 150))`

// measureBrowser opens a run's link in a new profile each time, so nothing is
// cached in the browser, and under a new URL, so nothing is on the server.
func (b *bench) measureBrowser() {
	b.restart()
	runs := b.nightlyRuns()
	browser, stop, err := rig.Browser(context.Background())
	check(err)
	defer stop()
	var load [3]float64
	var toggles, rescales []float64
	drawn := repeat(9, func(i int) float64 {
		tab, closeTab := chromedp.NewContext(browser, chromedp.WithNewBrowserContext())
		defer closeTab()
		check(chromedp.Do(tab, chromedp.EmulateViewport(1440, 900), chromedp.Sleep(time.Second),
			chromedp.Navigate(fmt.Sprintf("%s/inference?unofficialRun=%s&n=%d", b.server.URL, runs[i%len(runs)].Get("id"), i))))
		must(chromedp.Run(tab, chromedp.Poll[bool](`!!document.querySelector("#chart[data-ready]")`)))
		load = must(chromedp.Run(tab, chromedp.Evaluate[[3]float64](loadScript, chromedp.EvalAwaitPromise)))
		click := func(selector string, n int) float64 {
			return must(chromedp.Run(tab, chromedp.Evaluate[float64](fmt.Sprintf(clickScript, selector, n), chromedp.EvalAwaitPromise)))
		}
		toggles = append(toggles, repeat(6, func(n int) float64 { return click(".entry input", n/2) })...)
		click("[data-only]", 0)
		rescales = append(rescales, click("[data-all]", 0))
		return load[0]
	})
	b.report("Cold browser, link to drawn chart", "%.0f ms", median(drawn))
	b.report("Transferred for that page", "%.0f kB in %.0f requests", load[1]/1000, load[2])
	b.report("Legend toggle, to the next frame", "%.0f ms", median(toggles))
	b.report("Show all after isolating a series, which moves the axes", "%.0f ms", median(rescales))
}
