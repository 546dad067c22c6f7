package storage

import (
	"errors"
	"slices"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/base/audience"
	"github.com/lorebot/lorebot/storage/internal/fault"
)

// A link is a note that one channel has put on an entry of another. Inside a transaction
// it is a note like any other, so that deletion and expiry need no case for it. Entries
// leave the store with their links set apart, so that a reader who does not ask for
// them shows nothing of the other channel.

// IsLink reports whether one of the entry's notes comes from another channel.
func (e Entry) IsLink(note Note) bool {
	from := note.Source.Conversation.Channel
	return from != chat.ChannelID{} && from != e.Conversation.Channel
}

// Within returns the entry as a reader of some channels sees it: the links from those
// are among its Notes, and all others in Links. Nothing is lost, so it may be committed.
func (e Entry) Within(visible func(chat.ChannelID) bool) Entry {
	if len(e.Links) == 0 && !slices.ContainsFunc(e.Notes, e.IsLink) {
		return e
	}
	all := slices.Concat(e.Notes, e.Links)
	e.Notes, e.Links = nil, nil
	for _, note := range all {
		if e.IsLink(note) && !visible(note.Source.Conversation.Channel) {
			e.Links = append(e.Links, note)
		} else {
			e.Notes = append(e.Notes, note)
		}
	}
	return e
}

// derivesHere reports whether compacting the entry's own channel can give a note again.
func (e Entry) derivesHere(note Note) bool { return note.derived() && !e.IsLink(note) }

func (e Entry) withLinksApart() Entry { return e.Within(func(chat.ChannelID) bool { return false }) }

func (e Entry) withLinksAsNotes() Entry { return e.Within(func(chat.ChannelID) bool { return true }) }

// publicEntry returns an entry that an index lists, as it leaves the store.
func (t *txn) publicEntry(id EntryID) Entry { return t.indexedEntry(id).withLinksApart() }

// LinkedEntries returns the entries of some channels that have a link, and those of other
// channels that have a link from one of them, ordered by id. Dormant ones are left out.
func (s *Store) LinkedEntries(channels ...chat.ChannelID) ([]Entry, error) {
	return read(s, func(t *txn) []Entry {
		var ids []EntryID
		for _, channel := range channels {
			ids = append(ids, t.linkedEntries(t.channels.numbers[channel])...)
		}
		return slices.DeleteFunc(convert(distinct(ids), t.publicEntry), Entry.Dormant)
	})
}

func (t *txn) linkedEntries(channel channelNumber) []EntryID {
	return convert(t.dependents(linkedNode(channel)), func(n node) EntryID { return EntryID(n.id) })
}

// linkEnds returns the nodes of the channels at both ends of an entry's links.
func (t *txn) linkEnds(entry Entry) (ends []node) {
	for _, note := range entry.Notes {
		if entry.IsLink(note) {
			for _, end := range []chat.ConversationID{entry.Conversation, note.Source.Conversation} {
				ends = append(ends, linkedNode(t.channels.numbers[end.Channel]))
			}
		}
	}
	return ends
}

// isForbiddenLink reports whether a note is a link between channels that may not be linked.
func (t *txn) isForbiddenLink(entry Entry, note Note) bool {
	if !entry.IsLink(note) {
		return false
	}
	own, other := t.channel(entry.Conversation.Channel), t.channel(note.Source.Conversation.Channel)
	return own == nil || other == nil || own.Erasures+other.Erasures > 0 || !audience.MayLink(own.forRule(), other.forRule())
}

// checkLinks aborts the transaction unless an entry's links may be stored.
func (t *txn) checkLinks(entry Entry) {
	for _, note := range entry.Notes {
		require(!t.isForbiddenLink(entry, note), "the audience of a channel linked to entry", entry.ID)
		endsOrConfirms := slices.Contains([]Act{Replaced, Resolved, Withdrawn, Confirmed}, note.Act)
		if entry.IsLink(note) && (note.Text != "" || !endsOrConfirms) {
			fault.Check(errors.New("a note from another channel can only end or confirm an entry, and has no text"))
		}
	}
}

// checkSuccessor aborts the transaction if a Replaced note leads to another channel
// without saying so, since it would then be neither hidden nor withdrawn.
func (t *txn) checkSuccessor(entry Entry, note Note, in chat.ChannelID) {
	if in != entry.Conversation.Channel && in != note.Source.Conversation.Channel {
		fault.Check(errors.New("a note that names a successor in another channel needs a source in that channel"))
	}
}

// withdrawLinks follows a change to a channel: it withdraws the links, to it and from it,
// that are now forbidden. The summaries and answers that rest on those entries go too,
// since they may tell of the link.
func (t *txn) withdrawLinks(channel channelNumber) {
	for _, id := range t.linkedEntries(channel) {
		entry := t.indexedEntry(id)
		forbidden := func(note Note) bool { return t.isForbiddenLink(entry, note) }
		if slices.ContainsFunc(entry.Notes, forbidden) {
			t.withdrawFrom(id, forbidden)
			t.invalidateDependents(entryNode(id))
		}
	}
}

// handedOver returns a Replaced note as it is to pass from one entry to another. A person's
// note names no channel, so it must be given one if it becomes a link.
func handedOver(note Note, from, to Entry) Note {
	if note.Source.Conversation == (chat.ConversationID{}) && from.Conversation.Channel != to.Conversation.Channel {
		note.Source.Conversation = from.Conversation
	}
	return note
}
