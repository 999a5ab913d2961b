package main

import (
	"context"
	"fmt"
	"time"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/curvehouse/curvehouse/cmd/curvehouse/internal/rig"
	"github.com/curvehouse/curvehouse/static"
)

// pageLoad is the times from the start of navigation to the drawn chart and to the frame that shows it, and what was fetched.
type pageLoad struct{ Millis, ShownMillis, Bytes float64 }

// watchScript marks the end of the first frame after the page's own mark.
const watchScript = `{
	const mark = performance.mark.bind(performance);
	performance.mark = name => {
		requestAnimationFrame(() => setTimeout(() => mark(name + " and shown")));
		return mark(name);
	};
}`

const loadScript = `new Promise(done => requestAnimationFrame(() => setTimeout(() => {
	const all = [...performance.getEntriesByType("navigation"), ...performance.getEntriesByType("resource")];
	done({
		Millis: performance.getEntriesByName("chart-drawn")[0].startTime,
		ShownMillis: performance.getEntriesByName("chart-drawn and shown")[0].startTime,
		Bytes: all.reduce((sum, entry) => sum + entry.transferSize, 0),
	});
})))`

// clickScript gives the time from a click in the legend until the frame after it.
const clickScript = `new Promise(done => setTimeout(() => {
	const start = performance.now();
	document.querySelectorAll("#legend %s")[%d].click();
	requestAnimationFrame(() => setTimeout(() => done(performance.now() - start)));
}, 150))`

// coldLoads is how often each binary's page is loaded.
const coldLoads = 24

// visits holds what the browser measured, in milliseconds and kB.
type visits struct{ shown, toggles, rescales, transferred samples }

func (b *bench) measureBrowser() {
	browser, stop, err := rig.Browser(context.Background())
	check(err)
	defer stop()
	v := visits{shown: samples{}, toggles: samples{}, rescales: samples{}, transferred: samples{}}
	runs := b.nightlyRuns()
	b.compare("Cold browser, link to drawn chart", "ms", b.byTurns(coldLoads, func(b *bench, i int) float64 {
		return v.visit(browser, b, unseen("/inference?unofficialRun="+runs[i%len(runs)].Get("id").String()))
	}))
	b.compare("The same, to the frame that shows it", "ms", v.shown)
	b.compare("Transferred for that page", "kB", v.transferred)
	b.report("The same without brotli", "%.0f kB", median(v.transferred[b])+brotliSaving()/1000)
	b.compare("Legend toggle, to the next frame", "ms", v.toggles)
	b.compare("Show all after isolating a series, which moves the axes", "ms", v.rescales)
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

// visit opens a link in a new profile, so that the browser has nothing cached.
func (v visits) visit(browser context.Context, b *bench, path string) (millis float64) {
	tab, closeTab := chromedp.NewContext(browser, chromedp.WithNewBrowserContext())
	defer closeTab()
	check(chromedp.Do(tab, chromedp.EmulateViewport(1440, 900)))
	must(chromedp.Call(tab, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: watchScript}))
	check(chromedp.Do(tab, chromedp.Sleep(time.Second), chromedp.Navigate(b.server.URL+path)))
	must(chromedp.Run(tab, chromedp.Poll[bool](`!!document.querySelector("#chart[data-ready]")`)))
	load := must(chromedp.Run(tab, chromedp.Evaluate[pageLoad](loadScript, chromedp.EvalAwaitPromise)))
	v.shown.add(b, load.ShownMillis)
	v.transferred.add(b, load.Bytes/1000)

	click := func(selector string, n int) float64 {
		return must(chromedp.Run(tab, chromedp.Evaluate[float64](fmt.Sprintf(clickScript, selector, n), chromedp.EvalAwaitPromise)))
	}
	v.toggles.add(b, repeat(6, func(n int) float64 { return click(".entry input", n/2) })...)
	click("[data-only]", 0)
	v.rescales.add(b, click("[data-all]", 0))
	return load.Millis
}
