package jobfiles

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/store/diagnosis"
)

// namedEngine is an engine of some log, under a name that tells it from the other logs'.
type namedEngine struct {
	name, role string
	samples    map[diagnosis.Quantity][]diagnosis.Sample
}

func enginesIn(logs []*serverLog) []namedEngine {
	logs = slices.DeleteFunc(slices.Clone(logs), func(log *serverLog) bool { return len(log.engines) == 0 })
	var engines []namedEngine
	for _, log := range logs {
		inOrder := slices.SortedFunc(maps.Keys(log.engines), func(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) })
		for _, name := range inOrder {
			e := namedEngine{name: name, role: log.role, samples: log.engines[name].samples}
			if len(logs) > 1 {
				e.name = strings.TrimSuffix(log.name, path.Ext(log.name)) + " " + name
			}
			e.name = clip(e.name, 200)
			engines = append(engines, e)
		}
	}
	return engines
}

// logTracks gives the logs over time. Counts add up over engines; shares do not.
func logTracks(engines []namedEngine) []track {
	var tracks []track
	for _, share := range []diagnosis.Quantity{diagnosis.KVUsage, diagnosis.GPULookupRate, diagnosis.OffloadLookupRate} {
		for _, e := range engines {
			tracks = append(tracks, newTrack(share, e.name, e.samples[share]))
		}
	}
	// With split roles, both count a request's tokens.
	ofAllBut := func(role string, q diagnosis.Quantity) (lists [][]diagnosis.Sample) {
		split := slices.ContainsFunc(engines, func(e namedEngine) bool { return e.role != role })
		for _, e := range engines {
			if e.role != role || !split {
				lists = append(lists, e.samples[q])
			}
		}
		return lists
	}
	const nobody = "none"
	computed := slices.Concat(ofAllBut("decode", diagnosis.PromptComputed)...)
	cached := slices.Concat(ofAllBut("decode", diagnosis.PromptFromCache)...)
	tracks = append(tracks,
		newTrack(diagnosis.Running, "", total(ofAllBut(nobody, diagnosis.Running))),
		newTrack(diagnosis.Waiting, "", total(ofAllBut(nobody, diagnosis.Waiting))),
		newTrack(diagnosis.OutputRate, "", total(ofAllBut("prefill", diagnosis.OutputRate))),
		newTrack(diagnosis.PromptRate, "", total(ofAllBut("decode", diagnosis.PromptRate))),
	)
	return append(tracks, promptTracks(map[diagnosis.Quantity][]diagnosis.Sample{
		diagnosis.PromptRate: slices.Concat(computed, cached), diagnosis.PromptComputed: computed, diagnosis.PromptFromCache: cached,
	})...)
}

// logFigures sums up each engine's lines within a window. Means are left out unless that is the measurement.
func logFigures(engines []namedEngine, window Span, isMeasurement bool) []diagnosis.Engine {
	var figures []diagnosis.Engine
	for _, e := range engines {
		f := diagnosis.Engine{Name: e.name, Role: e.role}
		f.KVPeak, f.KVMean = within(e.samples[diagnosis.KVUsage], window)
		f.WaitingPeak, f.WaitingMean = within(e.samples[diagnosis.Waiting], window)
		f.RunningPeak, _ = within(e.samples[diagnosis.Running], window)
		if !isMeasurement {
			f.KVMean, f.WaitingMean = nil, nil
		}
		if f.RunningPeak != nil {
			figures = append(figures, f)
		}
	}
	return figures
}
