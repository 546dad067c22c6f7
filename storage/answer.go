package storage

import (
	"cmp"
	"slices"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/storage/internal/kv"
)

// Ask is a message that awaits its answer.
type Ask struct {
	Message  chat.MessageRef
	AnswerIn chat.ConversationID
	Time     time.Time
	// Command is the message itself, if [Store.RecordCommand] stored the ask.
	Command chat.Message
}

type askRecord struct {
	AnswerIn conversationNumber `cbor:"1,keyasint"`
	Time     timestamp          `cbor:"2,keyasint"`
	// AskedIn lets the ask go with its thread even if the message was never stored.
	AskedIn conversationNumber `cbor:"3,keyasint"`
	Command *messageRecord     `cbor:"4,keyasint,omitempty"`
}

// answerRecord says what one of Lorebot's messages rests on.
type answerRecord struct {
	Basis basisRecord `cbor:"1,keyasint"`
	// Channels lists the other channels that the basis comes from.
	Channels []channelNumber `cbor:"2,keyasint,omitempty"`
}

func (a answerRecord) nodes() []node {
	return append(a.Basis.nodes(), convert(a.Channels, channelNode)...)
}

// Asks returns the messages that await an answer, oldest first.
func (s *Store) Asks() ([]Ask, error) {
	return read(s, func(t *txn) (asks []Ask) {
		b := t.in(asksBucket)
		for k, value := range b.Scan(nil) {
			record := kv.Decode[askRecord](b, k, value)
			asks = append(asks, Ask{
				Message:  chat.MessageRef{Channel: t.channels.records[k.NumberAt(0)].ID.id(), ID: messageIDIn(k)},
				AnswerIn: t.conversationID(record.AnswerIn),
				Time:     record.Time.Time(),
				Command:  t.command(record),
			})
		}
		slices.SortStableFunc(asks, func(a, b Ask) int {
			return cmp.Or(a.Time.Compare(b.Time), compareIDs(a.Message.ID, b.Message.ID))
		})
		return asks
	})
}

// CloseAsk marks a message as needing no further answer.
func (s *Store) CloseAsk(message chat.MessageRef) error {
	return s.write(func(t *txn) { t.closeAsk(message) })
}

// RecordAnswer closes an ask, if there is one, and logs Lorebot's answer, which is
// pending like any message but never indexed. The answer is withdrawn (deleted, with
// a tombstone) when anything in basis is.
//
// The answer is left out, and that is no error, if some of basis is gone already,
// if its channel is paused, or if it drew on another channel and no longer may.
func (s *Store) RecordAnswer(ask chat.MessageRef, answer chat.Message, basis Basis) error {
	return s.write(func(t *txn) {
		t.closeAsk(ask)
		if answer.Author.Role == chat.Self && answer.Author.ID != "" {
			t.savePerson(personID{answer.Conversation.Channel.Platform, answer.Author.ID}, personRecord{Self: true})
		}
		if usable(answer.Ref()) {
			answer.Author.Role = chat.Self
			t.addAnswer(t.messageRecordOf(answer), basisRecordOf(basis))
		}
	})
}

// HasAll reports whether all of a basis is still there, unedited.
func (s *Store) HasAll(basis Basis) (bool, error) {
	return read(s, func(t *txn) bool {
		_, whole := t.channelsBehind(basisRecordOf(basis))
		return whole
	})
}

func (t *txn) addAsk(m messageRecord, answerIn chat.ConversationID) {
	if n := t.ensureConversation(answerIn); n != 0 {
		record := askRecord{AnswerIn: n, Time: m.Time, AskedIn: m.Conversation}
		kv.Save(t.in(asksBucket), identityKey(t.channelOf(m.Conversation), m.ID), record)
	}
}

func (t *txn) closeAsk(message chat.MessageRef) {
	channel := cmp.Or(t.channels.numbers[message.Channel], t.channels.former[message.Channel])
	t.in(asksBucket).Delete(identityKey(channel, message.ID))
}

// closeAsks closes those of a channel's asks that match.
func (t *txn) closeAsks(channel channelNumber, matches func(askRecord) bool) {
	asks := t.in(asksBucket)
	for _, k := range asks.Keys(channelKey(channel)) {
		if matches(kv.MustLoad[askRecord](asks, k)) {
			asks.Delete(k)
		}
	}
}

func (t *txn) addAnswer(m messageRecord, basis basisRecord) {
	channel := t.channels.records[t.channelOf(m.Conversation)]
	if seq, known := t.identity(channel.number, m.ID); known {
		earlier, found := t.message(seq)
		if !found {
			return
		}
		// A second try at the answer took over the first one's message.
		t.removeMessage(earlier)
		t.withdrawInvalidated()
	}
	sources, whole := t.channelsBehind(basis)
	sources = slices.DeleteFunc(sources, func(n channelNumber) bool { return n == channel.number })
	closed := slices.ContainsFunc(sources, func(n channelNumber) bool {
		return !t.channels.records[n].forRule().IsPublic() || !channel.forRule().MayShowPublic()
	})
	if !whole || closed || channel.paused() || channel.pausedAt(m.Time) || t.isBeforeCutoff(m) {
		return
	}
	t.setAnswerBasis(t.addMessage(m, pendingBucket), answerRecord{Basis: basis, Channels: sources})
}

// channelsBehind returns the channels that a basis comes from, and whether all of it still exists.
func (t *txn) channelsBehind(basis basisRecord) (channels []channelNumber, whole bool) {
	for _, n := range basis.nodes() {
		conversation, found := t.locate(n)
		if !found {
			return nil, false
		}
		channels = append(channels, t.channelOf(conversation))
	}
	return distinct(channels), true
}

func (t *txn) setAnswerBasis(seq Seq, answer answerRecord) {
	kv.Save(t.in(answersBucket), kv.SerialKey(seq), answer)
	t.link(messageNode(seq), answer.nodes(), true)
}

func (t *txn) dropAnswerBasis(seq Seq) answerRecord {
	answer := kv.MustLoad[answerRecord](t.in(answersBucket), kv.SerialKey(seq))
	t.in(answersBucket).Delete(kv.SerialKey(seq))
	t.link(messageNode(seq), answer.nodes(), false)
	return answer
}
