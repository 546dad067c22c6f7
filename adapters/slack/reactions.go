package slack

import (
	"time"

	"github.com/lorebot/lorebot/chat"
)

// reaction is one emoji under a message in history or an export. Users may be cut short.
type reaction struct {
	Name  chat.Emoji    `json:"name"`
	Count int           `json:"count"`
	Users []chat.UserID `json:"users"`
}

// reactionEvent is what reaction_added and reaction_removed hold besides the user.
type reactionEvent struct {
	Emoji chat.Emoji `json:"reaction"`
	Item  struct {
		Type    string `json:"type"`
		Channel string `json:"channel"`
		TS      string `json:"ts"`
	} `json:"item"`
	EventTS string `json:"event_ts"`
}

func (s *session) reactionChanged(e *event) {
	if e.Item.Type != "message" || e.User == s.self.user {
		return
	}
	at, err := parseTimestamp(e.EventTS)
	if err != nil {
		s.adapter.log.Warn("ignoring a reaction that cannot be read", "channel", e.Item.Channel, "error", err)
		return
	}
	s.emit(chat.ReactionChanged{
		Message: chat.MessageRef{Channel: channelID(e.Item.Channel), ID: chat.MessageID(e.Item.TS)},
		Emoji:   e.Emoji, User: chat.UserID(e.User), Removed: e.Type == "reaction_removed", Time: at,
	})
}

// reactions returns a message's reactions as they were at a time, without Lorebot's own.
func (r reader) reactions(ref chat.MessageRef, m *message, at time.Time) chat.ReactionsListed {
	list := chat.ReactionsListed{Message: ref, Time: at}
	for _, reaction := range m.Reactions {
		list.Reactions = append(list.Reactions, chat.Reaction{Emoji: reaction.Name, Count: reaction.Count, Users: reaction.Users})
	}
	return list.Without(func(user chat.UserID) bool { return string(user) == r.self.user })
}
