package compact

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/memory/internal/extract"
	"github.com/lorebot/lorebot/memory/internal/ledger"
	"github.com/lorebot/lorebot/memory/internal/messages"
	"github.com/lorebot/lorebot/memory/internal/modelcall"
	"github.com/lorebot/lorebot/memory/internal/roster"
	"github.com/lorebot/lorebot/memory/internal/strategy"
	"github.com/lorebot/lorebot/storage"
)

// channelPass is one pass of a run over one channel.
type channelPass struct {
	Config
	run     *run
	channel chat.ChannelID
	mode    storage.Mode
	rebuild *ledger.Rebuild // nil outside a rebuild
	// summarised counts the light summaries that each conversation has gained.
	summarised map[chat.ConversationID]int
	people     *roster.Roster // nil until it is needed
}

// roster returns the people known in the channel and in those linked with it.
func (p *channelPass) roster() (roster.Roster, error) {
	if p.people != nil {
		return *p.people, nil
	}
	linked, err := p.Scopes.Linked(p.channel)
	if err != nil {
		return roster.Roster{}, err
	}
	people, err := roster.Load(p.Store, linked.IDs())
	if err == nil {
		p.people = &people
	}
	return people, err
}

func (p *channelPass) compact(ctx context.Context, conversations []storage.Conversation, rebuilding bool) error {
	channel, err := p.Scopes.Channel(p.channel)
	if err != nil || !channel.Left.IsZero() && !p.run.requested {
		return err
	}
	if p.mode, _, err = p.Modes.Of(p.channel); err != nil {
		return err
	}
	// The mode may have changed since the run began. To go on would drop entries that nothing replaces.
	if rebuilding = rebuilding && p.mode != storage.ModeSearch; rebuilding {
		if p.rebuild, err = p.Ledger.ResumeRebuild(p.channel); err != nil {
			return err
		}
	}
	var batches [][]storage.Message
	for _, conversation := range conversations {
		own, err := p.batchesOf(conversation)
		if err != nil {
			return err
		}
		batches = append(batches, own...)
	}
	for _, queue := range p.queues(batches) {
		if err := p.compactQueue(ctx, queue, 0); err != nil {
			return err
		}
	}
	if rebuilding {
		if err := p.Store.DropOutdated(p.channel); err != nil {
			return err
		}
	}
	for _, conversation := range conversations {
		if err := p.fold(ctx, conversation.ID); err != nil {
			return err
		}
	}
	return nil
}

// batchesOf returns what this pass compacts of a conversation.
func (p *channelPass) batchesOf(c storage.Conversation) (batches [][]storage.Message, err error) {
	pending, err := p.skipPending(c.ID)
	pending = slices.DeleteFunc(pending, p.run.backoff.withholds)
	if err != nil || !p.run.requested && !p.isWorthACall(c, pending) {
		return nil, err
	}
	batches = p.Strategy.Batches(pending)
	for _, batch := range batches {
		pending = pending[len(batch):]
	}
	// A classic strategy leaves the newest messages pending, but a rebuild has to
	// replace an old summary over them.
	for i, message := range slices.Backward(pending) {
		if p.rebuild.IsOutdated(message) {
			return append(batches, pending[:i+1]), nil
		}
	}
	return batches, nil
}

// isWorthACall reports whether the messages that may be sent now make a conversation
// due. Fresh edits alone do not, until the editing stops.
func (p *channelPass) isWorthACall(c storage.Conversation, pending []storage.Message) bool {
	if len(pending) == 0 {
		return false
	}
	last := c.Last
	if p.mode == storage.ModeAuto { // a feed never falls silent, though the people in it do
		last = pending[len(pending)-1].Time
	}
	size, onlyFreshEdits := strategy.Pending{Messages: len(pending), Idle: p.isLongAgo(last)}, p.Model.HasModel()
	for _, message := range pending {
		size.Bytes += len(message.Text)
		onlyFreshEdits = onlyFreshEdits && !p.isLongAgo(message.Edited)
	}
	return !onlyFreshEdits && p.Strategy.Due(size)
}

// queues orders a channel's batches by time, so that the ledger learns things as the team did.
func (c Config) queues(batches [][]storage.Message) [][]storage.Message {
	slices.SortStableFunc(batches, func(a, b []storage.Message) int { return messages.Compare(a[0], b[0]) })
	return c.Extractor.Queues(batches)
}

// compactQueue compacts pending messages a span at a time. Splits says how often a
// failure has halved the queue.
func (p *channelPass) compactQueue(ctx context.Context, queue []storage.Message, splits int) error {
	for {
		if err := ctx.Err(); err != nil {
			return err
		}
		stop, err := p.Modes.isSearchOnly(p.channel) // as it may become during a long run
		if err != nil || stop {
			return err
		}
		if queue, err = p.dropChanged(queue); err != nil || len(queue) == 0 {
			return err
		}
		span, err := p.nextSpan(queue)
		if err != nil {
			return err
		}
		done, err := p.compactSpan(ctx, span)
		fault, isFault := errors.AsType[modelFault](err)
		switch {
		case err == nil:
			p.run.quotedInARow.Store(0)
			if splits == 0 {
				p.run.compactor.retries.earn()
			}
		case errors.Is(err, modelcall.ErrWindowShrunk):
			continue
		case errors.Is(err, storage.ErrStale):
			done = len(span.Messages()) // they stay pending, for the next pass
		case isFault:
			if err := p.recoverFrom(ctx, fault, span, splits); err != nil {
				return err
			}
			done = len(span.Messages())
		default:
			return err
		}
		queue = queue[done:]
	}
}

// extraction returns what an extractor needs to know of the pass, as it is now.
func (p *channelPass) extraction() (extract.Pass, error) {
	linked, err := p.Scopes.Linked(p.channel)
	return extract.Pass{Rebuild: p.rebuild, Linked: linked, Withheld: p.run.backoff.withholds}, err
}

// nextSpan takes a span from the head of a queue.
func (p *channelPass) nextSpan(queue []storage.Message) (*extract.Span, error) {
	pass, err := p.extraction()
	if err != nil {
		return nil, err
	}
	existed := p.run.entries.count()
	span, err := p.Extractor.NextSpan(queue, pass)
	if err == nil && span.MayLink {
		p.run.entries.markRead(span, existed)
	}
	return span, err
}

// dropChanged removes from the head of a queue the messages that were edited or
// deleted while they waited, so that their old text reaches no model.
func (p *channelPass) dropChanged(queue []storage.Message) ([]storage.Message, error) {
	var head []storage.Message
	read := 0
	for ; read < len(queue) && len(head) < p.SpanMessages; read++ {
		current, err := messages.IsCurrent(p.Store, queue[read])
		if err != nil {
			return nil, err
		}
		if current {
			head = append(head, queue[read])
		}
	}
	queue = queue[read-len(head):]
	copy(queue, head)
	return queue, nil
}

// compactSpan compacts a span, and returns how many of its messages it has dealt with.
func (p *channelPass) compactSpan(ctx context.Context, s *extract.Span) (int, error) {
	if !p.Model.HasModel() {
		return len(s.Messages()), p.quoteSpan(s)
	}
	p.run.backoff.record(s.WithContext())
	reply, err := p.readSpan(ctx, s)
	if err != nil {
		return 0, err
	}
	if reply, err = p.leaveSettledToReview(s, reply); err != nil {
		return 0, err
	}
	replaces, err := p.replacesOutdated(s, reply)
	if err != nil {
		return 0, err
	}
	if err := p.commitReply(s, reply, replaces); err != nil {
		return 0, err
	}
	p.countChecks(reply)
	return reply.Messages(), nil
}

// countChecks counts what the checks refused or adjusted in a reply.
func (p *channelPass) countChecks(reply extract.Reply) {
	p.run.compactor.refused.Add(int64(reply.Refused))
	p.run.compactor.adjusted.Add(int64(reply.Adjusted))
	p.run.update(func(report *Report) {
		report.Refused += reply.Refused
		report.Adjusted += reply.Adjusted
	})
}

// readSpan has the model read a span, in one call unless it is a long message.
func (p *channelPass) readSpan(ctx context.Context, s *extract.Span) (whole extract.Reply, err error) {
	for i, request := range s.Requests() {
		if i > 0 {
			if current, err := messages.IsCurrent(p.Store, s.Messages()[0]); err != nil || !current {
				return whole, cmp.Or(err, storage.ErrStale)
			}
		}
		text, err := p.call(ctx, request)
		if err != nil {
			return whole, err
		}
		reply, err := p.Extractor.Read(s, text)
		if err != nil {
			return whole, modelFault{err}
		}
		if i > 0 {
			reply = whole.Continue(reply)
		}
		whole = reply
	}
	return whole, nil
}

// call returns a model's reply, and adds its cost to the report.
func (p *channelPass) call(ctx context.Context, request modelcall.Request) (string, error) {
	response, usage, err := p.Model.Complete(ctx, storage.Compacting, p.channel, request)
	p.run.update(func(report *Report) {
		report.Calls += usage.Calls
		report.PromptTokens += usage.PromptTokens
		report.ReplyTokens += usage.ReplyTokens
	})
	if err == nil || ctx.Err() != nil || errors.Is(err, modelcall.ErrDailyCap) {
		return response.Text, err
	}
	return "", modelFault{err}
}
