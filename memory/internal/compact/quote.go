package compact

import (
	"slices"

	"github.com/lorebot/lorebot/memory/internal/builtin"
	"github.com/lorebot/lorebot/memory/internal/extract"
	"github.com/lorebot/lorebot/memory/internal/ledger"
	"github.com/lorebot/lorebot/memory/internal/messages"
	"github.com/lorebot/lorebot/storage"
)

// quoteSpan compacts a span with the built-in engine.
func (p *channelPass) quoteSpan(s *extract.Span) error {
	// In a rebuild, quotes replace the old entries only if there is no model to do better.
	replaces := p.rebuild != nil && !p.Model.HasModel() && p.Strategy.KeepsLedger()
	var rebuild *ledger.Rebuild
	if replaces {
		rebuild = p.rebuild
	}
	changes := p.Ledger.Begin(p.channel, rebuild)
	for _, next := range inOrderSaid(s) {
		if !p.Strategy.KeepsLedger() || !replaces && p.rebuild.IsOutdated(next.message) {
			continue
		}
		if err := p.Engine.Read(changes, next.message, next.before); err != nil {
			return err
		}
	}
	if !replaces {
		if err := changes.RenewOutdated(s.Messages()); err != nil {
			return err
		}
	}
	if err := changes.IdentifyOwners(p.roster); err != nil {
		return err
	}
	change := changes.Change()
	for _, part := range s.Parts {
		change.Summaries = append(change.Summaries, quotedSummary(s, part))
	}
	return p.commit(changes, change)
}

// messageInContext is a message with the few that came just before it in its conversation.
type messageInContext struct {
	message storage.Message
	before  []storage.Message
}

// inOrderSaid returns the messages of a span that may make entries, oldest first.
func inOrderSaid(s *extract.Span) (all []messageInContext) {
	for _, part := range s.Parts {
		said := part.WithContext()
		for i, message := range said {
			if i >= len(part.Context) || part.OpensThread {
				all = append(all, messageInContext{message, said[max(i-extract.ContextMessages, 0):i]})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b messageInContext) int { return messages.Compare(a.message, b.message) })
	return all
}

// quotedSummary returns a summary of a part made of its most telling sentences.
func quotedSummary(s *extract.Span, part *extract.Part) storage.Summary {
	summary, said := s.BlankSummary(part), part.Messages
	if part.OpensThread { // replies make little sense without the message that they answer
		said = part.WithContext()
		summary.Basis.Messages = append(summary.Basis.Messages, part.Context[0].Seq)
	}
	var prior []string
	for _, earlier := range s.Prior {
		prior = append(prior, earlier.Text)
	}
	summary.Text, summary.Origin = builtin.Summarise(prior, said), storage.ByQuoting
	return summary
}
