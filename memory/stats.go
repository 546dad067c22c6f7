package memory

import (
	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/memory/internal/strategy"
	"github.com/lorebot/lorebot/storage"
)

// Stats says what a channel's memory holds, and what it has cost.
type Stats struct {
	Messages      int `json:"messages"`
	Conversations int `json:"conversations"`
	Uncompacted   int `json:"uncompacted"`
	Entries       int `json:"entries"`
	// HistoryTokens estimates the whole history, which an answer does without:
	// its prompt takes PromptTokens at most.
	HistoryTokens int `json:"history_tokens"`
	PromptTokens  int `json:"prompt_tokens"`

	Answering  storage.Usage `json:"answering"`
	Compacting storage.Usage `json:"compacting"`
	Watching   storage.Usage `json:"watching"`
	Describing storage.Usage `json:"describing,omitzero"`
	// LookUps counts what the model looked up for answers.
	LookUps int `json:"look_ups"`
	// TokensToday counts all channels, against the cap DailyTokens (zero for none).
	TokensToday int `json:"tokens_today"`
	DailyTokens int `json:"daily_tokens"`
}

// Stats returns the figures of a channel with its threads.
func (m *Memory) Stats(channel chat.ChannelID) (Stats, error) {
	counts, err := m.store.ChannelCounts(channel)
	if err != nil {
		return Stats{}, err
	}
	stats := Stats{
		Messages: counts.Messages, Conversations: counts.Conversations, Uncompacted: counts.Pending,
		HistoryTokens: strategy.RoughTokens(counts.Messages, counts.Bytes),
		PromptTokens:  m.answering.Window(), DailyTokens: m.options.DailyTokens,
	}
	if stats.Entries, err = m.store.CountEntries(storage.EntryQuery{Channel: channel}); err != nil {
		return Stats{}, err
	}
	usage, err := m.store.ChannelUsage(channel)
	if err != nil {
		return Stats{}, err
	}
	stats.Answering, stats.Compacting, stats.Watching = usage[storage.Answering], usage[storage.Compacting], usage[storage.Watching]
	stats.Describing, stats.LookUps = usage[storage.Describing], usage[storage.LookingUp].Calls
	stats.TokensToday, err = m.meter.SpentToday()
	return stats, err
}

// Counters adds up the work of one [Memory] since it was made.
type Counters struct {
	Calls, FailedCalls        int64
	PromptTokens, ReplyTokens int64
	// RefusedOperations counts what a model proposed and the checks turned down.
	RefusedOperations int64
	// AdjustedFields counts what the checks dropped or changed in the rest of its replies.
	AdjustedFields int64
	// FallbackReplies counts the replies that came from [Options.Fallback].
	FallbackReplies int64
	// LookUps counts what models looked up for answers.
	LookUps int64
}

// Counters returns the counts so far.
func (m *Memory) Counters() Counters {
	totals := m.meter.Totals()
	return Counters{
		Calls: totals.Calls, FailedCalls: totals.FailedCalls,
		PromptTokens: totals.PromptTokens, ReplyTokens: totals.ReplyTokens,
		RefusedOperations: m.compactor.Refused(), AdjustedFields: m.compactor.Adjusted(),
		FallbackReplies: totals.FallbackReplies, LookUps: totals.LookUps,
	}
}
