package storage

import (
	"slices"
	"time"

	"github.com/lorebot/lorebot/chat"
)

// relicRecord ties a note to a message that its basis no longer lists, because of
// expiry. It holds no text: only enough to withdraw the note when the message is
// deleted, edited or erased.
type relicRecord struct {
	Conversation conversationNumber `cbor:"1,keyasint"`
	Author       chat.UserID        `cbor:"2,keyasint"`
	Time         stamp              `cbor:"3,keyasint"`
	Edited       stamp              `cbor:"4,keyasint,omitempty"`
	// Sources names the notes by the messages that they cite. They are found through
	// the citations bucket, since a note can pass from one entry to another.
	Sources []chat.MessageID `cbor:"5,keyasint"`
}

// Expire deletes a channel's messages from before a time, for good, and the
// summaries over them. What else those covered becomes pending.
//
// With keepEntries, the notes that cite them stay as primary data. They still go if
// the platform later deletes or edits the cited message, or its author is erased.
// Without keepEntries they are withdrawn.
func (s *Store) Expire(channel chat.ChannelID, before time.Time, keepEntries bool) (messages int, err error) {
	return s.writeCounting(func(t *txn) int {
		if t.channel(channel) == nil {
			return 0
		}
		return t.expire(t.channels.numbers[channel], stampOf(before), keepEntries)
	})
}

func (t *txn) expire(channel channelNumber, before stamp, keepEntries bool) int {
	record := t.editChannel(channel)
	record.Horizon = max(record.Horizon, before)
	var expired []Seq
	for _, c := range t.conversationsOf(channel) {
		expired = append(expired, t.seqsBefore(c.number, before)...)
	}
	slices.Sort(expired)
	if keepEntries {
		t.preserveNotes(expired)
	} else {
		for _, k := range t.in(relicsBucket).keys(channelKey(channel)) {
			if relic := follow[relicRecord](t.in(relicsBucket), k); relic.Time < before {
				t.withdrawRelic(k, relic)
			}
		}
	}
	for _, seq := range expired {
		m := t.indexedMessage(seq)
		t.removeMessage(m)
		// The horizon does the tombstone's work, so the file need not grow for ever.
		t.in(identitiesBucket).delete(identityKey(channel, m.ID))
	}
	t.closeAsks(channel, func(ask askRecord) bool { return ask.Time < before })
	return len(expired)
}

// preserveNotes takes messages that are about to expire, in order of Seq, out of the
// basis of every note. A note whose source is among them loses its whole basis.
func (t *txn) preserveNotes(expired []Seq) {
	isExpired := func(seq Seq) bool {
		_, found := slices.BinarySearch(expired, seq)
		return found
	}
	var entries []EntryID
	for _, seq := range expired {
		for _, dependent := range t.dependents(messageNode(seq)) {
			if dependent.kind == entryKind {
				entries = append(entries, EntryID(dependent.id))
			}
		}
	}
	for _, id := range distinct(entries) {
		old := t.indexedEntry(id)
		entry := old
		entry.Notes = convert(old.Notes, func(note Note) Note {
			var basis []Seq
			for _, seq := range note.Basis {
				if isExpired(seq) || isExpired(note.Basis[0]) {
					t.addRelic(t.indexedMessage(seq), note.Source.Message)
				} else {
					basis = append(basis, seq)
				}
			}
			note.Basis = basis
			return note
		})
		t.saveEntry(old, entry)
	}
}

func (t *txn) addRelic(m messageRecord, source chat.MessageID) {
	k := identityKey(t.channelOf(m.Conversation), m.ID)
	earlier, _ := load[relicRecord](t.in(relicsBucket), k)
	save(t.in(relicsBucket), k, relicRecord{
		Conversation: m.Conversation,
		Author:       m.Author.ID,
		Time:         m.Time,
		Edited:       m.Edited,
		Sources:      distinct(append(earlier.Sources, source)),
	})
}

// reviewRelics withdraws the notes that outlived a message if it has changed since:
// at the time of its edit, or forever for a deletion.
func (t *txn) reviewRelics(channel channelNumber, id chat.MessageID, changed stamp) {
	k := identityKey(channel, id)
	if relic, found := load[relicRecord](t.in(relicsBucket), k); found && changed > relic.Edited {
		t.withdrawRelic(k, relic)
	}
}

func (t *txn) withdrawRelic(k key, relic relicRecord) {
	t.in(relicsBucket).delete(k)
	for _, source := range relic.Sources {
		t.withdrawNotes(t.citing(channelNumber(k.numberAt(0)), source), func(note Note) bool { return note.Source.Message == source })
	}
}
