package storage

import (
	"errors"
	"fmt"
	"runtime/debug"
	"syscall"
)

// Errors that callers tell apart.
var (
	ErrLocked   = errors.New("locked by another process")
	ErrNotFound = errors.New("not found")
	// ErrStale means that something a write rests on changed after it was read.
	// Nothing was written.
	ErrStale = errors.New("changed meanwhile")
)

var (
	errDamaged  = errors.New("the file is damaged")
	errForeign  = errors.New("not a Lorebot store, or damaged at its start; check storage.path, or restore a backup")
	errNoKey    = errors.New("the file is encrypted; set storage.encryption_key")
	errWrongKey = errors.New("storage.encryption_key is not the key that this file was encrypted with")
)

var errFreeSpace = errors.New("nothing was changed: free some space on that disk")

func damage(detail string) error {
	return fmt.Errorf("%w (%s); keep a copy of it, and restore a backup", errDamaged, detail)
}

// abort carries an error from inside a transaction to guard.
//
// bbolt reports a damaged page by panicking, so any read may unwind the stack
// anyway. This package's own failures take the same way out, which leaves the
// code inside a transaction free of error plumbing. No panic leaves the package.
type abort struct{ err error }

// check aborts the transaction if err is not nil.
func check(err error) {
	if err != nil {
		panic(abort{err})
	}
}

// guard runs work that touches the file. It turns aborts, bbolt's panics and
// faults in the memory map into errors, and adds the remedy for a full disk.
func guard(work func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case abort:
			err = cause.err
		default:
			err = damage(fmt.Sprint(cause))
		}
		// Guards nest, and the remedy is given once.
		if full := errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT); full && !errors.Is(err, errFreeSpace) {
			err = fmt.Errorf("%w; %w", err, errFreeSpace)
		}
	}()
	return work()
}
