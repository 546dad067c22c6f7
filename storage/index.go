package storage

import (
	"errors"
	"iter"
	"strings"

	"github.com/lorebot/lorebot/internal/text/terms"
	"github.com/lorebot/lorebot/storage/internal/fault"
	"github.com/lorebot/lorebot/storage/internal/index"
	"github.com/lorebot/lorebot/storage/internal/kv"
)

// The corpora of the search index. Their values are part of the file format.
const (
	messageCorpus index.Corpus = iota
	entryCorpus
	passageCorpus
	corpusCount
)

const (
	// maxIndexedBytes is how much of a text can be searched for.
	maxIndexedBytes = 64 << 10
	// reindexBatch is how many documents one transaction indexes again.
	reindexBatch = 20_000
)

var errNoLanguage = fault.Damage("the index has no known language")

var errUnindexed = errors.New("a change of language was interrupted; run `bot vacuum` to finish it")

// document is a message, a passage or an entry, before it is split into terms.
type document struct {
	corpus  index.Corpus
	id      uint64
	channel channelNumber
	text    string
}

// analyze splits a text into the terms that are indexed.
func analyze(analyzer *terms.Analyzer, text string) []kv.Hash {
	var room [64]string // for the terms of nearly any message
	return index.Hashes(analyzer.AppendTerms(room[:0], text[:min(len(text), maxIndexedBytes)])...)
}

// Terms splits text as the index does.
func (s *Store) Terms(text string) []string { return s.analyzer.Terms(text) }

func (t *txn) messageDocument(m messageRecord) document {
	if m.isAnswer() {
		return document{}
	}
	return document{messageCorpus, uint64(m.seq), t.channelOf(m.Conversation), m.searchText()}
}

func (t *txn) entryDocument(entry Entry) document {
	if entry.Dormant() {
		return document{}
	}
	var texts []string
	corrected := entry.Has(Corrected)
	for _, note := range entry.Notes {
		texts = append(texts, note.Text)
		if note.Act == Stated && !corrected && note.Source.Quote != note.Text {
			texts = append(texts, note.Source.Quote)
		}
	}
	return document{entryCorpus, uint64(entry.ID), t.ensureChannel(entry.Conversation.Channel), strings.Join(texts, "\n")}
}

func (t *txn) index(d document) { t.postings.Add(t.count(d, +1)) }

// unindex removes a document, which must have the text that it was indexed with.
func (t *txn) unindex(d document) { t.postings.Remove(t.count(d, -1)) }

// count adds a document to its channel's statistics, or takes it out, and returns it analyzed.
func (t *txn) count(d document, sign int) index.Document {
	hashes := t.termsOf(d.text)
	if n := len(hashes); n > 0 {
		t.editChannel(d.channel).Corpora[d.corpus].Add(sign, sign*n)
	}
	return index.Document{Corpus: d.corpus, ID: d.id, Partition: index.Partition(d.channel), Terms: hashes}
}

// ranked yields the documents of a corpus that match a query, best first.
func (t *txn) ranked(c index.Corpus, q Query) iter.Seq[index.Match] {
	return index.Search(t.in(postingsBucket), t.indexQuery(c, q))
}

func (t *txn) indexQuery(c index.Corpus, q Query) index.Query {
	channels := t.knownChannels(q.Channels)
	query := index.Query{
		Corpus:       c,
		LastDocument: uint64(t.state.LastSeq),
		Terms:        convert(q.Terms, func(term Term) index.Term { return index.Term(term) }),
		Partitions:   t.channelFilter(channels),
		Limit:        q.Limit,
	}
	if c == entryCorpus {
		query.LastDocument = uint64(t.state.LastEntry)
	}
	for _, channel := range channels {
		query.Statistics.Add(channel.Corpora[c].Documents, channel.Corpora[c].Terms)
	}
	return query
}

// reindex builds the index again. That takes many transactions, so the file is
// marked until the last, and an interrupted run starts over at the next opening.
func (s *Store) reindex(language string) error {
	err := s.write(func(t *txn) {
		t.state.Language, t.state.Indexed = language, false
		t.tx.Clear(postingsBucket)
		for _, channel := range t.allChannels() {
			clear(t.editChannel(channel.number).Corpora[:])
		}
	})
	if err != nil {
		return err
	}
	err = s.indexAll(messagesBucket, func(t *txn, id uint64) document { return t.messageDocument(t.indexedMessage(Seq(id))) })
	if err != nil {
		return err
	}
	err = s.indexAll(passagesBucket, func(t *txn, id uint64) document { return t.passageDocument(t.indexedPassage(Seq(id))) })
	if err != nil {
		return err
	}
	err = s.indexAll(entriesBucket, func(t *txn, id uint64) document { return t.entryDocument(t.indexedEntry(EntryID(id))) })
	if err != nil {
		return err
	}
	return s.write(func(t *txn) { t.state.Indexed = true })
}

func (s *Store) indexAll(b kv.BucketID, documentOf func(*txn, uint64) document) (err error) {
	var last uint64
	for indexed := reindexBatch; indexed == reindexBatch && err == nil; {
		indexed = 0
		err = s.write(func(t *txn) {
			for k := range t.in(b).Ascend(nil, kv.SerialKey(last+1)) {
				last = k.FinalSerial()
				t.index(documentOf(t, last))
				if indexed++; indexed == reindexBatch {
					return
				}
			}
		})
	}
	return err
}
