package storage

import (
	"context"
	"errors"
	"os"
	"slices"

	bolt "go.etcd.io/bbolt"
)

// copyBatchBytes bounds the memory that a copy takes, and the time between its
// looks at the context.
const copyBatchBytes = 4 << 20

// copier copies a snapshot into an empty database. It may abort.
//
// [bolt.Compact] does the same as verbatim, but can neither be cancelled nor encrypt.
type copier func(ctx context.Context, from *bolt.Tx, to *bolt.DB)

// copyTo returns a new database at path, synced and still locked. It holds only
// live rows, never the free pages in which deleted text lingers. The caller holds
// s.copying.
func (s *Store) copyTo(ctx context.Context, path string, how copier) (to *bolt.DB, err error) {
	err = s.transact(false, func(from *bolt.Tx) (err error) {
		if to, err = lockDatabase(path, Options{lockTimeout: s.options.lockTimeout}); err != nil {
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
func verbatim(ctx context.Context, from *bolt.Tx, to *bolt.DB) {
	check(from.ForEach(func(name []byte, b *bolt.Bucket) error {
		copyBucket(ctx, b, to, string(name), func(to *bucket, k key, value []byte) { check(to.raw.Put(k, value)) })
		return nil
	}))
}

// encrypting copies a plain file under a new header.
func encrypting(h header) copier {
	return func(ctx context.Context, from *bolt.Tx, to *bolt.DB) {
		check(to.Update(h.write))
		for _, layout := range layouts {
			plain := openBucket(from, layout, nil).raw
			copyBucket(ctx, plain, to, layout.name, func(to *bucket, k key, value []byte) {
				if at := layout.hashAt; layout.hashed {
					k = append(slices.Clone(k[:at]).hash(h.codec.blind(k.hashAt(at))), k[at+hashSize:]...)
				}
				if layout.sealed {
					value = h.codec.seal(layout.name, k, value)
				}
				to.put(k, value)
			})
		}
	}
}

// copyBucket passes each row to put, in as many transactions as it takes.
func copyBucket(ctx context.Context, from *bolt.Bucket, to *bolt.DB, name string, put func(*bucket, key, []byte)) {
	const rowOverhead = 64 // what bbolt keeps in memory for a row that it is writing
	cursor := from.Cursor()
	k, value := cursor.First()
	for more := true; more; more = k != nil {
		check(ctx.Err())
		check(to.Update(func(tx *bolt.Tx) error {
			raw, err := tx.CreateBucketIfNotExists([]byte(name))
			check(err)
			raw.FillPercent = 1
			b := &bucket{raw: raw}
			for size := 0; k != nil && size < copyBatchBytes; k, value = cursor.Next() {
				put(b, k, value)
				size += len(k) + len(value) + rowOverhead
			}
			b.flush()
			return nil
		}))
	}
}
