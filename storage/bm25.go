package storage

import (
	"container/heap"
	"iter"
	"math"
	"slices"
)

// The parameters of BM25. In chat a longer message is rarely a worse match, so
// length counts for less than the usual 0.75.
const (
	bm25K1 = 1.2
	bm25B  = 0.3
)

// match is a document's score.
type match struct {
	document uint64
	score    float64
}

// score returns every document of the query's channels that holds one of its terms.
func (t *txn) score(c corpus, q Query) []match {
	searched := make([]bool, len(t.channels.records))
	var documents, terms float64
	for _, id := range q.Channels {
		if channel := t.channel(id); channel != nil && !searched[channel.number] {
			searched[channel.number] = true
			documents += float64(channel.Corpora[c].Documents)
			terms += float64(channel.Corpora[c].Terms)
		}
	}
	if documents == 0 {
		return nil
	}
	perTerm := bm25K1 * bm25B * documents / terms
	var matches, spare []match
	var postings []posting
	for _, term := range q.Terms {
		if term.Weight <= 0 {
			continue
		}
		postings = postings[:0]
		for k, block := range t.in(postingsBucket).scan(t.termKey(c, term.Text)) {
			postings = t.readBlock(postings, k, block)
		}
		postings = slices.DeleteFunc(postings, func(p posting) bool { return !searched[p.channel] })
		holders := float64(len(postings))
		weight := term.Weight * (bm25K1 + 1) * math.Log(1+(documents-holders+0.5)/(holders+0.5))
		matches, spare = addScores(spare[:0], matches, postings, weight, perTerm), matches
	}
	return matches
}

// addScores appends the union of matches and one term's postings. All are in order of document.
func addScores(sum, matches []match, postings []posting, weight, perTerm float64) []match {
	sum = slices.Grow(sum, len(matches)+len(postings))
	for _, p := range postings {
		for len(matches) > 0 && matches[0].document < p.document {
			sum, matches = append(sum, matches[0]), matches[1:]
		}
		frequency := float64(p.frequency)
		score := weight * frequency / (frequency + bm25K1*(1-bm25B) + perTerm*float64(p.length))
		if len(matches) > 0 && matches[0].document == p.document {
			score, matches = score+matches[0].score, matches[1:]
		}
		sum = append(sum, match{p.document, score})
	}
	return append(sum, matches...)
}

// bestFirst yields matches by score, and the later of two equals first. It sorts
// only as far as it is read.
func bestFirst(matches []match) iter.Seq[match] {
	return func(yield func(match) bool) {
		h := matchHeap(matches)
		heap.Init(&h)
		for len(h) > 0 && yield(h[0]) {
			heap.Pop(&h)
		}
	}
}

type matchHeap []match

func (h matchHeap) Len() int      { return len(h) }
func (h matchHeap) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *matchHeap) Push(m any)   { *h = append(*h, m.(match)) }

func (h matchHeap) Less(i, j int) bool {
	return h[i].score > h[j].score || h[i].score == h[j].score && h[i].document > h[j].document
}

func (h *matchHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
