package jobfiles

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/ingest/artifact"
	"github.com/curvehouse/curvehouse/store/diagnosis"
)

// Finish puts the files on one clock, and sums them up over the measurement.
func (r *Reader) Finish() *diagnosis.Evidence {
	window := r.window()
	r.correctClocks(window)
	r.dropCommandsOfOthers()
	isPlaced := window.known()
	window = r.keepWhatOverlaps(window)
	r.noteShortFiles(window)

	e := &diagnosis.Evidence{}
	s := &e.Summary
	engines := enginesIn(r.logs)
	s.Server, s.Engines = r.serverFigures(engines, window)
	s.Launches = r.launches(window)
	s.Client = r.clientSetting()
	var gpuTracks []track
	s.GPUs, gpuTracks = gpuFigures(r.telemetry, window)
	for _, t := range append(r.serverTracks(engines), from(diagnosis.FromTelemetry, gpuTracks)...) {
		s.Series = append(s.Series, t.Series)
		e.Samples = append(e.Samples, inOrder(t.samples))
	}
	if r.trace != nil {
		s.Requests, e.Requests = r.trace.counts(), r.trace.requests
		s.Distributions = diagnosis.DistributionsOf(e.Requests)
		if len(s.Distributions.TTFT) > 0 {
			s.Requests.P90TTFT = &s.Distributions.TTFT[90]
		}
	}
	r.countFromOrigin(e, window)
	r.noteAbsent(s, isPlaced)
	s.Files, s.Missing = r.files, r.notes
	return e
}

// serverFigures prefers the server's metrics to its log, which has no queue times.
func (r *Reader) serverFigures(logged []namedEngine, window Span) (diagnosis.Server, []diagnosis.Engine) {
	metrics := slices.Clone(r.table)
	for _, m := range r.series.measured.metrics {
		if !slices.ContainsFunc(r.table, func(known metric) bool { return known.meaning == m.meaning }) {
			metrics = append(metrics, m)
		}
	}
	if len(metrics) > 0 {
		s := newServer(metrics)
		engines := s.engines()
		return s.figures(engines), engines
	}
	engines := logFigures(logged, window, true)
	if !window.known() && !r.job.Shared {
		engines = logFigures(logged, Span{To: math.Inf(1)}, false)
	}
	if len(engines) == 0 {
		return diagnosis.Server{}, nil
	}
	return ofEngines(engines, diagnosis.FromLog), engines
}

// from names the source of the tracks that have samples.
func from(source diagnosis.Source, tracks []track) []track {
	tracks = slices.DeleteFunc(tracks, func(t track) bool { return len(t.samples) == 0 })
	for i := range tracks {
		tracks[i].Source = source
	}
	return tracks
}

// topicOf groups the quantities that must come from one source to be read together.
func topicOf(q diagnosis.Quantity) string {
	switch {
	case strings.HasSuffix(string(q), "hit_rate"):
		return "hits"
	case strings.HasPrefix(string(q), "prompt_"):
		return "prompts"
	}
	return string(q)
}

// serverTracks takes each topic from the server's metrics, which come every second, or else from its log.
func (r *Reader) serverTracks(logged []namedEngine) []track {
	tracks := from(diagnosis.FromMetrics, newServer(r.series.measured.metrics).tracks())
	for _, early := range newServer(r.series.warmup.metrics).tracks() {
		if at := slices.IndexFunc(tracks, func(t track) bool { return t.Name == early.Name && t.Part == early.Part }); at >= 0 {
			tracks[at].samples = append(early.samples, tracks[at].samples...)
		}
	}
	covered := map[string]bool{}
	for _, t := range tracks {
		covered[topicOf(t.Name)] = true
	}
	rest := slices.DeleteFunc(logTracks(logged), func(t track) bool { return covered[topicOf(t.Name)] })
	return append(tracks, from(diagnosis.FromLog, rest)...)
}

// launches gives one for each role, the server's first. A role's command and its log tell of the same launch.
func (r *Reader) launches(window Span) []diagnosis.Launch {
	var all []diagnosis.Launch
	placeOf := func(role string) int {
		return slices.IndexFunc(all, func(l diagnosis.Launch) bool { return l.Role == role })
	}
	for _, typed := range r.commands {
		if placeOf(typed.Role) < 0 {
			all = append(all, typed)
		}
	}
	for _, log := range r.logs {
		logged, shown := log.launch(window)
		switch at := placeOf(logged.Role); {
		case at < 0 && shown:
			all = append(all, logged)
		case at >= 0 && all[at].Logged == nil:
			all[at].Logged, all[at].ListsDefaults = logged.Logged, logged.ListsDefaults
			if len(logged.LoggedEnv) > 0 {
				all[at].LoggedEnv = logged.LoggedEnv
			}
		}
	}
	rank := func(l diagnosis.Launch) int { return -slices.Index([]string{"decode", "prefill", ""}, l.Role) }
	slices.SortFunc(all, func(a, b diagnosis.Launch) int { return cmp.Or(rank(a)-rank(b), cmp.Compare(a.Role, b.Role)) })
	return all
}

// countFromOrigin makes every time a count of seconds from the start of the measurement.
func (r *Reader) countFromOrigin(e *diagnosis.Evidence, window Span) {
	s := &e.Summary
	all := window
	serverStart := math.Inf(1)
	for i, samples := range e.Samples {
		all = all.withAll(samples)
		if s.Series[i].Name == diagnosis.Running {
			serverStart = samples[0].T
		}
	}
	for _, request := range e.Requests {
		all = all.with(request.Start).with(request.End)
	}
	if !all.known() {
		return
	}
	origin := cmp.Or(window.From, all.From)
	since := func(t float64) float64 { return math.Round((t-origin)*1e6) / 1e6 }
	s.Origin = timeOf(origin)
	s.First, s.Last = since(all.From), since(all.To)
	if window.known() {
		s.Duration = since(window.To)
		// A server that measures several points was busy with the others before this one.
		if r.job.Shared {
			serverStart = origin
		}
		warmup := cmp.Or(r.trace.span(true).From, r.client.Warmup.span().From, r.series.warmup.span().From, serverStart)
		s.WarmupStart = since(min(warmup, origin))
	}
	for _, samples := range e.Samples {
		for i := range samples {
			samples[i].T = since(samples[i].T)
		}
	}
	for i := range e.Requests {
		e.Requests[i].Start, e.Requests[i].End = since(e.Requests[i].Start), since(e.Requests[i].End)
	}
}

// noteAbsent says what cannot be told for want of a file.
func (r *Reader) noteAbsent(s *diagnosis.Summary, isPlaced bool) {
	hasServerSeries := slices.ContainsFunc(s.Series, func(series diagnosis.Series) bool { return series.Source != diagnosis.FromTelemetry })
	if s.Server.QueueSeconds == nil {
		r.Note("No server metrics give the time queued, so queueing cannot be told from prefill.")
	}
	if !hasServerSeries {
		r.Note("No log of vLLM or SGLang, and no server_metrics_export.json, shows the server over time.")
	}
	if !isPlaced && len(s.Series) > 0 {
		r.Note("It is not known when in these files the measurement ran, so there are no means, and any peaks are of the whole log.")
	}
	if !r.seen[artifact.TracePart] && r.job.Agentic {
		r.Note("There is no request trace.")
	}
	if len(s.Launches) == 0 {
		r.Note("Nothing that was read says how the server was launched.")
	}
	if !r.seen[artifact.TelemetryPart] {
		r.Note("There is no GPU telemetry.")
	}
}
