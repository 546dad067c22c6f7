package kv

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strconv"

	bolt "go.etcd.io/bbolt"

	"github.com/lorebot/lorebot/storage/internal/fault"
)

// The header is the one bucket that can be read without the key, and the meaning
// of its keys never changes.
const (
	headerBucket = "lorebot"
	versionKey   = "version" // in decimal
	idKey        = "id"      // missing in files that earlier releases made
	saltKey      = "salt"    // only in an encrypted file
	proofKey     = "proof"   // an empty value, encrypted, to tell a wrong key from damage
)

// FirstVersion is the format version of a schema without migrations.
const FirstVersion = 1

// Migration raises the format version by one. It may abort the transaction.
type Migration func(*Tx)

// header is what must be known of a file before anything else in it can be read.
type header struct {
	version int
	// id is random, and shared by a store and its backups.
	id     string
	salt   []byte
	cipher *fileCipher
}

// newHeader returns the header of a new file, which is encrypted if there is a key.
func newHeader(version int, id string, masterKey []byte) (h header, err error) {
	h.version, h.id = version, id
	if len(masterKey) > 0 {
		h.salt = []byte(rand.Text())
	}
	h.cipher, err = newCipher(masterKey, h.salt)
	return h, err
}

func (h header) write(tx *bolt.Tx) error {
	b, err := tx.CreateBucketIfNotExists([]byte(headerBucket))
	if err != nil {
		return err
	}
	if h.cipher.encrypted() {
		proof := h.cipher.seal(headerBucket, Key(proofKey), nil)
		err = errors.Join(b.Put([]byte(saltKey), h.salt), b.Put([]byte(proofKey), proof))
	}
	if h.id != "" {
		err = errors.Join(err, b.Put([]byte(idKey), []byte(h.id)))
	}
	return errors.Join(err, writeVersion(tx, h.version))
}

func writeVersion(tx *bolt.Tx, version int) error {
	return tx.Bucket([]byte(headerBucket)).Put([]byte(versionKey), []byte(strconv.Itoa(version)))
}

// readHeader learns the file's version and cipher. It gives a new file its buckets.
func (db *DB) readHeader(newest int) error {
	err := db.file.View(func(tx *bolt.Tx) (err error) {
		if b := tx.Bucket([]byte(headerBucket)); b != nil {
			db.id = string(b.Get([]byte(idKey)))
			db.version, db.cipher, err = parseHeader(b, newest, db.options.Key)
		}
		return err
	})
	switch {
	case err != nil || db.cipher != nil:
		return err
	case db.options.ReadOnly:
		return ErrForeign
	}
	h, err := newHeader(newest, rand.Text(), db.options.Key)
	if err != nil {
		return err
	}
	db.version, db.id, db.cipher = h.version, h.id, h.cipher
	return db.file.Update(func(raw *bolt.Tx) error {
		tx := db.begin(raw)
		for _, layout := range db.schema.Buckets {
			tx.CreateBucket(layout.Name)
		}
		db.schema.Init(tx)
		tx.flush()
		return h.write(raw)
	})
}

func parseHeader(b *bolt.Bucket, newest int, masterKey []byte) (int, *fileCipher, error) {
	version, err := strconv.Atoi(string(b.Get([]byte(versionKey))))
	salt := b.Get([]byte(saltKey))
	switch {
	case err != nil || version < FirstVersion:
		return 0, nil, fault.Damage("it has no format version")
	case version > newest:
		return 0, nil, fmt.Errorf("the file has format %d, and this Lorebot reads up to format %d; upgrade Lorebot, or restore an older backup", version, newest)
	case (salt == nil) != (b.Get([]byte(proofKey)) == nil):
		return 0, nil, fault.Damage("its header is incomplete")
	case salt == nil:
		masterKey = nil
	case len(masterKey) == 0:
		return 0, nil, errNoKey
	}
	c, err := newCipher(masterKey, salt)
	if err != nil {
		return 0, nil, err
	}
	if _, err := c.unseal(headerBucket, Key(proofKey), b.Get([]byte(proofKey))); err != nil {
		return 0, nil, ErrWrongKey
	}
	return version, c, nil
}

// rowsPerReport is how often the backup before a migration logs its progress.
const rowsPerReport = 500_000

// migrate backs up a file of an older format, and then commits each step together
// with its version number.
func (db *DB) migrate(steps []Migration) error {
	steps = steps[db.version-FirstVersion:]
	if len(steps) == 0 {
		return nil
	}
	backup := fmt.Sprintf("%s.format-%d.bak", db.path, db.version)
	db.options.Log.Warn("upgrading the store", "from_format", db.version, "to_format", db.version+len(steps), "backup", backup)
	if err := errors.Join(removeDrafts(backup), db.replaceBadMeta()); err != nil {
		return err
	}
	// The records are not verified: damage that a step does not meet must not keep the store shut.
	err := db.backup(context.Background(), backup, verbatimWithProgress(func(done, total int) {
		if done%rowsPerReport == 0 || done == total {
			db.options.Log.Warn("backing up the store", "rows_copied", done, "of", total)
		}
	}))
	if err != nil {
		return fmt.Errorf("the store is unchanged, since an upgrade first backs it up to %s: %w", backup, err)
	}
	for _, step := range steps {
		err := db.transact(true, func(raw *bolt.Tx) error {
			tx := db.begin(raw)
			tx.version++
			for _, layout := range db.schema.Buckets {
				if layout.Since == tx.version {
					tx.CreateBucket(layout.Name)
				}
			}
			step(tx)
			tx.flush()
			fault.Check(writeVersion(raw, tx.version))
			return raw.Commit()
		})
		if err != nil {
			return fmt.Errorf("upgrade to format %d (the file as it was is in %s): %w", db.version+1, backup, err)
		}
		db.version++
	}
	db.options.Log.Warn("upgraded the store; delete the backup once all is well, since it keeps text that is deleted later", "backup", backup)
	return nil
}
