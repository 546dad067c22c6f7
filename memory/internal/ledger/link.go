package ledger

import (
	"slices"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/storage"
)

// A link is a note that one public channel has put on an entry of another, to end or
// confirm it. The store hands out entries with their links set apart, and a [Ledger]
// follows no link until it is given the channels that its reader may see. So code that
// forgets about links shows too little, and never too much.

// Within returns the ledger as a reader of some channels sees it: with the links from
// those channels, and with chains that lead into them.
func (l Ledger) Within(visible func(chat.ChannelID) bool) Ledger {
	l.visible = visible
	return l
}

// sees reports whether links to and from a channel are followed.
func (l Ledger) sees(channel chat.ChannelID) bool { return l.visible != nil && l.visible(channel) }

// Seen returns an entry with the links that the reader may see among its notes.
func (l Ledger) Seen(entry storage.Entry) storage.Entry { return entry.Within(l.sees) }

func (l Ledger) allSeen(entries []storage.Entry, err error) ([]storage.Entry, error) {
	for i, entry := range entries {
		entries[i] = l.Seen(entry)
	}
	return entries, err
}

// leadsTo reports whether the reader may follow a chain from one entry to the next.
func (l Ledger) leadsTo(from, to storage.Entry) bool {
	return !to.Dormant() && (to.Conversation.Channel == from.Conversation.Channel || l.sees(to.Conversation.Channel))
}

// Linked returns a channel's own entries that have a link, seen or not, and the entries
// of other channels on which the reader sees a link from it.
func (l Ledger) Linked(channel chat.ChannelID) (own, elsewhere []storage.Entry, err error) {
	entries, err := l.allSeen(l.store.LinkedEntries(channel))
	for _, entry := range entries {
		if entry.Conversation.Channel == channel {
			own = append(own, entry)
		} else if l.sees(channel) && l.sees(entry.Conversation.Channel) {
			elsewhere = append(elsewhere, entry)
		}
	}
	return own, elsewhere, err
}

// Select returns the entries of a selection that were touched after its Since, in no order.
// The store's indexes count every link, so this judges each entry by those that the reader sees.
func (l Ledger) Select(q storage.EntrySelection) ([]storage.Entry, error) {
	page, err := l.store.SelectEntries(q)
	entries, err := l.allSeen(page.Entries, err)
	if err == nil && q.Standing { // One that only a hidden link has ended still stands.
		var linked []storage.Entry
		linked, err = l.allSeen(l.store.LinkedEntries(q.Channels...))
		selected := make(map[chat.ChannelID]bool, len(q.Channels))
		for _, channel := range q.Channels {
			selected[channel] = true
		}
		entries = slices.Concat(
			slices.DeleteFunc(entries, func(entry storage.Entry) bool { return len(entry.Links) > 0 }),
			slices.DeleteFunc(linked, func(entry storage.Entry) bool {
				return len(entry.Links) == 0 || !selected[entry.Conversation.Channel] ||
					q.Kinds != nil && !slices.Contains(q.Kinds, entry.Kind) || StatusOn(entry, q.Today) != Standing
			}))
	}
	return slices.DeleteFunc(entries, func(entry storage.Entry) bool { return !entry.Touched().After(q.Since) }), err
}

// MayLink reports whether an action can be about an entry of another channel.
func (a Action) MayLink() bool {
	return slices.Contains([]Action{Supersede, Resolve, Withdraw, Confirm}, a)
}

// isOwn reports whether an entry is of the changeset's channel.
func (c *Changeset) isOwn(entry storage.Entry) bool { return entry.Conversation.Channel == c.channel }
