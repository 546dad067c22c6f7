package news

import (
	"slices"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/feature/view"
	"github.com/lorebot/lorebot/memory"
	"github.com/lorebot/lorebot/storage"
)

const (
	// A summary shows summaryLines updates of each of summaryChannels.
	summaryChannels, summaryLines = 20, 5
	// muchTalk is how many messages have to await compaction for a summary to say so.
	muchTalk = 20
)

// Summary returns what has changed in a scope since a time, in the order that suits a reader.
// The times are in the reader's zone.
func (r Reader) Summary(scope memory.Scope, reader chat.Author, since, now time.Time) (view.News, error) {
	news := view.News{Since: since}
	entries, err := r.Memory.Select(scope, memory.ListQuery{Since: since})
	if err != nil {
		return news, err
	}
	items := finder{marks: NewMarks(storage.Digest{Since: since}), now: now}.itemsIn(entries)
	items = slices.DeleteFunc(items, func(it item) bool { // What they said in a DM is no news to them.
		return it.by == reader.ID && scope.Name(it.entry.Conversation.Channel) == ""
	})
	if news.Channels, err = r.showGroups(scope, byChannel(rank(items, reader)), summaryChannels, summaryLines); err != nil {
		return news, err
	}
	isEmpty := len(items) == 0
	waiting, err := r.waiting(scope, since, isEmpty)
	for _, conversation := range waiting {
		if scope.Contains(conversation.ID.Channel) && conversation.Last.After(since) {
			news.Uncompacted += conversation.Pending
		}
	}
	if news.Uncompacted < muchTalk && !isEmpty {
		news.Uncompacted = 0
	}
	return news, err
}

// waiting returns conversations that await compaction. Imported history can be vast,
// so it is looked at only for an empty summary, which it may explain.
func (r Reader) waiting(scope memory.Scope, since time.Time, isEmpty bool) ([]storage.Conversation, error) {
	if !isEmpty {
		return r.Store.Waiting(false)
	}
	var channels []chat.ChannelID
	for _, channel := range scope.Channels() {
		channels = append(channels, channel.ID)
	}
	return r.Store.WaitingSince(channels, since)
}
