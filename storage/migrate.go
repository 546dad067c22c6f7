package storage

import (
	"log/slog"

	"github.com/lorebot/lorebot/storage/internal/kv"
)

// The formats after the first. A file that is open for reading may have any of them.
const (
	format2       = kv.FirstVersion + 1
	presentFormat = format2
)

// migrations lists the way from the first format to the present one. Package kv has
// created a format's new buckets before its steps run.
//
// To change the format, add a step here: to the last migration, if no release has that
// format yet. Give a new bucket its Since, so that it is created and reads as empty in an
// older file. Whatever reads or verifies must still cope with older formats. Then write
// the format's sample stores, whose content is fiction:
//
//	go test ./storage -run EveryFormat -write-samples
//
// A change to how package terms splits text, or to index.SegmentBits, is a change of
// format too. Its step has the search index built again: see [migration].
func migrations(log *slog.Logger) []kv.Migration {
	return []kv.Migration{
		migration(log, addCatalog, addRootPeriods, addChannelCounts), // to format 2
	}
}

// migration runs steps in one transaction, so that a crash leaves the old format whole.
// They have no analyzer; one that needs the search index built again clears state.Indexed.
func migration(log *slog.Logger, steps ...func(*txn, *slog.Logger)) kv.Migration {
	return func(tx *kv.Tx) {
		t := new(Store).begin(tx)
		for _, step := range steps {
			step(t, log)
		}
		t.finish()
	}
}

// messagesPerReport is how often a migration logs its progress, as a warning: see [kv.Options].
const messagesPerReport = 200_000

func addCatalog(t *txn, log *slog.Logger) {
	derived := t.deriveCatalog(func(done int) {
		if done%messagesPerReport == 0 || done == t.state.Messages {
			log.Warn("upgrading the store", "messages_read", done, "of", t.state.Messages)
		}
	})
	for k, block := range derived.blocks {
		t.in(catalogBucket).Put(k, block)
	}
	for _, n := range derived.authors.numbers {
		t.saveAuthor(n, derived.authors.records[n])
	}
	for _, channel := range t.allChannels() {
		t.editChannel(channel.number).Extent = derived.extents[channel.number]
	}
}

func addRootPeriods(t *txn, _ *slog.Logger) {
	for _, id := range kv.FinalSerials[SummaryID](t.in(rootsBucket).Scan(nil)) {
		t.conversations.trim()
		r := kv.MustLoad[summaryRecord](t.in(summariesBucket), kv.SerialKey(id))
		r.id = id
		t.markRoot(r, true)
	}
}

func addChannelCounts(t *txn, _ *slog.Logger) {
	for _, channel := range t.allChannels() {
		t.conversations.trim()
		for _, c := range t.conversationsOf(channel.number) {
			t.recount(&conversationRecord{}, c)
		}
	}
}
