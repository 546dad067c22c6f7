package storage

import (
	"errors"
	"fmt"
	"slices"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/text/secret"
	"github.com/lorebot/lorebot/storage/internal/fault"
)

// Change is the result of one compaction, or of a person's change to the ledger.
type Change struct {
	// Summaries are new; Commit gives them ids, and sets those in this slice. What
	// they cover stops being pending, and their Parts stop being roots.
	Summaries []Summary
	// Entries are written whole, with Revision raised by one.
	Entries []Entry
	// Rederive lists messages to make pending again, once the rest is stored.
	Rederive []Seq
	// Readings say which of the messages that a model read are open proposals.
	Readings []Reading
	// Situation, if it has text, takes the place of its channel's. It is passed over if that
	// is of a later time, or if its basis is not all there.
	Situation Situation
}

// NewEntryID reserves an id for an entry that a later [Store.Commit] stores. It does no I/O.
func (s *Store) NewEntryID() EntryID { return EntryID(s.lastEntry.Add(1)) }

// Commit stores a change. It stores nothing and returns [ErrStale] if:
//   - a covered message is gone, or under a summary that is not outdated;
//   - a part is gone or no longer a root;
//   - anything in a summary's or a note's basis is gone;
//   - an entry's Revision is not the stored one;
//   - an entry has a note from another channel, and text may not flow both ways; or
//   - a new [Replaced] note names a successor that is dormant or missing after the change.
//
// A summary's basis may name entries of the same change. Credentials in a person's
// notes are masked, and an owner who was erased since being named becomes [ErasedOwner].
//
// # Withdrawal
//
// Here, and wherever text is deleted, edited or erased, withdrawal cascades in the
// same transaction:
//   - A note goes when a message of its basis goes. Its own source, if it still
//     exists, becomes pending again.
//   - An entry that loses its [Stated] note loses its other notes that have a basis
//     too, and their sources become pending again. An entry with a [Corrected] note
//     keeps the notes that ended or reopened it, though.
//   - When an entry becomes dormant, the Replaced notes that name it go, so that the
//     earlier entry stands again. If it had itself been replaced, the earlier entry
//     takes over that note.
//   - When an entry loses a note that has Text, gains a Corrected note, or is
//     forgotten, the summaries and answers stored earlier with it in their basis go.
//   - A summary goes when something that it covers, folds or has in its basis goes.
//     The rest of what it covered becomes pending again, and its other parts become
//     roots again. Where a model compacts, the messages become backlog if some of
//     them expired, or if many summaries went for the number of new messages.
//     The source of a lost note never does, except through expiry.
//   - A note from another channel goes when text may no longer flow both ways, and so do
//     the summaries and answers with its entry in their basis.
//   - A message becomes pending again by its covering summary going.
//   - An answer that goes is a deleted message like any other.
//
// In Commit this applies to the notes that a written entry no longer has, except
// that their sources become pending again only if they are listed in Rederive, and
// that nothing goes with an outdated note.
func (s *Store) Commit(change Change) error {
	var ids []SummaryID
	err := s.write(func(t *txn) {
		t.commitEntries(change.Entries)
		for _, summary := range change.Summaries {
			t.requireBasis(summary.Basis, change.Entries)
			ids = append(ids, t.addSummary(summary))
		}
		if change.Situation.Text != "" {
			t.setSituation(change.Situation)
		}
		t.commitReadings(change.Readings) // which may take back an entry, and the situation with it
		for _, seq := range change.Rederive {
			t.rederive(seq)
		}
	})
	if err != nil {
		return err
	}
	for i, id := range ids {
		change.Summaries[i].ID = id
	}
	return nil
}

// require aborts the transaction with [ErrStale] unless what it names is as it was read.
func require[ID ~uint64](unchanged bool, what string, id ID) {
	if !unchanged {
		fault.Check(fmt.Errorf("%s %d: %w", what, id, ErrStale))
	}
}

func (t *txn) commitEntries(entries []Entry) {
	type revision struct{ old, entry Entry }
	revisions := make([]revision, len(entries))
	for i, entry := range entries {
		if entry.ID == 0 || uint64(entry.ID) > t.store.lastEntry.Load() || entry.Conversation == (chat.ConversationID{}) {
			fault.Check(errors.New("an entry needs a conversation, and an id from NewEntryID"))
		}
		old, _ := t.entry(entry.ID)
		require(entry.Revision == old.Revision, "entry", entry.ID)
		entry = entry.withLinksAsNotes()
		entry.Notes = convert(t.withoutErasedOwners(entry), masked)
		if entry.Forgotten {
			entry.Notes = nil
		}
		for _, note := range entry.Notes {
			require(t.allExist(note.Basis), "a message behind entry", entry.ID)
		}
		t.checkLinks(entry)
		entry.Notes = withoutOrphans(old, entry)
		t.replaceEntry(old, entry)
		t.state.LastEntry = max(t.state.LastEntry, entry.ID)
		revisions[i] = revision{old, entry}
	}
	for _, r := range revisions {
		for _, note := range lostNotes(r.entry, r.old) {
			if note.Act == Replaced {
				conversation, found := t.locate(entryNode(note.Successor))
				require(found, "entry", note.Successor)
				t.checkSuccessor(r.entry, note, t.conversationID(conversation).Channel)
			}
		}
	}
	for _, r := range revisions {
		t.releasePredecessors(r.old, r.entry)
	}
}

// masked masks a person's note. The others derive from messages, which were masked.
func masked(note Note) Note {
	if note.Origin == ByPerson {
		note.Text = secret.Mask(note.Text)
	}
	return note
}

func (t *txn) requireBasis(basis Basis, written []Entry) {
	for _, n := range basisRecordOf(basis).nodes() {
		if !slices.ContainsFunc(written, func(e Entry) bool { return entryNode(e.ID) == n }) {
			_, found := t.locate(n)
			require(found, "a summary's basis, number", n.id)
		}
	}
}
