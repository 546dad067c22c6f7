package compact

import (
	"errors"
	"slices"

	"github.com/lorebot/lorebot/memory/internal/evidence"
	"github.com/lorebot/lorebot/memory/internal/extract"
	"github.com/lorebot/lorebot/memory/internal/ledger"
	"github.com/lorebot/lorebot/memory/internal/messages"
	"github.com/lorebot/lorebot/memory/internal/scope"
	"github.com/lorebot/lorebot/storage"
)

// No lock is held while a model reads a span, so its messages may be edited or
// deleted meanwhile, and its entries corrected. This file commits the part of the
// reply that rests on nothing that changed, without asking the model again.

// commitReply stores what still holds of a reply, starting again if more changes first.
// With replaces, a rebuild drops the span's old notes that the reply does not give again.
func (p *channelPass) commitReply(s *extract.Span, reply extract.Reply, replaces bool) error {
	const mostAttempts = 4
	for attempt := 1; ; attempt++ {
		since, err := p.changesSincePrompt(s)
		if err != nil {
			return err
		}
		if err := p.commitUnchanged(s, reply, replaces, since); !errors.Is(err, storage.ErrStale) || attempt == mostAttempts {
			return err
		}
	}
}

func (p *channelPass) commitUnchanged(s *extract.Span, reply extract.Reply, replaces bool, since changesSince) error {
	changes := p.Ledger.Within(since.linked.Contains).Begin(p.channel, p.rebuild)
	// A message whose entry borrowed words that are now gone has to be read again.
	reread := map[storage.Seq]bool{}
	for _, op := range reply.Operations {
		if !since.gone[op.Source.Seq] && since.anyGone(op.Borrows) {
			reread[op.Source.Seq] = true
			changes.Rederive(op.Source.Seq)
		} else if op, holds := since.update(op); holds {
			if err := changes.Apply(op); err != nil {
				return err
			}
		}
	}
	var summaries []storage.Summary
	var covered []storage.Message
	for i, part := range reply.Parts {
		rest := &extract.Part{Context: part.Context, OpensThread: part.OpensThread && !since.gone[part.Context[0].Seq]}
		rest.Messages = slices.DeleteFunc(slices.Clone(part.Messages), func(message storage.Message) bool {
			return since.gone[message.Seq] || reread[message.Seq]
		})
		if len(rest.Messages) == 0 {
			continue
		}
		// The model's summary may repeat any message of its part, in any words.
		summary, written := reply.Summaries[i]
		if !written || len(rest.Messages) < len(part.Messages) || since.affects(summary.Basis) {
			summary = quotedSummary(s, rest)
		}
		summaries, covered = append(summaries, summary), append(covered, rest.Messages...)
	}
	if !replaces {
		if err := changes.RenewOutdated(covered); err != nil {
			return err
		}
	}
	if err := changes.IdentifyOwners(p.roster); err != nil {
		return err
	}
	change := changes.Change()
	change.Summaries, change.Readings = summaries, reply.Readings
	if !since.affects(reply.Situation.Basis) {
		change.Situation = p.withLapse(reply.Situation, s, change.Entries)
	}
	return p.commit(changes, change)
}

// commit stores a changeset's change, with what the caller has added to it, and counts it in the report.
func (p *channelPass) commit(changes *ledger.Changeset, change storage.Change) error {
	if err := p.Store.Commit(change); err != nil {
		return err
	}
	p.rebuild.Committed(change.Entries)
	p.run.entries.add(change.Entries)
	var covered []storage.Seq
	for _, summary := range change.Summaries {
		p.summarised[summary.Conversation]++
		covered = append(covered, summary.Covers...)
	}
	p.run.countMessages(covered)
	added, changed, kept := changes.Counts()
	p.run.update(func(report *Report) {
		report.Added += added
		report.Changed += changed
		report.Kept += kept
	})
	return nil
}

// changesSince is what has become of all that a span's prompt showed.
type changesSince struct {
	gone    map[storage.Seq]bool              // messages that were edited or deleted
	entries map[storage.EntryID]storage.Entry // as they are now; zero if deleted
	revised map[storage.EntryID]bool          // entries that have been written since
	linked  scope.Scope                       // the channels that may be linked now
}

func (p *channelPass) changesSincePrompt(s *extract.Span) (changesSince, error) {
	c := changesSince{gone: map[storage.Seq]bool{}, entries: map[storage.EntryID]storage.Entry{}, revised: map[storage.EntryID]bool{}}
	var err error
	if c.linked, err = p.Scopes.Linked(p.channel); err != nil {
		return changesSince{}, err
	}
	for _, shown := range s.Foreign {
		if c.linked.Contains(shown.Conversation.Channel) { // or else it counts as deleted
			if c.entries[shown.ID], err = p.Ledger.Entry(shown.ID); err != nil {
				return changesSince{}, err
			}
		}
	}
	for _, shown := range s.Known {
		entry, err := p.Ledger.Entry(shown.ID)
		if err != nil {
			return changesSince{}, err
		}
		c.entries[shown.ID], c.revised[shown.ID] = entry, entry.Revision != shown.Revision
		remaining := evidence.OfEntry(entry).Basis.Messages
		for _, seq := range evidence.OfEntry(shown).Basis.Messages {
			c.gone[seq] = c.gone[seq] || !slices.Contains(remaining, seq)
		}
	}
	for _, message := range s.WithContext() {
		current, err := messages.IsCurrent(p.Store, message)
		if err != nil {
			return changesSince{}, err
		}
		c.gone[message.Seq] = !current
	}
	return c, nil
}

func (c changesSince) anyGone(seqs []storage.Seq) bool {
	return slices.ContainsFunc(seqs, func(seq storage.Seq) bool { return c.gone[seq] })
}

func (c changesSince) affects(basis storage.Basis) bool {
	return c.anyGone(basis.Messages) || slices.ContainsFunc(basis.Entries, func(id storage.EntryID) bool { return c.revised[id] })
}

// update drops an operation's details that are gone, and refreshes its target. It
// reports whether anything is left of the operation.
func (c changesSince) update(op ledger.Operation) (ledger.Operation, bool) {
	op.Details = slices.DeleteFunc(slices.Clone(op.Details), func(note storage.Note) bool { return c.anyGone(note.Basis) })
	if op.Target != nil && op.Target.ID != 0 {
		if op.Target = new(c.entries[op.Target.ID]); op.Target.Dormant() {
			if op.Action != ledger.Supersede {
				return op, false
			}
			op.Action, op.Target = ledger.Add, nil
		}
	}
	return op, !c.gone[op.Source.Seq]
}
