package discord

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"
	"time"

	"github.com/lorebot/lorebot/chat"
)

// emoji is a standard emoji, named by its characters, or a server's own.
type emoji struct {
	ID   string `json:"id"`
	Name string `json:"name"` // empty once a server's own is deleted
}

func (e emoji) name() chat.Emoji { return chat.Emoji(cmp.Or(e.Name, e.ID)) }

// reaction is one emoji under a message. History never says who reacted, but an export may.
type reaction struct {
	Emoji emoji        `json:"emoji"`
	Count int          `json:"count"`
	Me    bool         `json:"me"`
	Users []exportUser `json:"users"`
}

// listReactions returns a message's reactions as they were at a time, without Lorebot's own.
func listReactions(ref chat.MessageRef, reactions []reaction, at time.Time) chat.ReactionsListed {
	list := chat.ReactionsListed{Message: ref, Time: at}
	for _, r := range reactions {
		listed := chat.Reaction{Emoji: r.Emoji.name(), Count: r.Count}
		if r.Me {
			listed.Count--
		}
		for _, u := range r.Users {
			if u.isLorebot() {
				listed.Count--
			} else {
				listed.Users = append(listed.Users, chat.UserID(u.ID))
			}
		}
		if listed.Count > 0 {
			list.Reactions = append(list.Reactions, listed)
		}
	}
	return list
}

type reactionEvent struct {
	UserID    string `json:"user_id"`
	MessageID string `json:"message_id"`
	ChannelID string `json:"channel_id"`
	GuildID   string `json:"guild_id"`
	Emoji     emoji  `json:"emoji"`
}

// reactionsChanged handles any of the four reaction events. They bear no time, but the
// gateway sends them in order, so the time of their arrival serves.
func (t *translator) reactionsChanged(ctx context.Context, d dispatch) error {
	return handle(ctx, t, d, func(ctx context.Context, e reactionEvent) error {
		if e.UserID == t.self {
			return nil
		}
		home, err := t.homeOf(ctx, e.GuildID, e.ChannelID)
		if err != nil {
			return err
		}
		ref := chat.MessageRef{Channel: home, ID: chat.MessageID(e.MessageID)}
		switch d.name {
		case "MESSAGE_REACTION_REMOVE_ALL", "MESSAGE_REACTION_REMOVE_EMOJI":
			t.emit(chat.ReactionsCleared{Message: ref, Emoji: e.Emoji.name(), Time: d.arrived})
		default:
			t.emit(chat.ReactionChanged{
				Message: ref, Emoji: e.Emoji.name(), User: chat.UserID(e.UserID), Removed: d.name == "MESSAGE_REACTION_REMOVE", Time: d.arrived,
			})
		}
		return nil
	})
}

// recountReactions asks again for the reactions that a replay has changed, if history was read
// during the gap. Its counts have no names, so nothing tells which of those changes they include.
// What cannot be asked for in time is put right by the next catch-up.
func (t *translator) recountReactions(ctx context.Context, replay []dispatch, gapBegan time.Time) {
	if counted := t.adapter.countedAt.Load(); counted == nil || counted.Before(gapBegan) {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, extraLookUpTimeout)
	defer cancel()
	recounted := map[string]bool{}
	for _, d := range replay {
		var e reactionEvent
		if !strings.HasPrefix(d.name, "MESSAGE_REACTION_") || json.Unmarshal(d.data, &e) != nil || recounted[e.MessageID] {
			continue
		}
		recounted[e.MessageID] = true
		asked := time.Now()
		home, err := t.homeOf(ctx, e.GuildID, e.ChannelID)
		if err != nil {
			continue
		}
		if m, err := t.adapter.fetchMessage(ctx, e.ChannelID, e.MessageID); err == nil {
			t.emit(listReactions(chat.MessageRef{Channel: home, ID: chat.MessageID(e.MessageID)}, m.Reactions, asked))
		}
	}
}
