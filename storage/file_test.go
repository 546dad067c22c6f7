package storage

import (
	"bytes"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/storage/internal/fault"
	"github.com/lorebot/lorebot/storage/internal/kv"
)

// closedStore returns the path of a store that holds some hundred messages.
func closedStore(t *testing.T, options Options) string {
	t.Helper()
	f := &fixture{t: t}
	f.open(filepath.Join(t.TempDir(), "lorebot.db"), options)
	var events []chat.Event
	for n := range 300 {
		events = append(events, posted(said(general.Main(), n, "message number "+string(idOf(n)))))
	}
	f.live(events...)
	succeeds(t, f.Close())
	return f.path
}

// tamper changes a closed file through bbolt.
func tamper(t *testing.T, path string, change func(*bolt.Tx) error) string {
	t.Helper()
	db := must(bolt.Open(path, kv.FileMode, nil))
	succeeds(t, errors.Join(db.Update(change), db.Close()))
	return path
}

func written(t *testing.T, content []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "lorebot.db")
	succeeds(t, os.WriteFile(path, content, kv.FileMode))
	return path
}

func says(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
		t.Fatalf("got error %v, want one line with %q", err, want)
	}
}

func isPrivate(t *testing.T, path string) {
	t.Helper()
	if runtime.GOOS != "windows" {
		equal(t, "mode", must(os.Stat(path)).Mode(), kv.FileMode)
	}
}

func TestOpenRefusesWithAReasonAndChangesNothing(t *testing.T) {
	plain, encrypted := closedStore(t, Options{}), closedStore(t, Options{Key: testKey})
	whole := must(os.ReadFile(plain))
	foreign := tamper(t, written(t, nil), func(tx *bolt.Tx) error {
		_, err := tx.CreateBucket([]byte("invoices"))
		return err
	})
	newer := tamper(t, written(t, whole), func(tx *bolt.Tx) error { return tx.Bucket([]byte("lorebot")).Put([]byte("version"), []byte("99")) })
	for name, test := range map[string]struct {
		path    string
		options Options
		want    string
	}{
		"a missing folder":   {filepath.Join(t.TempDir(), "data", "lorebot.db"), Options{}, "data does not exist; create it"},
		"a folder":           {t.TempDir(), Options{}, "is a folder"},
		"a short text":       {written(t, []byte("notes")), Options{}, "not a Lorebot store"},
		"a long text":        {written(t, bytes.Repeat([]byte("notes\n"), 9000)), Options{}, "not a Lorebot store"},
		"another program's":  {foreign, Options{}, "not a Lorebot store"},
		"cut to one page":    {written(t, whole[:os.Getpagesize()+100]), Options{}, "restore a backup"},
		"cut short":          {written(t, whole[:5*os.Getpagesize()]), Options{}, "cut short"},
		"a newer format":     {newer, Options{Key: testKey}, "format 99"},
		"no key":             {encrypted, Options{}, "set storage.encryption_key"},
		"a wrong key":        {encrypted, Options{Key: make([]byte, kv.KeySize)}, "not the key"},
		"a short key":        {plain, Options{Key: []byte("short")}, "must have 32"},
		"an unknown tongue":  {plain, Options{Language: "klingon"}, "klingon"},
		"nothing to be read": {filepath.Join(t.TempDir(), "lorebot.db"), Options{ReadOnly: true}, "does not exist"},
	} {
		t.Run(name, func(t *testing.T) {
			before, beforeErr := os.ReadFile(test.path)
			for range 2 { // The first try must let go of the lock.
				_, err := Open(test.path, test.options)
				says(t, err, test.want)
				says(t, err, test.path)
			}
			after, afterErr := os.ReadFile(test.path)
			equal(t, "unchanged", bytes.Equal(before, after) && errors.Is(beforeErr, fs.ErrNotExist) == errors.Is(afterErr, fs.ErrNotExist), true)
		})
	}
}

func TestReadersShareAFileAndAWriterDoesNot(t *testing.T) {
	path := closedStore(t, Options{})
	isPrivate(t, path)
	first, second := must(Open(path, Options{ReadOnly: true})), must(Open(path, Options{ReadOnly: true}))
	says(t, first.SetPaused(general, true, minute(0)), "read-only")
	says(t, first.Vacuum(t.Context()), "read-only")
	_, err := Open(path, Options{lockTimeout: time.Millisecond})
	fails(t, err, ErrLocked)
	says(t, err, "is another bot running?")

	succeeds(t, errors.Join(first.Close(), second.Close()))
	_, err = first.Totals()
	says(t, err, "not open")
}

func TestADamagedPageGivesErrorsAndNoPanic(t *testing.T) {
	path := closedStore(t, Options{Key: testKey})
	s := must(Open(path, Options{Key: testKey}))
	succeeds(t, s.Vacuum(t.Context()))
	size := int(pagesOf(s).End) * os.Getpagesize()
	succeeds(t, s.Close())
	whole := must(os.ReadFile(path))

	use := func(path string) error {
		s, err := Open(path, Options{Key: testKey})
		if err != nil {
			return err
		}
		defer s.Close()
		s.db.DisableSync()
		_, readErr := s.Messages(general.Main(), Range{})
		_, writeErr := s.EraseConversation(general.Main(), minute(0))
		return errors.Join(readErr, writeErr)
	}
	noticed := 0
	for page := 2 * os.Getpagesize(); page < size; page += os.Getpagesize() {
		damaged := bytes.Clone(whole)
		copy(damaged[page:], bytes.Repeat([]byte{0xa5}, os.Getpagesize()))
		if err := use(written(t, damaged)); err != nil {
			fails(t, err, ErrDamaged)
			noticed++
		}
	}
	equal(t, "some damage was noticed", noticed > 0, true)
}

func TestAFileCutShortWhileOpenGivesAnError(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows does not let a mapped file shrink")
	}
	for _, pages := range []int{3, 0} {
		s := must(Open(closedStore(t, Options{}), Options{}))
		succeeds(t, os.Truncate(s.path, int64(pages*os.Getpagesize())))
		for range 2 {
			_, err := s.Record(Live, []chat.Event{posted(said(ops.Main(), 1, "more"))})
			fails(t, err, ErrDamaged)
			_, err = s.Messages(general.Main(), Range{})
			fails(t, err, ErrDamaged)
		}
		fails(t, s.Vacuum(t.Context()), ErrDamaged)
		equal(t, "closed cleanly", s.Close() == nil, pages > 0)
	}
}

func TestAFailedCommitLeavesNoTraceInMemory(t *testing.T) {
	f := newFixture(t)
	f.say(general.Main(), 1, "before")
	before := must(f.Channels())
	f.db.LimitSize(int(must(f.Totals()).FileBytes)) // as on a full disk
	events := []chat.Event{described(general, chat.Public), posted(said(ops.Main(), 2, strings.Repeat("big ", kv.GrowthStep)))}
	outcomes, err := f.Record(Live, events)
	says(t, err, f.path)
	equal(t, "outcomes", outcomes, nil)
	equal(t, "channels", must(f.Channels()), before)

	f.db.LimitSize(0)
	f.say(general.Main(), 3, "after")
	equal(t, "channels after the next commit", must(f.Channels()), before)
	equal(t, "outcomes of the retry", f.live(events...), []Outcome{Updated, Stored})
}

func TestMigrationsAreAtomicAndTakeABackupFirst(t *testing.T) {
	options := Options{Key: testKey}
	path := closedStore(t, options)
	current := presentFormat
	creating := func(name string, result error) kv.Migration {
		return func(tx *kv.Tx) {
			tx.CreateBucket(name) // which fails if a step runs twice
			fault.Check(result)
		}
	}
	steps := append(migrations(slog.New(slog.DiscardHandler)), creating("second", nil), creating("third", errors.New("out of luck")))
	_, err := open(path, options, steps)
	says(t, err, "out of luck")

	steps[len(steps)-1] = creating("third", nil)
	s := must(open(path, options, steps))
	equal(t, "version", must(s.Totals()).FormatVersion, current+2)
	audit(t, s)
	succeeds(t, s.Close())

	backup := must(Open(must(filepath.Glob(path + ".format-*.bak"))[0], options))
	defer backup.Close()
	totals := must(backup.Totals())
	equal(t, "the backup's version and messages", []int{totals.FormatVersion, totals.Messages}, []int{current, 300})
}
