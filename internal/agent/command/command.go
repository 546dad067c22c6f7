// Package command runs /summary and /memory.
//
// A command arrives as a slash command or a terminal line ([Runner.Invoke]), as a mention
// that spells it ([Runner.InvokeTyped]), or from a button ([Runner.Press]). Each way leads
// to the same steps: find it in the table, authorize the caller, run it, and then show
// the result to the caller or announce it to the conversation. A model can only propose a
// command, which the asker is then offered as a button ([Runner.Offer]).
//
// Those steps are in table.go, request.go, authorize.go and scope.go. Pages and buttons are in
// buttons.go and items.go, and offers in offer.go. Most other files hold a command or a few
// related ones.
//
// To add a command, write a function from a request to a result, and give it a row in
// table.go. Help, usage, paging, confirmation and sharing follow from that row and the
// result. A command that reads beyond its own channel takes its scope from request.scope, or
// from request.personalScope if it is about all that the caller can read.
// One that was typed or offered may be run again after a crash, so it should be idempotent (see attempt).
package command

import (
	"context"
	"log/slog"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/agent/access"
	"github.com/lorebot/lorebot/internal/agent/channelinfo"
	"github.com/lorebot/lorebot/internal/agent/person"
	"github.com/lorebot/lorebot/internal/agent/token"
	"github.com/lorebot/lorebot/memory"
	"github.com/lorebot/lorebot/storage"
)

// Adapter is what commands need of every platform.
type Adapter interface {
	Post(context.Context, chat.Post) error
	PageSize() int
}

// Config is what a [Runner] needs.
type Config struct {
	Store    *storage.Store
	Memory   *memory.Memory
	Access   *access.Policy
	Location *time.Location // the team's time zone
	Log      *slog.Logger
	// Confirm confirms the audiences that a reply in a channel would rely on.
	Confirm func(context.Context, chat.ChannelID)
	// ReadOnly refuses the commands that change something.
	ReadOnly bool

	// Adapter is nil in a terminal, where the fields below it are not used.
	Adapter Adapter
	Names   Names
	// UserAccess says what a person may read. It is nil if the platform cannot tell.
	UserAccess func(ctx context.Context, user chat.UserID, in chat.ChannelID, channels []chat.ChannelID) (chat.Access, error)
	// People is nil if the platform cannot deal with one person outside a channel.
	People *person.Directory
	// ReminderSet is called when there is a new reminder. It must not block.
	ReminderSet func()
	// Tokens is nil where People is.
	Tokens *token.Keeper
	// Whisper replies to one person alone. It is nil if the platform cannot.
	Whisper func(chat.ConversationID, chat.UserID) chat.Responder
	// IsForum reports whether a channel holds only threads. It is nil if the platform has no forums.
	IsForum func(context.Context, chat.ChannelID) (bool, error)
}

// Runner runs the commands of one platform or terminal. It has no state that changes,
// and is safe for concurrent use.
type Runner struct {
	cfg      Config
	commands commandTable
}

// New returns a runner.
func New(cfg Config) *Runner { return &Runner{cfg, newCommandTable()} }

// Caller is who gives a command, where, and how to reply to them.
type Caller struct {
	// Conversation is zero for a button on Lorebot's own page.
	Conversation chat.ConversationID
	User         chat.Author
	// Mentioned is as in [chat.CommandInvoked].
	Mentioned chat.Author
	Responder chat.Responder
}

func (rn *Runner) newRequest(c Caller, text string) *request {
	r := &request{Caller: c, cfg: rn.cfg, commands: rn.commands}
	r.command, r.arguments = rn.commands.parse(text)
	return r
}

// Invoke runs a slash command, or one typed in a terminal. A command that fails is
// explained to the caller, so the error is only ever a failure to respond.
func (rn *Runner) Invoke(ctx context.Context, c Caller, text string) error {
	r := rn.newRequest(c, text)
	r.ephemeral = true
	return c.Responder.Respond(ctx, r.reply(ctx, 0))
}

// Typed is a command that was typed as a mention.
type Typed struct {
	Message chat.Message
	// Reply is the public reply to the message, still without text. Its key keeps a
	// second run from posting twice.
	Reply chat.Post
	// Rerun is set if an earlier process may have run the command and stopped before
	// announcing it. A change that is found to be made already is then announced.
	Rerun bool
}

// InvokeTyped is [Runner.Invoke] for a typed command. The reply is private where the
// platform allows.
func (rn *Runner) InvokeTyped(ctx context.Context, typed Typed) error {
	m, reply := typed.Message, typed.Reply
	channel, err := channelinfo.Get(rn.cfg.Store, m.Conversation.Channel)
	if err != nil {
		return err
	}
	text, _ := rn.cfg.Names.Parse(m)
	r := rn.newRequest(Caller{Conversation: m.Conversation, User: m.Author}, text)
	r.typed, r.attempt = &typed, attempt{key: reply.Key, triedSince: reply.TriedSince, isRerun: typed.Rerun}
	if rn.cfg.Whisper != nil && channel.Audience.Visibility != chat.Direct {
		r.ephemeral = true
		return rn.cfg.Whisper(m.Conversation, m.Author.ID).Respond(ctx, r.reply(ctx, 0))
	}
	r.public = true
	reply.Reply = r.reply(ctx, 0)
	return rn.cfg.Adapter.Post(ctx, reply)
}
