package discord

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// refusalLifetime is how long a channel that Discord refused is not asked for
// again. Too many refusals get an address banned.
const refusalLifetime = 10 * time.Minute

// profileLimit bounds the users whose names are remembered.
const profileLimit = 20_000

// cache holds what one session's events keep up to date. Its values are replaced
// and never changed in place, so a copy is safe to read without the lock.
type cache struct {
	mu       sync.Mutex
	botID    string
	guilds   map[string]guild
	channels map[string]channel
	profiles map[[2]string]user // by guild and user
	// unavailable holds the guilds that are down or have yet to arrive. Neither they
	// nor their channels are cached.
	unavailable map[string]bool
	refused     map[string]time.Time // when Discord last refused each channel
}

func newCache() *cache {
	return &cache{
		guilds: map[string]guild{}, channels: map[string]channel{}, profiles: map[[2]string]user{},
		unavailable: map[string]bool{}, refused: map[string]time.Time{},
	}
}

func (c *cache) locked(do func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	do()
}

// putGuild makes a guild available.
func (c *cache) putGuild(g guild, channels []channel) {
	c.locked(func() {
		c.guilds[g.ID] = g
		delete(c.unavailable, g.ID)
	})
	c.putChannels(g.ID, channels...)
}

// dropGuild forgets a guild and its channels, for good or until it is available.
func (c *cache) dropGuild(id string, unavailable bool) {
	c.locked(func() {
		delete(c.guilds, id)
		delete(c.unavailable, id)
		if unavailable {
			c.unavailable[id] = true
		}
	})
	c.dropChannels(func(ch channel) bool { return ch.GuildID == id })
}

func (c *cache) isUnavailable(guildID string) (is bool) {
	c.locked(func() { is = c.unavailable[guildID] })
	return is
}

func (c *cache) countUnavailable() (n int) {
	c.locked(func() { n = len(c.unavailable) })
	return n
}

// guildIDs lists the guilds, oldest first.
func (c *cache) guildIDs() (available, unavailable []string) {
	c.locked(func() {
		available, unavailable = slices.SortedFunc(maps.Keys(c.guilds), compareIDs), slices.SortedFunc(maps.Keys(c.unavailable), compareIDs)
	})
	return available, unavailable
}

// accessGained forgets what was learnt of a guild while the bot saw less of it.
func (c *cache) accessGained(guildID string) {
	c.updateGuild(guildID, func(g *guild) { g.activity = new(atomic.Pointer[activity]) })
	c.locked(func() { clear(c.refused) })
}

// noteMessage moves a channel's last message on, which Discord sends no update for.
func (c *cache) noteMessage(channelID, messageID string) {
	c.locked(func() {
		if ch, ok := c.channels[channelID]; ok {
			ch.LastMessageID = laterID(ch.LastMessageID, messageID)
			c.channels[channelID] = ch
		}
	})
}

func (c *cache) guild(id string) (g guild, ok bool) {
	c.locked(func() { g, ok = c.guilds[id] })
	return g, ok
}

func (c *cache) channel(id string) (ch channel, ok bool) {
	c.locked(func() { ch, ok = c.channels[id] })
	return ch, ok
}

func (c *cache) profile(guildID, userID string) (u user, ok bool) {
	c.locked(func() { u, ok = c.profiles[[2]string{guildID, userID}] })
	return u, ok
}

func (c *cache) putProfile(guildID string, u user) {
	if u.Member != nil {
		u.Member = &member{Nick: u.Member.Nick} // Their roles are never taken from here.
	}
	c.locked(func() {
		if len(c.profiles) >= profileLimit {
			clear(c.profiles)
		}
		c.profiles[[2]string{guildID, u.ID}] = u
	})
}

// updateGuild changes a guild, if it is known.
func (c *cache) updateGuild(id string, change func(*guild)) {
	c.locked(func() {
		if g, ok := c.guilds[id]; ok {
			g.Roles = slices.Clone(g.Roles)
			change(&g)
			c.guilds[id] = g
		}
	})
}

// putChannels does nothing for a guild that is not cached.
func (c *cache) putChannels(guildID string, channels ...channel) {
	c.locked(func() {
		if _, ok := c.guilds[guildID]; !ok && guildID != "" {
			return
		}
		for _, ch := range channels {
			ch.GuildID = guildID // GUILD_CREATE leaves it out.
			if ch.hidden() {
				ch.Name = c.channels[ch.ID].Name
			}
			ch.LastMessageID = laterID(ch.LastMessageID, c.channels[ch.ID].LastMessageID)
			c.channels[ch.ID] = ch
		}
	})
}

func (c *cache) dropChannels(drop func(channel) bool) {
	c.locked(func() { maps.DeleteFunc(c.channels, func(_ string, ch channel) bool { return drop(ch) }) })
}

// places returns the cached guild channels and threads that keep selects, oldest first.
func (c *cache) places(keep func(channel) bool) []place {
	var all []place
	c.locked(func() {
		for _, ch := range c.channels {
			if g, ok := c.guilds[ch.GuildID]; ok && keep(ch) {
				all = append(all, place{channel: ch, parent: c.channels[ch.ParentID], guild: g})
			}
		}
	})
	slices.SortFunc(all, func(a, b place) int { return compareIDs(a.ID, b.ID) })
	return all
}
