package storage

import (
	"slices"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/storage/internal/kv"
)

// ErasedOwner takes the place of [Note.Owner] when that person is erased. The name stays,
// since it is someone else's word, but must not be taken for a namesake's.
const ErasedOwner chat.UserID = "(erased)"

// Tasks returns the goals and problems of some channels that stand, or would without
// their links, and whose present owner isOwner accepts. They are ordered by id.
// IsOwner is given the Owner and the Text of an [Assigned] note, and must not call the store.
func (s *Store) Tasks(channels []chat.ChannelID, isOwner func(id chat.UserID, name string) bool) ([]Entry, error) {
	kinds := []Kind{Goal, Problem}
	return read(s, func(t *txn) (tasks []Entry) {
		var ids []EntryID
		known := t.knownChannels(channels)
		for _, channel := range known {
			for id := range t.selectEntries(EntryQuery{Channel: channel.ID.id(), Kinds: kinds, Standing: true}) {
				ids = append(ids, id)
			}
			ids = append(ids, t.linkedEntries(channel.number)...) // The index counts a link as an ending.
		}
		wanted := t.channelFilter(known)
		for _, id := range distinct(ids) {
			record := kv.MustLoad[ownershipRecord](t.in(entriesBucket), kv.SerialKey(id))
			if owner, assigned := record.owner(); !assigned || !isOwner(owner.Owner, owner.Text) {
				continue
			}
			entry := t.publicEntry(id)
			if wanted[t.channels.numbers[entry.Conversation.Channel]] && slices.Contains(kinds, entry.Kind) && entry.Standing() {
				tasks = append(tasks, entry)
			}
		}
		return tasks
	})
}

// ownershipRecord is the part of an entryRecord that tells its owner, which is much quicker to decode.
type ownershipRecord struct {
	Notes []ownershipNote `cbor:"7,keyasint"`
}

type ownershipNote struct {
	Act   Act         `cbor:"1,keyasint"`
	Text  string      `cbor:"3,keyasint"`
	At    timestamp   `cbor:"6,keyasint"`
	Owner chat.UserID `cbor:"14,keyasint"`
}

// owner is [Entry.Latest] of [Assigned].
func (r ownershipRecord) owner() (latest ownershipNote, found bool) {
	for _, note := range r.Notes {
		if note.Act == Assigned && (!found || note.At >= latest.At) {
			latest, found = note, true
		}
	}
	return latest, found
}

// withoutErasedOwners returns an entry's notes without the ids of the owners who have been
// erased since they were named.
func (t *txn) withoutErasedOwners(entry Entry) []Note {
	return convert(entry.Notes, func(note Note) Note {
		if note.Owner != "" && t.isErased(entry.Conversation.Channel.Platform, chat.Author{ID: note.Owner}, kv.TimestampOf(note.At)) {
			note.Owner = ErasedOwner
		}
		return note
	})
}
