package kv

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/lorebot/lorebot/storage/internal/fault"
)

// Errors that opening a file can give.
var (
	ErrLocked   = errors.New("locked by another process")
	ErrForeign  = errors.New("not a Lorebot store, or damaged at its start; check storage.path, or restore a backup")
	ErrWrongKey = errors.New("storage.encryption_key is not the key that this file was encrypted with, or its header is damaged")
	errNoKey    = errors.New("the file is encrypted; set storage.encryption_key")
)

// Schema is all that this package knows of what a file holds. Its functions may abort.
type Schema struct {
	// Buckets lists the buckets of the present format, by [BucketID].
	Buckets []Layout
	// Migrations lists the steps from [FirstVersion] to the present format, in order.
	Migrations []Migration
	// Init writes the first records of a new file.
	Init func(*Tx)
	// Verify checks the records of a file whose pages are sound. It must work on a file of any format.
	Verify func(context.Context, *Tx)
	// Progress returns a number that never falls as the file is used, and so orders
	// its backups. It must work on a file of any format.
	Progress func(*Tx) uint64
}

// Options configures a [DB].
type Options struct {
	// Key, if set, encrypts the file. A plain file is encrypted when it is opened for writing.
	Key []byte
	// ReadOnly opens an existing file for reading, beside other readers. It is not migrated,
	// so whatever reads it must cope with every format: see [Tx.Version].
	ReadOnly bool
	// Log, if set, is told how a migration is going. It gets warnings, since a command that
	// prints results shows nothing less, and someone is waiting for it.
	Log *slog.Logger
	// LockTimeout is how long to wait for another process to close the file. Zero means a second.
	LockTimeout time.Duration
	// CloseToSwap makes a vacuum close the file to replace it, as it always does on Windows.
	CloseToSwap bool
}

// DB is an open file. Its methods are safe for concurrent use.
type DB struct {
	path    string
	schema  Schema
	options Options
	cipher  *fileCipher
	version int
	id      string // see header

	// The locks are taken in this order. Replacing file takes all three.
	copying  sync.Mutex   // held by a backup or a vacuum
	writing  sync.Mutex   // held by a write or a vacuum
	swapping sync.RWMutex // shared by reads
	file     *file

	// stuck is set when damage has left bbolt holding its own locks.
	stuck atomic.Pointer[error]
	// damaged and failedWrite are what Health reports.
	damaged     atomic.Pointer[error]
	failedWrite atomic.Pointer[writeFailure]
}

// Open opens or creates a file. Unless it is read-only, it brings the file to the
// schema's present format, and encrypts it if there is a key.
func Open(path string, schema Schema, options Options) (*DB, error) {
	options.LockTimeout = cmp.Or(options.LockTimeout, time.Second)
	options.Log = cmp.Or(options.Log, slog.New(slog.DiscardHandler))
	db := &DB{path: path, schema: schema, options: options}
	if err := fault.Guard(db.open); err != nil {
		_ = db.Close() // The first error says more.
		return nil, err
	}
	return db, nil
}

func (db *DB) open() (err error) {
	steps := db.schema.Migrations
	if n := len(db.options.Key); n != 0 && n != KeySize {
		return fmt.Errorf("the encryption key has %d bytes; it must have %d", n, KeySize)
	}
	if db.path, err = resolve(db.path); err != nil {
		return err
	}
	if db.file, err = openFile(db.path, db.options); err != nil {
		return err
	}
	if db.file.latestSnapshot().BadMeta {
		// A power cut during a commit can leave this too, so the file is not refused.
		db.damaged.Store(new(errBadMeta))
	}
	if err := db.readHeader(FirstVersion + len(steps)); err != nil || db.options.ReadOnly {
		return err
	}
	if err := db.migrate(steps); err != nil {
		return err
	}
	if err := db.removeRewrite(); err != nil {
		return err
	}
	if len(db.options.Key) > 0 && !db.cipher.encrypted() {
		if err := db.replaceBadMeta(); err != nil {
			return err
		}
		return db.encrypt(context.Background())
	}
	return nil
}

// replaceBadMeta makes an empty commit if a meta page is invalid, which writes that page anew.
// No copy is made of such a file, so one that must be copied to be opened would stay shut.
func (db *DB) replaceBadMeta() error {
	if !db.file.latestSnapshot().BadMeta {
		return nil
	}
	db.options.Log.Warn("going on from the store's last whole commit", "error", errBadMeta)
	return db.Update(func(*Tx) {})
}

// Close closes the file, once the calls in progress have returned.
func (db *DB) Close() error {
	db.copying.Lock()
	defer db.copying.Unlock()
	db.writing.Lock()
	defer db.writing.Unlock()
	db.swapping.Lock()
	defer db.swapping.Unlock()
	if db.file == nil {
		return nil
	}
	if err := db.stuck.Load(); err != nil {
		return db.located(*err)
	}
	return db.located(db.file.Close())
}

// Path returns the absolute path of the file, with links resolved.
func (db *DB) Path() string { return db.path }

// ID returns a random id that the file shares with its backups. An old file may have none.
func (db *DB) ID() string { return db.id }

// Version returns the file's format version.
func (db *DB) Version() int { return db.version }

// Encrypted reports whether the file is encrypted.
func (db *DB) Encrypted() bool { return db.cipher.encrypted() }

// View runs work in a read-only transaction. It returns the error with which work aborted, if any.
func (db *DB) View(work func(*Tx)) error {
	db.swapping.RLock()
	defer db.swapping.RUnlock()
	return db.located(db.transact(false, func(raw *bolt.Tx) error {
		work(db.begin(raw))
		return nil
	}))
}

// Update runs work in a transaction, which is on disk when Update returns nil.
func (db *DB) Update(work func(*Tx)) error {
	db.writing.Lock()
	defer db.writing.Unlock()
	return db.located(db.commit(work))
}

// WithoutWrites runs work while no write is under way, and none can start. Work may call View.
func (db *DB) WithoutWrites(work func()) {
	db.writing.Lock()
	defer db.writing.Unlock()
	work()
}

func (db *DB) begin(raw *bolt.Tx) *Tx {
	return newTx(raw, db.file, db.cipher, db.version, db.schema.Buckets)
}

// commit is Update for a caller that holds db.writing.
func (db *DB) commit(work func(*Tx)) error {
	var (
		committing bool
		size       int64
	)
	err := db.transact(true, func(raw *bolt.Tx) error {
		db.file.latestSnapshot().CheckRoot()
		tx := db.begin(raw)
		work(tx)
		tx.flush()
		committing = true
		err := raw.Commit()
		stats := raw.Stats()
		size = stats.GetPageAlloc()
		return err
	})
	switch {
	case err == nil:
		db.noteGoodWrite()
	case committing:
		db.noteFailedWrite(err, size)
	}
	return err
}

// transact runs work in a bbolt transaction, which is rolled back unless work commits it.
//
// It does without [bolt.DB.Update], which reads the file again after a panic, and
// keeps its lock for ever if that fails too. So does a panic in Begin: hence db.stuck.
func (db *DB) transact(writable bool, work func(*bolt.Tx) error) error {
	if err := db.stuck.Load(); err != nil {
		return *err
	}
	begun := false
	err := fault.Guard(func() error {
		raw, err := db.file.Begin(writable)
		if begun = true; err != nil {
			return err
		}
		defer func() { _ = raw.Rollback() }() // It fails only if the transaction has ended.
		return work(raw)
	})
	if !begun {
		db.stuck.Store(new(err))
	}
	return db.noteDamage(err)
}

// located adds the file's name to an error.
func (db *DB) located(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", db.path, err)
}
