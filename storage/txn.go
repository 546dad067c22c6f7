package storage

import (
	"fmt"

	"github.com/lorebot/lorebot/storage/internal/catalog"
	"github.com/lorebot/lorebot/storage/internal/index"
	"github.com/lorebot/lorebot/storage/internal/kv"
)

// stateRecord holds the counters of the whole file.
type stateRecord struct {
	Language string `cbor:"1,keyasint"`
	// Indexed is false while the search index is being built again.
	Indexed bool `cbor:"2,keyasint"`
	// Generation counts the transactions that changed a channel's record.
	Generation uint64 `cbor:"3,keyasint"`

	LastSeq          Seq                `cbor:"4,keyasint"`
	LastEntry        EntryID            `cbor:"5,keyasint"`
	LastSummary      SummaryID          `cbor:"6,keyasint"`
	LastConversation conversationNumber `cbor:"7,keyasint"`

	Messages      int `cbor:"8,keyasint"`
	Conversations int `cbor:"9,keyasint"`
	Entries       int `cbor:"10,keyasint"`
	Summaries     int `cbor:"11,keyasint"`
	Pending       int `cbor:"12,keyasint"`
	Backlog       int `cbor:"13,keyasint"`

	// VectorModel made the stored vectors, and has seen the messages up to Embedded.
	VectorModel string `cbor:"14,keyasint,omitempty"`
	Embedded    Seq    `cbor:"15,keyasint,omitempty"`

	// RequeuesEarnedAt limits how often withdrawn summaries are written again: it is the
	// LastSeq at which the allowance will be full again. See allowRequeue.
	RequeuesEarnedAt Seq `cbor:"20,keyasint,omitempty"`

	// AuthorGeneration counts the transactions that changed an author's record.
	AuthorGeneration uint64       `cbor:"30,keyasint,omitempty"`
	LastAuthor       authorNumber `cbor:"31,keyasint,omitempty"`

	LastAttachment uint64 `cbor:"60,keyasint,omitempty"`
}

const stateKey = "state"

// txn is one transaction. It keeps the records that change with every message in
// memory, and writes each once, at the end.
type txn struct {
	store *Store
	tx    *kv.Tx

	state         stateRecord
	channels      channelSet
	conversations conversationSet
	people        peopleSet
	postings      index.Batch
	catalog       catalog.Batch
	authors       *authorEditor // nil until a message is added or removed
	// analyzed holds texts whose terms were found before the transaction began.
	analyzed []analyzedText
	// invalidated lists what has lost a source, and must be withdrawn before the transaction ends.
	invalidated []node
	// expiring is set while messages are deleted because of their age.
	expiring bool
}

// read runs work in a read-only transaction, and returns its result.
func read[T any](s *Store, work func(*txn) T) (result T, err error) {
	err = s.db.View(func(tx *kv.Tx) { result = work(s.begin(tx)) })
	return result, err
}

// write runs work in a transaction, which is on disk when write returns nil.
func (s *Store) write(work func(*txn)) error {
	return s.db.Update(func(tx *kv.Tx) {
		t := s.begin(tx)
		work(t)
		t.finish()
	})
}

// located adds the file's name to an error.
func (s *Store) located(err error) error { return fmt.Errorf("%s: %w", s.path, err) }

func (s *Store) begin(tx *kv.Tx) *txn {
	t := &txn{store: s, tx: tx}
	tx.Validate = t.checkReferences
	t.conversations.records = map[conversationNumber]*conversationRecord{}
	t.conversations.numbers = map[threadID]conversationNumber{}
	if tx.Writable() {
		t.conversations.before = map[conversationNumber]conversationRecord{}
		t.people = peopleSet{records: map[personID]personRecord{}, spoke: map[speaker]timestamp{}}
	}
	t.state = kv.MustLoad[stateRecord](t.in(stateBucket), key(stateKey))
	t.channels.channelTable = t.channelTable()
	return t
}

func (t *txn) finish() {
	t.withdrawInvalidated()
	t.postings.Flush(t.in(postingsBucket))
	t.flushCatalog()
	t.flushConversations()
	t.flushChannels()
	t.flushPeople()
	kv.Save(t.in(stateBucket), key(stateKey), t.state)
}

// in returns one of the file's buckets.
func (t *txn) in(id kv.BucketID) *kv.Bucket { return t.tx.Bucket(id) }
