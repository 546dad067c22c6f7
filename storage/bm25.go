package storage

import (
	"iter"
	"math"
	"slices"
	"sync"
)

// The parameters of BM25. In chat a longer message is rarely a worse match, so
// length counts for less than the usual 0.75.
const (
	bm25K1 = 1.2
	bm25B  = 0.3
)

// scorer holds a query's working memory, which for common words runs to megabytes.
type scorer struct {
	postings       []posting
	matches, spare []match
}

var scorers = sync.Pool{New: func() any { return new(scorer) }}

// ranked yields every document of the query's channels that holds one of its terms,
// best first, and the later of two equals first.
func (t *txn) ranked(c corpus, q Query) iter.Seq[match] {
	return func(yield func(match) bool) {
		s := scorers.Get().(*scorer)
		defer scorers.Put(s)
		bestFirst(s.score(t, c, q), q.Limit)(yield)
	}
}

// score returns the matches in order of document.
func (s *scorer) score(t *txn, c corpus, q Query) []match {
	searched := make(channelFilter, len(t.channels.records))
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
	s.matches = s.matches[:0]
	for _, term := range q.Terms {
		if term.Weight <= 0 {
			continue
		}
		s.postings = t.postingsOf(s.postings[:0], c, term.Text, searched)
		holders := float64(len(s.postings))
		weight := term.Weight * (bm25K1 + 1) * math.Log(1+(documents-holders+0.5)/(holders+0.5))
		s.matches, s.spare = addScores(s.spare[:0], s.matches, s.postings, weight, perTerm), s.matches
	}
	return s.matches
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
