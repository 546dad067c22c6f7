package storage

import (
	"cmp"
	"slices"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/storage/internal/kv"
)

// Conversation counts what one conversation holds.
type Conversation struct {
	ID       chat.ConversationID
	Messages int
	Bytes    int       // of message text
	Last     time.Time // of the newest message
	// Pending counts the messages that are neither covered nor skipped, and Backlog those of them
	// that are compacted only on request: imported ones, and those whose summaries were
	// withdrawn in large numbers.
	Pending, Backlog int
	// PendingBytes is the text of the pending messages that are not backlog.
	PendingBytes int
}

type conversationRecord struct {
	_      struct{} `cbor:",toarray"`
	number conversationNumber
	// lostNewest is set when this transaction has deleted the newest message, so that Last is stale.
	lostNewest bool

	Channel channelNumber
	Thread  chat.MessageID
	// Cutoff is the time before which everything was erased.
	Cutoff timestamp
	Last   timestamp
	Counts countsRecord
}

type countsRecord struct {
	_                                               struct{} `cbor:",toarray"`
	Messages, Bytes, Pending, Backlog, PendingBytes int
}

// conversationSet holds the records that one transaction has used.
type conversationSet struct {
	records map[conversationNumber]*conversationRecord
	// numbers spares a batch of messages a look-up for each.
	numbers map[threadID]conversationNumber
	// before holds the changed ones as they started.
	before map[conversationNumber]conversationRecord
}

// maxCachedConversations bounds the records that a pass over the whole file remembers.
const maxCachedConversations = 1 << 16

// trim forgets the records if there are many, unless some have been changed.
func (s *conversationSet) trim() {
	if len(s.records) > maxCachedConversations && len(s.before) == 0 {
		clear(s.records)
		clear(s.numbers)
	}
}

type threadID struct {
	channel channelNumber
	thread  chat.MessageID // empty for the channel's own conversation
}

// The waiting bucket lists a conversation under the first of these that it has.
const (
	waitingLive    = 'l'
	waitingBacklog = 'b'
)

// Conversation returns one conversation's counts, which are zero for an unknown one.
func (s *Store) Conversation(id chat.ConversationID) (Conversation, error) {
	return read(s, func(t *txn) Conversation {
		if n := t.findConversation(id); n != 0 {
			return t.publicConversation(t.conversation(n))
		}
		return Conversation{ID: id}
	})
}

// Conversations returns a channel's conversations that hold messages: its own, and
// then its threads. It reads them all: for their sums, use [Store.ChannelCounts].
func (s *Store) Conversations(channel chat.ChannelID) ([]Conversation, error) {
	return read(s, func(t *txn) (conversations []Conversation) {
		for _, c := range t.conversationsOf(t.channels.numbers[channel]) {
			if c.Counts.Messages > 0 {
				conversations = append(conversations, t.publicConversation(c))
			}
		}
		return conversations
	})
}

// Waiting returns the conversations with pending messages, grouped by channel.
// Without backlog it leaves out those that have only backlog, and its cost does not
// depend on them or on the size of the store.
func (s *Store) Waiting(backlog bool) ([]Conversation, error) {
	return read(s, func(t *txn) []Conversation {
		prefix := key{waitingLive}
		if backlog {
			prefix = nil
		}
		var waiting []*conversationRecord
		for k := range t.in(waitingBucket).Scan(prefix) {
			waiting = append(waiting, t.conversation(conversationNumber(k.NumberAt(1))))
		}
		slices.SortFunc(waiting, func(a, b *conversationRecord) int {
			return cmp.Or(cmp.Compare(a.Channel, b.Channel), compareIDs(a.Thread, b.Thread))
		})
		return convert(waiting, t.publicConversation)
	})
}

func (t *txn) publicConversation(c *conversationRecord) Conversation {
	return Conversation{
		ID:           t.conversationID(c.number),
		Messages:     c.Counts.Messages,
		Bytes:        c.Counts.Bytes,
		Last:         c.Last.Time(),
		Pending:      c.Counts.Pending,
		Backlog:      c.Counts.Backlog,
		PendingBytes: c.Counts.PendingBytes,
	}
}

// conversationID returns the zero id for number 0.
func (t *txn) conversationID(n conversationNumber) chat.ConversationID {
	if n == 0 {
		return chat.ConversationID{}
	}
	c := t.conversation(n)
	return t.channels.records[c.Channel].ID.id().Thread(c.Thread)
}

// findConversation returns a conversation's number, or 0, under which no index has rows.
func (t *txn) findConversation(id chat.ConversationID) conversationNumber {
	return t.findThread(t.channels.numbers[id.Channel], id.Thread)
}

func (t *txn) findThread(channel channelNumber, thread chat.MessageID) conversationNumber {
	id := threadID{channel, thread}
	n := t.conversations.numbers[id]
	if n != 0 {
		return n
	}
	if value, found := t.in(threadsBucket).Get(channelKey(channel).Bytes(packID(thread))); found {
		n = conversationNumber(key(value).NumberAt(0))
		t.conversations.numbers[id] = n
	}
	return n
}

// ensureConversation returns a conversation's number, creating it and its channel
// if need be. The zero id has number 0.
func (t *txn) ensureConversation(id chat.ConversationID) conversationNumber {
	if id == (chat.ConversationID{}) {
		return 0
	}
	channel := t.ensureChannel(id.Channel)
	if n := t.findThread(channel, id.Thread); n != 0 {
		return n
	}
	t.state.LastConversation++
	n := t.state.LastConversation
	t.in(threadsBucket).Put(channelKey(channel).Bytes(packID(id.Thread)), conversationKey(n))
	t.conversations.records[n] = &conversationRecord{number: n, Channel: channel, Thread: id.Thread}
	t.editConversation(n)
	return n
}

// conversation returns a record, which must not be changed.
func (t *txn) conversation(n conversationNumber) *conversationRecord {
	c := t.conversations.records[n]
	if c == nil {
		conversations, k := t.in(conversationsBucket), conversationKey(n)
		c = new(conversationRecord)
		if value, _ := conversations.Get(k); !c.readQuickly(value) || !c.hasValidReferences(t, k) {
			*c = kv.MustLoad[conversationRecord](conversations, k)
		}
		c.number = n
		t.conversations.records[n] = c
	}
	return c
}

func (t *txn) editConversation(n conversationNumber) *conversationRecord {
	c := t.conversation(n)
	if _, changed := t.conversations.before[n]; !changed {
		t.conversations.before[n] = *c
	}
	return c
}

func (t *txn) conversationsOf(channel channelNumber) (conversations []*conversationRecord) {
	for _, value := range t.in(threadsBucket).Scan(channelKey(channel)) {
		conversations = append(conversations, t.conversation(conversationNumber(key(value).NumberAt(0))))
	}
	return conversations
}

// flushConversations writes the changed records, and brings the waiting lists and the totals
// of the channels and the file into line with them. So it comes before flushChannels.
func (t *txn) flushConversations() {
	for n, old := range t.conversations.before {
		c, before := t.conversation(n), old.Counts
		if c.lostNewest {
			c.Last = 0
			for k := range t.in(orderBucket).Scan(conversationKey(n)) {
				c.Last = timeIn(k)
			}
		}
		kv.Save(t.in(conversationsBucket), conversationKey(n), c)

		if was, is := before.waiting(), c.Counts.waiting(); was != is {
			t.in(waitingBucket).Delete(key{was}.Number(uint32(n)))
			t.in(waitingBucket).Mark(key{is}.Number(uint32(n)), is != 0)
		}
		t.recount(&old, c)
		t.state.Conversations += min(c.Counts.Messages, 1) - min(before.Messages, 1)
		t.state.Messages += c.Counts.Messages - before.Messages
		t.state.Pending += c.Counts.Pending - before.Pending
		t.state.Backlog += c.Counts.Backlog - before.Backlog
	}
}

// waiting returns the conversation's tag in the waiting bucket, or 0.
func (c countsRecord) waiting() byte {
	switch {
	case c.Pending > c.Backlog:
		return waitingLive
	case c.Backlog > 0:
		return waitingBacklog
	default:
		return 0
	}
}
