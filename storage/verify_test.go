package storage

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/storage/internal/kv"
)

// closedSample returns the content of a store with a row in every bucket.
func closedSample(t *testing.T, options Options) []byte {
	t.Helper()
	f := newFixtureWith(t, options)
	writeSample(f)
	return must(os.ReadFile(f.path))
}

func verifyFile(ctx context.Context, path string, options Options) error {
	options.ReadOnly = true
	s, err := Open(path, options)
	if err != nil {
		return err
	}
	defer s.Close()
	return s.Verify(ctx)
}

// changeLastBit flips a bit in the value of a bucket's last row.
func changeLastBit(id kv.BucketID) func(*bolt.Tx) error {
	return func(tx *bolt.Tx) error {
		b := tx.Bucket([]byte(layouts[id].Name))
		k, value := b.Cursor().Last()
		value = bytes.Clone(value)
		value[len(value)-1] ^= 1
		return b.Put(k, value)
	}
}

func TestVerifyAuthenticatesEveryKindOfRecord(t *testing.T) {
	options := Options{Key: testKey}
	sound := closedSample(t, options)
	for id, layout := range layouts {
		if layout.Encrypted {
			err := verifyFile(t.Context(), tamper(t, written(t, sound), changeLastBit(kv.BucketID(id))), options)
			fails(t, err, ErrDamaged)
			says(t, err, "of "+layout.Name)
		}
	}
}

func TestVerifyNoticesARowMissingFromAnyIndexOrFromWhatItIndexes(t *testing.T) {
	sound := closedSample(t, Options{})
	nothingDerives := []kv.BucketID{asksBucket, peopleBucket, spokeBucket, expiredSourcesBucket, routinesBucket, usageBucket, vectorsBucket, reactionsBucket, proposalsBucket, deletedFilesBucket, passageVectorsBucket, agendasBucket, accessTokensBucket}
	for id, layout := range layouts {
		if slices.Contains(nothingDerives, kv.BucketID(id)) {
			continue
		}
		t.Run(layout.Name, func(t *testing.T) {
			path := tamper(t, written(t, sound), func(tx *bolt.Tx) error {
				b, k := tx.Bucket([]byte(layout.Name)), []byte(stateKey)
				if kv.BucketID(id) != stateBucket {
					k, _ = b.Cursor().First()
				}
				return b.Delete(k)
			})
			fails(t, verifyFile(t.Context(), path, Options{}), ErrDamaged)
		})
	}
}

func TestVerifyNoticesAWrongCounterAndAnImpossibleReference(t *testing.T) {
	sound := closedSample(t, Options{})
	for name, change := range map[string]func(*txn){
		"the total of entries":        func(t *txn) { t.state.Entries++ },
		"the last arrival":            func(t *txn) { t.state.LastSeq-- },
		"the language":                func(t *txn) { t.state.Language = "englisi" },
		"a conversation's bytes":      func(t *txn) { t.editConversation(1).Counts.Bytes++ },
		"a conversation's time":       func(t *txn) { t.editConversation(1).Last++ },
		"its channel":                 func(t *txn) { t.editConversation(1).Channel = 99 },
		"search statistics":           func(t *txn) { t.editChannel(1).Corpora[messageCorpus].Terms++ },
		"a channel's extent":          func(t *txn) { t.editChannel(1).Extent.First++ },
		"an author's count":           func(t *txn) { t.editAuthors().count(ada, 1, +1) },
		"an author without a message": func(t *txn) { t.saveAuthor(9, &authorshipRecord{Author: authorRecordOf(ben)}) },
		"a time in the catalog": func(t *txn) {
			m := t.indexedMessage(2)
			m.Time += 1_000_000
			t.catalog.Set(t.in(catalogBucket), 2, t.catalogRow(m, t.editAuthors().next.numbers[ada]))
		},
		"a summary within itself": func(t *txn) {
			fold, _ := t.summary(2)
			fold.Parts = []SummaryID{fold.id}
			t.placeSummary(fold, 0)
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := must(Open(written(t, sound), Options{}))
			succeeds(t, errors.Join(s.write(change), s.Close()))
			fails(t, verifyFile(t.Context(), s.path, Options{}), ErrDamaged)
		})
	}
}

func TestADamagedStoreIsNeitherCopiedNorReplaced(t *testing.T) {
	options := Options{Key: testKey}
	path := closedStore(t, options)
	backup := filepath.Join(t.TempDir(), "backup.db")
	good := must(os.ReadFile(path))
	succeeds(t, os.WriteFile(backup, good, kv.FileMode))
	damaged := must(os.ReadFile(tamper(t, path, changeLastBit(messagesBucket))))

	s := must(Open(path, options))
	defer s.Close()
	succeeds(t, s.Health())
	fails(t, s.Backup(t.Context(), backup), ErrDamaged)
	fails(t, s.Vacuum(t.Context()), ErrDamaged)
	equal(t, "both files are unchanged", bytes.Equal(must(os.ReadFile(backup)), good) && bytes.Equal(must(os.ReadFile(path)), damaged), true)
	equal(t, "files", len(must(os.ReadDir(filepath.Dir(backup))))+len(must(os.ReadDir(filepath.Dir(path)))), 2)

	must(s.Record(Live, []chat.Event{posted(said(ops.Main(), 1, "recording goes on"))}))
	fails(t, s.Health(), ErrDamaged)
}

func TestDamageIsNotSealedInByEncryption(t *testing.T) {
	path := tamper(t, closedStore(t, Options{}), changeLastBit(postingsBucket))
	_, err := Open(path, Options{Key: testKey})
	fails(t, err, ErrDamaged)
	equal(t, "still plain", fileHolds(path, "message number 7"), true)
}

func TestABackupDoesNotReplaceALargerOneOfAnotherStore(t *testing.T) {
	small, large := newFixture(t), newFixture(t)
	large.say(general.Main(), 1, "years of talk")
	backup := filepath.Join(t.TempDir(), "backup.db")
	succeeds(t, small.Backup(t.Context(), backup))
	succeeds(t, large.Backup(t.Context(), backup))
	says(t, small.Backup(t.Context(), backup), "another store")

	large.reopen(Options{Key: testKey})
	equal(t, "it is still its own once encrypted", must(large.BackupSeq(backup)), 1)
}

func TestAPanicInOurOwnCodeIsNotDamage(t *testing.T) {
	f := newFixture(t)
	for _, bug := range []func(*Routine){
		func(r *Routine) { r.Reminders[1] = Reminder{} },
		func(r *Routine) { _ = slices.Max(r.Digest.Told) },
		func(*Routine) { panic("a bug") },
	} {
		err := f.UpdateRoutine(general, bug)
		says(t, err, "internal error at verify_test.go:")
		equal(t, "called damage", errors.Is(err, ErrDamaged), false)
	}
	succeeds(t, f.Health())
}

// BenchmarkVerify also reports the largest heap that it sees meanwhile.
func BenchmarkVerify(b *testing.B) {
	s := must(Open(filepath.Join(b.TempDir(), "lorebot.db"), Options{Key: testKey}))
	defer s.Close()
	newWorkspace().load(b, s)
	runtime.GC()
	runtime.GC() // The second empties the pools.
	var heap uint64
	for b.Loop() {
		done := make(chan error)
		go func() { done <- s.Verify(b.Context()) }()
		for running := true; running; {
			select {
			case err := <-done:
				succeeds(b, err)
				running = false
			case <-time.After(50 * time.Millisecond):
				var memory runtime.MemStats
				runtime.ReadMemStats(&memory)
				heap = max(heap, memory.HeapAlloc)
			}
		}
	}
	b.ReportMetric(float64(heap)/1e6, "heap-MB")
}
