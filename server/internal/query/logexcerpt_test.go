package query_test

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/curvehouse/curvehouse/server/internal/query"
	rt "github.com/curvehouse/curvehouse/store/result/resulttest"
)

func TestThePagesOfASearchHoldEachLineNearAMatchOnce(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		pieces := rapid.SampledFrom([]string{"quiet\n", "\n", "é", "quiet\r\n", "KV\n", "a kV"})
		log := strings.Join(rapid.SliceOf(pieces).Draw(r, "log"), "")
		lines := slices.Collect(strings.Lines(log))
		isMatch := func(line string) bool { return strings.Contains(strings.ToLower(line), "kv") }
		var want, got []query.LogLine
		leftOut := 0
		for i, line := range lines {
			if !slices.ContainsFunc(lines[max(i-2, 0):min(i+3, len(lines))], isMatch) {
				leftOut++
				continue
			}
			if leftOut > 0 {
				want, leftOut = append(want, query.LogLine{LeftOut: leftOut}), 0
			}
			want = append(want, query.LogLine{Number: i + 1, Text: line, Marked: isMatch(line)})
		}
		search := query.LogSearch{Text: "Kv", PageSize: rapid.IntRange(1, 7).Draw(r, "size"), Page: 1000}
		last, err := search.In(t.Context(), strings.NewReader(log))
		rt.OK(t, err)
		for search.Page = 1; search.Page < last.Paging.Last; search.Page++ {
			page, err := search.In(t.Context(), strings.NewReader(log))
			rt.OK(t, err)
			got = append(got, page.Lines...)
		}
		if got = append(got, last.Lines...); !slices.Equal(got, want) || last.Total != len(lines) {
			r.Fatalf("got %v of %d lines, want %v of %d", got, last.Total, want, len(lines))
		}
	})
}
