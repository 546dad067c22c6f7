package storage

import (
	"time"

	"github.com/lorebot/lorebot/chat"
)

// EraseUser deletes all that a user said on a platform up to a time, with what
// derives from it and their own notes. None of it can be recorded again. It reads
// the whole log, which has no index by author.
func (s *Store) EraseUser(platform chat.Platform, user chat.UserID, upTo time.Time) (messages int, err error) {
	return s.writeCounting(func(t *txn) int { return t.eraseUser(personID{platform, user}, stampOf(upTo)+1) })
}

// EraseConversation deletes a thread, or a channel with its threads, private ones
// included: messages, entries, summaries and people's notes. Neither those messages
// nor anything else said there up to the given time can be recorded again.
func (s *Store) EraseConversation(id chat.ConversationID, upTo time.Time) (messages int, err error) {
	return s.writeCounting(func(t *txn) int { return t.eraseConversation(id, stampOf(upTo)+1) })
}

// writeCounting is write for work that counts the messages that it deletes.
func (s *Store) writeCounting(work func(*txn) int) (messages int, err error) {
	if err := s.write(func(t *txn) { messages = work(t) }); err != nil {
		return 0, err
	}
	return messages, nil
}

func (t *txn) eraseUser(id personID, horizon stamp) int {
	person := t.person(id)
	person.Horizon = max(person.Horizon, horizon)
	t.savePerson(id, person)
	isTheirs := func(channel channelNumber, user chat.UserID, at stamp) bool {
		return user == id.user && at < horizon && t.channels.records[channel].ID.Platform == id.platform
	}

	var theirs []Seq
	log := t.in(messagesBucket)
	for k, value := range log.scan(nil) {
		// The first test spares most messages the look-up of their conversation.
		m := decode[messageRecord](log, k, value)
		if m.Author.ID == id.user && isTheirs(t.channelOf(m.Conversation), m.Author.ID, m.Time) {
			theirs = append(theirs, Seq(k.finalSerial()))
		}
	}
	t.deleteMessages(theirs)

	for _, k := range t.in(relicsBucket).keys(nil) {
		if relic := follow[relicRecord](t.in(relicsBucket), k); isTheirs(channelNumber(k.numberAt(0)), relic.Author, relic.Time) {
			t.withdrawRelic(k, relic)
		}
	}
	for _, channel := range t.allChannels() {
		t.withdrawNotes(t.entriesOf(channel.number), func(note Note) bool { return isTheirs(channel.number, note.By.ID, stampOf(note.At)) })
	}
	for _, k := range t.in(spokeBucket).keys(t.personKey(id)) {
		if follow[stamp](t.in(spokeBucket), k) < horizon {
			t.in(spokeBucket).delete(k)
		}
	}
	return len(theirs)
}

// deleteMessages deletes one message at a time, so that a chain of replaced entries
// closes over each gap.
func (t *txn) deleteMessages(seqs []Seq) {
	for _, seq := range seqs {
		if m, found := t.message(seq); found {
			t.deleteMessage(t.channelOf(m.Conversation), m.ID)
			t.withdrawDoomed()
		}
	}
}

func (t *txn) eraseConversation(id chat.ConversationID, horizon stamp) (messages int) {
	if id.Channel.ID == "" || len(id.Thread) > maxIDSize {
		return 0
	}
	if id.IsThread() {
		thread := t.editConversation(t.ensureConversation(id))
		thread.Horizon = max(thread.Horizon, horizon)
		return t.empty(thread.Channel, []*conversationRecord{thread})
	}
	for _, c := range append(t.privateThreads(id.Channel), t.channels.records[t.ensureChannel(id.Channel)]) {
		channel := t.editChannel(c.number)
		channel.Horizon = max(channel.Horizon, horizon)
		t.doomDependents(channelNode(c.number))
		messages += t.empty(c.number, t.conversationsOf(c.number))
	}
	return messages
}

// empty deletes all that some of a channel's conversations hold.
func (t *txn) empty(channel channelNumber, conversations []*conversationRecord) int {
	emptied := map[conversationNumber]bool{}
	var seqs []Seq
	for _, c := range conversations {
		emptied[c.number] = true
		seqs = append(seqs, t.seqsBefore(c.number, forever)...)
		t.doomed = append(t.doomed, convert(t.roots(c.number), summaryNode)...)
	}
	t.deleteMessages(seqs)
	t.closeAsks(channel, func(ask askRecord) bool { return emptied[ask.AskedIn] || emptied[ask.AnswerIn] })
	for _, id := range t.entriesOf(channel) {
		if entry := t.indexedEntry(id); emptied[t.findConversation(entry.Conversation)] {
			t.removeEntry(entry)
		}
	}
	for _, k := range t.in(relicsBucket).keys(channelKey(channel)) {
		if relic := follow[relicRecord](t.in(relicsBucket), k); emptied[relic.Conversation] {
			t.withdrawRelic(k, relic)
		}
	}
	return len(seqs)
}

func (t *txn) seqsBefore(conversation conversationNumber, before stamp) []Seq {
	return serials[Seq](t.positions(orderBucket, conversation, 0, before, false))
}
