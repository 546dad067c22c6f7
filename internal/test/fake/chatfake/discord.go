package chatfake

import (
	"cmp"
	"log/slog"
	"math"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lorebot/lorebot/adapters/discord"
	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/agent"
	"github.com/lorebot/lorebot/internal/test/fake/discordfake"
)

type discordDriver struct {
	*discordfake.Server
	zone   *time.Location
	bridge func() string // the id of a webhook
}

// NewDiscord starts a server. The caller closes it. The server offers what Slack
// has no match for.
func NewDiscord() (Platform, *discordfake.Server) {
	server := discordfake.New(discordfake.Options{Heartbeat: 200 * time.Millisecond})
	return Discord(server), server
}

// Discord drives a server that the caller has started.
func Discord(server *discordfake.Server) Platform { return DiscordIn(server, time.UTC) }

// DiscordIn is like [Discord], with adapters for a team in the given time zone.
func DiscordIn(server *discordfake.Server, zone *time.Location) Platform {
	return discordDriver{server, zone, sync.OnceValue(func() string { return server.AddWebhook("Bridge") })}
}

func (discordDriver) Name() chat.Platform { return chat.Discord }

func (d discordDriver) Adapter(log *slog.Logger) agent.Adapter {
	return discord.New(discord.Options{
		Token: discordfake.Token, APIURL: d.URL(), Logger: log, Location: d.zone, Timeout: 3 * time.Second,
		ReconnectDelay: 5 * time.Millisecond, RetryDelay: 5 * time.Millisecond, EditInterval: 10 * time.Millisecond,
	})
}

func (d discordDriver) Env() []string {
	return []string{"LOREBOT_DISCORD_TOKEN=" + discordfake.Token, "LOREBOT_DISCORD_API_URL=" + d.URL()}
}

func discordChannel(id string) chat.ConversationID {
	return chat.ChannelID{Platform: chat.Discord, ID: id}.Main()
}

// target returns the Discord channel that holds a conversation.
func target(c chat.ConversationID) string { return cmp.Or(string(c.Thread), c.Channel.ID) }

func (d discordDriver) AddUser(name string) chat.UserID  { return chat.UserID(d.Server.AddUser(name)) }
func (d discordDriver) AddAdmin(name string) chat.UserID { return chat.UserID(d.Server.AddAdmin(name)) }
func (d discordDriver) AddBot(name string) chat.UserID   { return chat.UserID(d.Server.AddBot(name)) }

func (d discordDriver) AddGuest(name string, channels ...chat.ConversationID) chat.UserID {
	ids := make([]string, len(channels))
	for i, channel := range channels {
		ids[i] = target(channel)
	}
	return chat.UserID(d.Server.AddGuest(name, ids...))
}

func (d discordDriver) Join(channel chat.ConversationID, user chat.UserID) {
	d.AddMember(target(channel), string(user))
}

func (d discordDriver) Leave(channel chat.ConversationID, user chat.UserID) {
	d.RemoveMember(target(channel), string(user))
}

func (d discordDriver) RemoveUser(user chat.UserID) { d.Kick(string(user)) }

func (d discordDriver) CloseDMs(user chat.UserID) (isPossible bool) {
	d.SetDMsClosed(string(user), true)
	return true
}

func (discordDriver) Tag(user chat.UserID) string { return "<@" + string(user) + ">" }

// Discord tells a bot no time zone, and has no page like Slack's Home tab.

func (discordDriver) SetZone(chat.UserID, string) (isGiven bool) { return false }
func (discordDriver) OpenHome(chat.UserID) (hasHome bool)        { return false }
func (discordDriver) Home(chat.UserID) Post                      { return Post{} }

func (d discordDriver) AddChannel(name string, _ ...chat.UserID) chat.ConversationID {
	return discordChannel(d.Server.AddChannel(name))
}

func (d discordDriver) AddPrivateChannel(name string, members ...chat.UserID) chat.ConversationID {
	return discordChannel(d.Server.AddPrivateChannel(name, userIDs(members)...))
}

func (d discordDriver) DM(user chat.UserID) chat.ConversationID {
	return discordChannel(d.Server.DM(string(user)))
}

func (discordDriver) GroupDM(_, _ chat.UserID) (_ chat.ConversationID, exists bool) {
	return chat.ConversationID{}, false
}

func (d discordDriver) Thread(channel chat.ConversationID, parent chat.MessageID) chat.ConversationID {
	return channel.Channel.Thread(chat.MessageID(d.StartThread(channel.Channel.ID, string(parent), "thread")))
}

func (d discordDriver) InviteBot(channel chat.ConversationID) {
	d.AddMember(target(channel), d.BotID())
}
func (d discordDriver) RemoveBot(channel chat.ConversationID) {
	d.RemoveMember(target(channel), d.BotID())
}
func (d discordDriver) MakePrivate(channel chat.ConversationID) {
	d.Server.MakePrivate(target(channel))
}
func (d discordDriver) DeleteChannel(channel chat.ConversationID) {
	d.Server.DeleteChannel(target(channel))
}

func (d discordDriver) Say(in chat.ConversationID, user chat.UserID, text string) chat.MessageID {
	return d.SayAt(in, user, text, time.Time{})
}

func (d discordDriver) SayAt(in chat.ConversationID, user chat.UserID, text string, at time.Time) chat.MessageID {
	return chat.MessageID(d.Send(discordfake.Saying{Channel: target(in), User: string(user), Text: text, At: at}))
}

func (d discordDriver) Reply(in chat.ConversationID, to chat.MessageID, user chat.UserID, text string) (chat.ConversationID, chat.MessageID) {
	return in, chat.MessageID(d.Send(discordfake.Saying{Channel: target(in), User: string(user), Text: text, ReplyTo: string(to)}))
}

func (d discordDriver) Forward(in chat.ConversationID, id chat.MessageID, user chat.UserID) chat.MessageID {
	return chat.MessageID(d.Server.Forward(target(in), string(user), target(in), string(id)))
}

func (d discordDriver) Relay(in chat.ConversationID, name, text string) chat.MessageID {
	return chat.MessageID(d.Send(discordfake.Saying{Channel: target(in), User: d.bridge(), As: name, Text: text}))
}

func (d discordDriver) Unfurl(in chat.ConversationID, id chat.MessageID, title string) {
	d.Server.Unfurl(target(in), string(id), title)
}

func (d discordDriver) RemovePreview(in chat.ConversationID, id chat.MessageID) {
	d.Server.RemovePreview(target(in), string(id))
}

func (d discordDriver) Edit(in chat.ConversationID, id chat.MessageID, text string) {
	d.Server.Edit(target(in), string(id), text)
}

func (d discordDriver) Delete(in chat.ConversationID, id chat.MessageID) {
	d.Server.Delete(target(in), string(id))
}

func (d discordDriver) PostFile(in chat.ConversationID, user chat.UserID, text, name string, content []byte) (chat.MessageID, chat.FileID) {
	message, file := d.Server.PostFile(target(in), string(user), text, name, content)
	return chat.MessageID(message), chat.FileID(file)
}

func (d discordDriver) DeleteFile(file chat.FileID) { d.Server.DeleteFile(string(file)) }

func (d discordDriver) React(in chat.ConversationID, id chat.MessageID, user chat.UserID, emoji chat.Emoji) {
	d.Server.React(target(in), string(id), string(user), string(emoji))
}

func (d discordDriver) Unreact(in chat.ConversationID, id chat.MessageID, user chat.UserID, emoji chat.Emoji) {
	d.Server.Unreact(target(in), string(id), string(user), string(emoji))
}

func (d discordDriver) Command(in chat.ConversationID, user chat.UserID, text string) error {
	return d.Server.Command(target(in), string(user), text)
}

func (d discordDriver) Shortcut(in chat.ConversationID, id chat.MessageID, user chat.UserID) error {
	return d.ContextMenu(target(in), string(id), string(user))
}

func (d discordDriver) Posts(in chat.ConversationID) []Post {
	return d.posts(d.Server.Posts(target(in)))
}
func (d discordDriver) Private(user chat.UserID) []Post { return d.posts(d.Ephemeral(string(user))) }

// Replies follows the chain by which each part of an answer replies to the one before.
func (d discordDriver) Replies(in chat.ConversationID, to chat.MessageID) []Post {
	chain := []string{string(to)}
	var replies []discordfake.Post
	for _, post := range d.Server.Posts(target(in)) {
		if slices.Contains(chain, post.ReplyTo) {
			chain, replies = append(chain, post.ID), append(replies, post)
		}
	}
	return d.posts(replies)
}

var discordEscape = regexp.MustCompile(`\\([[:punct:]])`)

func (d discordDriver) posts(all []discordfake.Post) []Post {
	var posts []Post
	for _, p := range all {
		post := Post{ID: chat.MessageID(p.ID), Markup: p.Content, Text: discordEscape.ReplaceAllString(p.Content, "$1")}
		for _, button := range p.Buttons {
			post.Buttons = append(post.Buttons, button.Label)
		}
		post.Press = func(user chat.UserID, label string) error { return d.Press(p, string(user), label) }
		posts = append(posts, post)
	}
	return posts
}

func (d discordDriver) Offences() []string {
	offences := d.Violations()
	for _, mention := range d.Notified() {
		offences = append(offences, "notified "+mention)
	}
	return offences
}

func (d discordDriver) ReorderEvents(act func()) {
	d.HoldEvents()
	act()
	d.ReleaseEvents(nil)
}

func (d discordDriver) RevokeToken() {
	const authenticationFailed = 4004
	d.Refuse(authenticationFailed)
}

func (d discordDriver) EmptyHistory(channel chat.ConversationID, on bool) {
	mode := discordfake.NormalHistory
	if on {
		mode = discordfake.EmptyHistory
	}
	d.SetHistory(target(channel), mode)
}

func (d discordDriver) FailHistory(fault Fault) { d.fail(http.MethodGet, fault) }
func (d discordDriver) FailPosts(fault Fault)   { d.fail(http.MethodPost, fault) }
func (d discordDriver) Heal()                   { d.ClearFaults() }

func (d discordDriver) CutOff() {
	for _, path := range []string{"/gateway", "/channels"} {
		d.Fail(discordfake.Fault{Path: path, Status: http.StatusBadRequest, Times: math.MaxInt})
	}
}

func (d discordDriver) FailAccounts() {
	d.Fail(discordfake.Fault{Path: "/members/", Status: http.StatusBadRequest, Times: math.MaxInt})
}

func (d discordDriver) fail(method string, f Fault) {
	d.Fail(discordfake.Fault{Method: method, Path: "/messages", Status: f.Status, Times: f.Times, RetryAfter: f.RetryAfter, AfterEffect: f.AfterEffect})
}

func (d discordDriver) HistoryCalls() (calls int) {
	for _, request := range d.Requests() {
		if request.Method == http.MethodGet && strings.Contains(request.Path, "/messages") {
			calls++
		}
	}
	return calls
}

func (d discordDriver) Ready() bool { return d.Server.Ready() && len(d.Commands()) > 0 }

// WhileAway has nothing to do: a bot that starts anew resumes no session.
func (discordDriver) WhileAway(act func()) { act() }
