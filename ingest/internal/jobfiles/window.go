package jobfiles

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/store/diagnosis"
)

// window gives the measurement's, from the most exact source that there is.
func (r *Reader) window() Span {
	traced := r.trace.span(false)
	choices := []Span{r.job.Window, traced, r.client.span(), r.series.measured.span()}
	if r.trace != nil && r.trace.partial {
		choices = []Span{r.job.Window, r.client.span(), traced}
	}
	for _, choice := range choices {
		if choice.To > choice.From {
			return choice
		}
	}
	return Span{}
}

func (r *Reader) correctClocks(window Span) {
	clock := nodeClock{zone: cmp.Or(r.job.Zone, r.client.zone()), near: r.job.Near}
	for _, g := range r.telemetry {
		for _, samples := range g.samples {
			if g.onNodeClock {
				clock.correct(samples)
			}
		}
		if span := g.span(); span.known() {
			clock.near = timeOf(span.From)
		}
	}
	if window.known() {
		clock.near = timeOf(window.From)
	}
	for _, log := range r.logs {
		log.correct(clock)
	}
}

// keepWhatOverlaps drops the logs and telemetry of other times than the measurement's. If that
// would leave nothing to draw, and they are surely this job's, it gives up the window instead.
func (r *Reader) keepWhatOverlaps(window Span) Span {
	if !window.known() {
		if r.job.Unproven && len(r.logs)+len(r.telemetry)+len(r.commands) > 0 {
			r.Note("Its folder holds several results, and this one does not say when it was measured, " +
				"so the files there are not tied to it.")
			r.logs, r.telemetry, r.commands, r.files = nil, nil, nil, nil
		}
		return window
	}
	// A server that dies as the measurement starts has logged only its warm-up.
	const lastLine = 60
	logged := window
	if !r.job.Shared && !r.job.Unproven {
		logged.From -= lastLine
	}
	logFits := func(log *serverLog) bool { return log.span().overlaps(logged) }
	gpuFits := func(g *gpuTrack) bool { return g.span().overlaps(window) }
	anyLogFits := slices.ContainsFunc(r.logs, logFits)
	anyFits := anyLogFits || slices.ContainsFunc(r.telemetry, gpuFits) || r.trace != nil || r.series.measured.span().known()
	elsewhen := func(name string) {
		r.Note("The times in %s lie outside the measurement, so it gives no figures. Its clock may be in another zone than UTC.", name)
	}
	drop := anyFits || r.job.Unproven
	r.logs = slices.DeleteFunc(r.logs, func(log *serverLog) bool {
		if logFits(log) || !log.span().known() && !r.job.Unproven {
			return false
		}
		if !anyLogFits {
			elsewhen(log.name)
		}
		if drop {
			log.engines = nil // its launch still stands, unless it may be another result's
		}
		return r.job.Unproven || anyLogFits
	})
	r.telemetry = slices.DeleteFunc(r.telemetry, func(g *gpuTrack) bool {
		if !gpuFits(g) && !r.job.Unproven {
			elsewhen(g.file)
		}
		return drop && !gpuFits(g)
	})
	if !drop && len(enginesIn(r.logs))+len(r.telemetry) > 0 {
		r.job.Shared = true // and so no figures come from the whole log
		return Span{}
	}
	return window
}

// dropCommandsOfOthers drops the commands in a folder of several results and several launches, as a command has no clock to be told by.
func (r *Reader) dropCommandsOfOthers() {
	ofServer := slices.DeleteFunc(slices.Clone(r.commands), func(l diagnosis.Launch) bool { return l.Role != "" })
	if r.job.Unproven && len(r.commands) > 0 && (len(ofServer) > 1 || len(r.logs) > 1) {
		r.Note("Its folder holds several results and launches, so the command files there are not tied to it.")
		r.commands = nil
		r.files = slices.DeleteFunc(r.files, func(name string) bool { return strings.HasSuffix(name, "_command.txt") })
	}
}

// noteShortFiles says which logs and telemetry miss more of the measurement than the time between their lines explains.
func (r *Reader) noteShortFiles(window Span) {
	note := func(name string, span Span, slack float64) {
		whole := window.To - window.From
		covered := max(min(span.To, window.To)-max(span.From, window.From), 0)
		if span.known() && whole-covered > max(slack, whole/20) {
			r.Note("%s covers only %.0f of the %.0f seconds measured, and what comes from it is of that part.", name, covered, whole)
		}
	}
	for _, log := range r.logs {
		note(log.name, log.span(), 25)
	}
	byFile := map[string]Span{}
	for _, g := range r.telemetry {
		if span := g.span(); span.known() {
			byFile[g.file] = byFile[g.file].with(span.From).with(span.To)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byFile)) {
		note(name, byFile[name], 3)
	}
}
