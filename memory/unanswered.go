package memory

import (
	"slices"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/memory/internal/unanswered"
)

// Unanswered returns the questions asked in a scope since a time that seem to have got no
// reply, newest first, each quoted whole. Given a person, it returns only those that
// mention them or reply to them, and that they have not written after. It calls no model.
func (m *Memory) Unanswered(scope Scope, since time.Time, putTo chat.Author) ([]Source, error) {
	// In a channel that is paused, the reply would not have been stored.
	channels := slices.DeleteFunc(scope.channels.IDs(), func(id chat.ChannelID) bool { return scope.channels.Channel(id).Paused })
	questions, err := unanswered.Finder{Store: m.store}.Questions(unanswered.Period{Channels: channels, From: since, Now: m.clock.Now()}, putTo)
	sources := make([]Source, len(questions))
	for i, question := range questions {
		sources[i] = Source(m.sources(scope.channels).OfMessage(question))
		sources[i].Quote = question.Text
	}
	return sources, err
}
