package slack_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/lorebot/lorebot/adapters/slack"
	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/test/fake/slackfake"
)

func TestRenamedCommandsArriveUnderTheirStandardNames(t *testing.T) {
	w := newWorld(t, slackfake.Options{Manifest: slack.Manifest(slack.Options{SummaryCommand: "recap", MemoryCommand: "/lore"})})
	w.options.SummaryCommand, w.options.MemoryCommand = "recap", "/lore"
	w.start()
	summary, memory := w.adapter.CommandNames()
	equal(t, "names", []string{summary, memory}, []string{"/recap", "/lore"})
	for line, want := range map[string]string{
		"/recap": "/summary",
		"/lore remember ask " + slackfake.Mention + " &amp; <@" + w.ada + "|ada> in <#" + w.general + "|general>": "/memory remember ask @Lorebot & @Ada in #general",
	} {
		w.Slash(w.general, w.ada, line)
		got := await[chat.CommandInvoked](w)
		equal(t, "text", got.Text, want)
		equal(t, "user", got.User, chat.Author{ID: chat.UserID(w.ada), Name: "Ada"})
	}
	eventually(t, "the acknowledgements", func() bool { return w.Stats().Acked == 2 })
}

func TestACommandIsAnsweredWhereTheBotIsNoMember(t *testing.T) {
	w := newWorld(t, slackfake.Options{})
	other := w.AddChannel(slackfake.Channel{Name: "other", Members: []string{w.ada}})
	w.start()
	w.Slash(other, w.ada, "/summary")
	before, command := until[chat.CommandInvoked](w)
	equal(t, "events", outline(before), []string{"public other"})
	w.Fail("response_url", slackfake.Fault{Status: http.StatusInternalServerError})
	check(t, command.Responder.Respond(t.Context(), chat.Reply{Markdown: "Invite me."}))
	equal(t, "seen by Ada", shown(w.Ephemerals(w.ada)), []string{"Invite me."})
	equal(t, "seen by all", len(w.Posts(other)), 0)
}

func TestRepliesOutlastTheResponseURL(t *testing.T) {
	w := newWorld(t, slackfake.Options{})
	w.start()
	w.Slash(w.general, w.ada, "/summary")
	command := await[chat.CommandInvoked](w)
	for range 7 {
		check(t, command.Responder.Respond(t.Context(), chat.Reply{Markdown: "page"}))
	}
	equal(t, "replies", len(w.Ephemerals(w.ada)), 7)
}

func TestTheShortcutAndItsButtonsKeepToTheirThread(t *testing.T) {
	w := newWorld(t, slackfake.Options{})
	w.start()
	parent := w.Say(w.general, w.ada, "parent")
	w.Shortcut(w.general, parent, w.ada)
	equal(t, "without replies", await[chat.CommandInvoked](w).Conversation, id(w.general).Main())

	w.Shortcut(w.general, w.Reply(w.general, parent, w.ada, "reply"), w.ada)
	command := await[chat.CommandInvoked](w)
	equal(t, "text", command.Text, "/summary")
	equal(t, "conversation", command.Conversation, thread(w.general, parent))
	check(t, command.Responder.Respond(t.Context(), chat.Reply{Markdown: "one", Buttons: []chat.Button{{Label: "Next", Action: "page 2"}}}))

	w.Press(w.Ephemerals(w.ada)[0], w.ada, "Next")
	press := await[chat.ButtonPressed](w)
	equal(t, "action", press.Action, "page 2")
	equal(t, "conversation", press.Conversation, thread(w.general, parent))
	check(t, press.Responder.Replace(t.Context(), chat.Reply{Markdown: "two"}))
	equal(t, "replies", shown(w.Ephemerals(w.ada)), []string{"two"})
	equal(t, "thread", w.Ephemerals(w.ada)[0].Thread, parent)
}

func TestAPrivateReplyNeverReplacesAPublicPost(t *testing.T) {
	w := newWorld(t, slackfake.Options{})
	w.start()
	post := w.post("public")
	post.Reply.Buttons = []chat.Button{{Label: "Why", Action: "why"}}
	check(t, w.adapter.Post(t.Context(), post))
	w.Press(w.Posts(w.general)[0], w.ada, "Why")
	check(t, await[chat.ButtonPressed](w).Responder.Replace(t.Context(), chat.Reply{Markdown: "private"}))
	equal(t, "seen by all", shown(w.Posts(w.general)), []string{"public"})
	equal(t, "seen by Ada", shown(w.Ephemerals(w.ada)), []string{"private"})
}

func TestAWhisperUnderAMessageWithoutRepliesShowsInTheChannel(t *testing.T) {
	w := newWorld(t, slackfake.Options{})
	whisper := w.adapter.Whisper(thread(w.general, w.Say(w.general, w.ada, "help")), chat.UserID(w.ada))
	check(t, whisper.Respond(t.Context(), chat.Reply{Markdown: "psst"}))
	equal(t, "replies", shown(w.Ephemerals(w.ada)), []string{"psst"})
}

func TestACommandNamesTheFirstPersonThatItMentions(t *testing.T) {
	w := newWorld(t, slackfake.Options{})
	bo, app := w.AddUser(slackfake.User{Name: "Bo & Co"}), w.AddUser(slackfake.User{Name: "CI", Bot: true})
	w.start()
	for text, want := range map[string]chat.Author{
		"<@" + bo + "|bo> <@" + w.ada + ">":                                         {ID: chat.UserID(bo), Name: "Bo & Co"},
		slackfake.Mention + " <@" + app + "> <#" + w.general + "> <@" + w.ada + ">": {ID: chat.UserID(w.ada), Name: "Ada"},
		"<@U0UNSEEN|cy>":                      {ID: "U0UNSEEN", Name: "cy"},
		"@Ada &lt;@" + w.ada + "&gt; <!here>": {},
	} {
		w.Slash(w.general, w.ada, "/memory tasks "+text)
		got := await[chat.CommandInvoked](w)
		equal(t, text, got.Mentioned, want)
		equal(t, got.Text+" has the name", strings.Contains(got.Text, "@"+want.Name), true)
	}
}

func TestEachItemHasItsOwnButton(t *testing.T) {
	w := newWorld(t, slackfake.Options{})
	w.start()
	parent := w.Say(w.general, w.ada, "parent")
	w.Reply(w.general, parent, w.ada, "reply")
	in := thread(w.general, parent)
	reply := chat.Reply{Markdown: "**Tasks**", Buttons: []chat.Button{{Label: "Next", Action: "next"}}, Items: []chat.Item{
		{Markdown: "1. Renew the certs, @here", Button: chat.Button{Label: "Done G1", Action: "done G1"}},
		{Markdown: "2. Wait"},
		{Markdown: "3. Ship <!channel>", Button: chat.Button{Label: "Done G3", Action: "done G3"}},
	}}
	check(t, w.adapter.Post(t.Context(), chat.Post{Conversation: in, Reply: reply}))
	check(t, w.adapter.Whisper(in, chat.UserID(w.ada)).Respond(t.Context(), reply))
	for _, post := range []slackfake.Post{w.Posts(w.general)[0], w.Ephemerals(w.ada)[0]} {
		equal(t, "text", post.Text, "*Tasks*\n\n1. Renew the certs, @here\n\n2. Wait\n\n3. Ship <!channel>")
		equal(t, "buttons", labels(post), []string{"Done G1", "Done G3", "Next"})
		equal(t, "notified", post.Notified, nil)
		w.Press(post, w.ada, "Done G3")
		press := await[chat.ButtonPressed](w)
		equal(t, "action", press.Action, "done G3")
		equal(t, "conversation", press.Conversation, in)
	}
}
