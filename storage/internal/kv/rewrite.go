package kv

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

// Vacuum rewrites the file without the remains of deleted rows. Writers wait
// meanwhile, and nothing is lost; readers go on, except during the swap.
//
// It first verifies the file, while writers go on, and leaves a damaged one as it is.
// The copy takes the file's place only once it has been read back and compared.
func (db *DB) Vacuum(ctx context.Context) error {
	err := db.verify(ctx)
	if err == nil {
		err = db.replaceFile(ctx, verbatim)
	}
	if err != nil {
		return fmt.Errorf("vacuum %s: %w", db.path, err)
	}
	return nil
}

// Backup writes a consistent, compacted copy to path, atomically, with mode 0600.
// It replaces only an earlier backup or an empty file. Readers and writers go on meanwhile.
//
// It verifies what it copies, as [DB.Verify] does, and reads the copy back. If
// either fails, what was at path stays. So does a backup of another store that has
// got further than this one: see [Schema.Progress].
func (db *DB) Backup(ctx context.Context, path string) error {
	err := db.backup(ctx, path, func(ctx context.Context, from *bolt.Tx, to *file) {
		db.schema.Verify(ctx, db.begin(from))
		verbatim(ctx, from, to)
	})
	if err != nil {
		return fmt.Errorf("back up to %s: %w", path, err)
	}
	return nil
}

func (db *DB) backup(ctx context.Context, path string, how copier) error {
	db.copying.Lock()
	defer db.copying.Unlock()
	path, err := resolve(path)
	if err != nil {
		return err
	}
	if target, err := os.Stat(path); err == nil {
		if err := db.checkReplaceable(path, target); err != nil {
			return fmt.Errorf("%w; name another file, or move that one away", err)
		}
	}
	temp, err := os.CreateTemp(filepath.Dir(path), draftPrefix(path)+"*")
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	if err := temp.Close(); err != nil {
		return err
	}
	db.writing.Lock()
	copied, err := db.copyTo(ctx, temp.Name(), how, db.writing.Unlock)
	if err != nil {
		return err
	}
	if err := copied.Close(); err != nil {
		return err
	}
	if err := os.Rename(temp.Name(), path); err != nil {
		return err
	}
	return syncFolder(path)
}

// draftPrefix starts the name under which a backup is written, beside its destination.
func draftPrefix(path string) string { return "." + filepath.Base(path) + "." }

// removeDrafts removes what interrupted backups to path have left behind.
func removeDrafts(path string) error {
	files, err := os.ReadDir(filepath.Dir(path))
	for _, f := range files {
		if strings.HasPrefix(f.Name(), draftPrefix(path)) {
			err = errors.Join(err, os.Remove(filepath.Join(filepath.Dir(path), f.Name())))
		}
	}
	return err
}

// checkReplaceable keeps a mistyped path from destroying a file, above all the
// settings, which may hold the only key to the store and to this very backup.
func (db *DB) checkReplaceable(path string, target fs.FileInfo) error {
	switch own, _ := os.Stat(db.path); {
	case os.SameFile(own, target):
		return errors.New("that is the store itself")
	case !target.Mode().IsRegular():
		return errors.New("that is a folder, a pipe or a device")
	case target.Size() == 0:
		return nil
	}
	earlier, err := db.ReadOrigin(path)
	switch {
	case errors.Is(err, ErrLocked):
		return errors.New("that is a store in use")
	case err != nil:
		return errors.New("that file exists, and cannot be read as an earlier backup")
	case earlier.ID == db.id:
		return nil
	}
	last, err := db.Progress()
	if err == nil && earlier.Progress > last {
		return errors.New("that is a backup of another store, and may hold more than this one; check storage.path")
	}
	return err
}

// encrypt replaces a plain file by an encrypted one.
func (db *DB) encrypt(ctx context.Context) error {
	h, err := newHeader(db.version, db.id, db.options.Key)
	if err != nil {
		return err
	}
	// Damage must not be encrypted, where it would pass for authentic.
	if err = db.verify(ctx); err == nil {
		err = db.replaceFile(ctx, db.encrypting(h))
	}
	if err != nil {
		return fmt.Errorf("encrypt: %w", err)
	}
	db.cipher = h.cipher
	// Keyed hashes sort differently, so the index was not written in order.
	return db.replaceFile(ctx, verbatim)
}

// rewritePath is where the file's replacement is written. Only the holder of the
// file's lock touches it.
func (db *DB) rewritePath() string { return db.path + ".rewrite" }

// removeRewrite removes what an interrupted rewrite left behind.
func (db *DB) removeRewrite() error {
	if err := os.Remove(db.rewritePath()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// replaceFile puts a copy in the file's place. Until the rename the old file is
// whole, and from then on the new one, so a crash loses nothing.
func (db *DB) replaceFile(ctx context.Context, how copier) error {
	if db.options.ReadOnly {
		return bolterrors.ErrDatabaseReadOnly
	}
	db.copying.Lock()
	defer db.copying.Unlock()
	db.writing.Lock()
	defer db.writing.Unlock()
	fresh, err := db.copyTo(ctx, db.rewritePath(), how, func() {})
	if err != nil {
		return err
	}
	db.swapping.Lock()
	defer db.swapping.Unlock()
	swap := db.swapOpen
	if db.options.CloseToSwap || runtime.GOOS == "windows" {
		swap = db.swapClosed
	}
	if err := swap(fresh); err != nil {
		return errors.Join(err, db.removeRewrite())
	}
	return syncFolder(db.path)
}

// swapOpen renames while holding the locks of both files, so that no other process
// gets in between. One that waits for the old file's lock notices: see lockFile.
func (db *DB) swapOpen(fresh *file) error {
	if err := os.Rename(db.rewritePath(), db.path); err != nil {
		return errors.Join(err, fresh.Close())
	}
	old := db.file
	db.file = fresh
	return old.Close()
}

// swapClosed is for Windows, which renames no open file. If another process opens
// the old file in between, the rename fails, and the store waits to get it back.
func (db *DB) swapClosed(fresh *file) error {
	if err := fresh.Close(); err != nil {
		return err
	}
	err := db.file.Close()
	if err == nil {
		err = os.Rename(db.rewritePath(), db.path)
	}
	reopened, openErr := lockFile(db.path, Options{LockTimeout: time.Minute})
	if openErr == nil {
		db.file = reopened
	}
	return errors.Join(err, openErr)
}

// syncFolder makes a rename durable. Windows cannot sync a folder.
func syncFolder(path string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	folder, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
