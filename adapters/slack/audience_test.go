package slack_test

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/test/fake/slackfake"
)

func TestGuestsAndSharingMeanOutsiders(t *testing.T) {
	w := newWorld(t, slackfake.Options{})
	guest, partner := w.AddUser(slackfake.User{Guest: true}), w.AddUser(slackfake.User{Outsider: true})
	former := w.AddUser(slackfake.User{Guest: true, Deleted: true})
	want := map[string]string{
		w.general: "public general",
		w.channel(slackfake.Channel{Name: "a", Private: true}):                             "private a",
		w.channel(slackfake.Channel{Name: "b", Members: []string{former}}):                 "public b",
		w.channel(slackfake.Channel{Name: "c", Members: []string{former, w.ada, guest}}):   "public c +outsiders",
		w.channel(slackfake.Channel{Name: "d", Shared: true}):                              "public d +outsiders",
		w.channel(slackfake.Channel{Name: "e", Private: true, Members: []string{partner}}): "private e +outsiders",
		w.channel(slackfake.Channel{Name: "f", Members: []string{"U0UNSEEN"}}):             "public f +outsiders",
		w.DM(w.ada):   "direct",
		w.DM(guest):   "direct +outsiders",
		w.DM(partner): "direct +outsiders",
	}
	w.SetPageSize(2)
	got := map[string]string{}
	for _, event := range w.start() {
		channel := event.(chat.ChannelDescribed).Channel
		got[channel.ID.ID] = summarize(channel)
		equal(t, "workspace", channel.Workspace, slackfake.Team)
	}
	equal(t, "on connecting", got, want)
	equal(t, "channels asked for one by one", w.Calls("conversations.info"), 0)
	for channel := range want {
		described, err := w.adapter.Describe(t.Context(), id(channel))
		check(t, err)
		equal(t, "on request", summarize(described), want[channel])
	}
	_, err := w.adapter.Describe(t.Context(), id(w.AddChannel(slackfake.Channel{Private: true})))
	equal(t, "a private channel without the bot is refused", errors.Is(err, chat.ErrNoAccess), true)
}

func TestANarrowerAudienceComesBeforeTheNextMessage(t *testing.T) {
	for name, test := range map[string]struct {
		narrow, widen func(w *world, guest string)
		want          string
	}{
		"made private": {
			func(w *world, _ string) { w.SetPrivate(w.general, true) },
			func(w *world, _ string) { w.SetPrivate(w.general, false) }, "private general"},
		"shared": {
			func(w *world, _ string) { w.SetShared(w.general, true) },
			func(w *world, _ string) { w.SetShared(w.general, false) }, "public general +outsiders"},
		"a guest joins": {
			func(w *world, guest string) { w.AddMember(w.general, guest) },
			func(w *world, guest string) { w.RemoveMember(w.general, guest) }, "public general +outsiders"},
		"a member becomes a guest": {
			func(w *world, _ string) { w.AddUser(slackfake.User{ID: w.ada, Guest: true}) },
			func(w *world, _ string) { w.AddUser(slackfake.User{ID: w.ada}) }, "public general +outsiders"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, slackfake.Options{})
			w.start()
			guest := w.AddUser(slackfake.User{Guest: true})
			test.narrow(w, guest)
			w.Say(w.general, w.ada, "next")
			before, _ := until[chat.MessagePosted](w)
			equal(t, "events", slices.Compact(outline(before)), []string{test.want})

			test.widen(w, guest)
			w.awaitDescription("public general")
		})
	}
}

// awaitDescription passes over other events until a channel is described so.
func (w *world) awaitDescription(want string) {
	w.t.Helper()
	for described := ""; described != want; {
		described = summarize(await[chat.ChannelDescribed](w).Channel)
	}
}

func TestAChangeDuringTheFirstSurveyOverrulesIt(t *testing.T) {
	for name, test := range map[string]struct {
		change func(*world)
		want   string
	}{
		"made private": {func(w *world) { w.SetPrivate(w.general, true) }, "private general"},
		"shared":       {func(w *world) { w.SetShared(w.general, true) }, "public general +outsiders"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, slackfake.Options{})
			w.channel(slackfake.Channel{Name: "second"})
			w.Fail("conversations.members", slackfake.Fault{Delay: 2 * time.Second})
			w.run()
			listed, _ := until[chat.Connected](w)
			equal(t, "the list, which waits for no members", outline(listed), []string{"public general unchecked", "public second unchecked"})
			eventually(t, "the survey", func() bool { return w.Calls("conversations.members") == 1 })
			test.change(w)
			// Channels are checked in turn, so the second's description shows that the first's is in.
			var got []string
			for line := ""; line != "public second"; {
				if line = summarize(await[chat.ChannelDescribed](w).Channel); strings.Contains(line, "general") {
					got = append(got, line)
				}
			}
			equal(t, "descriptions", got, []string{test.want})
		})
	}
}

func TestWhatCannotBeFoundOutFailsClosedUntilItCan(t *testing.T) {
	w := newWorld(t, slackfake.Options{})
	w.Fail("conversations.members", slackfake.Fault{Status: http.StatusInternalServerError, Times: slackfake.Always})
	w.run()
	await[chat.Connected](w)
	equal(t, "without members", outline([]chat.Event{await[chat.ChannelDescribed](w)}), []string{"public general unchecked"})
	w.Heal()
	w.awaitDescription("public general")

	w.Fail("users.conversations", slackfake.Fault{Status: http.StatusInternalServerError, Times: slackfake.Always})
	w.DropSockets()
	await[chat.Disconnected](w)
	before, connected := until[chat.Connected](w)
	equal(t, "without a list", outline(before), []string{"unknown general +outsiders"})
	equal(t, "complete", connected.Complete, false)
	w.Heal()
	for !connected.Complete {
		connected = await[chat.Connected](w)
	}
	w.awaitDescription("public general")
}

func TestAChannelsLife(t *testing.T) {
	for name, private := range map[string]bool{"public": false, "private": true} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, slackfake.Options{})
			channel := w.AddChannel(slackfake.Channel{Name: "ops", Private: private, Members: []string{w.ada}})
			w.start()
			w.InviteBot(channel)
			equal(t, "invited", outline(w.drain()), []string{name + " ops", "ChannelJoined"})
			w.Rename(channel, "sre")
			equal(t, "renamed", outline(w.drain()), []string{name + " sre"})
			moved := w.ChangeID(channel)
			equal(t, "moved", await[chat.ChannelMoved](w), chat.ChannelMoved{From: id(channel), To: id(moved)})
			equal(t, "described", await[chat.ChannelDescribed](w).Channel.ID, id(moved))
			w.RemoveBot(moved)
			w.expectEvents(chat.ChannelLeft{Channel: id(moved)})
			w.DeleteChannel(moved)
			w.expectEvents(chat.ConversationDeleted{Conversation: id(moved).Main()})
		})
	}
}

func TestAccess(t *testing.T) {
	w := newWorld(t, slackfake.Options{})
	admin, guest := w.AddUser(slackfake.User{Admin: true}), w.AddUser(slackfake.User{Guest: true})
	partner := w.AddUser(slackfake.User{Outsider: true, Admin: true})
	former := w.AddUser(slackfake.User{Admin: true, Deleted: true})
	general, unjoined := id(w.general), id(w.AddChannel(slackfake.Channel{Name: "unjoined"}))
	secret, dm := id(w.channel(slackfake.Channel{Private: true, Members: []string{guest, partner, former}})), id(w.DM(w.ada))
	asked := []chat.ChannelID{general, unjoined, secret, dm, id("C0NONE"), {Platform: chat.Discord, ID: w.general}}
	for user, want := range map[string]chat.Access{
		w.ada:   {Readable: []chat.ChannelID{general, unjoined, secret, dm}},
		admin:   {Readable: []chat.ChannelID{general, unjoined}, Admin: true},
		guest:   {Readable: []chat.ChannelID{secret}},
		partner: {Readable: []chat.ChannelID{secret}},
		former:  {},
	} {
		for _, in := range []chat.ChannelID{general, {}} {
			got, err := w.adapter.Access(t.Context(), chat.UserID(user), in, asked)
			check(t, err)
			equal(t, "access", got, want)
		}
	}
	w.Fail("users.conversations", slackfake.Fault{Error: "missing_scope"})
	got, err := w.adapter.Access(t.Context(), chat.UserID(admin), general, asked)
	failsWith(t, err, "missing_scope")
	equal(t, "access after a failure", got, chat.Access{})
}

func TestAGuestWhoJoinsAfterAGapRevivesNoOldVisibility(t *testing.T) {
	w := newWorld(t, slackfake.Options{})
	guest := w.AddUser(slackfake.User{Guest: true})
	w.start()
	w.LoseEvents(true)
	w.SetPrivate(w.general, true)
	w.LoseEvents(false)
	w.Fail("users.conversations", slackfake.Fault{Delay: time.Hour})
	w.DropSockets()
	eventually(t, "the request for the list", func() bool { return w.Calls("users.conversations") == 2 })
	w.AddMember(w.general, guest)
	equal(t, "description", summarize(await[chat.ChannelDescribed](w).Channel), "private general +outsiders")
}
