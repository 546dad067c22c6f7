package storage

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"slices"
	"sort"

	bolt "go.etcd.io/bbolt"
)

// blockSize is the most postings in one block. Larger blocks make a query quicker
// and a live message dearer.
const blockSize = 128

// posting says that a document holds a term. It carries all that ranking needs, so
// that a query reads nothing else until it has chosen its results.
type posting struct {
	document uint64 // a Seq or an EntryID
	channel  channelNumber
	// frequency is 0 in a change that removes the posting.
	frequency uint16
	length    uint16 // of the document, in terms
}

var errBadBlock = errors.New("malformed block of postings")

// encodeBlock writes postings, in order of document, as varints: the distance from
// the previous document, the channel, and the length doubled, plus 1 if a frequency
// follows. Most terms occur once in a message.
func encodeBlock(postings []posting) []byte {
	block := make([]byte, 0, 6*len(postings))
	var previous uint64
	for _, p := range postings {
		block = binary.AppendUvarint(block, p.document-previous)
		block = binary.AppendUvarint(block, uint64(p.channel))
		if p.frequency == 1 {
			block = binary.AppendUvarint(block, uint64(p.length)<<1)
		} else {
			block = binary.AppendUvarint(block, uint64(p.length)<<1|1)
			block = binary.AppendUvarint(block, uint64(p.frequency))
		}
		previous = p.document
	}
	return block
}

// decodeBlock appends a block's postings.
func decodeBlock(postings []posting, block []byte) ([]posting, error) {
	var document uint64
	for len(block) > 0 {
		fields := [4]uint64{3: 1}
		for i := range fields {
			if i == 3 && fields[2]&1 == 0 {
				break
			}
			field, n := binary.Uvarint(block)
			if n <= 0 {
				return nil, errBadBlock
			}
			fields[i], block = field, block[n:]
		}
		document += fields[0]
		postings = append(postings, posting{
			document:  document,
			channel:   channelNumber(fields[1]),
			length:    uint16(fields[2] >> 1),
			frequency: uint16(fields[3]),
		})
	}
	return postings, nil
}

// termKey is the prefix of a term's blocks. A block's key adds the highest document
// that it may hold, so one seek finds the block for any document. The last block's
// bound is lastSerial.
func (t *txn) termKey(c corpus, term string) key { return t.store.codec.digest(term).tag(byte(c)) }

func (t *txn) readBlock(postings []posting, k key, block []byte) []posting {
	postings, err := decodeBlock(postings, block)
	if err != nil {
		t.in(postingsBucket).damaged(k, err)
	}
	return postings
}

// flushPostings applies the transaction's changes to the index, term by term in key
// order, so that a batch rewrites each block once.
func (t *txn) flushPostings() {
	type termChanges struct {
		prefix  key
		changes []posting
	}
	all := make([]termChanges, 0, len(t.postings[messageCorpus]))
	for c, byTerm := range t.postings {
		for term, changes := range byTerm {
			all = append(all, termChanges{t.termKey(corpus(c), term), *changes})
		}
	}
	if len(all) == 0 {
		return
	}
	slices.SortFunc(all, func(a, b termChanges) int { return bytes.Compare(a.prefix, b.prefix) })
	w := blockWriter{txn: t, bucket: t.in(postingsBucket)}
	w.cursor = w.bucket.raw.Cursor()
	for _, term := range all {
		slices.SortStableFunc(term.changes, func(a, b posting) int { return cmp.Compare(a.document, b.document) })
		for changes := term.changes; len(changes) > 0; {
			changes = w.rewrite(term.prefix, changes)
		}
	}
}

// blockWriter rewrites blocks, reusing its buffers.
type blockWriter struct {
	txn         *txn
	bucket      *bucket
	cursor      *bolt.Cursor
	old, merged []posting
}

// rewrite applies the changes that fall into the same block as the first, and returns the rest.
// The keys that it makes share the array of prefix, and bbolt copies each.
func (w *blockWriter) rewrite(prefix key, changes []posting) (rest []posting) {
	bound := uint64(lastSerial)
	w.old = w.old[:0]
	if k, value := w.cursor.Seek(prefix.serial(changes[0].document)); bytes.HasPrefix(k, prefix) {
		bound = key(k).finalSerial()
		w.old = w.txn.readBlock(w.old, k, w.bucket.unseal(k, value))
	}
	n := sort.Search(len(changes), func(i int) bool { return changes[i].document > bound })
	w.merged = mergePostings(w.merged[:0], w.old, changes[:n])

	postings := w.merged
	for ; len(postings) > blockSize; postings = postings[blockSize:] {
		w.write(prefix.serial(postings[blockSize-1].document), postings[:blockSize])
	}
	w.write(prefix.serial(bound), postings)
	return changes[n:]
}

func (w *blockWriter) write(k key, postings []posting) {
	if len(postings) == 0 {
		w.bucket.delete(k)
	} else {
		w.bucket.put(k, encodeBlock(postings))
	}
}

// mergePostings appends old with the changes applied. Of several changes to one
// document, the last counts.
func mergePostings(merged, old, changes []posting) []posting {
	for i, change := range changes {
		if i+1 < len(changes) && changes[i+1].document == change.document {
			continue
		}
		for ; len(old) > 0 && old[0].document <= change.document; old = old[1:] {
			if old[0].document < change.document {
				merged = append(merged, old[0])
			}
		}
		if change.frequency > 0 {
			merged = append(merged, change)
		}
	}
	return append(merged, old...)
}
