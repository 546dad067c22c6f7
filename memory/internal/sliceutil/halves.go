package sliceutil

import (
	"cmp"
	"sync"
)

// leastSplit is the shortest list that is worth waking another core for.
const leastSplit = 64

// InHalves gives work the two halves of a long list at the same time, and joins its results in order.
// It is for work that someone waits for, on the two cores that even a small server has.
func InHalves[From, To any](list []From, work func([]From) ([]To, error)) ([]To, error) {
	if len(list) < leastSplit {
		return work(list)
	}
	var (
		other     sync.WaitGroup
		second    []To
		secondErr error
	)
	middle := len(list) / 2
	other.Go(func() { second, secondErr = work(list[middle:]) })
	first, err := work(list[:middle])
	other.Wait()
	return append(first, second...), cmp.Or(err, secondErr)
}

// MapInHalves is [InHalves] for work on single items that cannot fail.
func MapInHalves[From, To any](list []From, work func(From) To) []To {
	all, _ := InHalves(list, func(half []From) ([]To, error) {
		results := make([]To, len(half))
		for i, item := range half {
			results[i] = work(item)
		}
		return results, nil
	})
	return all
}
