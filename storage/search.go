package storage

import (
	"cmp"
	"slices"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/storage/internal/index"
	"github.com/lorebot/lorebot/storage/internal/kv"
)

// Term is a word of a query, as [Store.Terms] gives it.
type Term struct {
	Text   string
	Weight float64
}

// Query is a BM25 search within the given channels and nowhere else. Its statistics
// count those channels alone, so that a score reveals nothing of the others.
type Query struct {
	// Terms that repeat add up their weights. One without a positive weight is left out.
	Terms    []Term
	Channels []chat.ChannelID
	Limit    int // zero for no limit
	// Accept, if set, filters messages before Limit applies. It must not call the store.
	Accept func(Message) bool
	// Passages searches the text of files in place of messages. The two are ranked apart,
	// so that a long document changes no message's score.
	Passages bool
	// Among, unless it is nil, lists in ascending order all that may be found.
	Among []Seq
	// Required lists terms that [Store.Search] demands of every hit. They add nothing to its score.
	Required []Term
}

// maxReadPassages is how many passages one query reads. A filter may reject every passage of
// many long documents, and each would have to be read to learn that.
const maxReadPassages = 5000

// corpus returns what a query for messages or passages searches, by words and by meaning.
func (q Query) corpus() (index.Corpus, kv.BucketID) {
	if q.Passages {
		return passageCorpus, passageVectorsBucket
	}
	return messageCorpus, vectorsBucket
}

// Hit is a message that matches a query.
type Hit struct {
	Message
	Score float64
}

// Search returns the best messages, best first, and the newer of two equals first.
// A message is found by the first 64 KB of its [SearchText].
func (s *Store) Search(q Query) ([]Hit, error) {
	return read(s, func(t *txn) []Hit {
		corpus, _ := q.corpus()
		if len(q.Required) > 0 {
			q.Among = t.withRequired(corpus, q)
		}
		hits := index.Best(t.ranked(corpus, q), q.Limit, t.acceptedBy(q))
		slices.SortStableFunc(hits, func(a, b Hit) int {
			if a.Score != b.Score {
				return cmp.Compare(b.Score, a.Score)
			}
			return cmp.Or(b.Time.Compare(a.Time), compareIDs(b.ID, a.ID), cmp.Compare(a.Seq, b.Seq))
		})
		return hits[:min(len(hits), orUnlimited(q.Limit))]
	})
}

// withRequired narrows a query's Among to what has its required terms, by the index alone.
func (t *txn) withRequired(corpus index.Corpus, q Query) []Seq {
	required := t.indexQuery(corpus, Query{Terms: q.Required, Channels: q.Channels})
	required.AllTerms = true
	among := []Seq{}
	index.Score(t.in(postingsBucket), required, func(matches []index.Match) {
		for _, m := range matches {
			if q.lists(Seq(m.Document)) {
				among = append(among, Seq(m.Document))
			}
		}
	})
	return among
}

// lists reports whether the query's Among allows a message.
func (q Query) lists(seq Seq) bool {
	_, found := slices.BinarySearch(q.Among, seq)
	return found || q.Among == nil
}

// acceptedBy resolves a match to its message, if the query accepts that.
func (t *txn) acceptedBy(q Query) func(index.Match) (Hit, bool) {
	read, load := 0, t.version
	if q.Passages {
		load = t.passageVersion
	}
	return func(m index.Match) (Hit, bool) {
		if !q.lists(Seq(m.Document)) {
			return Hit{}, false
		}
		if read++; q.Passages && read > maxReadPassages {
			return Hit{}, false
		}
		message, found := load(Seq(m.Document))
		return Hit{message, m.Score}, found && (q.Accept == nil || q.Accept(message))
	}
}

// SearchEntries returns the best entries that are not dormant, by the Text of their
// notes, and by the quote of the [Stated] one unless it is corrected.
func (s *Store) SearchEntries(q Query) ([]Entry, error) {
	return read(s, func(t *txn) []Entry {
		scores := map[EntryID]float64{}
		entries := index.Best(t.ranked(entryCorpus, q), q.Limit, func(m index.Match) (Entry, bool) {
			entry, _ := t.entry(EntryID(m.Document))
			scores[entry.ID] = m.Score
			return entry.withLinksApart(), !entry.Dormant()
		})
		slices.SortStableFunc(entries, func(a, b Entry) int {
			return cmp.Or(cmp.Compare(scores[b.ID], scores[a.ID]), b.Touched().Compare(a.Touched()))
		})
		return entries[:min(len(entries), orUnlimited(q.Limit))]
	})
}
