package storage

import (
	"cmp"
	"slices"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/storage/internal/kv"
)

// A mark is dropped when compaction has got this far past it, or this many marks past it.
const (
	proposalLifetime = 14 * 24 * time.Hour
	mostProposals    = 20
)

// Proposal is a message that is marked as awaiting a decision. The mark holds no text,
// and goes when the message is edited or deleted.
type Proposal struct {
	Message
	// Reacted is when its reactions last changed, if a model has yet to read them; or zero.
	Reacted time.Time
}

// Reading is what a model made of a message and its reactions, as part of a [Change].
type Reading struct {
	Message Seq
	// Reactions are those that the model was shown. What has changed since is treated as
	// if it changed after the commit.
	Reactions Reactions
	// Open marks the message as a [Proposal]. Otherwise it loses any mark.
	Open bool
}

type proposalRecord struct {
	_ struct{} `cbor:",toarray"`
	// Touched is the time of the message, or of the latest change to its reactions.
	Touched timestamp
	// Unread is set if a model should read those.
	Unread bool
}

// Proposals returns a channel's marked messages, those of its threads included, oldest first.
func (s *Store) Proposals(channel chat.ChannelID) ([]Proposal, error) {
	return read(s, func(t *txn) (all []Proposal) {
		marks := t.in(proposalsBucket)
		for k, value := range marks.Scan(channelKey(t.channels.numbers[channel])) {
			proposal := Proposal{Message: t.publicMessage(t.indexedMessage(Seq(k.FinalSerial())))}
			if mark := kv.Decode[proposalRecord](marks, k, value); mark.Unread {
				proposal.Reacted = mark.Touched.Time()
			}
			all = append(all, proposal)
		}
		return all
	})
}

// WithUnreadReactions returns the conversations that have a [Proposal] with unread reactions, by channel.
func (s *Store) WithUnreadReactions() ([]chat.ConversationID, error) {
	return read(s, func(t *txn) (all []chat.ConversationID) {
		marks := t.in(proposalsBucket)
		for k, value := range marks.Scan(nil) {
			if kv.Decode[proposalRecord](marks, k, value).Unread {
				all = append(all, t.conversationID(t.indexedMessage(Seq(k.FinalSerial())).Conversation))
			}
		}
		return slices.Compact(all)
	})
}

// ReopenProposal takes back the notes that rest on a reaction to a message, as removing the
// reaction would, and marks the message to be read again.
func (s *Store) ReopenProposal(message Seq) error {
	return s.write(func(t *txn) {
		if m, found := t.message(message); found {
			for _, emoji := range t.settlingReactions(m) {
				for _, entry := range t.citingEntries(m) {
					t.takeBack(entry.ID, m, emoji)
				}
			}
			t.markProposal(m, 0, true)
		}
	})
}

func (t *txn) proposalKey(m messageRecord) key {
	return channelKey(t.channelOf(m.Conversation)).Timestamp(m.Time).Serial(uint64(m.seq))
}

func (t *txn) markProposal(m messageRecord, touched timestamp, unread bool) {
	old, _ := kv.Load[proposalRecord](t.in(proposalsBucket), t.proposalKey(m))
	kv.Save(t.in(proposalsBucket), t.proposalKey(m), proposalRecord{Touched: max(old.Touched, m.Time, touched), Unread: unread})
}

func (t *txn) dropProposal(m messageRecord) {
	if k := t.proposalKey(m); t.in(proposalsBucket).Has(k) {
		t.in(proposalsBucket).Delete(k)
	}
}

// commitReadings stores a change's marks, once its entries are stored.
func (t *txn) commitReadings(readings []Reading) {
	newest := map[channelNumber]timestamp{}
	for _, reading := range readings {
		m, found := t.message(reading.Message)
		if !found {
			continue
		}
		if reading.Open {
			t.markProposal(m, 0, false)
		} else {
			t.dropProposal(m)
		}
		t.reviewReactions(m, reading.Reactions, t.reactionCounts(m.seq), 0)
		channel := t.channelOf(m.Conversation)
		newest[channel] = max(newest[channel], m.Time)
	}
	for channel, reached := range newest {
		t.dropOldProposals(channel, reached)
	}
}

// dropOldProposals goes by the time that compaction has reached, and not by the clock,
// so that an import or a rebuild sees the marks that the team's own time would have left.
func (t *txn) dropOldProposals(channel channelNumber, reached timestamp) {
	marks, kept := t.in(proposalsBucket), 0
	for _, k := range slices.Backward(marks.Keys(channelKey(channel))) {
		mark := kv.MustLoad[proposalRecord](marks, k)
		if mark.Unread || mark.Touched > reached {
			continue
		}
		if kept++; kept > mostProposals || mark.Touched.Time().Add(proposalLifetime).Before(reached.Time()) {
			marks.Delete(k)
		}
	}
}

// reviewReactions follows up a change to a message's reactions. The notes that rest on
// one that is gone are taken back. A model is to read the message again if it is an open
// proposal, or if another reaction has caught up with the one that settled it. A link is
// taken back then too, since the model is shown only the standing entries of other channels.
func (t *txn) reviewReactions(m messageRecord, before, after Reactions, at timestamp) {
	if slices.Equal(before, after) {
		return
	}
	settling := t.settlingReactions(m)
	mark, marked := kv.Load[proposalRecord](t.in(proposalsBucket), t.proposalKey(m))
	unread := mark.Unread || marked && len(settling) == 0
	for _, emoji := range settling {
		decisive, gone := t.isDecisive(m, emoji), after.Count(emoji) == 0
		challenged := decisive && isChallenged(emoji, before, after)
		for _, entry := range t.citingEntries(m) {
			if gone || challenged && entry.Conversation.Channel != t.refOf(m).Channel {
				t.takeBack(entry.ID, m, emoji)
			}
		}
		marked = marked || decisive && gone
		unread = unread || challenged
	}
	if marked || unread {
		t.markProposal(m, at, unread && len(after) > 0)
	}
}

// isChallenged reports whether a change has made another reaction draw level with an emoji, or pass it.
func isChallenged(emoji chat.Emoji, before, after Reactions) bool {
	return slices.ContainsFunc(after, func(rival ReactionCount) bool {
		was, is := cmp.Compare(before.Count(rival.Emoji), before.Count(emoji)), cmp.Compare(rival.Count, after.Count(emoji))
		return is >= 0 && is > was
	})
}

// settlingReactions returns the reactions to a message that notes rest on.
func (t *txn) settlingReactions(m messageRecord) (all []chat.Emoji) {
	for _, entry := range t.citingEntries(m) {
		for _, note := range entry.Notes {
			if note.RestsOnReactionTo(t.refOf(m)) {
				all = append(all, chat.Emoji(note.Reaction))
			}
		}
	}
	return distinct(all)
}

// isDecisive reports whether taking a reaction back would undo more than a note that people agreed.
func (t *txn) isDecisive(m messageRecord, emoji chat.Emoji) bool {
	return slices.ContainsFunc(t.citingEntries(m), func(entry Entry) bool {
		return slices.ContainsFunc(entry.Notes, func(note Note) bool {
			standsAnyway := note.Act == Agreed || entry.Source == m.ID && isTakenUp(entry)
			return note.Reaction == string(emoji) && note.RestsOnReactionTo(t.refOf(m)) && !standsAnyway
		})
	})
}

// citingEntries returns the entries that cite a message, those of other channels included.
func (t *txn) citingEntries(m messageRecord) []Entry {
	return convert(t.citing(t.channelOf(m.Conversation), m.ID), t.indexedEntry)
}

func (t *txn) refOf(m messageRecord) chat.MessageRef {
	return chat.MessageRef{Channel: t.conversationID(m.Conversation).Channel, ID: m.ID}
}

// takeBack removes an entry's notes that rest on one reaction to a message. No text was deleted,
// so nothing is compacted again: what repeats those notes stays, and comes to rest on their
// messages. An entry that people have since taken up in words keeps all but their agreement.
func (t *txn) takeBack(id EntryID, m messageRecord, emoji chat.Emoji) {
	old := t.indexedEntry(id)
	rests := func(note Note) bool { return note.Reaction == string(emoji) && note.RestsOnReactionTo(t.refOf(m)) }
	if !slices.ContainsFunc(old.Notes, rests) {
		return
	}
	entry := old
	entry.Notes = slices.Clone(old.Notes)
	if statement, _ := old.Latest(Stated); rests(statement) && isTakenUp(old) {
		for i, note := range entry.Notes {
			if note.Act != Agreed && rests(note) {
				entry.Notes[i].Reaction = ""
			}
		}
	}
	entry.Notes = slices.DeleteFunc(entry.Notes, rests)
	// The reasons for a change go with the change.
	if !slices.ContainsFunc(entry.Notes, func(note Note) bool { return note.Source.Message == m.ID && note.Act.isChange() }) {
		entry.Notes = slices.DeleteFunc(entry.Notes, func(note Note) bool { return note.About == m.ID })
	}
	entry.Notes = withoutOrphans(old, entry)
	var sources []Seq
	for _, note := range lostNotes(old, entry) {
		sources = append(sources, note.Basis...)
	}
	for _, dependent := range t.dependents(entryNode(id)) {
		t.extendBasis(dependent, sources)
	}
	t.saveEntry(old, entry)
	t.releasePredecessors(old, entry)
}

// isTakenUp reports whether something said after an entry's statement agrees to it or builds on it.
func isTakenUp(entry Entry) bool {
	statement, _ := entry.Latest(Stated)
	return slices.ContainsFunc(entry.Notes, func(note Note) bool {
		return note.At.After(statement.At) && note.Reaction == "" && note.Act != Explained && note.Act != Proposed
	})
}
