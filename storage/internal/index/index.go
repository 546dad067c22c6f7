// Package index is an inverted index with BM25 ranking, kept in one bucket of package
// kv. It takes documents as lists of terms, and gives back ids and scores.
//
// A [Document] belongs to a [Corpus], which is searched and ranked on its own, and to a
// [Partition], by which a query can filter. The caller keeps the [Statistics] of each
// partition, and passes the sum of those searched, so that a score reveals nothing of
// the others. A new kind of document needs only a new Corpus, and its statistics.
//
// To write, collect a transaction's changes in a [Batch] and flush it once. To read,
// pass the matches from [Search] to [Best], which loads no more documents than needed.
//
// # Layout
//
// A [Posting] says that a document holds a term. The postings of a term are stored in
// order of document, in blocks of up to 128, under this key:
//
//	(segment, hash of the term, highest document that the block may hold)
//
// A segment is a run of 131,072 ids of one corpus. New documents thus touch only the
// pages of the last segment, however large the index is.
package index

import (
	"math"

	"github.com/lorebot/lorebot/storage/internal/kv"
)

// Corpus is a set of documents that is searched and ranked on its own.
type Corpus uint8

// Partition is a group of documents that a query includes or leaves out as a whole.
// Partitions are numbered from 1.
type Partition uint32

// MaxTerms is the most terms that a document may have.
const MaxTerms = math.MaxUint16

// Document is a text as the index sees it.
type Document struct {
	Corpus    Corpus
	ID        uint64 // below kv.MaxSerial, and unique in its corpus
	Partition Partition
	Terms     []kv.Hash // with repeats: see [Hashes]
}

// Hashes returns a text's terms as a [Document] holds them. It leaves out those beyond MaxTerms.
func Hashes(terms ...string) []kv.Hash {
	hashes := make([]kv.Hash, min(len(terms), MaxTerms))
	for i := range hashes {
		hashes[i] = kv.HashOf(terms[i])
	}
	return hashes
}

// Statistics counts what BM25 needs to know of a set of documents. It is stored as an array.
type Statistics struct {
	_                struct{} `cbor:",toarray"`
	Documents, Terms int
}

// Add adds other counts to s.
func (s *Statistics) Add(documents, terms int) {
	s.Documents += documents
	s.Terms += terms
}
