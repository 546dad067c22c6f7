package storage

import (
	"cmp"
	"iter"
	"math"
	"slices"
)

// match is a document's score.
type match struct {
	document uint64
	score    float64
}

// byRank puts the better match first, and the later of two equals.
func byRank(a, b match) int {
	if a.score != b.score {
		return cmp.Compare(b.score, a.score)
	}
	return cmp.Compare(b.document, a.document)
}

// maxTies is how many results beyond the limit are read to find the newest of those
// that score the same. Beyond that, the later arrival counts as the newer.
const maxTies = 64

// best resolves matches, best first, until limit are accepted and those that tie
// with the last have been seen.
func best[H any](ranked iter.Seq[match], limit int, resolve func(match) (H, bool)) (hits []H) {
	hits = slices.Grow(hits, min(max(limit, 0), 1024))
	limit = orUnlimited(limit)
	var lastScore float64
	for m := range ranked {
		if len(hits) >= limit && (m.score < lastScore || len(hits)-limit >= maxTies) {
			break
		}
		if hit, accepted := resolve(m); accepted {
			hits, lastScore = append(hits, hit), m.score
		}
	}
	return hits
}

// bestFirst yields matches by rank. It sorts only as far as it is read: at first
// enough for a query's limit, and then ever more.
func bestFirst(matches []match, limit int) iter.Seq[match] {
	return func(yield func(match) bool) {
		previous := match{math.MaxUint64, math.Inf(1)}
		for n := min(orUnlimited(limit), len(matches)) + maxTies + 1; ; n *= 8 {
			next := bestAfter(previous, matches, n)
			for _, previous = range next {
				if !yield(previous) {
					return
				}
			}
			if len(next) < n {
				return
			}
		}
	}
}

// bestAfter returns, in order, the n best of the matches that rank below one.
func bestAfter(previous match, matches []match, n int) (best []match) {
	bar := match{score: math.Inf(-1)}
	// Backwards, since a later document would displace each earlier one that it ties with.
	for _, m := range slices.Backward(matches) {
		if m.score < bar.score || byRank(m, bar) > 0 || byRank(m, previous) <= 0 {
			continue
		}
		if best = append(best, m); len(best) == 2*n {
			slices.SortFunc(best, byRank)
			best, bar = best[:n], best[n-1]
		}
	}
	slices.SortFunc(best, byRank)
	return best[:min(len(best), n)]
}
