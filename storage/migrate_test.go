package storage

import (
	"bytes"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lorebot/lorebot/storage/internal/boltpage"
	"github.com/lorebot/lorebot/storage/internal/fault"
	"github.com/lorebot/lorebot/storage/internal/kv"
)

var sampleOptions = map[string]Options{"plain": {}, "encrypted": {Key: testKey}}

func TestAnOlderFileIsReadWithoutBeingChanged(t *testing.T) {
	for name, options := range sampleOptions {
		t.Run(name, func(t *testing.T) {
			content := readSample(kv.FirstVersion, name)
			path, backup := written(t, content), filepath.Join(t.TempDir(), "backup.db")
			f := &fixture{t: t}
			f.open(path, Options{Key: options.Key, ReadOnly: true})
			checkSampleLookUps(f)
			checkChannelCounts(t, f.Store)
			equal(t, "hits", f.find(f.query("zoe", general)), []string{sampleQuestion.Text})
			equal(t, "situation", must(f.Situation(general)).Text, "")
			equal(t, "proposals, reactions and links", len(must(f.Proposals(general)))+len(must(f.WithUnreadReactions()))+
				len(must(f.Reactions(must(f.Messages(general.Main(), Range{})))))+len(must(f.LinkedEntries(general))), 0)
			equal(t, "format", must(f.Totals()).FormatVersion, kv.FirstVersion)
			succeeds(t, errors.Join(f.Verify(t.Context()), f.Backup(t.Context(), backup), f.Close()))
			equal(t, "unchanged", bytes.Equal(must(os.ReadFile(path)), content), true)

			f.open(backup, options)
			defer f.Close()
			checkSample(f)
		})
	}
}

func TestAnInterruptedUpgradeLeavesTheOldFormatAndStartsAgain(t *testing.T) {
	for name, options := range sampleOptions {
		t.Run(name, func(t *testing.T) {
			path := written(t, readSample(kv.FirstVersion, name))
			_, err := open(path, options, []kv.Migration{func(tx *kv.Tx) {
				migrations(slog.New(slog.DiscardHandler))[0](tx)
				fault.Check(errors.New("power cut"))
			}})
			says(t, err, "power cut")
			succeeds(t, verifyFile(t.Context(), path, options))
			draft := filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".format-1.bak.123")
			succeeds(t, os.WriteFile(draft, []byte("half a backup"), kv.FileMode))

			var log strings.Builder
			f := &fixture{t: t}
			f.open(path, Options{Key: testKey, Log: slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelWarn}))}) // which encrypts the plain one
			defer f.Close()
			for _, stage := range []string{"from_format=1 to_format=2", "rows_copied=", "messages_read="} {
				equal(t, "the warnings have "+stage, strings.Contains(log.String(), stage), true)
			}
			equal(t, "files: the store and its backup", len(must(os.ReadDir(filepath.Dir(path)))), 2)
			succeeds(t, verifyFile(t.Context(), path+".format-1.bak", options))
			audit(t, f.Store)
			checkSample(f)
		})
	}
}

func TestAPowerCutBeforeAnUpgradeOrAnEncryptionDoesNotKeepTheStoreShut(t *testing.T) {
	for version, options := range map[int]Options{kv.FirstVersion: {}, presentFormat: {Key: testKey}} {
		s := must(Open(written(t, readSample(version, "plain")), Options{ReadOnly: true}))
		latest := must(read(s, func(t *txn) int { return t.tx.ID() }))
		overwrite(s, boltpage.ID((latest+1)%boltpage.MetaPages), boltpage.HeaderSize, []byte("torn"))
		succeeds(t, s.Close())

		var log strings.Builder
		options.Log = slog.New(slog.NewTextHandler(&log, nil))
		f := &fixture{t: t}
		f.open(s.path, options)
		equal(t, "the log warns", strings.Contains(log.String(), "the last change may be lost"), true)
		equal(t, "message", must(f.Message(sampleQuestion.Ref())).Message, sampleQuestion)
		succeeds(t, errors.Join(f.Verify(t.Context()), f.Close()))
	}
}
