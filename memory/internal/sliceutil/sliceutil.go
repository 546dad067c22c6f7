// Package sliceutil has the few operations on slices that the standard library lacks
// and several parts of memory need.
package sliceutil

import (
	"slices"
)

// Union returns a followed by those of b that are not in it yet. It does not write to a.
func Union[T comparable](a, b []T) []T {
	a = slices.Clip(a)
	for _, item := range b {
		if !slices.Contains(a, item) {
			a = append(a, item)
		}
	}
	return a
}

// Runs cuts items into runs of neighbours that have the same key.
func Runs[T any, K comparable](items []T, key func(T) K) [][]T {
	var runs [][]T
	for start, end := 0, 1; end <= len(items); end++ {
		if end == len(items) || key(items[end]) != key(items[start]) {
			runs = append(runs, items[start:end:end])
			start = end
		}
	}
	return runs
}
