package discord_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/agent"
	"github.com/lorebot/lorebot/internal/test/fake/discordfake"
)

func actions(post discordfake.Post) (all []string) {
	for _, button := range post.Buttons {
		all = append(all, button.CustomID)
	}
	return all
}

func TestTheFullestReplyHasEveryItemAndButton(t *testing.T) {
	w := newWorld(t, discordfake.Options{})
	w.start()
	post := w.post("Tasks")
	lines, want := []string{"Tasks", ""}, []string{}
	for i := range 15 {
		button := chat.Button{Label: fmt.Sprint("Done G", i), Action: fmt.Sprint("done:", i)}
		if want = append(want, button.Action); i >= 10 {
			post.Reply.Buttons = append(post.Reply.Buttons, button)
			continue
		}
		lines = append(lines, fmt.Sprint("- task ", i))
		post.Reply.Items = append(post.Reply.Items, chat.Item{Markdown: lines[len(lines)-1], Button: button})
	}
	check(t, w.adapter.Post(t.Context(), post))
	check(t, w.Command(w.general, w.ada, "/memory tasks"))
	check(t, await[chat.CommandInvoked](w).Responder.Respond(t.Context(), post.Reply))
	for _, shown := range []discordfake.Post{w.Posts(w.general)[0], w.Ephemeral(w.ada)[0]} {
		equal(t, "text", shown.Content, strings.Join(lines, "\n"))
		equal(t, "buttons", actions(shown), want)
		check(t, w.Press(shown, w.ada, "Done G7"))
		equal(t, "action", await[chat.ButtonPressed](w).Action, "done:7")
	}
}

func TestAMissingOrRepeatedButtonDoesNotCostTheMessage(t *testing.T) {
	w := newWorld(t, discordfake.Options{})
	post, done := w.post(""), chat.Button{Label: "Done", Action: "done"}
	post.Reply.Items = []chat.Item{{Markdown: "- a"}, {Markdown: "- b\n", Button: done}, {Markdown: "- c", Button: done}}
	check(t, w.adapter.Post(t.Context(), post))
	equal(t, "text", contents(w.Posts(w.general)), []string{"- a\n- b\n- c"})
	equal(t, "buttons", actions(w.Posts(w.general)[0]), []string{"done"})
}

func TestADraftEndsWithTheButtonsOfItsLatestTry(t *testing.T) {
	w := newWorld(t, discordfake.Options{NonceWindow: time.Nanosecond})
	post := chat.Post{Conversation: id(w.general).Main(), ReplyTo: chat.MessageID(w.Say(w.general, w.ada, "why?")), Key: "answer", TriedSince: time.Now()}
	for _, action := range []string{"offer:1", "offer:2"} {
		draft, err := w.adapter.Begin(t.Context(), post)
		check(t, err)
		_, err = draft.(agent.ButtonDraft).FinishWithButtons(t.Context(), longText(15), []chat.Button{{Label: "Remind me", Action: action}})
		check(t, err)
		var shown [][]string
		for _, part := range w.Posts(w.general) {
			shown = append(shown, actions(part))
		}
		equal(t, "buttons", shown, [][]string{nil, {action}})
	}
}

func TestRemovingButtonsKeepsTheText(t *testing.T) {
	w := newWorld(t, discordfake.Options{})
	w.start()
	post := w.post("See https://example.com/ <@" + w.ada + ">")
	post.Reply.Buttons = []chat.Button{{Label: "Yes", Action: "yes"}}
	check(t, w.adapter.Post(t.Context(), post))
	want := w.Posts(w.general)[0]
	check(t, w.Press(want, w.ada, "Yes"))
	responder := await[chat.ButtonPressed](w).Responder
	check(t, responder.(interface{ RemoveButtons(context.Context) error }).RemoveButtons(t.Context()))
	check(t, responder.Respond(t.Context(), chat.Reply{Markdown: "noted"}))
	want.Buttons, want.Edits = nil, 1
	equal(t, "public", w.Posts(w.general), []discordfake.Post{want})
	equal(t, "private", contents(w.Ephemeral(w.ada)), []string{"noted"})
}
