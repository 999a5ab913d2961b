package jobfiles

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/curvehouse/curvehouse/store/diagnosis"
)

// In seconds. Tokens are counted as requests end, so a single second's rate says little.
const (
	rateStep    = 10
	hitRateStep = 60
	// gaugeLife is how long an engine's last value stands. vLLM logs every ten seconds.
	gaugeLife = 15
)

// track is a series with its samples.
type track struct {
	diagnosis.Series
	samples []diagnosis.Sample
}

func newTrack(name diagnosis.Quantity, part string, samples []diagnosis.Sample) track {
	return track{Series: diagnosis.Series{Name: name, Part: part}, samples: samples}
}

func byTime(a, b diagnosis.Sample) int { return cmp.Compare(a.T, b.T) }

// inOrder sorts samples, and keeps the greatest of those with one time.
func inOrder(samples []diagnosis.Sample) []diagnosis.Sample {
	slices.SortFunc(samples, func(a, b diagnosis.Sample) int { return cmp.Or(byTime(a, b), cmp.Compare(b.Value, a.Value)) })
	return slices.CompactFunc(samples, func(a, b diagnosis.Sample) bool { return a.T == b.T })
}

// total adds up a gauge over engines, which need not report at the same moments.
func total(engines [][]diagnosis.Sample) []diagnosis.Sample {
	if len(engines) == 1 {
		return inOrder(slices.Clone(engines[0]))
	}
	type step struct {
		t, change float64
		reported  bool
	}
	var steps []step
	for _, samples := range engines {
		samples = inOrder(slices.Clone(samples))
		standing := 0.0
		for i, sample := range samples {
			steps = append(steps, step{t: sample.T, change: sample.Value - standing, reported: true})
			standing = sample.Value
			if i+1 == len(samples) || samples[i+1].T > sample.T+gaugeLife {
				steps = append(steps, step{t: sample.T + gaugeLife, change: -standing})
				standing = 0
			}
		}
	}
	slices.SortStableFunc(steps, func(a, b step) int { return cmp.Compare(a.t, b.t) })
	var totals []diagnosis.Sample
	sum, reported := 0.0, false
	for i, s := range steps {
		sum += s.change
		reported = reported || s.reported
		if reported && (i+1 == len(steps) || steps[i+1].t > s.t) {
			totals = append(totals, diagnosis.Sample{T: s.t, Value: max(math.Round(sum*1e6)/1e6, 0)})
			reported = false
		}
	}
	return totals
}

// perSecond turns amounts into their mean rate over each step of the clock. A stretch with none has a rate of 0.
func perSecond(amounts []diagnosis.Sample, step float64) []diagnosis.Sample {
	sums := map[float64]float64{}
	for _, amount := range amounts {
		sums[math.Floor(amount.T/step)] += amount.Value
	}
	span := Span{}.withAll(amounts)
	span.To++ // an amount is of the second from its time on
	var rates []diagnosis.Sample
	add := func(number, sum float64) {
		from, to := max(number*step, span.From), min((number+1)*step, span.To)
		rates = append(rates, diagnosis.Sample{T: (from + to) / 2, Value: max(sum, 0) / max(to-from, 1)})
	}
	numbers := slices.Sorted(maps.Keys(sums))
	for i, number := range numbers {
		if i > 0 && number-numbers[i-1] > 1 {
			add(numbers[i-1]+1, 0)
		}
		if i > 0 && number-numbers[i-1] > 2 {
			add(number-1, 0)
		}
		add(number, sums[number])
	}
	return rates
}

func negated(amounts []diagnosis.Sample) []diagnosis.Sample {
	negative := slices.Clone(amounts)
	for i := range negative {
		negative[i].Value = -negative[i].Value
	}
	return negative
}

// shares divides one series by another at the times that both have.
func shares(parts, wholes []diagnosis.Sample) []diagnosis.Sample {
	var quotients []diagnosis.Sample
	for _, part := range parts {
		if at, found := slices.BinarySearchFunc(wholes, part, byTime); found && wholes[at].Value > 0 {
			quotients = append(quotients, diagnosis.Sample{T: part.T, Value: min(part.Value/wholes[at].Value, 1)})
		}
	}
	return quotients
}

// promptTracks turns amounts of prompt tokens, all of them and by source, into rates and hit rates.
func promptTracks(amounts map[diagnosis.Quantity][]diagnosis.Sample) []track {
	all := amounts[diagnosis.PromptRate]
	// With these, every rate is over the same steps.
	nothing := slices.Clone(all)
	for i := range nothing {
		nothing[i].Value = 0
	}
	tracks := []track{newTrack(diagnosis.PromptRate, "", perSecond(all, rateStep))}
	for _, source := range []struct{ tokens, hitRate diagnosis.Quantity }{
		{tokens: diagnosis.PromptComputed},
		{tokens: diagnosis.PromptFromGPU, hitRate: diagnosis.GPUHitRate},
		{tokens: diagnosis.PromptFromOffload, hitRate: diagnosis.OffloadHitRate},
		{tokens: diagnosis.PromptFromCache, hitRate: diagnosis.CacheHitRate},
	} {
		// vLLM lists external transfers where nothing is offloaded.
		if isNil := !slices.ContainsFunc(amounts[source.tokens], isPositive); isNil && source.tokens == diagnosis.PromptFromOffload {
			continue
		}
		if len(amounts[source.tokens]) == 0 {
			continue
		}
		own := slices.Concat(amounts[source.tokens], nothing)
		tracks = append(tracks, newTrack(source.tokens, "", perSecond(own, rateStep)))
		if source.hitRate != "" {
			tracks = append(tracks, newTrack(source.hitRate, "", shares(perSecond(own, hitRateStep), perSecond(all, hitRateStep))))
		}
	}
	return tracks
}

func isPositive(sample diagnosis.Sample) bool { return sample.Value > 0 }

// within gives the peak and the mean of the samples in a window.
func within(samples []diagnosis.Sample, window Span) (peak, mean *float64) {
	greatest, sum, count := 0.0, 0.0, 0.0
	for _, sample := range samples {
		if window.holds(sample.T) {
			greatest = max(greatest, sample.Value)
			sum += sample.Value
			count++
		}
	}
	if count == 0 {
		return nil, nil
	}
	return &greatest, new(sum / count)
}
