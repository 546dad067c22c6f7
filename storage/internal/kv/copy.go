package kv

import (
	"context"
	"encoding/binary"
	"errors"
	"os"
	"slices"

	"github.com/cespare/xxhash/v2"
	bolt "go.etcd.io/bbolt"

	"github.com/lorebot/lorebot/storage/internal/fault"
)

// copyBatchBytes bounds the memory that a copy takes, and the time between its
// looks at the context.
const copyBatchBytes = 4 << 20

// copier copies a snapshot into an empty database, and checks the copy. It may abort.
//
// [bolt.Compact] does the same as verbatim, but can neither be cancelled nor encrypt.
type copier func(ctx context.Context, from *bolt.Tx, to *file)

// copyTo returns a new database at path, synced and still locked. It holds only
// live rows, never the free pages in which deleted text lingers. The caller holds
// db.copying and db.writing: see [DB.viewChecked] for begun.
func (db *DB) copyTo(ctx context.Context, path string, how copier, begun func()) (to *file, err error) {
	err = db.viewChecked(ctx, begun, func(from *bolt.Tx) (err error) {
		if to, err = lockFile(path, Options{LockTimeout: db.options.LockTimeout}); err != nil {
			return errors.Join(err, os.Remove(path))
		}
		to.NoSync = true
		how(ctx, from, to)
		to.NoSync = false
		return to.Sync()
	})
	if err != nil && to != nil {
		return nil, errors.Join(err, to.Close(), os.Remove(path))
	}
	return to, err
}

// verbatim copies every bucket as it is, whatever the format.
func verbatim(ctx context.Context, from *bolt.Tx, to *file) { copyRows(ctx, from, to, func() {}) }

// verbatimWithProgress is verbatim, and tells progress after each row how many are copied.
func verbatimWithProgress(progress func(done, total int)) copier {
	return func(ctx context.Context, from *bolt.Tx, to *file) {
		var done, total int
		fault.Check(from.ForEach(func(_ []byte, b *bolt.Bucket) error {
			total += b.Stats().KeyN
			return nil
		}))
		copyRows(ctx, from, to, func() {
			done++
			progress(done, total)
		})
	}
}

func copyRows(ctx context.Context, from *bolt.Tx, to *file, afterRow func()) {
	fault.Check(from.ForEach(func(name []byte, b *bolt.Bucket) error {
		copyBucket(ctx, b, to, string(name), func(to *Bucket, k Key, value []byte) {
			fault.Check(to.raw.Put(k, value))
			afterRow()
		})
		return nil
	}))
	want := checksum(ctx, from)
	readBack(ctx, to, func(copied *bolt.Tx) {
		if checksum(ctx, copied) != want {
			fault.Check(errors.New("its rows differ"))
		}
	})
}

// readBack checks a copy's pages, and then calls compare, which may abort. What is
// wrong with a copy is no damage to the store.
func readBack(ctx context.Context, to *file, compare func(copied *bolt.Tx)) {
	err := fault.Guard(func() error {
		return to.View(func(copied *bolt.Tx) error {
			to.latestSnapshot().CheckAll(ctx)
			compare(copied)
			return nil
		})
	})
	fault.Check(ctx.Err())
	if err != nil {
		fault.Check(errors.New("the copy did not read back as it was written, and was discarded; check that disk: " + err.Error()))
	}
}

// checksum hashes every row of every bucket.
func checksum(ctx context.Context, tx *bolt.Tx) uint64 {
	sum := xxhash.New()
	var sizes []byte
	add := func(k, value []byte) error {
		sizes = binary.AppendUvarint(binary.AppendUvarint(sizes[:0], uint64(len(k))), uint64(len(value)))
		for _, part := range [...][]byte{sizes, k, value} {
			_, _ = sum.Write(part) // It never fails.
		}
		return ctx.Err()
	}
	fault.Check(tx.ForEach(func(name []byte, b *bolt.Bucket) error { return errors.Join(add(name, nil), b.ForEach(add)) }))
	return sum.Sum64()
}

// encrypting copies a plain file under a new header, and verifies the copy's records.
func (db *DB) encrypting(h header) copier {
	return func(ctx context.Context, from *bolt.Tx, to *file) {
		fault.Check(to.Update(h.write))
		for _, layout := range db.schema.Buckets {
			plain := rawBucket(from, layout.Name)
			copyBucket(ctx, plain, to, layout.Name, func(to *Bucket, k Key, value []byte) {
				if at := layout.HashOffset; layout.Hashed {
					k = append(slices.Clone(k[:at]).Hash(h.cipher.keyed(k.HashAt(at))), k[at+HashSize:]...)
				}
				if layout.Encrypted {
					value = h.cipher.seal(layout.Name, k, value)
				}
				to.Put(k, value)
			})
		}
		readBack(ctx, to, func(copied *bolt.Tx) {
			db.schema.Verify(ctx, newTx(copied, to, h.cipher, h.version, db.schema.Buckets))
		})
	}
}

// copyBucket passes each row to put, in as many transactions as it takes.
func copyBucket(ctx context.Context, from *bolt.Bucket, to *file, name string, put func(*Bucket, Key, []byte)) {
	const rowOverhead = 64 // what bbolt keeps in memory for a row that it is writing
	cursor := from.Cursor()
	k, value := cursor.First()
	for more := true; more; more = k != nil {
		fault.Check(ctx.Err())
		fault.Check(to.Update(func(tx *bolt.Tx) error {
			raw, err := tx.CreateBucketIfNotExists([]byte(name))
			fault.Check(err)
			raw.FillPercent = 1
			b := &Bucket{raw: raw}
			for size := 0; k != nil && size < copyBatchBytes; k, value = cursor.Next() {
				put(b, k, value)
				size += len(k) + len(value) + rowOverhead
			}
			b.flush()
			return nil
		}))
	}
}
