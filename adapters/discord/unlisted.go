package discord

import (
	"sync"
	"time"
)

// unlistedLimit bounds the channels that are remembered.
const unlistedLimit = 20_000

// closedDMLifetime is how long nothing is sent to a DM that refused a post, since too many
// refusals get an address banned. It is short because no event says that a DM is open again.
const closedDMLifetime = time.Minute

// unlistedChannels remembers DMs and private threads, which the gateway lists never or only
// while they are active. It outlasts sessions, because a DM's recipient and a thread's
// parent never change. It does not know whether the bot can still read them.
type unlistedChannels struct {
	mu       sync.Mutex
	channels map[string]channel
	dms      map[string]string    // each person's channel
	closed   map[string]time.Time // when each DM last refused a post
}

func newUnlistedChannels() *unlistedChannels {
	return &unlistedChannels{channels: map[string]channel{}, dms: map[string]string{}, closed: map[string]time.Time{}}
}

// put passes over a channel of any other type.
func (u *unlistedChannels) put(ch channel) {
	isDM := ch.Type == dmChannel && len(ch.Recipients) == 1
	if !isDM && ch.Type != privateThread {
		return
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	if len(u.channels) >= unlistedLimit {
		clear(u.channels)
		clear(u.dms)
		clear(u.closed)
	}
	u.channels[ch.ID] = ch
	if isDM {
		u.dms[ch.Recipients[0].ID] = ch.ID
	}
}

func (u *unlistedChannels) channel(id string) (channel, bool) {
	u.mu.Lock()
	defer u.mu.Unlock()
	ch, ok := u.channels[id]
	return ch, ok
}

func (u *unlistedChannels) dropThread(id string) {
	u.mu.Lock()
	defer u.mu.Unlock()
	delete(u.channels, id)
}

func (u *unlistedChannels) dmWith(userID string) (id string, ok bool) {
	u.mu.Lock()
	defer u.mu.Unlock()
	id, ok = u.dms[userID]
	return id, ok
}

func (u *unlistedChannels) noteClosed(id string) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.closed[id] = time.Now()
}

func (u *unlistedChannels) isClosed(id string) bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	return time.Since(u.closed[id]) < closedDMLifetime
}

// retryDM lets the next post to a DM be tried at once.
func (u *unlistedChannels) retryDM(id string) {
	u.mu.Lock()
	defer u.mu.Unlock()
	delete(u.closed, id)
}
