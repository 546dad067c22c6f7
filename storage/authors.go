package storage

import (
	"cmp"
	"encoding/binary"
	"iter"
	"maps"
	"slices"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/storage/internal/index"
	"github.com/lorebot/lorebot/storage/internal/kv"
)

// Authors returns the people and apps that have a message in the given channels, once
// for each name that they used there, ordered by id and then name. It is served from memory.
func (s *Store) Authors(channels []chat.ChannelID) ([]chat.Author, error) {
	return read(s, func(t *txn) (authors []chat.Author) {
		wanted := t.channelFilter(t.knownChannels(channels))
		for _, record := range t.authorTable().records {
			if record != nil && record.Counts.anyIn(wanted) {
				authors = append(authors, record.Author.public())
			}
		}
		// The table's own order would tell who spoke first in other channels.
		slices.SortFunc(authors, compareAuthors)
		return authors
	})
}

// SpokenIn returns those of a selection's channels in which one of its authors has a message.
// It is served from memory.
func (s *Store) SpokenIn(q Selection) ([]chat.ChannelID, error) {
	return read(s, func(t *txn) (spoken []chat.ChannelID) {
		known := t.knownChannels(q.Channels)
		filter := t.spokenIn(t.channelFilter(known), t.authorFilter(q))
		for _, channel := range known {
			if filter.Has(index.Partition(channel.number)) {
				spoken = append(spoken, channel.ID.id())
			}
		}
		return spoken
	})
}

func compareAuthors(a, b chat.Author) int {
	if a.ID != b.ID {
		return cmp.Compare(a.ID, b.ID)
	}
	return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Role, b.Role))
}

// authorNumber stands for an id, a name and a role together. Numbers start at 1.
type authorNumber uint32

func authorKey(n authorNumber) key { return kv.NewKey().Number(uint32(n)) }

// authorshipRecord says where an author has messages. It goes with the last of them.
type authorshipRecord struct {
	_      struct{} `cbor:",toarray"`
	Author authorRecord
	Counts channelCounts
}

// channelCounts holds a number of messages for each of some channels, in order, as pairs
// of varints: the distance from the previous channel, and the count.
type channelCounts []byte

func (c channelCounts) all() iter.Seq2[channelNumber, int] {
	return func(yield func(channelNumber, int) bool) {
		var channel channelNumber
		for rest := c; ; {
			distance, n := binary.Uvarint(rest)
			if n <= 0 {
				return
			}
			count, m := binary.Uvarint(rest[n:])
			if channel += channelNumber(distance); m <= 0 || !yield(channel, int(count)) {
				return
			}
			rest = rest[n+m:]
		}
	}
}

func (c channelCounts) anyIn(channels index.Filter) bool {
	for channel := range c.all() {
		if channels.Has(index.Partition(channel)) {
			return true
		}
	}
	return false
}

// plus returns the counts with some changes added, less those that come to zero.
func (c channelCounts) plus(changes map[channelNumber]int) channelCounts {
	sum := make(channelCounts, 0, len(c)+2*len(changes))
	var previous channelNumber
	put := func(channel channelNumber, count int) {
		if count > 0 {
			sum = binary.AppendUvarint(binary.AppendUvarint(sum, uint64(channel-previous)), uint64(count))
			previous = channel
		}
	}
	changed := slices.Sorted(maps.Keys(changes))
	for channel, count := range c.all() {
		for ; len(changed) > 0 && changed[0] <= channel; changed = changed[1:] {
			if changed[0] == channel {
				count += changes[channel]
			} else {
				put(changed[0], changes[changed[0]])
			}
		}
		put(channel, count)
	}
	for _, channel := range changed {
		put(channel, changes[channel])
	}
	return sum
}
