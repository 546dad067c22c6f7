package agent

import (
	"maps"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/lorebot/lorebot/chat"
)

// rateLimit counts each person's answers on one platform.
type rateLimit struct {
	perMinute int

	mu     sync.Mutex
	people map[chat.UserID]*allowance
}

type allowance struct {
	*rate.Limiter
	told bool // that they are over the limit, since their last answer
}

// take uses up one answer, at the time it was asked for, so that mentions which
// are found together after a gap do not count as a burst. A person who is over
// the limit is to be told once, or the notices would be a flood of their own.
func (r *rateLimit) take(user chat.UserID, asked time.Time) (allowed, tell bool) {
	if r.perMinute <= 0 {
		return true, false
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	a := r.people[user]
	if a == nil {
		maps.DeleteFunc(r.people, func(_ chat.UserID, a *allowance) bool { return a.TokensAt(asked) >= float64(r.perMinute) })
		a = &allowance{Limiter: rate.NewLimiter(rate.Limit(r.perMinute)/60, r.perMinute)}
		r.people[user] = a
	}
	allowed = a.AllowN(asked, 1)
	tell = !allowed && !a.told
	a.told = !allowed
	return allowed, tell
}
