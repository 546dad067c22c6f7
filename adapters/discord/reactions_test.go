package discord_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/lorebot/lorebot/adapters/discord"
	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/test/fake/discordfake"
)

func TestReactionsAreClearedAndLorebotsOwnLeftOut(t *testing.T) {
	w := newWorld(t, discordfake.Options{})
	w.start()
	message := w.Say(w.general, w.ada, "shall we?")
	w.React(w.general, message, w.BotID(), "👍")
	w.React(w.general, message, w.ada, "👍")
	equal(t, "live", await[chat.ReactionChanged](w).User, chat.UserID(w.ada))
	page, err := w.adapter.History(t.Context(), chat.HistoryRequest{Conversation: id(w.general).Main()})
	check(t, err)
	equal(t, "in history", page.Reactions[0].Reactions, []chat.Reaction{{Emoji: "👍", Count: 1}})

	for _, emoji := range []string{"👍", ""} {
		w.ClearReactions(w.general, message, emoji)
		cleared := await[chat.ReactionsCleared](w)
		equal(t, "cleared", cleared, chat.ReactionsCleared{Message: page.Reactions[0].Message, Emoji: chat.Emoji(emoji), Time: cleared.Time})
	}
}

func TestReplayedReactionsAreCountedAgainIfHistoryMayHaveCountedThem(t *testing.T) {
	w := newWorld(t, discordfake.Options{})
	w.start()
	for _, readsHistory := range []bool{false, true} {
		message := w.Say(w.general, w.ada, "shall we?")
		await[chat.MessagePosted](w)
		w.HalfOpen()
		w.React(w.general, message, w.ada, "👍")
		if readsHistory {
			_, err := w.adapter.History(t.Context(), chat.HistoryRequest{Conversation: id(w.general).Main()})
			check(t, err)
		}
		w.DropSockets()
		await[chat.ReactionChanged](w)
		later, _ := until[chat.Connected](w)
		var recounted []chat.Reaction
		for _, event := range later {
			if list, ok := event.(chat.ReactionsListed); ok {
				recounted = append(recounted, list.Reactions...)
			}
		}
		equal(t, "counted again", slices.ContainsFunc(recounted, func(r chat.Reaction) bool { return r.Count == 1 }), readsHistory)
	}
}

func TestAnExportsReactionsFollowTheirMessage(t *testing.T) {
	const file = `{"guild": {"id": "900000000000000001"}, "channel": {"id": "900000000000000002"}, "messages": [
		{"id": "900000000000000003", "timestamp": "2026-03-01T12:00:00Z", "content": "ok?", "author": {"id": "4"}, "reactions": [
			{"emoji": {"id": "", "name": "👍", "code": "thumbsup"}, "count": 3, "users": [{"id": "5"}, {"id": "6", "name": "Lorebot", "isBot": true}]},
			{"emoji": {"id": "7", "name": "shipit"}, "count": 1}]}]}`
	var last chat.Event
	for event, err := range discord.ReadExport(strings.NewReader(file), "general.json", chat.ExportOptions{}) {
		check(t, err)
		last = event
	}
	equal[chat.Event](t, "the last event", last, chat.ReactionsListed{
		Message:   chat.MessageRef{Channel: id("900000000000000002"), ID: "900000000000000003"},
		Reactions: []chat.Reaction{{Emoji: "👍", Count: 2, Users: []chat.UserID{"5"}}, {Emoji: "shipit", Count: 1}},
	})
}
