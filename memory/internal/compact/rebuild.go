package compact

import (
	"context"
	"fmt"
	"slices"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/memory/internal/extract"
	"github.com/lorebot/lorebot/memory/internal/modelcall"
	"github.com/lorebot/lorebot/storage"
)

// startRebuild marks what has been derived in a job's channels as outdated, if the job is a rebuild.
// It passes over a channel that is only searchable, whose entries nothing would replace.
func (c *Compactor) startRebuild(ctx context.Context, job Job) error {
	if !job.Rebuild || !c.config.Strategy.Compacts() {
		return nil
	}
	channels, err := c.config.Store.Channels()
	if err != nil {
		return err
	}
	for _, channel := range channels {
		searchOnly, err := c.config.Modes.isSearchOnly(channel.ID)
		if err != nil {
			return err
		}
		if searchOnly || !job.includes(channel.ID.Main()) {
			continue
		}
		if err := c.exclusively(ctx, channel.ID, func() error { return c.config.Store.StartRebuild(channel.ID) }); err != nil {
			return err
		}
	}
	return nil
}

// leftToRebuild returns a channel's conversations, with the messages that its rebuild
// has yet to read counted as pending.
func leftToRebuild(store *storage.Store, channel chat.ChannelID) ([]storage.Conversation, error) {
	summaries, err := store.OutdatedSummaries(channel)
	if err != nil {
		return nil, err
	}
	outdated := map[chat.ConversationID]int{}
	for _, summary := range summaries {
		outdated[summary.Conversation] += len(summary.Covers)
	}
	conversations, err := store.Conversations(channel)
	if len(conversations) == 0 { // all its messages are gone, and the rebuild must still end
		return []storage.Conversation{{ID: channel.Main()}}, err
	}
	for i, conversation := range conversations {
		conversations[i].Pending += outdated[conversation.ID]
	}
	return conversations, err
}

// explainUnfinished adds to a job's error that a rebuild is unfinished, if one is.
func (c *Compactor) explainUnfinished(job Job, err error) error {
	if err == nil {
		return nil
	}
	channels, readErr := c.config.Store.Rebuilding()
	if readErr != nil || !slices.ContainsFunc(channels, func(c chat.ChannelID) bool { return job.includes(c.Main()) }) {
		return err
	}
	return fmt.Errorf("%w; the rebuild is unfinished: what it has not replaced still stands, and `bot compact` finishes it", err)
}

// replacesOutdated reports whether a reply is good enough for a rebuild to drop the
// span's old notes that it does not give again. It returns a [modelFault] if the reply
// is as good as blank, and would take the place of what a model wrote.
//
// That a span holds nothing is believed only of a model that has found something in
// this run, so that one that never does cannot empty the ledger.
func (p *channelPass) replacesOutdated(s *extract.Span, reply extract.Reply) (bool, error) {
	if p.rebuild == nil || !p.Strategy.KeepsLedger() {
		return false, nil
	}
	if len(reply.Operations) > 0 {
		p.run.foundSomething.Store(true)
		return reply.Refused <= len(reply.Operations), nil
	}
	outdated, err := p.Ledger.OutdatedBy(p.rebuild, s.Messages())
	if err != nil {
		return false, err
	}
	trusted, blank := p.run.foundSomething.Load(), true
	for _, summary := range reply.Summaries {
		// An empty summary is the model's word that nothing was said. It counts as no
		// reply only where an unproven model would wipe out notes with it.
		blank = blank && summary.Text == "" && outdated.Notes && !trusted
	}
	if blank && outdated.ModelText {
		return false, modelFault{modelcall.ErrUnusableReply}
	}
	return !blank && trusted && reply.Refused == 0, nil
}
