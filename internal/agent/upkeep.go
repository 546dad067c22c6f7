package agent

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/memory"
	"github.com/lorebot/lorebot/storage"
)

// upkeep returns the bot's own scheduled jobs.
func (b *Bot) upkeep(c *compactor) []Job {
	schedule := b.options.CompactionSchedule
	if schedule == "" {
		return nil
	}
	return []Job{
		{Name: "compaction", Schedule: schedule, Run: func(context.Context) error { c.scheduled.send(); return nil }},
		{Name: "erasure after removal", Schedule: schedule, Run: b.eraseLeftChannels},
	}
}

// compactor compacts on the schedule, and sooner when a conversation has grown.
// It is one goroutine, so that its runs never overlap.
type compactor struct {
	*Bot
	scheduled, grown signal
}

func newCompactor(b *Bot) *compactor { return &compactor{b, newSignal(), newSignal()} }

// check asks for a run if the conversation is too large to wait for the schedule.
func (c *compactor) check(ctx context.Context, conversation chat.ConversationID) {
	grown, err := c.memory.Grown(conversation)
	c.warn(ctx, "a conversation's size could not be read", err, "conversation", conversation)
	if grown {
		c.grown.send()
	}
}

func (c *compactor) run(ctx context.Context) {
	for grown := c.grown; ; {
		select {
		case <-ctx.Done():
			return
		case <-c.scheduled:
		case <-grown:
		}
		report, err := c.memory.CompactDue(ctx)
		c.logCompaction(report)
		c.warn(ctx, "compaction failed, and will be tried again on schedule", err)
		if grown = c.grown; err != nil {
			grown = nil // or every new message would cost another failed call
		}
	}
}

func (c *compactor) logCompaction(r memory.Report) {
	if r.Messages > 0 {
		c.log.Info("compacted", "conversations", r.Conversations, "messages", r.Messages,
			"added", r.Added, "changed", r.Changed, "refused", r.Refused, "calls", r.Calls)
	}
}

// eraseLeftChannels erases the channels that Lorebot has been out of for long enough.
func (b *Bot) eraseLeftChannels(context.Context) error {
	delay := b.options.EraseAfterRemoval
	if delay == 0 {
		return nil
	}
	channels, err := b.store.Channels()
	for _, channel := range channels {
		if !channel.Left.IsZero() && time.Since(channel.Left) >= delay {
			err = errors.Join(err, b.eraseLeft(channel))
		}
	}
	return err
}

func (b *Bot) eraseLeft(channel storage.Channel) error {
	conversations, err := b.store.Conversations(channel.ID)
	if err != nil {
		return err
	}
	entries, err := b.store.CountEntries(storage.EntryQuery{Channel: channel.ID})
	if err != nil || len(conversations)+entries == 0 {
		return err
	}
	messages, err := b.store.EraseConversation(channel.ID.Main(), channel.Left)
	if err != nil {
		return fmt.Errorf("erase %s: %w", channel.ID, err)
	}
	b.log.Info("erased a channel that Lorebot was removed from", "channel", channel.ID, "messages", messages)
	return nil
}
