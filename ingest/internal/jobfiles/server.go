package jobfiles

import (
	"cmp"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/store/diagnosis"
)

// server is the metrics of all of a job's engines.
type server struct {
	metrics []metric
	// split says that prefill and decode have engines of their own.
	split, severalEndpoints bool
}

func newServer(metrics []metric) server {
	return server{
		metrics:          metrics,
		split:            slices.ContainsFunc(metrics, func(m metric) bool { return m.role() == "prefill" }),
		severalEndpoints: slices.ContainsFunc(metrics, func(m metric) bool { return m.endpoint != metrics[0].endpoint }),
	}
}

// of lists the metrics with a meaning. With split roles both count a request's tokens, so one of them is left out.
func (s server) of(wanted meaning) []metric {
	var found []metric
	for _, m := range s.metrics {
		countedTwice := m.meaning == outputTokens && m.role() == "prefill" ||
			m.meaning.isCounter() && m.meaning != outputTokens && m.meaning != preemptions && m.role() == "decode"
		if m.meaning == wanted && (!s.split || !countedTwice) {
			found = append(found, m)
		}
	}
	return found
}

func (s server) engineOf(m metric) diagnosis.Engine {
	var e diagnosis.Engine
	var names []string
	if s.split {
		e.Role = m.role()
		names = append(names, e.Role)
	}
	if s.severalEndpoints {
		names = append(names, m.endpoint)
	}
	for _, label := range [][2]string{{"worker_id", "worker"}, {"engine", "engine"}, {"dp_rank", "DP rank"}} {
		if value := m.labels[label[0]]; value != "" {
			names = append(names, label[1]+" "+value)
		}
	}
	e.Name = clip(cmp.Or(strings.TrimSpace(strings.Join(names, " ")), "engine 0"), 200)
	return e
}

func (s server) engines() []diagnosis.Engine {
	var engines []diagnosis.Engine
	places := map[string]int{}
	for _, m := range slices.Concat(s.of(kvUse), s.of(running), s.of(waiting)) {
		named := s.engineOf(m)
		if _, known := places[named.Name]; !known {
			places[named.Name] = len(engines)
			engines = append(engines, named)
		}
		switch e := &engines[places[named.Name]]; m.meaning {
		case kvUse:
			e.KVPeak, e.KVMean = m.stats.Peak, m.stats.Mean
		case running:
			e.RunningPeak = m.stats.Peak
		default:
			e.WaitingPeak, e.WaitingMean = m.stats.Peak, m.stats.Mean
		}
	}
	return engines
}

// ofEngines gives the figures that follow from each engine's own.
func ofEngines(engines []diagnosis.Engine, source diagnosis.Source) diagnosis.Server {
	figures := diagnosis.Server{Source: source}
	var kvSum *float64
	kvCount := 0.0
	for _, e := range engines {
		if e.KVPeak != nil && (figures.KVPeak == nil || *e.KVPeak > *figures.KVPeak) {
			figures.KVPeak = e.KVPeak
		}
		if e.KVMean != nil {
			kvSum = plus(kvSum, e.KVMean)
			kvCount++
		}
		figures.RunningPeak = plus(figures.RunningPeak, e.RunningPeak)
		figures.WaitingPeak = plus(figures.WaitingPeak, e.WaitingPeak)
	}
	figures.KVMean = ratio(kvSum, &kvCount)
	return figures
}

func (s server) total(wanted meaning) (sum *float64) {
	for _, m := range s.of(wanted) {
		sum = plus(sum, m.stats.Total)
	}
	return sum
}

// mean pools the requests of every engine of a role.
func (s server) mean(wanted meaning, role string) *float64 {
	var sum, count *float64
	for _, m := range s.of(wanted) {
		if m.stats.Sum != nil && m.stats.Count != nil && s.engineOf(m).Role == role {
			sum, count = plus(sum, m.stats.Sum), plus(count, m.stats.Count)
		}
	}
	return ratio(sum, count)
}

// waits gives the mean request's time queued and to its first token, and the role at which it queues longest.
// With split roles it passes an engine of each. vLLM's each time their own part, while
// SGLang's decode engine is sent the request at once, and so times the prefill too.
func (s server) waits() (queued, toFirstToken *float64, longestAt string) {
	if !s.split {
		return s.mean(queueTime, ""), s.mean(firstTokenTime, ""), ""
	}
	atPrefill, atDecode := s.mean(queueTime, "prefill"), s.mean(queueTime, "decode")
	prefill, decode := s.mean(firstTokenTime, "prefill"), s.mean(firstTokenTime, "decode")
	longestAt = "prefill"
	if atDecode != nil && (atPrefill == nil || *atDecode > *atPrefill) {
		longestAt = "decode"
	}
	toFirstToken = plus(prefill, decode)
	if s.metrics[0].ofSGLang && prefill != nil && decode != nil {
		toFirstToken = new(max(*prefill, *decode))
	}
	return plus(atPrefill, atDecode), toFirstToken, longestAt
}

func (s server) bySource() []metric { return slices.Concat(s.of(tokensBySource), s.of(cachedTokens)) }

func (s server) figures(engines []diagnosis.Engine) diagnosis.Server {
	figures := ofEngines(engines, diagnosis.FromMetrics)
	figures.QueueSeconds, figures.TTFTSeconds, figures.QueueRole = s.waits()
	figures.QueueShare = ratio(figures.QueueSeconds, figures.TTFTSeconds)
	figures.Preemptions = s.total(preemptions)

	tokens := map[diagnosis.Quantity]*float64{}
	for _, m := range s.bySource() {
		tokens[m.source()] = plus(tokens[m.source()], m.stats.Total)
	}
	figures.GPUHitRate = ratio(tokens[diagnosis.PromptFromGPU], s.total(promptTokens))
	figures.OffloadHitRate = ratio(tokens[diagnosis.PromptFromOffload], s.total(promptTokens))
	if len(tokens) == 0 {
		// Only a fallback, as vLLM looks a waiting request up again and again.
		figures.GPUHitRate = ratio(s.total(cacheHits), s.total(cacheQueries))
	}
	return figures
}

// tracks gives the metrics over time.
func (s server) tracks() []track {
	var tracks []track
	for _, m := range s.of(kvUse) {
		tracks = append(tracks, newTrack(diagnosis.KVUsage, s.engineOf(m).Name, m.samples))
	}
	totalOf := func(wanted meaning) []diagnosis.Sample { return total(samplesOf(s.of(wanted))) }
	amountsOf := func(wanted meaning) []diagnosis.Sample { return slices.Concat(samplesOf(s.of(wanted))...) }
	tracks = append(tracks,
		newTrack(diagnosis.HostKVUsage, "", shares(totalOf(hostKVUsed), totalOf(hostKVSize))),
		newTrack(diagnosis.Running, "", totalOf(running)),
		newTrack(diagnosis.Waiting, "", totalOf(waiting)),
		newTrack(diagnosis.OutputRate, "", perSecond(amountsOf(outputTokens), rateStep)),
	)
	prompts := map[diagnosis.Quantity][]diagnosis.Sample{diagnosis.PromptRate: amountsOf(promptTokens)}
	for _, m := range s.bySource() {
		prompts[m.source()] = append(prompts[m.source()], m.samples...)
	}
	if cached := amountsOf(cachedTokens); len(cached) > 0 && len(prompts[diagnosis.PromptRate]) > 0 {
		prompts[diagnosis.PromptComputed] = slices.Concat(prompts[diagnosis.PromptRate], negated(cached))
	}
	if len(prompts) == 1 {
		lookups := shares(perSecond(amountsOf(cacheHits), hitRateStep), perSecond(amountsOf(cacheQueries), hitRateStep))
		tracks = append(tracks, newTrack(diagnosis.GPULookupRate, "", lookups))
	}
	return append(tracks, promptTracks(prompts)...)
}

func samplesOf(metrics []metric) [][]diagnosis.Sample {
	lists := make([][]diagnosis.Sample, len(metrics))
	for i, m := range metrics {
		lists[i] = m.samples
	}
	return lists
}
