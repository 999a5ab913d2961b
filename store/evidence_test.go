package store

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/curvehouse/curvehouse/store/diagnosis"
	"github.com/curvehouse/curvehouse/store/result"
	rt "github.com/curvehouse/curvehouse/store/result/resulttest"
)

func putEvidence(t rt.T, s *Store, runID string, e *diagnosis.Evidence) *diagnosis.Record {
	subject := diagnosis.Subject{Run: s.View().Run(runID), Job: "job"}
	e.Summary.Series = make([]diagnosis.Series, len(e.Samples))
	rt.OK(t, s.PutEvidence(context.Background(), subject, "inputs", "listing", e))
	records, err := s.EvidenceRecords(context.Background(), []diagnosis.Subject{subject})
	rt.OK(t, err)
	return records[subject.Key()]
}

func TestThinningKeepsThePeaksOfTheSpan(t *testing.T) {
	s := fresh(t, sweep("1", 1, result.Official, 1, 4))
	byValue := func(a, b diagnosis.Sample) int { return cmp.Compare(a.Value, b.Value) }
	rt.Check(t, 40, func(t *rapid.T) {
		var all []diagnosis.Sample
		for i, value := range rapid.SliceOfN(rapid.Float64Range(0, 100), 20, 200).Draw(t, "values") {
			all = append(all, diagnosis.Sample{T: float64(i - 10), Value: value})
		}
		from := rapid.IntRange(0, len(all)-1).Draw(t, "from")
		inSpan := all[from:rapid.IntRange(from+1, len(all)).Draw(t, "to")]
		limit := rapid.IntRange(2, 60).Draw(t, "limit")
		record := putEvidence(t, s, "1", &diagnosis.Evidence{Samples: [][]diagnosis.Sample{{{T: 1000, Value: 1}}, all}})
		series, err := s.View().Samples(context.Background(), record, inSpan[0].T, inSpan[len(inSpan)-1].T, limit)
		rt.OK(t, err)
		kept := series[1]
		rt.Same(t, 0, len(series[0]))
		if len(inSpan) <= limit {
			rt.Same(t, inSpan, kept)
		}
		rt.Same(t, true, len(kept) <= limit)
		rt.Same(t, kept, slices.DeleteFunc(slices.Clone(inSpan), func(s diagnosis.Sample) bool { return !slices.Contains(kept, s) }))
		rt.Same(t, slices.MaxFunc(inSpan, byValue).Value, slices.MaxFunc(kept, byValue).Value)
		rt.Same(t, slices.MinFunc(inSpan, byValue).Value, slices.MinFunc(kept, byValue).Value)
	})
}

var someRequests = []diagnosis.Request{
	{Session: "warm", Warmup: true, Start: -1, TTFT: new(0.1), ITL: new(0.01)},
	{Session: "quick", Conversation: "it's", Parent: "p", Turn: 2, Depth: 1, TTFT: new(1.0), ITL: new(0.02), OutputTokens: new(9.0)},
	{Session: "late", Start: 1, TTFT: new(3.0), ITL: new(0.02), OutputTokens: new(9.0)},
	{Session: "slow", Start: 2, TTFT: new(1.0), ITL: new(0.1), OutputTokens: new(9.0)},
	{Session: "one token", Start: 3, TTFT: new(2.0), OutputTokens: new(1.0)},
	{Session: "failed", Start: 4, Error: "no", TTFT: new(0.1), ITL: new(0.01)},
}

func TestDistributionsAreOfTheMeasuredRequests(t *testing.T) {
	s := fresh(t, sweep("1", 1, result.Official, 1, 4))
	record := putEvidence(t, s, "1", &diagnosis.Evidence{Requests: someRequests})
	requests, err := s.View().Requests(t.Context(), record)
	rt.OK(t, err)
	rt.Same(t, someRequests, requests)
	for limits, want := range map[[2]float64]int{{0, 0}: 4, {2, 0}: 3, {0, 50}: 3, {2, 50}: 2, {0.5, 0}: 0} {
		meeting, err := s.View().Meeting(t.Context(), record, limits[0], limits[1])
		rt.OK(t, err)
		rt.Same(t, want, meeting)
	}
	d := diagnosis.DistributionsOf(requests)
	rt.Same(t, []float64{1, 1.5, 3}, []float64{d.TTFT[0], d.TTFT[50], d.TTFT[100]})
	rt.Same(t, []float64{10, 50}, []float64{d.Interactivity[0], d.Interactivity[100]})
	rt.Same(t, 0, len(d.InputTokens))
}

func TestEvidenceIsReplacedWholeAndGoesWithItsRun(t *testing.T) {
	s := fresh(t, sweep("1", 1, result.Official, 1, 4), sweep("2", 2, result.Unofficial, 1, 4))
	stored := func() (count int) {
		rt.OK(t, s.readOne(t.Context(), "SELECT (FROM request_records SELECT count(*)) + (FROM sample_records SELECT count(*))", &count))
		return count
	}
	evidence := func(requests int) *diagnosis.Evidence {
		return &diagnosis.Evidence{Requests: someRequests[:requests], Samples: [][]diagnosis.Sample{{{T: 1, Value: 1}}}}
	}
	putEvidence(t, s, "1", evidence(1))
	first := putEvidence(t, s, "2", evidence(6))
	rt.Same(t, true, putEvidence(t, s, "2", evidence(2)).ID != first.ID)
	rt.Same(t, 2+3, stored())

	gone := diagnosis.Subject{Run: s.View().Run("2"), Job: "job"}
	rt.OK(t, s.Apply(t.Context(), Change{Remove: []string{"2"}}))
	rt.Same(t, 2, stored())
	rt.Same(t, true, errors.Is(s.PutEvidence(t.Context(), gone, "", "", evidence(1)), ErrNotFound))
}
