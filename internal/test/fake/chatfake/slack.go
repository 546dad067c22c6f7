package chatfake

import (
	"cmp"
	"errors"
	"log/slog"
	"mime"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lorebot/lorebot/adapters/slack"
	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/agent"
	"github.com/lorebot/lorebot/internal/test/fake/slackfake"
)

type slackDriver struct {
	*slackfake.Server
	options slack.Options

	mu              sync.Mutex
	channels, users []string
}

// NewSlack starts a workspace whose app has only what the real manifest grants,
// under the command names in options. The caller closes it. The server offers
// what Discord has no match for.
func NewSlack(options slack.Options) (Platform, *slackfake.Server) {
	server := slackfake.New(slackfake.Options{Manifest: slack.Manifest(options), PingInterval: 100 * time.Millisecond})
	options.BotToken, options.AppToken, options.APIURL = slackfake.BotToken, slackfake.AppToken, server.APIURL()
	options.PingTimeout, options.RetryDelay, options.StreamInterval = 3*time.Second, 5*time.Millisecond, 10*time.Millisecond
	return &slackDriver{Server: server, options: options}, server
}

// Slack drives a server that the caller has started. Its adapter has the real timings.
func Slack(server *slackfake.Server) Platform {
	return &slackDriver{Server: server, options: slack.Options{BotToken: slackfake.BotToken, AppToken: slackfake.AppToken, APIURL: server.APIURL()}}
}

func (*slackDriver) Name() chat.Platform { return chat.Slack }
func (*slackDriver) Mention() string     { return slackfake.Mention }

func (s *slackDriver) Adapter(log *slog.Logger) agent.Adapter {
	options := s.options
	options.Logger = log
	return slack.New(options)
}

func (s *slackDriver) Env() []string {
	return []string{
		"LOREBOT_SLACK_BOT_TOKEN=" + slackfake.BotToken,
		"LOREBOT_SLACK_APP_TOKEN=" + slackfake.AppToken,
		"LOREBOT_SLACK_API_URL=" + s.APIURL(),
	}
}

func (s *slackDriver) AddUser(name string) chat.UserID { return s.user(slackfake.User{Name: name}) }
func (s *slackDriver) AddAdmin(name string) chat.UserID {
	return s.user(slackfake.User{Name: name, Admin: true})
}
func (s *slackDriver) AddBot(name string) chat.UserID {
	return s.user(slackfake.User{Name: name, Bot: true})
}

func (s *slackDriver) AddGuest(name string, channels ...chat.ConversationID) chat.UserID {
	guest := s.user(slackfake.User{Name: name, Guest: true})
	for _, channel := range channels {
		s.Join(channel, guest)
	}
	return guest
}

func (s *slackDriver) Join(channel chat.ConversationID, user chat.UserID) {
	s.AddMember(channel.Channel.ID, string(user))
}

func (s *slackDriver) Leave(channel chat.ConversationID, user chat.UserID) {
	s.RemoveMember(channel.Channel.ID, string(user))
}

func (s *slackDriver) RemoveUser(user chat.UserID) {
	s.ChangeUser(string(user), func(u *slackfake.User) { u.Deleted = true })
}

func (s *slackDriver) SetZone(user chat.UserID, zone string) bool {
	s.ChangeUser(string(user), func(u *slackfake.User) { u.Zone = zone })
	return true
}

// CloseDMs reports false: Slack gives a person no way to refuse an app's DMs.
func (*slackDriver) CloseDMs(chat.UserID) bool { return false }

func (*slackDriver) Tag(user chat.UserID) string { return "<@" + string(user) + ">" }

func (s *slackDriver) OpenHome(user chat.UserID) bool {
	s.OpenTab(string(user), "home")
	return true
}

func (s *slackDriver) Home(user chat.UserID) Post {
	if home := s.Server.Home(string(user)); home.User != "" {
		return s.post(home)
	}
	return Post{}
}

func (s *slackDriver) user(user slackfake.User) chat.UserID {
	s.mu.Lock()
	defer s.mu.Unlock()
	id := s.Server.AddUser(user)
	s.users = append(s.users, id)
	return chat.UserID(id)
}

func (s *slackDriver) AddChannel(name string, members ...chat.UserID) chat.ConversationID {
	return s.channel(s.Server.AddChannel(slackfake.Channel{Name: name, Members: append(userIDs(members), slackfake.BotUser)}))
}

func (s *slackDriver) AddPrivateChannel(name string, members ...chat.UserID) chat.ConversationID {
	return s.channel(s.Server.AddChannel(slackfake.Channel{Name: name, Private: true, Members: append(userIDs(members), slackfake.BotUser)}))
}

func (s *slackDriver) DM(user chat.UserID) chat.ConversationID {
	return chat.ChannelID{Platform: chat.Slack, ID: s.Server.DM(string(user))}.Main()
}

func (s *slackDriver) GroupDM(one, other chat.UserID) (chat.ConversationID, bool) {
	return chat.ChannelID{Platform: chat.Slack, ID: s.Server.DM(string(one), string(other))}.Main(), true
}

func (s *slackDriver) channel(id string) chat.ConversationID {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.channels = append(s.channels, id)
	return chat.ChannelID{Platform: chat.Slack, ID: id}.Main()
}

func (*slackDriver) Thread(channel chat.ConversationID, parent chat.MessageID) chat.ConversationID {
	return channel.Channel.Thread(parent)
}

func (s *slackDriver) InviteBot(channel chat.ConversationID) { s.Server.InviteBot(channel.Channel.ID) }
func (s *slackDriver) RemoveBot(channel chat.ConversationID) { s.Server.RemoveBot(channel.Channel.ID) }
func (s *slackDriver) MakePrivate(channel chat.ConversationID) {
	s.SetPrivate(channel.Channel.ID, true)
}

func (s *slackDriver) DeleteChannel(channel chat.ConversationID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.channels = slices.DeleteFunc(s.channels, func(id string) bool { return id == channel.Channel.ID })
	s.Server.DeleteChannel(channel.Channel.ID)
}

func (s *slackDriver) Say(in chat.ConversationID, user chat.UserID, text string) chat.MessageID {
	return s.SayAt(in, user, text, time.Time{})
}

func (s *slackDriver) SayAt(in chat.ConversationID, user chat.UserID, text string, at time.Time) chat.MessageID {
	return chat.MessageID(s.Send(slackfake.Message{Channel: in.Channel.ID, Thread: string(in.Thread), User: string(user), Text: text, Time: at}))
}

func (s *slackDriver) HangDownload()  { s.Fail("files", slackfake.Fault{Delay: time.Hour}) }
func (s *slackDriver) Downloads() int { return s.Calls("files") }

func (s *slackDriver) Reply(in chat.ConversationID, to chat.MessageID, user chat.UserID, text string) (chat.ConversationID, chat.MessageID) {
	thread := in.Channel.Thread(to)
	return thread, s.Say(thread, user, text)
}

func (s *slackDriver) Forward(in chat.ConversationID, id chat.MessageID, user chat.UserID) chat.MessageID {
	share := s.Share(in.Channel.ID, string(id))
	return chat.MessageID(s.Send(slackfake.Message{Channel: in.Channel.ID, Thread: string(in.Thread), User: string(user), Attachments: share}))
}

func (s *slackDriver) Relay(in chat.ConversationID, name, text string) chat.MessageID {
	return chat.MessageID(s.Send(slackfake.Message{Channel: in.Channel.ID, Thread: string(in.Thread), Username: name, Picture: "https://example.com/a.png", Text: text}))
}

func (s *slackDriver) Unfurl(in chat.ConversationID, id chat.MessageID, title string) {
	s.Server.Unfurl(in.Channel.ID, string(id), title)
}

func (s *slackDriver) RemovePreview(in chat.ConversationID, id chat.MessageID) {
	s.Server.RemovePreview(in.Channel.ID, string(id))
}

func (s *slackDriver) Edit(in chat.ConversationID, id chat.MessageID, text string) {
	s.Server.Edit(in.Channel.ID, string(id), text)
}

func (s *slackDriver) Delete(in chat.ConversationID, id chat.MessageID) {
	s.Server.Delete(in.Channel.ID, string(id))
}

func (s *slackDriver) PostFile(in chat.ConversationID, user chat.UserID, text, name string, content []byte) (chat.MessageID, chat.FileID) {
	mediaType, _, _ := strings.Cut(cmp.Or(mime.TypeByExtension(path.Ext(name)), http.DetectContentType(content)), ";")
	message, file := s.Server.PostFile(in.Channel.ID, string(in.Thread), string(user), text, slackfake.File{Name: name, Mimetype: mediaType, Content: string(content)})
	return chat.MessageID(message), chat.FileID(file)
}

func (s *slackDriver) DeleteFile(file chat.FileID) { s.Server.DeleteFile(string(file)) }

func (s *slackDriver) React(in chat.ConversationID, id chat.MessageID, user chat.UserID, emoji chat.Emoji) {
	s.Server.React(in.Channel.ID, string(id), string(user), string(emoji))
}

func (s *slackDriver) Unreact(in chat.ConversationID, id chat.MessageID, user chat.UserID, emoji chat.Emoji) {
	s.Server.Unreact(in.Channel.ID, string(id), string(user), string(emoji))
}

func (s *slackDriver) Command(in chat.ConversationID, user chat.UserID, text string) error {
	if in.IsThread() {
		return errors.New("slash commands do not run in Slack's threads")
	}
	s.Slash(in.Channel.ID, string(user), text)
	return nil
}

func (s *slackDriver) Shortcut(in chat.ConversationID, id chat.MessageID, user chat.UserID) error {
	s.Server.Shortcut(in.Channel.ID, string(id), string(user))
	return nil
}

func (s *slackDriver) Posts(in chat.ConversationID) []Post {
	return s.posts(s.Server.Posts(in.Channel.ID), func(p slackfake.Post) bool { return p.Thread == string(in.Thread) })
}

func (s *slackDriver) Replies(in chat.ConversationID, to chat.MessageID) []Post {
	inPlace := in.IsThread() || in.Channel.ID[0] == 'D'
	return s.posts(s.Server.Posts(in.Channel.ID), func(p slackfake.Post) bool {
		return p.Thread == string(to) || inPlace && p.Thread == string(in.Thread) && p.TS > string(to)
	})
}

func (s *slackDriver) Private(user chat.UserID) []Post {
	return s.posts(s.Ephemerals(string(user)), func(slackfake.Post) bool { return true })
}

func (s *slackDriver) posts(all []slackfake.Post, keep func(slackfake.Post) bool) []Post {
	var posts []Post
	for _, p := range all {
		if keep(p) {
			posts = append(posts, s.post(p))
		}
	}
	return posts
}

func (s *slackDriver) post(p slackfake.Post) Post {
	post := Post{ID: chat.MessageID(p.TS), Markup: p.Markup, Text: p.Text}
	for _, button := range p.Buttons {
		post.Buttons = append(post.Buttons, button.Label)
	}
	post.Press = func(user chat.UserID, label string) error {
		s.Press(p, string(user), label)
		return nil
	}
	return post
}

func (s *slackDriver) Offences() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var posts []slackfake.Post
	for _, channel := range slices.Concat(s.channels, s.DMs()) {
		posts = append(posts, s.Server.Posts(channel)...)
	}
	for _, user := range s.users {
		posts = append(posts, s.Ephemerals(user)...)
		posts = append(posts, s.Server.Home(user))
	}
	var offences []string
	for _, post := range posts {
		for _, target := range post.Notified {
			offences = append(offences, "notified "+target)
		}
		if post.Unfurls {
			offences = append(offences, "unfurled a link in: "+post.Text)
		}
	}
	return offences
}

func (s *slackDriver) RevokeToken()                                { s.RevokeTokens() }
func (s *slackDriver) EmptyHistory(_ chat.ConversationID, on bool) { s.Server.EmptyHistory(on) }
func (s *slackDriver) FailHistory(fault Fault)                     { s.fail("conversations.history", fault) }
func (s *slackDriver) FailPosts(fault Fault)                       { s.fail("chat.postMessage", fault) }

func (s *slackDriver) CutOff() {
	for _, method := range []string{"apps.connections.open", "conversations.list", "conversations.info"} {
		s.fail(method, Fault{Status: http.StatusBadRequest, Times: slackfake.Always})
	}
}

func (s *slackDriver) FailAccounts() {
	s.fail("users.info", Fault{Status: http.StatusBadRequest, Times: slackfake.Always})
}

func (s *slackDriver) fail(method string, f Fault) {
	s.Fail(method, slackfake.Fault{Status: f.Status, Times: f.Times, RetryAfter: f.RetryAfter, AfterEffect: f.AfterEffect})
}

func (s *slackDriver) HistoryCalls() int {
	return s.Calls("conversations.history") + s.Calls("conversations.replies")
}

func (s *slackDriver) Ready() bool { return s.OpenSockets() > 0 }

func (s *slackDriver) WhileAway(act func()) {
	s.LoseEvents(true)
	defer s.LoseEvents(false)
	act()
}
