package compact

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/memory/internal/extract"
	"github.com/lorebot/lorebot/memory/internal/ledger"
	"github.com/lorebot/lorebot/memory/internal/messages"
	"github.com/lorebot/lorebot/memory/internal/modelcall"
	"github.com/lorebot/lorebot/memory/internal/sliceutil"
	"github.com/lorebot/lorebot/memory/internal/termset"
	"github.com/lorebot/lorebot/storage"
)

// Reactions can come after their message was compacted. The store notes that for a message
// that is marked as an open proposal, or whose vote may have tipped. A review is one call that
// shows the model those messages again. It can change only what their reactions settle, and
// writes no summary.

// reviewReactions reviews each channel that has unread reactions.
func (r *run) reviewReactions(ctx context.Context) error {
	c := r.compactor
	reviewer, canReview := c.config.Extractor.(extract.Reviewer)
	if !canReview || !c.config.Model.HasModel() {
		return nil
	}
	conversations, err := c.config.Store.WithUnreadReactions()
	if err != nil {
		return err
	}
	for _, own := range sliceutil.Runs(conversations, func(id chat.ConversationID) chat.ChannelID { return id.Channel }) {
		pass := &channelPass{Config: c.config, run: r, channel: own[0].Channel}
		if err := c.exclusively(ctx, pass.channel, func() error { return pass.review(ctx, reviewer) }); err != nil {
			return fmt.Errorf("read the reactions in %s: %w", pass.channel, err)
		}
	}
	return nil
}

func (p *channelPass) review(ctx context.Context, reviewer extract.Reviewer) error {
	for tried := map[storage.Seq]bool{}; ; {
		due, err := p.dueProposals()
		due = slices.DeleteFunc(due, func(message storage.Message) bool { return tried[message.Seq] })
		if err != nil || len(due) == 0 {
			return err
		}
		pass, err := p.extraction()
		if err != nil {
			return err
		}
		s, err := reviewer.NextReview(due, pass)
		if s == nil {
			return err
		}
		reply, err := p.readSpan(ctx, s)
		if errors.Is(err, modelcall.ErrWindowShrunk) {
			continue
		}
		read := s.Messages()
		if err == nil {
			read = read[:reply.Messages()] // which are fewer if it was cut off
		}
		due = slices.DeleteFunc(due, func(message storage.Message) bool { return messages.Index(read, message.Seq) < 0 })
		for _, message := range due {
			tried[message.Seq] = true
		}
		if fault, isFault := errors.AsType[modelFault](err); isFault {
			err = p.recoverFromReview(ctx, fault, s, due)
		} else if err == nil {
			err = p.commitReview(s, reply, due)
		}
		if err := ignoreStale(err); err != nil {
			return err
		}
	}
}

// dueProposals returns the messages whose reactions are to be read now. Unless a person
// asked, that waits until they have stopped changing, so that a whole vote is one call.
func (p *channelPass) dueProposals() (due []storage.Message, err error) {
	channel, err := p.Scopes.Channel(p.channel)
	if err != nil || !channel.Left.IsZero() && !p.run.requested {
		return nil, err
	}
	if stop, err := p.Modes.isSearchOnly(p.channel); err != nil || stop {
		return nil, err
	}
	proposals, err := p.Store.Proposals(p.channel)
	for _, proposal := range proposals {
		isDue := p.isLongAgo(proposal.Reacted)
		if p.run.requested {
			isDue = p.run.selects(storage.Conversation{ID: proposal.Conversation})
		}
		if isDue && !proposal.Reacted.IsZero() {
			due = append(due, proposal.Message)
		}
	}
	return due, err
}

// recoverFromReview leaves the reactions unread, for a later pass. If a working model keeps
// failing on them they count as read, or an idle channel would cost a call at every run.
func (p *channelPass) recoverFromReview(ctx context.Context, fault modelFault, s *extract.Span, due []storage.Message) error {
	if !errors.Is(fault, modelcall.ErrUnusableReply) {
		if err := p.probeConnection(ctx, fault); err != nil {
			return err
		}
	}
	if !p.run.compactor.countFailure(due[0].Seq) {
		return nil
	}
	p.Log.Warn("the model keeps failing on some reactions, which wait until they change again", "channel", p.channel.String(), "error", fault.error)
	var change storage.Change
	for _, message := range due {
		change.Readings = append(change.Readings, storage.Reading{Message: message.Seq, Reactions: s.Reactions[message.Seq], Open: true})
	}
	return p.Store.Commit(change)
}

// commitReview stores what a reply says that the reactions to the reviewed messages settle.
func (p *channelPass) commitReview(s *extract.Span, reply extract.Reply, reviewed []storage.Message) error {
	var kept extract.Reply
	heeded := 0
	for _, message := range reviewed {
		operations := slices.DeleteFunc(slices.Clone(reply.Operations), func(op ledger.Operation) bool { return op.Source.Seq != message.Seq })
		settled, err := p.Ledger.SettledBy(nil, message)
		if err != nil {
			return err
		}
		stands := len(settled.Entries) > 0 &&
			!slices.ContainsFunc(reply.Readings, func(r storage.Reading) bool { return r.Message == message.Seq && r.Open }) &&
			!slices.ContainsFunc(operations, func(op ledger.Operation) bool { return overturns(op, settled) })
		switch {
		case len(settled.Entries) == 0:
			operations = byReaction(operations)
			heeded += len(operations)
		case stands:
			heeded, operations = heeded+len(operations), nil
		default:
			heeded += len(operations)
			if operations, err = p.unsettle(s, message, settled, byReaction(operations)); err != nil {
				return err
			}
		}
		// A proposal that its reactions do not settle stays open, since more may come.
		reading := storage.Reading{Message: message.Seq, Reactions: s.Reactions[message.Seq], Open: !stands && len(operations) == 0}
		kept.Operations, kept.Readings = append(kept.Operations, operations...), append(kept.Readings, reading)
	}
	for range len(reply.Operations) - heeded {
		reply.Refused++
		p.Log.Info("an operation of the model's was refused", "channel", p.channel.String(), "why", "a review takes only what reactions settle")
	}
	p.countChecks(reply)
	return p.commitReply(s, kept, false)
}

// byReaction drops the operations that no reaction settles.
func byReaction(operations []ledger.Operation) []ledger.Operation {
	return slices.DeleteFunc(operations, func(op ledger.Operation) bool { return op.Reaction == "" })
}

// overturns reports whether an operation on a settled message says that its reactions now
// settle something else, or nothing. If the model says neither, what they settled stands.
func overturns(op ledger.Operation, settled ledger.Settlement) bool {
	if op.Target != nil && (op.Action == ledger.Withdraw || op.Action == ledger.Reopen) && ledger.Contains(settled.Entries, op.Target.ID) {
		return !slices.Contains(settled.Reactions, op.Reaction)
	}
	return op.Action.States() && op.Reaction != "" && !slices.Contains(settled.Reactions, op.Reaction) &&
		!slices.ContainsFunc(settled.Entries, func(entry storage.Entry) bool { return termset.SameWords(entry.Wording().Text, op.Text) })
}

// unsettle takes back what a message's reactions had settled, and returns the statements that
// take its place. They replace what it had replaced, as if the vote had gone this way at first.
func (p *channelPass) unsettle(s *extract.Span, message storage.Message, settled ledger.Settlement, operations []ledger.Operation) ([]ledger.Operation, error) {
	first := settled.Entries[0].ID
	predecessors, err := p.Store.Predecessors(first)
	if err := cmp.Or(err, p.Store.ReopenProposal(message.Seq)); err != nil {
		return nil, err
	}
	if entry, err := p.Ledger.Entry(first); err != nil || !entry.Dormant() && entry.Source == message.ID {
		return nil, err // people have taken it up in words, which reactions do not outrank
	}
	operations = slices.DeleteFunc(operations, func(op ledger.Operation) bool { return !op.Action.States() })
	if len(predecessors) == 0 || settled.Entries[0].Source != message.ID { // or it only changed that entry
		return operations, nil
	}
	// The commit reads a target afresh, but only one that the span knows.
	if replaced := predecessors[0]; replaced.Conversation.Channel == p.channel {
		s.Known = append(s.Known, replaced)
	} else {
		s.Foreign = append(s.Foreign, replaced)
	}
	for i := range operations {
		operations[i].Action, operations[i].Target = ledger.Supersede, &predecessors[0]
	}
	return operations, nil
}

// leaveSettledToReview takes out of a span's reply what it says of messages that reactions have
// settled already. Only a review, which asks about just that, may overturn them.
func (p *channelPass) leaveSettledToReview(s *extract.Span, reply extract.Reply) (extract.Reply, error) {
	for _, message := range s.Numbered {
		if len(s.Reactions[message.Seq]) == 0 {
			continue
		}
		settled, err := p.Ledger.SettledBy(p.rebuild, message)
		if err != nil {
			return reply, err
		}
		if len(settled.Entries) > 0 {
			reply.Operations = slices.DeleteFunc(reply.Operations, func(op ledger.Operation) bool {
				return op.Source.Seq == message.Seq && op.Reaction != "" && !slices.Contains(settled.Reactions, op.Reaction)
			})
			reply.Readings = slices.DeleteFunc(reply.Readings, func(r storage.Reading) bool { return r.Message == message.Seq })
		}
	}
	return reply, nil
}
