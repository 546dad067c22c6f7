package storage

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/storage/internal/kv"
)

// A channel may have tens of thousands of threads. Two things spare a reader from visiting
// them all: the channel's record has the sums of their counts, and the waiting-threads
// bucket lists those with pending messages by the time of their newest message.

// ChannelCounts adds up what a channel and its threads hold.
type ChannelCounts struct {
	// Conversations counts those that hold messages. The rest are as in [Conversation].
	Conversations, Messages, Bytes, Pending int
}

// ChannelCounts returns the counts of a channel, which are zero for an unknown one. It is served from memory.
func (s *Store) ChannelCounts(id chat.ChannelID) (ChannelCounts, error) {
	return read(s, func(t *txn) ChannelCounts {
		var sums sumsRecord
		switch channel := t.channel(id); {
		case channel == nil:
		case t.tx.Version() >= format2:
			sums = channel.Sums
		default:
			for _, c := range t.conversationsOf(channel.number) {
				sums.add(c.Counts, +1)
			}
		}
		return ChannelCounts{Conversations: sums.Conversations, Messages: sums.Messages, Bytes: sums.Bytes, Pending: sums.Pending}
	})
}

type sumsRecord struct {
	_                                       struct{} `cbor:",toarray"`
	Conversations, Messages, Bytes, Pending int
}

// add counts one conversation, or with a sign of -1 takes it out.
func (s *sumsRecord) add(c countsRecord, sign int) {
	s.Conversations += sign * min(c.Messages, 1)
	s.Messages += sign * c.Messages
	s.Bytes += sign * c.Bytes
	s.Pending += sign * c.Pending
}

// waitingThreadKey returns the conversation's key in the waiting-threads bucket, or nil if it has no row there.
func (c *conversationRecord) waitingThreadKey() key {
	if c.Thread == "" || c.Counts.Pending == 0 {
		return nil
	}
	return channelKey(c.Channel).Timestamp(c.Last).Number(uint32(c.number))
}

// recount follows a change to a conversation in its channel's sums and in the waiting-threads bucket.
func (t *txn) recount(before, after *conversationRecord) {
	if before.Counts != after.Counts {
		sums := &t.editChannel(after.Channel).Sums
		sums.add(before.Counts, -1)
		sums.add(after.Counts, +1)
	}
	was, is := before.waitingThreadKey(), after.waitingThreadKey()
	if slices.Equal(was, is) {
		return
	}
	if was != nil {
		t.in(waitingThreadsBucket).Delete(was)
	}
	if is != nil {
		t.in(waitingThreadsBucket).Put(is, nil)
	}
}

// WaitingSince returns the conversations of some channels that have pending messages, backlog
// included, and whose newest message is after a time. It reads no other thread.
func (s *Store) WaitingSince(channels []chat.ChannelID, since time.Time) ([]Conversation, error) {
	after := kv.TimestampOf(since)
	return read(s, func(t *txn) (waiting []Conversation) {
		for _, channel := range t.knownChannels(channels) {
			if n := t.findThread(channel.number, ""); n != 0 {
				if own := t.conversation(n); own.Counts.Pending > 0 && own.Last > after {
					waiting = append(waiting, t.publicConversation(own))
				}
			}
			for n, last := range t.waitingThreads(channel.number) {
				if last <= after {
					break
				}
				waiting = append(waiting, t.publicConversation(t.conversation(n)))
			}
		}
		return waiting
	})
}

// waitingThreads yields a channel's threads that have pending messages, each with the
// time of its newest message, the latest first.
func (t *txn) waitingThreads(channel channelNumber) iter.Seq2[conversationNumber, timestamp] {
	return func(yield func(conversationNumber, timestamp) bool) {
		for k := range t.in(waitingThreadsBucket).NewestFirst(channelKey(channel)) {
			if !yield(conversationNumber(k.NumberAt(kv.NumberSize+kv.TimestampSize)), timeIn(k)) {
				return
			}
		}
		if t.tx.Version() >= format2 {
			return
		}
		all := t.conversationsOf(channel)
		slices.SortFunc(all, func(a, b *conversationRecord) int { return cmp.Compare(b.Last, a.Last) })
		for _, c := range all {
			if c.waitingThreadKey() != nil && !yield(c.number, c.Last) {
				return
			}
		}
	}
}

// NewestPending returns up to limit of the pending messages, backlog included, that were
// said after a time in a thread, or in a channel and its threads. The newest come first.
// A limit of zero is none.
func (s *Store) NewestPending(id chat.ConversationID, after time.Time, limit int) ([]Message, error) {
	limit = orUnlimited(limit)
	return read(s, func(t *txn) []Message {
		newest := newestPending{limit: limit, from: kv.TimestampOf(after) + 1}
		newest.merge(t, t.findConversation(id))
		if !id.IsThread() {
			for n, last := range t.waitingThreads(t.channels.numbers[id.Channel]) {
				if last < newest.from {
					break
				}
				newest.merge(t, n)
			}
		}
		messages := convert(newest.found, func(d dated[Seq]) messageRecord { return t.indexedMessage(d.id) })
		slices.SortFunc(messages, func(a, b messageRecord) int { return compareMessages(b, a) })
		return convert(messages[:min(len(messages), limit)], t.publicMessage)
	})
}

// newestPending chooses messages by their keys alone. Beyond its limit it keeps those of the
// same time as the last, since only their ids can break the tie.
type newestPending struct {
	limit int
	from  timestamp    // the earliest time that can still be among them
	found []dated[Seq] // newest first
}

func (p *newestPending) merge(t *txn, n conversationNumber) {
	for _, queue := range []kv.BucketID{pendingBucket, backlogBucket} {
		for k := range t.positions(queue, n, p.from, kv.Forever, true) {
			next := dated[Seq]{timeIn(k), Seq(k.FinalSerial())}
			if next.at < p.from {
				break
			}
			place, _ := slices.BinarySearchFunc(p.found, next, compareNewestFirst)
			if p.found = slices.Insert(p.found, place, next); len(p.found) >= p.limit {
				p.from = p.found[p.limit-1].at
			}
		}
	}
	p.found = slices.DeleteFunc(p.found, func(d dated[Seq]) bool { return d.at < p.from })
}
