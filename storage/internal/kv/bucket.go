package kv

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"slices"

	bolt "go.etcd.io/bbolt"

	"github.com/lorebot/lorebot/storage/internal/boltpage"
	"github.com/lorebot/lorebot/storage/internal/fault"
)

// Layout says how a bucket is stored.
type Layout struct {
	Name string
	// Since is the format that added the bucket, if that is not the first. Migrating to it
	// creates the bucket, which in an older file reads as empty.
	Since int
	// Encrypted is set if an encrypted file encrypts the values. The other buckets
	// are indexes, whose values are empty or a few numbers.
	Encrypted bool
	// Hashed is set if each key holds a [Hash], which starts at HashOffset.
	Hashed     bool
	HashOffset int
	// Appended is set if new keys mostly follow the old ones, so that pages may be filled.
	Appended bool
	// InOrder is set if a transaction adds keys in order, so that none need be buffered.
	InOrder bool
}

// Bucket is a sorted map of keys to values, within one transaction. Its methods abort
// the transaction when they fail.
//
// It buffers writes and makes them in key order. bbolt splits a page only at
// commit, so that inserting a batch in any other order takes quadratic time.
type Bucket struct {
	layout Layout
	raw    *bolt.Bucket // nil if the file's format is older than the bucket
	// tx is nil while a copy is being written, whose pages need no checks.
	tx    *Tx
	paths *boltpage.PathChecker
	// largestPut is the size of the largest value that this transaction has written.
	largestPut int
	// cursor serves Ceiling, and a reader's look-ups, for each of which bbolt's Get would
	// make one. A writer uses Get, since a cursor would walk all the pages that it has emptied.
	cursor *bolt.Cursor
	// highest is no lower than any key in the bucket, or nil if that is not known.
	// An import mostly goes beyond it, where nothing need be looked up.
	highest Key
	// buffered lists the writes in the order made, which is nearly sorted already.
	buffered []bufferedRow
	// bufferedAt finds a write by its key. It covers buffered[:indexed], and is extended on demand.
	bufferedAt map[string]int
	indexed    int
}

// bufferedRow is a write that bbolt has not seen. Its value is nil if it was deleted or
// written again since.
type bufferedRow struct {
	key   Key
	value []byte
}

// prepareToAppend readies a writer's bucket for keys that mostly follow the old ones.
func (b *Bucket) prepareToAppend() {
	b.raw.FillPercent = 0.9
	b.checkPath(beyondAllKeys, false)
	last, _ := b.raw.Cursor().Last()
	b.highest = append(Key{}, last...)
}

// beyondAllKeys sorts after any key, since each starts with a number that is far from its limit.
var beyondAllKeys = NewKey().Timestamp(Forever)

// Get returns a value, which is valid until the transaction ends.
func (b *Bucket) Get(k Key) (value []byte, found bool) {
	if value = b.stored(k); value == nil {
		return nil, false
	}
	return b.unseal(k, value), true
}

// Has reports whether there is a row with the key.
func (b *Bucket) Has(k Key) bool { return b.stored(k) != nil }

func (b *Bucket) stored(k Key) []byte {
	if b.raw == nil || b.isBeyondAll(k) {
		return nil
	}
	if last := len(b.buffered) - 1; last >= 0 && bytes.Equal(b.buffered[last].key, k) {
		return b.buffered[last].value // An import asks little else, and so needs no bufferedAt.
	}
	if row := b.bufferedRow(k); row != nil {
		return row.value
	}
	if b.tx.Writable() {
		return b.plausible(k, b.raw.Get(k))
	}
	if found, value := b.cursor.Seek(k); bytes.Equal(found, k) {
		return b.plausible(k, value)
	}
	return nil
}

// largeValue is the size above which a value's length is checked before it is believed.
const largeValue = 1 << 20

// plausible returns a value that bbolt has read, unless its size or its key's is due
// to a damaged page. Copying or decrypting such a row could take gigabytes.
func (b *Bucket) plausible(k Key, value []byte) []byte {
	if len(k) > bolt.MaxKeySize {
		fault.Check(fault.Damage("a key of " + b.layout.Name + " is too long"))
	}
	if len(value) > max(largeValue, b.largestPut) && b.tx != nil && int64(len(value)) > b.checkPath(k, false) {
		b.Damaged(k, errTooLong)
	}
	return value
}

var (
	errTooLong    = errors.New("longer than its page")
	errOutOfOrder = errors.New("out of order")
)

// checkPath checks the pages that lead to a key: see [boltpage.PathChecker.Check].
func (b *Bucket) checkPath(k Key, deleting bool) (leafSize int64) {
	if b.tx == nil {
		return 0
	}
	if b.paths == nil {
		b.paths = boltpage.NewPathChecker(b.tx.pages(), boltpage.ID(b.raw.Root()))
	}
	return b.paths.Check(k, deleting)
}

func (b *Bucket) isBeyondAll(k Key) bool { return b.highest != nil && bytes.Compare(k, b.highest) > 0 }

// bufferedRow returns the latest write to a key that is buffered, or nil.
func (b *Bucket) bufferedRow(k Key) *bufferedRow {
	if b.bufferedAt == nil && len(b.buffered) > 0 {
		b.bufferedAt = map[string]int{}
	}
	for ; b.indexed < len(b.buffered); b.indexed++ {
		next := string(b.buffered[b.indexed].key)
		if earlier, found := b.bufferedAt[next]; found {
			b.buffered[earlier].value = nil
		}
		b.bufferedAt[next] = b.indexed
	}
	if i, found := b.bufferedAt[string(k)]; found {
		return &b.buffered[i]
	}
	return nil
}

// Put stores a row. It keeps the key and the value, which the caller must not change afterwards.
// Only a bucket that is InOrder, and not Appended, has no further use for the key.
func (b *Bucket) Put(k Key, value []byte) {
	if b.layout.Encrypted {
		value = b.tx.cipher.seal(b.layout.Name, k, value)
	}
	if value == nil {
		value = []byte{}
	}
	if b.isBeyondAll(k) {
		b.highest = k
	}
	if b.layout.InOrder {
		b.putNow(k, value)
		return
	}
	if len(b.buffered) == cap(b.buffered) {
		b.buffered = slices.Grow(b.buffered, len(b.buffered)+1) // Doubling copies far less than append would.
	}
	b.buffered = append(b.buffered, bufferedRow{k, value})
}

func (b *Bucket) putNow(k Key, value []byte) {
	b.checkPath(k, false)
	b.largestPut = max(b.largestPut, len(value))
	fault.Check(b.raw.Put(k, value))
}

// Delete removes a row, if there is one.
func (b *Bucket) Delete(k Key) {
	if row := b.bufferedRow(k); row != nil {
		row.value = nil
	}
	b.checkPath(k, true)
	fault.Check(b.raw.Delete(k))
}

// Mark adds a key without a value to an index, or takes it out.
func (b *Bucket) Mark(k Key, present bool) {
	if present {
		b.Put(k, nil)
	} else {
		b.Delete(k)
	}
}

// flush hands the buffered writes to bbolt.
func (b *Bucket) flush() {
	// Of two writes to one key, the later must stay last.
	slices.SortStableFunc(b.buffered, func(x, y bufferedRow) int { return bytes.Compare(x.key, y.key) })
	for _, row := range b.buffered {
		if row.value != nil {
			b.putNow(row.key, row.value)
		}
	}
	b.buffered, b.bufferedAt, b.indexed = nil, nil, 0
}

func (b *Bucket) unseal(k Key, value []byte) []byte {
	if !b.layout.Encrypted {
		return value
	}
	value, err := b.tx.cipher.unseal(b.layout.Name, k, value)
	if err != nil {
		b.Damaged(k, err)
	}
	return value
}

// Damaged aborts the transaction, and reports a row as damaged.
func (b *Bucket) Damaged(k Key, cause error) {
	// A damaged key may run on into text, which must stay out of logs.
	const shown = NumberSize + TimestampSize + SerialSize
	fault.Check(fault.Damage(fmt.Sprintf("record %x of %s: %v", []byte(k[:min(len(k), shown)]), b.layout.Name, cause)))
}

// Ascend yields the rows that have a prefix, from the first key that is not
// below from. The bucket must not change meanwhile: see [Bucket.Keys].
func (b *Bucket) Ascend(prefix, from Key) iter.Seq2[Key, []byte] {
	return func(yield func(Key, []byte) bool) {
		if b.raw == nil {
			return
		}
		b.flush()
		cursor, from := b.raw.Cursor(), from
		for k, v := cursor.Seek(from); k != nil; k, v = cursor.Next() {
			if v = b.plausible(k, v); bytes.Compare(k, from) < 0 {
				b.Damaged(k, errOutOfOrder)
			}
			if from = k; !bytes.HasPrefix(k, prefix) || !yield(k, b.unseal(k, v)) {
				return
			}
		}
	}
}

// Descend yields the rows that have a prefix, backwards from the last key that is below before.
//
// It is for read transactions only. Going backwards, a bbolt cursor stops at a page
// that its transaction has emptied, and loops for ever if all are empty.
func (b *Bucket) Descend(prefix, before Key) iter.Seq2[Key, []byte] {
	return func(yield func(Key, []byte) bool) {
		if b.raw == nil {
			return
		}
		cursor := b.raw.Cursor()
		step := cursor.Prev
		if k, _ := cursor.Seek(before); k == nil {
			step = cursor.Last
		}
		before := before
		for k, v := step(); k != nil; k, v = cursor.Prev() {
			if v = b.plausible(k, v); len(k) == 0 || bytes.Compare(k, before) >= 0 {
				b.Damaged(k, errOutOfOrder)
			}
			if before = k; !bytes.HasPrefix(k, prefix) || !yield(k, b.unseal(k, v)) {
				return
			}
		}
	}
}

// Ceiling returns the first row that has a prefix and whose key is not below from.
func (b *Bucket) Ceiling(prefix, from Key) (k Key, value []byte, found bool) {
	if b.raw == nil {
		return nil, nil, false
	}
	b.flush()
	if k, value = b.cursor.Seek(from); k == nil || !bytes.HasPrefix(k, prefix) {
		return nil, nil, false
	}
	return k, b.unseal(k, b.plausible(k, value)), true
}

// Hash turns the result of [HashOf] into the hash that this file uses in keys.
func (b *Bucket) Hash(plain Hash) Hash { return b.tx.cipher.keyed(plain) }

// Scan yields the rows that have a prefix, in order.
func (b *Bucket) Scan(prefix Key) iter.Seq2[Key, []byte] { return b.Ascend(prefix, prefix) }

// NewestFirst yields the rows whose keys are a prefix and then a timestamp, backwards.
func (b *Bucket) NewestFirst(prefix Key) iter.Seq2[Key, []byte] {
	return b.Descend(prefix, slices.Clip(prefix).Tag(0xff))
}

// Keys returns copies of the keys that have a prefix, for a caller that goes on
// to change the bucket.
func (b *Bucket) Keys(prefix Key) []Key {
	var keys []Key
	for k := range b.Scan(prefix) {
		keys = append(keys, slices.Clone(k))
	}
	return keys
}
