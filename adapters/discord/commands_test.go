package discord_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/test/fake/discordfake"
)

func TestCommandsArriveOnceInTheStandardText(t *testing.T) {
	w := newWorld(t, discordfake.Options{})
	starter := w.StartThread(w.general, w.Say(w.general, w.ada, "starter"), "t")
	reply := w.Say(starter, w.ada, "reply")
	w.start()
	w.DuplicateEvents(true)
	for _, text := range []string{
		"/summary", "/summary brief", "/summary full since 3 days ago", "/summary since me",
		"/memory search port from:ada", "/memory why D4", "/memory remember we ship on Fridays", "/memory correct D4 we use port 8443",
		"/memory forget me", "/memory pause", "/memory resume", "/memory stats", "/memory help",
		"/memory digest off", "/memory digest daily 09:00 Europe/Berlin", "/memory watch on", "/memory mode", "/memory mode search",
		"/summary all", "/summary all since 3d", "/memory tasks", "/memory done G4", "/memory reopen G4", "/memory due G4 next Friday",
		"/memory remind tomorrow 9:00 to talk to Bo", "/memory reminders", "/memory reminders cancel 2",
		"/memory brief weekly 08:30 Asia/Tokyo", "/memory brief off", "/memory digest preview", "/memory connect", "/memory disconnect",
	} {
		check(t, w.Command(w.general, w.ada, text))
		got := await[chat.CommandInvoked](w)
		equal(t, "text", got.Text, text)
		equal(t, "user", got.User, chat.Author{ID: chat.UserID(w.ada), Name: "Ada"})
	}
	check(t, w.ContextMenu(starter, reply, w.ada))
	got := await[chat.CommandInvoked](w)
	equal(t, "text", got.Text, "/summary")
	equal(t, "conversation", got.Conversation, thread(w.general, starter))

	check(t, w.Command(w.DM(w.ada), w.ada, "/summary"))
	equal(t, "DM", await[chat.CommandInvoked](w).Conversation, id(w.DM(w.ada)).Main())
}

func TestMentionsInOptionsBecomeNames(t *testing.T) {
	w := newWorld(t, discordfake.Options{})
	bo, role, secret := w.AddUser("Bo"), w.AddRole("ops", 0), w.AddPrivateChannel("layoffs")
	w.SetNickname(bo, "Bobby")
	w.start()
	for typed, want := range map[string]string{
		"/memory search port from:<@" + bo + "> in:<#" + w.general + ">": "/memory search port from:@Bobby in:#general",
		"/memory remember <@&" + role + ">, <@1> and <#" + secret + ">":  "/memory remember @ops, @unknown-user and #unknown-channel",
	} {
		check(t, w.Command(w.general, w.ada, typed))
		equal(t, "text", await[chat.CommandInvoked](w).Text, want)
	}
}

func TestALeadingWordIsSpelledOnce(t *testing.T) {
	w := newWorld(t, discordfake.Options{})
	w.start()
	for typed, want := range map[string]string{
		"/memory remind Friday tokens expire": "/memory remind Friday to tokens expire",
		"/memory remind Friday To call Bo":    "/memory remind Friday To call Bo",
		"/memory reminders 2":                 "/memory reminders cancel 2",
		"/summary since since Monday":         "/summary since Monday",
	} {
		check(t, w.Command(w.general, w.ada, typed))
		equal(t, "text", await[chat.CommandInvoked](w).Text, want)
	}
}

func TestThePersonWhomACommandNamesComesWithIt(t *testing.T) {
	w := newWorld(t, discordfake.Options{})
	bo, ci := w.AddUser("Bo"), w.AddBot("CI")
	w.SetNickname(bo, "Bobby")
	w.start()
	for _, c := range []struct {
		in, typed, text string
		mentioned       chat.Author
	}{
		{w.general, "/memory tasks <@" + bo + ">", "/memory tasks @Bobby", chat.Author{ID: chat.UserID(bo), Name: "Bobby"}},
		{w.DM(w.ada), "/memory assign G4 <@" + bo + ">", "/memory assign G4 @Bo", chat.Author{ID: chat.UserID(bo), Name: "Bo"}},
		{w.general, "/memory remember <@" + ci + "> pages <@" + bo + ">", "/memory remember @CI pages @Bobby", chat.Author{ID: chat.UserID(bo), Name: "Bobby"}},
		{w.general, "/memory tasks " + w.Mention(), "/memory tasks @Lorebot", chat.Author{}},
	} {
		check(t, w.Command(c.in, w.ada, c.typed))
		got := await[chat.CommandInvoked](w)
		equal(t, "text", got.Text, c.text)
		equal(t, c.text, got.Mentioned, c.mentioned)
	}
	failsWith(t, w.Command(w.general, w.ada, "/memory assign G4 Bo"), "needs a mention")
}

func TestResponsesStayPrivate(t *testing.T) {
	w := newWorld(t, discordfake.Options{})
	w.start()
	w.Fail(discordfake.Fault{Path: "/callback", Status: http.StatusInternalServerError, AfterEffect: true})
	check(t, w.Command(w.general, w.ada, "/summary"))
	command := await[chat.CommandInvoked](w).Responder
	check(t, command.Respond(t.Context(), chat.Reply{Markdown: "page 1", Buttons: []chat.Button{{Label: "Next", Action: "page:2"}}}))
	check(t, command.Replace(t.Context(), chat.Reply{Markdown: "note"}))

	check(t, w.Press(w.Ephemeral(w.ada)[0], w.ada, "Next"))
	pressed := await[chat.ButtonPressed](w)
	equal(t, "action", pressed.Action, "page:2")
	check(t, pressed.Responder.Replace(t.Context(), chat.Reply{Markdown: "page 2"}))
	equal(t, "buttons", w.Ephemeral(w.ada)[0].Buttons, nil)

	public := w.post("Has this changed?")
	public.Reply.Buttons = []chat.Button{{Label: "Yes", Action: "changed"}}
	check(t, w.adapter.Post(t.Context(), public))
	check(t, w.Press(w.Posts(w.general)[0], w.ada, "Yes"))
	check(t, await[chat.ButtonPressed](w).Responder.Replace(t.Context(), chat.Reply{Markdown: "noted"}))

	equal(t, "private", contents(w.Ephemeral(w.ada)), []string{"page 2", "note", "noted"})
	equal(t, "public", contents(w.Posts(w.general)), []string{"Has this changed?"})
}

func TestACommandIsAcknowledgedWhileDeliveryStalls(t *testing.T) {
	w := newWorld(t, discordfake.Options{})
	w.start()
	w.deliveries.Lock()
	defer w.deliveries.Unlock()
	w.Say(w.general, w.ada, "slow")
	check(t, w.Command(w.general, w.ada, "/summary"))
	eventually(t, "the callback", func() bool {
		return slices.ContainsFunc(w.Requests(), func(r discordfake.Request) bool { return strings.HasSuffix(r.Path, "/callback") })
	})
}

func TestErrorsHoldNoInteractionToken(t *testing.T) {
	w := newWorld(t, discordfake.Options{})
	w.start()
	check(t, w.Command(w.general, w.ada, "/summary"))
	responder := await[chat.CommandInvoked](w).Responder
	w.Close()
	err := responder.Respond(t.Context(), chat.Reply{Markdown: "hi"})
	if err == nil || strings.Contains(err.Error(), "interaction-token") {
		t.Errorf("got the error %v", err)
	}
}
