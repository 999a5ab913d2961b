package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/curvehouse/curvehouse/ingest/github/standin"
)

// measurePages asks a fresh server for each page under a new URL, so no answer
// comes from its cache, for every model and scenario in turn.
func (b *bench) measurePages() {
	runs := b.nightlyRuns()
	points := make([]string, len(runs))
	for i, run := range runs {
		points[i] = gjson.GetBytes(b.read("/api/v1/runs/"+run.Get("id").String()+"/points"), "3.id").String()
	}
	b.compare("`/runs`, first view after a start", "ms", b.byTurns(7, func(b *bench, _ int) float64 {
		b.restart()
		return timed(func() { b.get("/runs") })
	}))
	subject := func(i int) string {
		return fmt.Sprintf("g_model=%s&i_seq=%s", runs[i%len(runs)].Get("models.0"), []string{"8k/1k", "1k/1k"}[i/len(runs)%2])
	}
	subjects := 2 * len(runs)
	b.compare("`/historical`, first view of each history", "ms", b.byTurns(3*subjects, func(b *bench, i int) float64 {
		if i%subjects == 0 {
			b.restart()
		}
		return timed(func() { b.get(with("/historical", subject(i))) })
	}))
	b.restartBoth()
	pages := []string{
		"/inference", "/inference?unofficialRun=", "/evaluation", "/compare", "/compare?i_gpus=b200,mi355x",
		"/calculator", "/historical", "/reliability", "/runs", "/runs/", "/points/",
	}
	for _, page := range pages {
		times := b.byTurns(120, func(b *bench, i int) float64 {
			run := runs[i%len(runs)]
			path := page
			query := subject(i)
			switch page {
			case "/inference?unofficialRun=", "/runs/":
				path += run.Get("id").String()
			case "/points/":
				path += points[i%len(runs)]
			case "/runs":
				query = fmt.Sprint("page=", 1+i%3)
			}
			return timed(func() { b.get(unseen(with(path, query))) })
		})
		name := regexp.MustCompile(`[=/]$`).ReplaceAllString(page, "${0}ID")
		b.report("`"+name+"`: median; p95", "%s; %s", b.figure("ms", times, 0.5), b.figure("ms", times, 0.95))
	}
	b.compare("`/inference`, cached", "ms", b.byTurns(400, func(b *bench, _ int) float64 { return timed(func() { b.get("/inference") }) }))
	b.compare("Peak memory over those pages and the API under load", "MB", b.byTurns(1, func(b *bench, _ int) float64 {
		rate(b.server.URL + b.benchmarksPath())
		return float64(b.peakMegabytes())
	}))

	for _, format := range []string{"svg", "png"} {
		times := repeat(20, func(i int) float64 {
			path := fmt.Sprintf("/inference?unofficialRun=%s&format=%s", runs[i%len(runs)].Get("id"), format)
			return timed(func() { b.get(unseen(path)) })
		})
		b.report("A run's chart as "+format+": median, p95", "%.0f, %.0f ms", median(times), quantile(times, 0.95))
	}
	b.report("Peak memory with those pictures", "%d MB", b.peakMegabytes())

	// A filter by decision reviews every run, once.
	first := timed(func() { b.get("/runs?decision=blocked") })
	next := timed(func() { b.get("/runs?decision=look") })
	b.report("`/runs?decision=`: first, next", "%.0f, %.0f ms", first, next)
}

// measureSeries shows how a comparison's time grows with the series of a run.
func (b *bench) measureSeries() {
	for _, series := range []int{500, 2000} {
		run := b.addRun(standin.Results(manySeries(series, 4)...))
		b.compare(fmt.Sprintf("`/compare?unofficialRun=ID` of %d series", series), "ms", b.byTurns(3, func(b *bench, _ int) float64 {
			return timed(func() { b.get(unseen("/compare?unofficialRun=" + run)) })
		}))
	}
}

// manySeries gives curves that all differ, and many of which lead somewhere.
func manySeries(series, points int) []standin.Row {
	rows := make([]standin.Row, 0, series*points)
	for i := range series {
		lean := 1 + float64(i*7919%series)/float64(series)
		for j := range points {
			along := (float64(j) + 0.5) / float64(points)
			row := standin.FixedRow(j+1, (500+4000*along)*lean, (160-150*along)/lean)
			row.Framework = fmt.Sprint("engine", i)
			rows = append(rows, row)
		}
	}
	return slices.Clip(rows)
}

func with(path, query string) string {
	if strings.Contains(path, "?") {
		return path + "&" + query
	}
	return path + "?" + query
}

// unseen gives the same page under a URL that no cache holds.
func unseen(path string) string { return with(path, fmt.Sprint("n=", serial.Add(1))) }
