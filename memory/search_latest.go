package memory

import (
	"slices"
	"time"

	"github.com/lorebot/lorebot/storage"
)

const (
	// latestReads bounds the messages that a search by filters alone reads, and
	// conversationReads those of one conversation. No index lists them by author.
	latestReads       = 50_000
	conversationReads = 2_000
)

// latestMatches returns the newest messages that pass a filter, newest first.
func (m *Memory) latestMatches(f filter, limit int) ([]storage.Message, error) {
	var conversations []storage.Conversation
	for _, channel := range f.scope.ids() {
		more, err := m.store.Conversations(channel)
		if err != nil {
			return nil, err
		}
		conversations = append(conversations, more...)
	}
	slices.SortFunc(conversations, func(a, b storage.Conversation) int { return b.Last.Compare(a.Last) })

	var found []storage.Message
	from, reads := f.after, 0
	for _, conversation := range conversations {
		if conversation.Last.Before(from) || reads >= latestReads {
			break
		}
		wanted := storage.Range{Before: f.before, Limit: conversationReads, Newest: true}
		if !from.IsZero() {
			wanted.After = from.Add(-time.Microsecond)
		}
		messages, err := m.store.Messages(conversation.ID, wanted)
		if err != nil {
			return nil, err
		}
		reads += len(messages)
		found = append(found, slices.DeleteFunc(messages, func(message storage.Message) bool {
			return isOwn(message) || !f.accepts(message.Author.Name, message.Time)
		})...)
		slices.SortFunc(found, func(a, b storage.Message) int { return inLogOrder(b, a) })
		if len(found) >= limit {
			found, from = found[:limit], found[limit-1].Time
		}
	}
	return found, nil
}
