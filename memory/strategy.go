package memory

import (
	"fmt"
	"slices"

	"github.com/lorebot/lorebot/storage"
)

// Strategy is a way of fitting a long conversation into a prompt. All work over
// the same log. Only Ledger has a ledger and recall; the others are the classic
// ways, and the baselines that it is measured against.
type Strategy string

// The strategies.
const (
	Ledger    Strategy = "ledger"    // the ledger, the tiers and recall
	Full      Strategy = "full"      // all the history that fits
	Window    Strategy = "window"    // the last few messages
	Threshold Strategy = "threshold" // every few messages are folded into one running summary
	Halving   Strategy = "halving"   // the older half is folded into one running summary
	Budget    Strategy = "budget"    // near the budget, all but the newest become one more summary
	Tiered    Strategy = "tiered"    // the tiers alone
)

// Strategies returns every strategy, the default first.
func Strategies() []Strategy {
	return []Strategy{Ledger, Full, Window, Threshold, Halving, Budget, Tiered}
}

func (s Strategy) check() error {
	if !slices.Contains(Strategies(), s) {
		return fmt.Errorf("unknown memory strategy %q; use one of %v", s, Strategies())
	}
	return nil
}

// summarises reports whether the strategy compacts at all.
func (s Strategy) summarises() bool { return s != Full && s != Window }

// tiers reports whether light summaries are folded into heavy ones.
func (s Strategy) tiers() bool { return s == Ledger || s == Tiered }

// rolls reports whether each summary takes in the one before it.
func (s Strategy) rolls() bool { return s == Threshold || s == Halving }

const (
	// fullAt is the part of its share of the prompt that uncompacted talk may
	// fill before it is due.
	fullAt = 0.8
	// budgetKeeps is how many messages the Budget strategy leaves verbatim.
	budgetKeeps = 3
)

// roughTokens estimates the size of messages in a prompt without reading them.
// It decides when to compact, never what fits.
func roughTokens(messages, bytes int) int {
	const bytesPerToken, tokensPerLine = 4, 6
	return bytes/bytesPerToken + messages*tokensPerLine
}

// overgrown reports whether so much uncompacted talk is due whether idle or not.
func (m *Memory) overgrown(messages, bytes int) bool {
	size, window := float64(roughTokens(messages, bytes)), float64(m.answerer.window())
	switch m.options.Strategy {
	case Ledger, Tiered:
		return messages >= m.options.SpanMessages || size >= fullAt*recentShare*window
	case Threshold:
		return messages >= m.options.ThresholdMessages
	case Halving:
		return messages > m.options.HalvingMessages
	case Budget:
		return messages > budgetKeeps && size >= fullAt*window
	default:
		return false
	}
}

// batches cuts a conversation's pending messages into the runs that the strategy
// summarises now. A classic strategy cuts a backlog where it would have cut the
// same messages arriving one by one, and leaves the rest pending.
func (m *Memory) batches(pending []storage.Message) [][]storage.Message {
	if m.options.Strategy.tiers() {
		return slices.Collect(slices.Chunk(pending, m.options.SpanMessages))
	}
	var batches [][]storage.Message
	start, bytes := 0, 0
	for end := 1; end <= len(pending); end++ {
		bytes += len(pending[end-1].Text)
		if !m.overgrown(end-start, bytes) {
			continue
		}
		cut := end
		switch m.options.Strategy {
		case Halving:
			cut = start + (end-start)/2
		case Budget:
			cut = end - budgetKeeps
		default:
		}
		batches = append(batches, pending[start:cut])
		for ; start < cut; start++ {
			bytes -= len(pending[start].Text)
		}
	}
	return batches
}
