package storage

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"math"
	"slices"

	"github.com/cespare/xxhash/v2"
	"github.com/fxamacker/cbor/v2"
)

// keySize is the size of [Options.Key], and of each key derived from it.
const keySize = 32

// codec turns records into stored values, and names into parts of keys. It is
// the only place that knows whether the file is encrypted.
type codec struct {
	encoder cbor.EncMode
	decoder cbor.DecMode
	aead    cipher.AEAD // nil for a plain file
	hashKey []byte
}

// newCodec returns the codec of a plain file, or, given a key, that of the
// encrypted file with the given salt.
func newCodec(masterKey, salt []byte) (*codec, error) {
	encoder, encoderErr := cbor.EncOptions{Time: cbor.TimeRFC3339NanoUTC}.EncMode()
	decoder, decoderErr := cbor.DecOptions{
		UTF8:             cbor.UTF8DecodeInvalid,
		MaxArrayElements: math.MaxInt32,
	}.DecMode()
	if err := errors.Join(encoderErr, decoderErr); err != nil {
		return nil, err
	}
	c := &codec{encoder: encoder, decoder: decoder}
	if len(masterKey) == 0 {
		return c, nil
	}
	keys, err := hkdf.Key(sha256.New, masterKey, salt, "lorebot storage", 2*keySize)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(keys[:keySize])
	if err != nil {
		return nil, err
	}
	c.hashKey = keys[keySize:]
	c.aead, err = cipher.NewGCMWithRandomNonce(block)
	return c, err
}

func (c *codec) encrypted() bool { return c.aead != nil }

// seal encrypts a value so that it opens only in its own bucket, under its own key.
func (c *codec) seal(bucket string, k key, value []byte) []byte {
	if !c.encrypted() {
		return value
	}
	return c.aead.Seal(nil, nil, value, place(bucket, k))
}

// unseal is the inverse of seal. Its result may share memory with value.
func (c *codec) unseal(bucket string, k key, value []byte) ([]byte, error) {
	if !c.encrypted() {
		return value, nil
	}
	return c.aead.Open(nil, nil, value, place(bucket, k))
}

func place(bucket string, k key) []byte { return slices.Concat([]byte(bucket), []byte{0}, k) }

// nameHash stands for a name or a term, neither of which enters a key in any other
// way. Someone who forged a collision would gain no more than by typing the word.
type nameHash uint64

// hashOf returns the hash that a plain file uses.
func hashOf(name string) nameHash { return nameHash(xxhash.Sum64String(name)) }

// digest returns the hash that this file uses.
func (c *codec) digest(name string) nameHash { return c.blind(hashOf(name)) }

// blind turns a plain file's hash into this file's. Since it needs no name, an
// index can be encrypted without being rebuilt.
func (c *codec) blind(plain nameHash) nameHash {
	if !c.encrypted() {
		return plain
	}
	mac := hmac.New(sha256.New, c.hashKey)
	mac.Write(newKey().hash(plain))
	return key(mac.Sum(nil)).hashAt(0)
}
