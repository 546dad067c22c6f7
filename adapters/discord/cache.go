package discord

import (
	"maps"
	"slices"
	"sync"
)

// cache holds what the present connection keeps up to date. It is emptied when
// that ends, so that nothing stale decides an audience. Its values are replaced
// and never changed in place, so a copy is safe to read without the lock.
type cache struct {
	mu        sync.Mutex
	botID     string
	guilds    map[string]guild
	channels  map[string]channel
	nicknames map[[2]string]string // by guild and user
}

func newCache() *cache {
	return &cache{guilds: map[string]guild{}, channels: map[string]channel{}, nicknames: map[[2]string]string{}}
}

func (c *cache) locked(do func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	do()
}

func (c *cache) clear() {
	c.locked(func() {
		clear(c.guilds)
		clear(c.channels)
		clear(c.nicknames)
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

func (c *cache) putChannels(guildID string, channels ...channel) {
	c.locked(func() {
		for _, ch := range channels {
			ch.GuildID = guildID // GUILD_CREATE leaves it out.
			if ch.hidden() {
				ch.Name = c.channels[ch.ID].Name
			}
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
