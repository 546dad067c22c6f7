package agent

import (
	"context"
	"errors"
	"fmt"
	"time"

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
