package lists

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	rt "github.com/curvehouse/curvehouse/store/result/resulttest"
)

func TestGroupsLoseNothingAndSplitOnlyWhereTheKeyChanges(t *testing.T) {
	rt.Check(t, 200, func(t *rapid.T) {
		items := rapid.SliceOf(rapid.IntRange(0, 9)).Draw(t, "items")
		key := func(n int) int { return n / 4 }
		groups := Groups(items, key)
		rt.Same(t, items, slices.Concat(groups...))
		rt.Same(t, slices.Compact(Map(items, key)), slices.Concat(Map(groups, func(group []int) []int { return Distinct(group, key) })...))
		rt.Same(t, len(slices.Compact(Map(items, key))), len(groups))
	})
}

func TestSortingLeavesItsInputAlone(t *testing.T) {
	items := []int{3, 1, 3, 2}
	rt.Same(t, []int{1, 2, 3, 3}, Sorted(items, func(a, b int) int { return a - b }))
	rt.Same(t, []int{1, 2, 3}, Set(items))
	rt.Same(t, []int{3, 1, 3, 2}, items)
}
