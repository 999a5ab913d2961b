// Package lists holds what the slices package lacks. Its functions leave their input alone.
package lists

import (
	"cmp"
	"slices"
)

// Keep gives the items that pass a test, or nil if none does.
func Keep[T any](items []T, test func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if test(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// Count gives the number of items that pass a test.
func Count[T any](items []T, test func(T) bool) int {
	n := 0
	for _, item := range items {
		if test(item) {
			n++
		}
	}
	return n
}

// Map converts each item. It never gives nil, so JSON writes a list.
func Map[T, U any](items []T, convert func(T) U) []U {
	out := make([]U, len(items))
	for i, item := range items {
		out[i] = convert(item)
	}
	return out
}

// Set gives some values sorted, each once.
func Set[T cmp.Ordered](values []T) []T {
	return Distinct(values, func(value T) T { return value })
}

// Distinct gives the sorted values that some items have.
func Distinct[T any, U cmp.Ordered](items []T, value func(T) U) []U {
	values := Map(items, value)
	slices.Sort(values)
	return slices.Compact(values)
}

// AppendNew is append, for an item that the list lacks.
func AppendNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// First gives at most the first n items.
func First[T any](items []T, n int) []T { return items[:min(len(items), n)] }

// Sorted gives a copy in a stable order.
func Sorted[T any](items []T, compare func(a, b T) int) []T {
	sorted := append([]T(nil), items...)
	slices.SortStableFunc(sorted, compare)
	return sorted
}

// Groups splits items into stretches of neighbours that share a key.
func Groups[T any, K comparable](items []T, key func(T) K) [][]T {
	var groups [][]T
	start := 0
	for i := range items {
		if i+1 == len(items) || key(items[i+1]) != key(items[i]) {
			groups = append(groups, items[start:i+1:i+1])
			start = i + 1
		}
	}
	return groups
}

// FalseFirst compares two booleans for sorting.
func FalseFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}
