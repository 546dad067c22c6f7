package storage

import (
	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/storage/internal/kv"
)

type entryRecord struct {
	Kind         Kind               `cbor:"1,keyasint"`
	Conversation conversationNumber `cbor:"2,keyasint"`
	Source       chat.MessageID     `cbor:"3,keyasint,omitempty"`
	Revision     uint64             `cbor:"4,keyasint"`
	Preference   bool               `cbor:"5,keyasint,omitempty"`
	Forgotten    bool               `cbor:"6,keyasint,omitempty"`
	Notes        []noteRecord       `cbor:"7,keyasint,omitempty"`
}

type noteRecord struct {
	Act          Act                `cbor:"1,keyasint"`
	Origin       Origin             `cbor:"2,keyasint"`
	Text         string             `cbor:"3,keyasint,omitempty"`
	Successor    EntryID            `cbor:"4,keyasint,omitempty"`
	By           authorRecord       `cbor:"5,keyasint"`
	At           timestamp          `cbor:"6,keyasint"`
	Conversation conversationNumber `cbor:"7,keyasint,omitempty"`
	Message      chat.MessageID     `cbor:"8,keyasint,omitempty"`
	Quote        string             `cbor:"9,keyasint,omitempty"`
	Basis        []Seq              `cbor:"10,keyasint,omitempty"`
	Outdated     bool               `cbor:"11,keyasint,omitempty"`
	About        chat.MessageID     `cbor:"12,keyasint,omitempty"`
	Reaction     string             `cbor:"13,keyasint,omitempty"`
	Owner        chat.UserID        `cbor:"14,keyasint,omitempty"`
}

// entry returns an entry, or the zero one, which is dormant.
func (t *txn) entry(id EntryID) (Entry, bool) {
	entries, k := t.in(entriesBucket), kv.SerialKey(id)
	value, found := entries.Get(k)
	if !found {
		return Entry{}, false
	}
	var r entryRecord
	if !r.readQuickly(value) {
		r = kv.Decode[entryRecord](entries, k, value)
	}
	return Entry{
		ID:           id,
		Kind:         r.Kind,
		Conversation: t.conversationID(r.Conversation),
		Source:       r.Source,
		Revision:     r.Revision,
		Preference:   r.Preference,
		Forgotten:    r.Forgotten,
		Notes:        convert(r.Notes, t.publicNote),
	}, true
}

// indexedEntry returns an entry that an index lists.
func (t *txn) indexedEntry(id EntryID) Entry {
	entry, found := t.entry(id)
	if !found {
		t.in(entriesBucket).Damaged(kv.SerialKey(id), ErrNotFound)
	}
	return entry
}

func (t *txn) publicNote(r noteRecord) Note {
	return Note{
		Act:       r.Act,
		Origin:    r.Origin,
		Text:      r.Text,
		Successor: r.Successor,
		Owner:     r.Owner,
		About:     r.About,
		Reaction:  r.Reaction,
		By:        r.By.public(),
		At:        r.At.Time(),
		Source:    Citation{Conversation: t.conversationID(r.Conversation), Message: r.Message, Quote: r.Quote},
		Basis:     r.Basis,
		Outdated:  r.Outdated && len(r.Basis) > 0, // what has expired since cannot be derived again
	}
}

func (t *txn) noteRecordOf(n Note) noteRecord {
	return noteRecord{
		Act:          n.Act,
		Origin:       n.Origin,
		Text:         n.Text,
		Successor:    n.Successor,
		Owner:        n.Owner,
		About:        n.About,
		Reaction:     n.Reaction,
		By:           authorRecordOf(n.By),
		At:           kv.TimestampOf(n.At),
		Conversation: t.ensureConversation(n.Source.Conversation),
		Message:      n.Source.Message,
		Quote:        n.Source.Quote,
		Basis:        n.Basis,
		Outdated:     n.Outdated,
	}
}

// saveEntry stores the revision after old, which is zero for a new entry.
func (t *txn) saveEntry(old, entry Entry) {
	if old.ID != 0 {
		t.listEntry(old, false)
	}
	kv.Save(t.in(entriesBucket), kv.SerialKey(entry.ID), entryRecord{
		Kind:         entry.Kind,
		Conversation: t.ensureConversation(entry.Conversation),
		Source:       entry.Source,
		Revision:     old.Revision + 1,
		Preference:   entry.Preference,
		Forgotten:    entry.Forgotten,
		Notes:        convert(entry.Notes, t.noteRecordOf),
	})
	t.listEntry(entry, true)
}

// removeEntry deletes an entry outright, and invalidates what repeats it.
func (t *txn) removeEntry(entry Entry) {
	t.listEntry(entry, false)
	t.in(entriesBucket).Delete(kv.SerialKey(entry.ID))
	t.invalidateDependents(entryNode(entry.ID))
	t.releasePredecessors(entry, Entry{})
}

// listEntry adds an entry to every index, or takes it out. Either outdates its channel's situation.
func (t *txn) listEntry(entry Entry, present bool) {
	conversation := t.ensureConversation(entry.Conversation)
	channel := t.channelOf(conversation)
	t.withdrawSituation(channel)
	if k := channelKey(channel).Timestamp(kv.TimestampOf(entry.Touched())).Serial(uint64(entry.ID)); present {
		t.in(ledgerBucket).Put(k, ledgerRowOf(conversation, entry))
	} else {
		t.in(ledgerBucket).Delete(k)
	}
	cite := func(channel channelNumber, id chat.MessageID) {
		if id != "" {
			t.in(citationsBucket).Mark(identityKey(channel, id).Serial(uint64(entry.ID)), present)
		}
	}
	cite(channel, entry.Source)
	t.link(entryNode(entry.ID), t.linkEnds(entry), present)
	for _, note := range entry.Notes {
		if n := t.ensureConversation(note.Source.Conversation); n != 0 {
			cite(t.channelOf(n), note.Source.Message)
		}
		restsOn := convert(note.Basis, messageNode)
		if note.Act == Replaced {
			restsOn = append(restsOn, successorNode(note.Successor))
		}
		t.link(entryNode(entry.ID), restsOn, present)
	}
	switch {
	case entry.Dormant():
	case present:
		t.state.Entries++
		t.index(t.entryDocument(entry))
	default:
		t.state.Entries--
		t.unindex(t.entryDocument(entry))
	}
}
