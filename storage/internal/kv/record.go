package kv

import (
	"errors"
	"iter"
	"math"

	"github.com/fxamacker/cbor/v2"

	"github.com/lorebot/lorebot/storage/internal/fault"
)

// A record is a Go value that is stored as CBOR. The options are constant, and the
// library refuses only invalid ones. By its default, a record that is nested over 32 deep
// does not decode, and so counts as damage.
var (
	encoder, _ = cbor.EncOptions{Time: cbor.TimeRFC3339NanoUTC}.EncMode()
	decoder, _ = cbor.DecOptions{UTF8: cbor.UTF8DecodeInvalid, MaxArrayElements: math.MaxInt32}.DecMode()
)

var errMissing = errors.New("not found")

// Marshal returns a record as it is stored, before any encryption.
func Marshal[R any](record R) ([]byte, error) { return encoder.Marshal(record) }

// Unmarshal is the inverse of [Marshal].
func Unmarshal[R any](value []byte, record *R) error { return decoder.Unmarshal(value, record) }

// Save stores a record under a key.
func Save[R any](b *Bucket, k Key, record R) {
	value, err := Marshal(record)
	fault.Check(err)
	b.Put(k, value)
}

// Load returns the record under a key, or the zero record.
func Load[R any](b *Bucket, k Key) (record R, found bool) {
	value, found := b.Get(k)
	if !found {
		return record, false
	}
	return Decode[R](b, k, value), true
}

// MustLoad returns a record that an index or another record points at. If there is
// none, the file is damaged.
func MustLoad[R any](b *Bucket, k Key) R {
	record, found := Load[R](b, k)
	if !found {
		b.Damaged(k, errMissing)
	}
	return record
}

// Decode returns the record in a row that was read from a bucket.
func Decode[R any](b *Bucket, k Key, value []byte) (record R) {
	err := Unmarshal(value, &record)
	if err == nil && b.tx.Validate != nil {
		err = b.tx.Validate(k, &record)
	}
	if err != nil {
		b.Damaged(k, err)
	}
	return record
}

// FinalSerials returns the serial that ends each row's key.
func FinalSerials[S ~uint64](rows iter.Seq2[Key, []byte]) (all []S) {
	for k := range rows {
		all = append(all, S(k.FinalSerial()))
	}
	return all
}
