package discord

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"regexp"
	"strconv"
	"sync"
	"time"

	"github.com/bwmarrin/discordgo"
	"golang.org/x/time/rate"
)

// everyRoute is the key under which a global rate limit is kept.
const everyRoute = ""

// minorParts matches what does not count towards a request's bucket.
var minorParts = regexp.MustCompile(`\?.*|(/messages|members)/\d+`)

func routeOf(r request) string { return r.method + minorParts.ReplaceAllString(r.path, "$1") }

// limits keeps requests within Discord's rate limits.
type limits struct {
	global *rate.Limiter

	mu     sync.Mutex
	closed map[string]time.Time // when each exhausted route opens again
}

func newLimits() *limits {
	// At most 50 in any second: the burst, and then the rate.
	return &limits{global: rate.NewLimiter(35, 15), closed: map[string]time.Time{}}
}

func (l *limits) delay(route string) time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	return max(time.Until(l.closed[route]), time.Until(l.closed[everyRoute]))
}

// wait returns when the route is open. Interactions are exempt from the global
// rate, so that a backfill cannot make them late.
func (l *limits) wait(ctx context.Context, route string, interaction bool) error {
	delay := l.delay(route)
	if !interaction {
		delay = max(delay, l.global.Reserve().Delay())
	}
	return sleep(ctx, delay)
}

// note learns from an answer when its route may next be used.
func (l *limits) note(route string, status int, header http.Header, err error) {
	var pause time.Duration
	switch {
	case status == http.StatusTooManyRequests:
		if limited, ok := errors.AsType[*discordgo.RateLimitError](err); ok {
			pause = limited.RetryAfter
		}
		pause = cmp.Or(pause, seconds(header.Get("Retry-After")), time.Second)
		if header.Get("X-RateLimit-Global") != "" {
			route = everyRoute
		}
	case header.Get("X-RateLimit-Remaining") == "0":
		pause = seconds(header.Get("X-RateLimit-Reset-After"))
	default:
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	maps.DeleteFunc(l.closed, func(_ string, opens time.Time) bool { return opens.Before(now) })
	l.closed[route] = now.Add(pause)
}

// seconds reads a header's fractional seconds, or returns zero.
func seconds(value string) time.Duration {
	n, _ := strconv.ParseFloat(value, 64)
	return time.Duration(n * float64(time.Second))
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err()
}
