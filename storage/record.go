package storage

import (
	"cmp"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/storage/internal/kv"
)

// Arrival says how events reached Lorebot.
type Arrival uint8

// The ways of arriving.
const (
	Live     Arrival = iota // from the platform, catch-up included
	Imported                // from an export; these form a backlog, which is compacted only on request
)

// Outcome is what recording an event did.
type Outcome uint8

// The outcomes.
const (
	Ignored   Outcome = iota // not an event that the log records, or Lorebot's own message
	Stored                   // a new message
	Updated                  // a newer version of a message, a deletion, or a change to a channel
	Duplicate                // nothing new
	Erased                   // it was deleted, forgotten or expired before, and stays so
	Paused                   // first sight of a message that was said during a pause; only its id is kept
)

// Record applies events in order, in one transaction, and returns an outcome for each.
//
// # Messages
//
// Credentials are masked. The latest edit wins, and of two copies of one version
// the first stays. A version with the same text and details is a [Duplicate], of which only the
// edit time is noted. So is one that only adds previews or forwards, as when the platform
// unfurls a link: they are stored, and nothing is withdrawn. An edit keeps the message's place, author and Addressed flag,
// withdraws what derives from the old text (see [Store.Commit]), and makes the
// message pending again. An edit made during a pause deletes the old text and
// stores nothing. A deletion is final, even if it arrives before the message.
//
// A message is [Ignored] if its role is [chat.Self], if [Store.RecordAnswer] has seen
// its author, or if its id is empty or longer than 255 bytes. An unknown channel is
// created with an unknown audience. When AnswerIn is set and the outcome is [Stored]
// or [Paused], an [Ask] is stored too, which goes when the message is deleted.
//
// A [chat.ThreadTitled] is kept under [TitleID], by the rules for a message of its author's.
// A [Live] one renames the thread, as an edit would. An [Imported] one does not.
//
// # Files
//
// Each file of a stored message becomes an [Attachment]. Its passages go with the message,
// or with an edit that drops the file. [chat.FileDeleted] acts as such an edit of every
// message that has the file. It is final, even if it arrives before them.
//
// # Reactions
//
// The latest word on each wins, in any order of arrival. Those of Lorebot, to its answers,
// and to a message that is not stored are [Ignored]. None is added in a pause, and so a
// list can only take away from a message that a pause has followed. They outlast an edit,
// and go with their message. They withdraw no summary and make nothing pending, but a note
// that rests on one goes with it: see [Note.Reaction] and [Proposal].
//
// # Channels
//
// A [Live] description always wins, and sets [Channel.Live]. An [Imported] one only
// fills in a channel that was never described live: it never widens a known
// audience, and never blanks a known name, workspace or link. When a channel stops
// being public, is left, or is erased, the answers elsewhere that drew on it are
// withdrawn.
//
// [chat.ChannelLeft] sets [Channel.Left], once, and [chat.ChannelJoined] clears it.
// [chat.Connected] clears it for the listed channels. If the list is complete, it
// sets it for the other channels of their platform that were ever listed or joined,
// except direct ones and the private threads of listed channels.
//
// After [chat.ChannelMoved], all that was stored reads back under the new id. If the
// new id holds messages or entries already, the old channel counts as left instead.
// [chat.ConversationDeleted] erases as [Store.EraseConversation] does, up to now.
// Of a large conversation, Record deletes the first batch. The rest follow in the
// background, and [Store.Close] waits for them.
func (s *Store) Record(arrival Arrival, events []chat.Event) ([]Outcome, error) {
	return s.PrepareRecord(arrival, events)()
}

// PrepareRecord does the part of [Store.Record] that needs no transaction, which is to mask
// messages and find their terms, and returns a function that does the rest. An import thus
// prepares one batch while it stores another. The events must not change in between.
func (s *Store) PrepareRecord(arrival Arrival, events []chat.Event) (record func() ([]Outcome, error)) {
	prepared := make([]preparedMessage, len(events))
	for i, event := range events {
		if posted, ok := event.(chat.MessagePosted); ok {
			prepared[i] = s.prepare(posted.Message)
		}
	}
	return func() ([]Outcome, error) { return s.record(arrival, events, prepared) }
}

func (s *Store) record(arrival Arrival, events []chat.Event, prepared []preparedMessage) ([]Outcome, error) {
	outcomes := make([]Outcome, len(events))
	unfinished, _, err := s.firstBatch(func(t *txn) (erasures []erasureRecord) {
		for i, event := range events {
			switch e := event.(type) {
			case chat.MessagePosted:
				t.analyzed = prepared[i].analyzed
				outcomes[i] = t.post(e, prepared[i].record, arrival)
			case chat.ConversationDeleted:
				erasures = append(erasures, t.beginErasing(e.Conversation, s.clock.now())...)
				outcomes[i] = Updated
			default:
				outcomes[i] = t.apply(event, arrival)
			}
			t.withdrawInvalidated()
		}
		return erasures
	})
	if err != nil {
		return nil, err
	}
	if len(unfinished) > 0 {
		s.erasing.RLock()
		go func() {
			defer s.erasing.RUnlock()
			_, _ = s.laterBatches(unfinished) // After a failure, FinishErasures tries again and reports it.
		}()
	}
	return outcomes, nil
}

func (t *txn) apply(event chat.Event, arrival Arrival) Outcome {
	var changed bool
	switch e := event.(type) {
	case chat.ThreadTitled:
		return t.setTitle(e, arrival)
	case chat.MessageDeleted:
		if !usable(e.Message) {
			return Ignored
		}
		changed = t.deleteMessage(t.ensureChannel(e.Message.Channel), e.Message.ID)
	case chat.FileDeleted:
		changed = t.deleteFile(e)
	case chat.ReactionChanged:
		return t.changeReaction(e)
	case chat.ReactionsCleared:
		return t.clearReactions(e)
	case chat.ReactionsListed:
		return t.listReactions(e)
	case chat.ChannelDescribed:
		changed = t.describe(e.Channel, arrival)
	case chat.ChannelJoined:
		changed = t.join(e.Channel)
	case chat.ChannelLeft:
		changed = t.leave(t.channel(e.Channel))
	case chat.ChannelMoved:
		changed = t.move(e.From, e.To)
	case chat.Connected:
		changed = t.connect(e)
	default:
		return Ignored
	}
	if changed {
		return Updated
	}
	return Duplicate
}

// usable reports whether a message can be stored under its id. One that cannot is
// ignored, since failing would hold up the rest of its batch for ever.
func usable(ref chat.MessageRef) bool {
	return ref.Channel.ID != "" && ref.ID != "" && len(ref.ID) <= maxIDSize
}

// post stores a message, of which m is the masked record.
func (t *txn) post(event chat.MessagePosted, m messageRecord, arrival Arrival) Outcome {
	message := event.Message
	author := personID{message.Conversation.Channel.Platform, message.Author.ID}
	if !usable(message.Ref()) || max(len(message.Conversation.Thread), len(event.AnswerIn.Thread)) > maxIDSize ||
		message.Author.Role == chat.Self || t.person(author).Self {
		return Ignored
	}
	m.Conversation = t.ensureConversation(message.Conversation)
	m = t.withoutDeletedFiles(m)
	if arrival == Live {
		t.correctTimestamps(m, author)
	}
	m = t.withoutErasedForwards(author.platform, m)
	channel := t.channels.records[t.channelOf(m.Conversation)]
	switch seq, known := t.identity(channel.number, m.ID); {
	case known && seq == tombstone:
		return Erased
	case known && seq == idOnly:
		return Duplicate
	case known:
		return t.edit(t.indexedMessage(seq), m, arrival)
	case t.isBeforeCutoff(m) || t.isErased(author.platform, message.Author, m.Time):
		t.reviewExpiredSources(channel.number, m.ID, m.Edited)
		return Erased
	}
	t.addAsk(m, event.AnswerIn)
	if channel.pausedAt(m.Time) || m.Edited != 0 && channel.pausedAt(m.Edited) {
		t.setIdentity(channel.number, m.ID, idOnly)
		return Paused
	}
	queue := pendingBucket
	if arrival == Imported {
		queue = backlogBucket
	}
	t.addMessage(m, queue)
	t.attachFiles(m, arrival)
	if !message.Addressed {
		t.noteSpeaker(speaker{author, channel.number}, m.Time)
	}
	return Stored
}

func (t *txn) isBeforeCutoff(m messageRecord) bool {
	conversation := t.conversation(m.Conversation)
	return m.Time < max(conversation.Cutoff, t.channels.records[conversation.Channel].Cutoff)
}

func (t *txn) edit(old, version messageRecord, arrival Arrival) Outcome {
	if version.Edited < old.Edited || old.isAnswer() {
		return Duplicate
	}
	if details, onlyAdds := old.Extra.Details.unfurledBy(version.Extra.Details); onlyAdds && version.Text == old.Text {
		t.unfurl(old, version.Edited, details)
		return Duplicate
	}
	if version.Edited == old.Edited {
		return Duplicate
	}
	m := old
	m.Edited, m.Text, m.ReplyTo = version.Edited, version.Text, cmp.Or(version.ReplyTo, old.ReplyTo)
	m.Extra.Details = version.Extra.Details
	t.replaceMessage(old, m, arrival)
	return Updated
}

// replaceMessage puts a new version in the place of an old one. The reactions stay, and so
// does what was read of the files that both have.
func (t *txn) replaceMessage(old, m messageRecord, arrival Arrival) {
	queue := pendingBucket
	if arrival == Imported && t.in(backlogBucket).Has(old.position()) {
		queue = backlogBucket
	}
	channel := t.channels.records[t.channelOf(old.Conversation)]
	reactions, reacted := kv.Load[reactionsRecord](t.in(reactionsBucket), kv.SerialKey(old.seq))
	t.removeVersion(old)
	t.reviewExpiredSources(channel.number, m.ID, kv.Forever)
	if m.Edited != old.Edited && channel.pausedAt(m.Edited) {
		t.detachFiles(old, nil)
		t.setIdentity(channel.number, m.ID, idOnly)
		return
	}
	t.detachFiles(old, attachedFiles(m))
	if seq := t.addMessage(m, queue); reacted {
		kv.Save(t.in(reactionsBucket), kv.SerialKey(seq), reactions)
	}
	t.attachFiles(m, arrival)
}

// unfurl notes a version that has all of the stored one, and at most some more forwards and previews.
func (t *txn) unfurl(m messageRecord, edited timestamp, details detailsRecord) {
	old, isLater := m.Extra.Details, edited > m.Edited
	m.Edited = edited
	if len(details.Forwards) > len(old.Forwards) || len(details.Previews) > len(old.Previews) {
		t.setDetails(m, details)
	} else if isLater {
		kv.Save(t.in(messagesBucket), kv.SerialKey(m.seq), m)
	}
}

// deleteMessage deletes a message, known or not, and reports whether that is news.
func (t *txn) deleteMessage(channel channelNumber, id chat.MessageID) bool {
	seq, known := t.identity(channel, id)
	if known && seq == tombstone {
		return false
	}
	if m, found := t.message(seq); found {
		t.removeMessage(m)
	}
	t.setIdentity(channel, id, tombstone)
	t.in(asksBucket).Delete(identityKey(channel, id))
	t.reviewExpiredSources(channel, id, kv.Forever)
	return true
}
