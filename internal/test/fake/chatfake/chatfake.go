// Package chatfake drives the fakes of Slack and Discord through one interface,
// so that a test is written once and runs on both.
//
// A test plays the people and the network through a [Platform]. The bot can be in
// the same process, by [Platform.Adapter], or be the real binary, by [Platform.Env].
package chatfake

import (
	"log/slog"
	"time"

	"github.com/lorebot/lorebot/adapters/slack"
	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/agent"
)

// Platform is a running fake of one chat service. Its methods are safe for
// concurrent use, and panic on an id that it never gave out.
type Platform interface {
	Name() chat.Platform
	// Adapter returns a new real adapter for the fake, with its pauses shortened.
	Adapter(log *slog.Logger) agent.Adapter
	// Env returns the environment that points `bot serve` at the fake.
	Env() []string
	// Ready reports whether events and commands would reach the bot.
	Ready() bool
	Close()

	Workspace
	People
	Screen
	Faults
}

// Workspace arranges people and channels. Those added while the bot is
// connected may be unknown to it until it is invited.
type Workspace interface {
	AddUser(name string) chat.UserID
	AddAdmin(name string) chat.UserID
	AddBot(name string) chat.UserID
	// AddGuest adds someone who can read only the given channels. On Discord that is a
	// member who is denied the other channels that exist so far.
	AddGuest(name string, channels ...chat.ConversationID) chat.UserID
	// RemoveUser deactivates someone, or takes them off the server.
	RemoveUser(user chat.UserID)
	// SetZone sets someone's time zone, such as "Europe/Berlin", if the platform gives bots any.
	SetZone(user chat.UserID, zone string) (isGiven bool)
	// CloseDMs has someone refuse the bot's DMs, if the platform lets them.
	CloseDMs(user chat.UserID) (isPossible bool)

	// AddChannel makes a public channel, and AddPrivateChannel a private one, with
	// the bot in it.
	AddChannel(name string, members ...chat.UserID) chat.ConversationID
	AddPrivateChannel(name string, members ...chat.UserID) chat.ConversationID
	DM(user chat.UserID) chat.ConversationID
	// GroupDM returns the bot's DM with two people, if the platform lets a bot into one.
	GroupDM(one, other chat.UserID) (_ chat.ConversationID, exists bool)
	Thread(channel chat.ConversationID, parent chat.MessageID) chat.ConversationID

	// Join lets someone into a private channel, and Leave takes them out of it.
	Join(channel chat.ConversationID, user chat.UserID)
	Leave(channel chat.ConversationID, user chat.UserID)
	InviteBot(channel chat.ConversationID)
	RemoveBot(channel chat.ConversationID)
	MakePrivate(channel chat.ConversationID)
	DeleteChannel(channel chat.ConversationID)
}

// People is what people do. Text is in the platform's markup.
type People interface {
	// Mention is the markup that addresses the bot.
	Mention() string
	// Tag is the markup that mentions a person. Command takes it too.
	Tag(user chat.UserID) string
	Say(in chat.ConversationID, user chat.UserID, text string) chat.MessageID
	SayAt(in chat.ConversationID, user chat.UserID, text string, at time.Time) chat.MessageID
	// Reply answers a message of a channel as people do there: in its thread on Slack, and
	// beneath it on Discord. It returns the conversation that the reply is in.
	Reply(in chat.ConversationID, to chat.MessageID, user chat.UserID, text string) (chat.ConversationID, chat.MessageID)
	// Forward passes on a message within its conversation, without a word.
	Forward(in chat.ConversationID, id chat.MessageID, user chat.UserID) chat.MessageID
	// Relay posts for someone behind the workspace's one bridge.
	Relay(in chat.ConversationID, name, text string) chat.MessageID
	// Unfurl gives a message a link's preview, which is no edit. RemovePreview takes that away.
	Unfurl(in chat.ConversationID, id chat.MessageID, title string)
	RemovePreview(in chat.ConversationID, id chat.MessageID)
	Edit(in chat.ConversationID, id chat.MessageID, text string)
	Delete(in chat.ConversationID, id chat.MessageID)
	// PostFile posts a message with one file, whose media type follows from its name or its content.
	PostFile(in chat.ConversationID, user chat.UserID, text, name string, content []byte) (chat.MessageID, chat.FileID)
	// DeleteFile takes a file off its message. On Discord, a message with nothing else goes too.
	DeleteFile(file chat.FileID)
	React(in chat.ConversationID, id chat.MessageID, user chat.UserID, emoji chat.Emoji)
	Unreact(in chat.ConversationID, id chat.MessageID, user chat.UserID, emoji chat.Emoji)

	// Command runs a slash command. It fails where the platform would not send it.
	Command(in chat.ConversationID, user chat.UserID, text string) error
	// Shortcut chooses the bot's entry in a message's menu.
	Shortcut(in chat.ConversationID, id chat.MessageID, user chat.UserID) error
	// OpenHome has someone look at the bot's own page, if the platform has one.
	OpenHome(user chat.UserID) (hasHome bool)
}

// Screen is what people see of the bot.
type Screen interface {
	// Posts returns what the bot has said in a conversation, oldest first.
	Posts(in chat.ConversationID) []Post
	// Replies returns the posts that answer a message. Slack does not tie an answer
	// to a message in a thread or a DM, so there it is all the later posts.
	Replies(in chat.ConversationID, to chat.MessageID) []Post
	// Private returns what the bot has shown to one person alone, oldest first.
	Private(user chat.UserID) []Post
	// Home returns the bot's own page as one person sees it. It is zero until published,
	// and has a new ID each time that it is.
	Home(user chat.UserID) Post
	// Offences lists what the bot should never do: notify someone, have a link
	// unfurled, or break one of the platform's rules.
	Offences() []string
}

// Faults is what goes wrong.
type Faults interface {
	// DropSockets cuts the connections. HalfOpen leaves them open and silent.
	DropSockets()
	HalfOpen()
	OpenSockets() int
	DuplicateEvents(on bool)
	// ReorderEvents sends the events of all that act does last first.
	ReorderEvents(act func())
	// WhileAway, called while the bot is stopped, sees that no event of act ever reaches it.
	WhileAway(act func())
	RevokeToken()

	// SetPageSize caps the pages of history. Zero lifts the cap.
	SetPageSize(n int)
	// EmptyHistory makes a channel's history succeed with no messages.
	EmptyHistory(channel chat.ConversationID, on bool)
	FailHistory(fault Fault)
	FailPosts(fault Fault)
	// CutOff refuses new connections and all questions about channels, until Heal.
	CutOff()
	// FailAccounts refuses all questions about people, until Heal.
	FailAccounts()
	// Heal cancels the faults that are still to come.
	Heal()
	// HistoryCalls counts the requests for history, failed ones included.
	HistoryCalls() int

	// HangDownload leaves the next request for a file unanswered until the bot hangs up.
	HangDownload()
	// Downloads counts the requests for files, failed ones included.
	Downloads() int
}

// Fault makes the next requests of one sort fail.
type Fault struct {
	Status      int           // such as 429 or 500
	Times       int           // the default is once
	RetryAfter  time.Duration // for a 429, in whole seconds
	AfterEffect bool          // the request takes effect, and then fails
}

// Post is one message of the bot's, as it stands now.
type Post struct {
	ID chat.MessageID
	// Markup is what the platform was sent. Text is that with its escapes undone.
	Markup, Text string
	Buttons      []string // their labels, the items' first
	// Press has someone press one of the buttons.
	Press func(user chat.UserID, label string) error
}

// All returns a constructor for each platform, by name.
func All() map[chat.Platform]func() Platform {
	return map[chat.Platform]func() Platform{
		chat.Slack:   func() Platform { p, _ := NewSlack(slack.Options{}); return p },
		chat.Discord: func() Platform { p, _ := NewDiscord(); return p },
	}
}

func userIDs(users []chat.UserID) []string {
	ids := make([]string, len(users))
	for i, user := range users {
		ids[i] = string(user)
	}
	return ids
}
