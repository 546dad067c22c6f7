package storage

import (
	"fmt"
	"iter"
	"math"
	"slices"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/storage/internal/kv"
)

// Message returns the present version of a message, or [ErrNotFound].
func (s *Store) Message(ref chat.MessageRef) (Message, error) {
	message, err := read(s, func(t *txn) Message {
		seq, _ := t.identity(t.channels.numbers[ref.Channel], ref.ID)
		if m, found := t.message(seq); found {
			return t.publicMessage(m)
		}
		return Message{}
	})
	if err == nil && message.Seq == 0 {
		err = fmt.Errorf("message %s of %s: %w", ref.ID, ref.Channel, ErrNotFound)
	}
	return message, err
}

// Range selects messages of a conversation by time. Zero bounds are open; both are exclusive.
type Range struct {
	After, Before time.Time
	Limit         int  // zero for no limit
	Newest        bool // take the newest Limit, not the oldest
}

// Messages returns a conversation's messages, oldest first. The order is by time,
// then by id (shorter first), never by arrival.
func (s *Store) Messages(conversation chat.ConversationID, r Range) ([]Message, error) {
	return read(s, func(t *txn) []Message { return t.selectMessages(conversation, r, orderBucket) })
}

// PendingQuery selects pending messages.
type PendingQuery struct {
	Backlog bool // include the backlog
	Limit   int  // zero for no limit
	Newest  bool // take the newest Limit, not the oldest
}

// Pending returns a conversation's pending messages in the order of [Store.Messages].
func (s *Store) Pending(conversation chat.ConversationID, q PendingQuery) ([]Message, error) {
	queues := []kv.BucketID{pendingBucket}
	if q.Backlog {
		queues = append(queues, backlogBucket)
	}
	return read(s, func(t *txn) []Message {
		return t.selectMessages(conversation, Range{Limit: q.Limit, Newest: q.Newest}, queues...)
	})
}

// LeftToRebuild returns the oldest messages of a conversation that are pending, backlog
// included, or that an outdated summary covers. A limit of zero is none.
func (s *Store) LeftToRebuild(conversation chat.ConversationID, limit int) ([]Message, error) {
	return read(s, func(t *txn) []Message {
		n := t.findConversation(conversation)
		if n == 0 {
			return nil
		}
		limit, last := orUnlimited(limit), t.lastOutdated(n)
		selected := t.take(nil, func(yield func(key, []byte) bool) {
			for k, summary := range t.in(orderBucket).Scan(conversationKey(n)) {
				if (len(summary) == 0 || SummaryID(key(summary).SerialAt(0)) <= last) && !yield(k, summary) {
					return
				}
			}
		}, limit)
		slices.SortFunc(selected, compareMessages)
		return convert(selected[:min(limit, len(selected))], t.publicMessage)
	})
}

// Around returns, for each message, the stretch of its conversation from n messages
// before it to n after, itself included; nil if it is gone.
func (s *Store) Around(messages []Message, n int) ([][]Message, error) {
	return read(s, func(t *txn) [][]Message {
		return convert(messages, func(m Message) []Message { return t.around(m.Seq, max(n, 0)) })
	})
}

func (t *txn) around(seq Seq, n int) []Message {
	centre, found := t.message(seq)
	if !found {
		return nil
	}
	order, prefix := t.in(orderBucket), conversationKey(centre.Conversation)
	start := conversationKey(centre.Conversation).Timestamp(centre.Time)
	stretch := t.take(make([]messageRecord, 0, 8), order.Descend(prefix, start), n)
	after := 0
	var last timestamp
	for k := range order.Ascend(prefix, start) {
		at := timeIn(k)
		if at != centre.Time {
			if after++; after > n && at != last {
				break
			}
		}
		last = at
		if other := Seq(k.FinalSerial()); other != seq {
			stretch = append(stretch, t.indexedMessage(other))
		}
	}
	stretch = slices.DeleteFunc(stretch, messageRecord.isTitle)
	slices.SortFunc(stretch, compareMessages)
	i, _ := slices.BinarySearchFunc(stretch, centre, compareMessages)
	stretch = slices.Insert(stretch, i, centre)
	return convert(stretch[max(i-n, 0):i+1+min(n, len(stretch)-i-1)], t.publicMessage)
}

// selectMessages merges a range of each of the buckets, which are keyed by position.
func (t *txn) selectMessages(id chat.ConversationID, r Range, buckets ...kv.BucketID) []Message {
	conversation := t.findConversation(id)
	from, before := timestamp(0), kv.Forever
	if !r.After.IsZero() {
		from = kv.TimestampOf(r.After) + 1
	}
	if !r.Before.IsZero() {
		before = kv.TimestampOf(r.Before)
	}
	limit := orUnlimited(r.Limit)
	var selected []messageRecord
	for _, b := range buckets {
		selected = t.take(selected, t.positions(b, conversation, from, before, r.Newest), limit)
	}
	slices.SortFunc(selected, compareMessages)
	limit = min(limit, len(selected))
	if r.Newest {
		return convert(selected[len(selected)-limit:], t.publicMessage)
	}
	return convert(selected[:limit], t.publicMessage)
}

// positions yields a conversation's rows from one time up to, but not including, another.
func (t *txn) positions(b kv.BucketID, conversation conversationNumber, from, before timestamp, backwards bool) iter.Seq2[key, []byte] {
	prefix := conversationKey(conversation)
	rows := t.in(b).Ascend(prefix, conversationKey(conversation).Timestamp(from))
	if backwards {
		rows = t.in(b).Descend(prefix, conversationKey(conversation).Timestamp(before))
	}
	return func(yield func(key, []byte) bool) {
		for k, value := range rows {
			if at := timeIn(k); at < from || at >= before || !yield(k, value) {
				return
			}
		}
	}
}

// take appends the messages of the first n rows, and of any further rows with the
// same time as the last. Keys leave out the id, to stay short, so only the messages
// themselves can break such a tie. A thread's title is passed over.
func (t *txn) take(messages []messageRecord, rows iter.Seq2[key, []byte], n int) []messageRecord {
	last := kv.Forever
	for k := range rows {
		at := timeIn(k)
		if n <= 0 && at != last {
			break
		}
		if m := t.indexedMessage(Seq(k.FinalSerial())); !m.isTitle() {
			messages, last = append(messages, m), at
			n--
		}
	}
	return messages
}

func orUnlimited(limit int) int {
	if limit <= 0 {
		return math.MaxInt
	}
	return limit
}
