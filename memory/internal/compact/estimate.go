package compact

import (
	"context"
	"slices"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/memory/internal/extract"
	"github.com/lorebot/lorebot/storage"
)

// Estimate says what [Compactor.Run] would cost, and changes nothing. It builds the
// very prompts, but cannot know the entries and summaries that the model will write,
// so it allows the most room for them that they can take.
func (c *Compactor) Estimate(ctx context.Context, job Job) (Report, error) {
	var report Report
	if !c.config.Strategy.Compacts() {
		return report, nil
	}
	channels, err := c.config.channelsOf(job)
	if err != nil {
		return report, err
	}
	for _, channel := range channels {
		batches, err := c.config.plannedBatches(job, channel, &report)
		if err != nil {
			return report, err
		}
		if !c.config.Model.HasModel() {
			continue
		}
		if err := c.config.estimateCalls(ctx, batches, &report); err != nil {
			return report, err
		}
	}
	report.ReplyTokens = report.Calls * c.config.Model.ReplyTokens()
	return report, nil
}

func (c Config) channelsOf(job Job) (ids []chat.ChannelID, err error) {
	if job.Conversation != nil {
		return []chat.ChannelID{job.Conversation.Channel}, nil
	}
	channels, err := c.Store.Channels()
	for _, channel := range channels {
		ids = append(ids, channel.ID)
	}
	return ids, err
}

// plannedBatches returns what a job would compact in a channel, and counts it.
func (c Config) plannedBatches(job Job, channel chat.ChannelID, report *Report) ([][]storage.Message, error) {
	conversations, err := c.Store.Conversations(channel)
	if err != nil {
		return nil, err
	}
	mode, _, err := c.Modes.Of(channel)
	if err != nil {
		return nil, err
	}
	var all [][]storage.Message
	for _, conversation := range conversations {
		var pending []storage.Message
		switch {
		case !job.includes(conversation.ID):
		case mode == storage.ModeSearch: // which no rebuild reads
			pending, err = c.Store.Pending(conversation.ID, storage.PendingQuery{Backlog: true})
		case job.Rebuild:
			pending, err = c.Store.Messages(conversation.ID, storage.Range{})
		default:
			pending, err = c.Store.LeftToRebuild(conversation.ID, 0)
		}
		if err != nil {
			return nil, err
		}
		talk, skipped, err := c.divide(mode, pending)
		if err != nil {
			return nil, err
		}
		batches := c.Strategy.Batches(talk)
		report.Conversations += min(len(batches)+len(skipped), 1)
		report.Messages += len(slices.Concat(batches...)) + len(skipped)
		report.Skipped += len(skipped)
		all = append(all, batches...)
	}
	return all, nil
}

// estimateCalls adds the calls that a channel's batches would take to a report.
func (c Config) estimateCalls(ctx context.Context, batches [][]storage.Message, report *Report) error {
	light := map[chat.ConversationID]int{}
	for _, queue := range c.queues(batches) {
		for len(queue) > 0 {
			if err := ctx.Err(); err != nil {
				return err
			}
			s, err := c.Extractor.NextSpan(queue, extract.Pass{})
			if err != nil {
				return err
			}
			for _, request := range s.Requests() {
				report.Calls++
				report.PromptTokens += min(request.Tokens()+c.Extractor.GrowthTokens(), c.Model.Window())
			}
			for _, part := range s.Parts {
				light[part.Conversation()]++
			}
			queue = queue[len(s.Messages()):]
		}
	}
	tiers := c.Strategy.Tiers
	for _, count := range light {
		report.Calls += tiers.Folds(count)
		report.PromptTokens += tiers.Folds(count) * (tiers.FanOut() + 1) * 2 * heavyWords
	}
	return nil
}
