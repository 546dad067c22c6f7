package storage

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/storage/internal/catalog"
	"github.com/lorebot/lorebot/storage/internal/index"
	"github.com/lorebot/lorebot/storage/internal/kv"
)

// Order is the order of a [Page]. Time is that of the message, never of its arrival.
type Order uint8

// The orders. BestFirst puts the newer of two equals first, and without terms is NewestFirst.
const (
	BestFirst Order = iota
	NewestFirst
	OldestFirst
)

// maxOfferedMessages is how many messages one selection offers to its Accept.
const maxOfferedMessages = 1000

// Selection asks for messages of the given channels and their threads. Lorebot's own
// are never selected.
type Selection struct {
	Channels []chat.ChannelID
	Authors  []chat.UserID // nil for anyone
	// From is inclusive and To exclusive. A zero one is open.
	From, To time.Time
	// NoApps leaves out what apps posted, and NoReplies what was said inside threads.
	NoApps, NoReplies bool
	// Terms, if there are any, are as in [Query], and give the same scores. A message must
	// have one of them, or with AllTerms every one.
	Terms    []Term
	AllTerms bool
	// Accept, if set, is a last filter. It must not call the store. It is offered the first
	// 1,000 messages, in Order, that pass the others. The store looks no further, whatever
	// Skip and Limit are.
	Accept func(Message) bool

	Order Order
	Skip  int
	Limit int // zero for no limit
}

// Page is a part of what a [Selection] matches.
type Page struct {
	Hits []Hit
	// Total counts all the matches, or if TotalIsLeast is set, those that were seen
	// before the store stopped looking. Only a selection with Accept can make it stop.
	Total        int
	TotalIsLeast bool
}

// Select returns a page of messages. Without Accept it reads hardly any but those that it returns.
func (s *Store) Select(q Selection) (Page, error) {
	return read(s, func(t *txn) (page Page) {
		if len(q.Terms) == 0 {
			return t.selectPage(q, t.channelFilter(t.knownChannels(q.Channels)), nil)
		}
		search := t.indexQuery(messageCorpus, Query{Terms: q.Terms, Channels: q.Channels})
		search.AllTerms = q.AllTerms
		index.Score(t.in(postingsBucket), search, func(matches []index.Match) {
			if len(matches) > 0 {
				page = t.selectPage(q, search.Partitions, matches)
			}
		})
		return page
	})
}

// selectPage answers a selection whose channels and terms have been resolved. Matches
// is nil if it has no terms.
func (t *txn) selectPage(q Selection, channels index.Filter, matches []index.Match) Page {
	from, to := periodOf(q.From, q.To)
	authors := t.authorFilter(q)
	if q.Authors != nil {
		channels = t.spokenIn(channels, authors)
	}
	selected := catalog.Select(t.catalogBlocks(), catalog.Query{
		Channels: channels, Authors: authors, NoReplies: q.NoReplies, Among: matches,
		From: from, To: to, TimeOf: func(seq uint64) timestamp { return t.indexedMessage(Seq(seq)).Time },
		ByScore: q.Order == BestFirst, OldestFirst: q.Order == OldestFirst,
	})
	p := newPager[Hit](q.Skip, q.Limit)
	if q.Accept == nil {
		for group := range selected.Groups() {
			if !p.skipAll(len(group)) {
				p.add(t.readGroup(group, channels, q.Order)...)
			}
			if p.full() {
				break
			}
		}
		return Page{Hits: p.items, Total: selected.Total}
	}
	offered := 0
	for group := range selected.Groups() {
		// Of a group that is cut short, keep the end that probably comes first.
		if q.Order != OldestFirst {
			slices.Reverse(group)
		}
		group = group[:min(len(group), maxOfferedMessages-offered)]
		p.add(slices.DeleteFunc(t.readGroup(group, channels, q.Order), func(h Hit) bool { return !q.Accept(h.Message) })...)
		if offered += len(group); offered == maxOfferedMessages {
			break
		}
	}
	return Page{Hits: p.items, Total: p.seen, TotalIsLeast: offered < selected.Total}
}

var errOtherChannel = errors.New("the catalog has it in another channel")

// readGroup reads messages that only their exact times and their ids can put in order.
func (t *txn) readGroup(group []index.Match, channels index.Filter, order Order) []Hit {
	hits := convert(group, func(match index.Match) Hit {
		m := t.indexedMessage(Seq(match.Document))
		if !channels.Has(index.Partition(t.channelOf(m.Conversation))) {
			t.in(messagesBucket).Damaged(kv.SerialKey(m.seq), errOtherChannel)
		}
		return Hit{t.publicMessage(m), match.Score}
	})
	slices.SortFunc(hits, func(a, b Hit) int {
		return cmp.Or(a.Time.Compare(b.Time), compareIDs(a.ID, b.ID), cmp.Compare(a.Seq, b.Seq))
	})
	if order != OldestFirst {
		slices.Reverse(hits)
	}
	return hits
}

// authorFilter returns the authors that a selection allows, by number, or nil for all.
func (t *txn) authorFilter(q Selection) index.Filter {
	if q.Authors == nil && !q.NoApps {
		return nil
	}
	named := make(map[chat.UserID]bool, len(q.Authors))
	for _, id := range q.Authors {
		named[id] = true
	}
	return convert(t.authorTable().records, func(r *authorshipRecord) bool {
		return r != nil && (q.Authors == nil || named[r.Author.ID]) && (!q.NoApps || r.Author.Role != chat.Bot)
	})
}

// spokenIn narrows channels to those in which some authors, or with nil any, have a message. An import
// fills each block of the catalog from one channel, so most blocks are then passed over.
func (t *txn) spokenIn(channels, authors index.Filter) index.Filter {
	narrowed := make(index.Filter, len(channels))
	for n, record := range t.authorTable().records {
		if record == nil || authors != nil && !authors[n] {
			continue
		}
		for channel := range record.Counts.all() {
			if channels.Has(index.Partition(channel)) {
				narrowed[channel] = true
			}
		}
	}
	return narrowed
}

// periodOf converts a period whose start is inclusive and whose end is exclusive, or zero if open.
func periodOf(from, to time.Time) (timestamp, timestamp) {
	if to.IsZero() {
		return timestampNotBefore(from), kv.Forever
	}
	return timestampNotBefore(from), timestampNotBefore(to)
}

// timestampNotBefore rounds a time up to the microsecond.
func timestampNotBefore(t time.Time) timestamp { return kv.TimestampOf(t.Add(time.Microsecond - 1)) }
