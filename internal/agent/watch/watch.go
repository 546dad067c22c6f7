// Package watch is the decision watch: in a channel that has turned it on, it replies to
// a proposal that goes against a standing decision or constraint.
//
// Package memory judges the message. This package chooses which messages are judged,
// and posts the reminder. Its queue is not stored, since a late reminder is of no use.
package watch

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/agent/access"
	"github.com/lorebot/lorebot/internal/agent/worker"
	"github.com/lorebot/lorebot/internal/feature/view"
	"github.com/lorebot/lorebot/memory"
	"github.com/lorebot/lorebot/storage"
)

const (
	// queueLength is how many messages may await the watch. More go unchecked.
	queueLength = 1024
	// remindWithin is the age past which a message gets no reminder, as people have moved on.
	remindWithin = 15 * time.Minute
)

// Memory is what the watch needs of [memory.Memory].
type Memory interface {
	HasModel() bool
	Watch(context.Context, chat.MessageRef) (memory.Entry, bool, error)
}

// Config is what a [Watcher] needs.
type Config struct {
	Platform chat.Platform
	Store    *storage.Store
	Memory   Memory
	Access   *access.Policy
	Log      *slog.Logger

	Post func(context.Context, chat.Post) error
	// Confirm confirms the audiences that a reply in a channel would rely on.
	Confirm func(context.Context, chat.ChannelID)
	// ReplyIn returns the conversation in which a reply to a message belongs.
	ReplyIn func(chat.Message) (chat.ConversationID, error)
	// OverruleButton returns the button that records a proposal as replacing an entry.
	OverruleButton func(entry string, proposal chat.MessageID) chat.Button
}

// Watcher is the decision watch of one platform.
type Watcher struct {
	cfg   Config
	queue chan chat.Message
}

// New returns a watcher that checks nothing until [Watcher.Run] is called.
func New(cfg Config) *Watcher { return &Watcher{cfg, make(chan chat.Message, queueLength)} }

// Offer queues a live message without waiting. It ignores edits, bots, messages to Lorebot,
// which get an answer instead, and people behind a bridge, who may not be told what the ledger holds.
func (w *Watcher) Offer(m chat.Message) {
	if m.Author.Role != chat.Person || m.Author.IsBridged() || m.Addressed || !m.Edited.IsZero() || !w.cfg.Memory.HasModel() {
		return
	}
	m.Text = "" // it is read from the log, as last edited
	select {
	case w.queue <- m:
	default:
	}
}

// Run checks messages until ctx ends. It takes one at a time, so that the watch never
// uses more than one of the model's slots.
func (w *Watcher) Run(ctx context.Context) {
	var recent []chat.MessageRef // so that a repeated event is not checked twice
	for {
		select {
		case <-ctx.Done():
			return
		case m := <-w.queue:
			if slices.Contains(recent, m.Ref()) {
				continue
			}
			recent = append(recent[max(len(recent)-queueLength, 0):], m.Ref())
			if err := w.remind(ctx, m); !errors.Is(err, memory.ErrDailyCap) {
				worker.Warn(ctx, w.cfg.Log, "a message was not checked against the ledger", err, "conversation", m.Conversation, "message", m.ID)
			}
		}
	}
}

// remind replies to a message that goes against an entry. The cool-down starts
// before the post is made, so a crash can lose a reminder, and never repeat one.
func (w *Watcher) remind(ctx context.Context, m chat.Message) error {
	if wanted, err := w.watches(m); !wanted {
		return err
	}
	w.cfg.Confirm(ctx, m.Conversation.Channel)
	entry, found, err := w.cfg.Memory.Watch(ctx, m.Ref())
	if !found {
		return err
	}
	if wanted, err := w.watches(m); !wanted { // the model may have taken a while
		return err
	}
	home, err := chat.ParseConversationID(entry.Source.Conversation)
	if err != nil {
		return err
	}
	replyIn, err := w.cfg.ReplyIn(m)
	if err != nil {
		return err
	}
	elsewhere := home.Channel != m.Conversation.Channel
	post := chat.Post{
		Conversation: replyIn,
		ReplyTo:      m.ID,
		Reply:        chat.Reply{Markdown: view.WatchReminder(entry, elsewhere)},
		Key:          "reminder " + m.Conversation.Channel.String() + " " + string(m.ID),
	}
	if !elsewhere {
		post.Reply.Buttons = []chat.Button{w.cfg.OverruleButton(entry.ID, m.ID)}
	}
	return worker.Retry(ctx, func() error {
		defer func() { post.TriedSince = m.Time }()
		return w.cfg.Post(ctx, post)
	})
}

func (w *Watcher) watches(m chat.Message) (bool, error) {
	routine, err := w.cfg.Store.Routine(m.Conversation.Channel)
	return routine.Watching && time.Since(m.Time) < remindWithin && w.cfg.Access.ServesUser(w.cfg.Platform, m.Author.ID), err
}
