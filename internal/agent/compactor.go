package agent

import (
	"context"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/memory"
)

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
