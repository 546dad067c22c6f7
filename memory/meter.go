package memory

import (
	"errors"
	"sync"
	"sync/atomic"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/storage"
)

// ErrDailyCap means that a model call would go past [Options.DailyTokens].
var ErrDailyCap = errors.New("the daily token cap is reached; wait for tomorrow or raise model.daily_tokens")

// Counters adds up the work of one [Memory] since it was made.
type Counters struct {
	Calls, FailedCalls        int64
	PromptTokens, ReplyTokens int64
	// RefusedOperations counts what a model proposed and the checks turned down.
	RefusedOperations int64
}

// meter counts what models cost.
type meter struct {
	calls, failed, promptTokens, replyTokens, refused atomic.Int64

	mu       sync.Mutex
	reserved int // tokens that the calls in flight may yet cost
}

// Counters returns the counts so far.
func (m *Memory) Counters() Counters {
	return Counters{
		Calls:             m.meter.calls.Load(),
		FailedCalls:       m.meter.failed.Load(),
		PromptTokens:      m.meter.promptTokens.Load(),
		ReplyTokens:       m.meter.replyTokens.Load(),
		RefusedOperations: m.meter.refused.Load(),
	}
}

// reserve sets aside the most that a call can cost, so that calls made at once
// cannot pass the daily cap together.
func (m *Memory) reserve(purpose storage.Purpose, cost int) (release func(), err error) {
	limit := m.options.DailyTokens
	if limit == 0 {
		return func() {}, nil
	}
	if purpose != storage.Answering {
		limit -= int(float64(limit) * m.options.AnswerReserve)
	}
	m.meter.mu.Lock()
	defer m.meter.mu.Unlock()
	spent, err := m.spentToday()
	if err != nil {
		return nil, err
	}
	if spent+m.meter.reserved+cost > limit {
		return nil, ErrDailyCap
	}
	m.meter.reserved += cost
	return func() {
		m.meter.mu.Lock()
		defer m.meter.mu.Unlock()
		m.meter.reserved -= cost
	}, nil
}

func (m *Memory) spentToday() (int, error) {
	today, err := m.store.DayUsage(m.date(m.now()))
	spent := 0
	for _, usage := range today {
		spent += usage.PromptTokens + usage.ReplyTokens
	}
	return spent, err
}

// spend records what a call cost. The reply is already paid for, so a failure
// to record that does not discard it.
func (m *Memory) spend(channel chat.ChannelID, purpose storage.Purpose, usage storage.Usage) {
	m.meter.calls.Add(int64(usage.Calls))
	m.meter.promptTokens.Add(int64(usage.PromptTokens))
	m.meter.replyTokens.Add(int64(usage.ReplyTokens))
	if err := m.store.AddUsage(m.date(m.now()), channel, purpose, usage); err != nil {
		m.log.Warn("token usage was not recorded", "error", err)
	}
}
