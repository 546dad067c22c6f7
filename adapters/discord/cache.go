package discord

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/bwmarrin/discordgo"
)

// nicknameLimit bounds the nicknames that are remembered.
const nicknameLimit = 20_000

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

func (c *cache) edit(change func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change()
}

func (c *cache) clear() {
	c.edit(func() {
		clear(c.guilds)
		clear(c.channels)
		clear(c.nicknames)
	})
}

func (c *cache) guild(id string) (g guild, ok bool) {
	c.edit(func() { g, ok = c.guilds[id] })
	return g, ok
}

func (c *cache) channel(id string) (ch channel, ok bool) {
	c.edit(func() { ch, ok = c.channels[id] })
	return ch, ok
}

// updateGuild changes a guild, if it is known.
func (c *cache) updateGuild(id string, change func(*guild)) {
	c.edit(func() {
		if g, ok := c.guilds[id]; ok {
			g.Roles = slices.Clone(g.Roles)
			change(&g)
			c.guilds[id] = g
		}
	})
}

func (c *cache) putChannels(guildID string, channels ...channel) {
	c.edit(func() {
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
	c.edit(func() { maps.DeleteFunc(c.channels, func(_ string, ch channel) bool { return drop(ch) }) })
}

// places returns the cached guild channels and threads that keep selects, oldest first.
func (c *cache) places(keep func(channel) bool) []place {
	var all []place
	c.edit(func() {
		for _, ch := range c.channels {
			if g, ok := c.guilds[ch.GuildID]; ok && keep(ch) {
				all = append(all, place{channel: ch, parent: c.channels[ch.ParentID], guild: g})
			}
		}
	})
	slices.SortFunc(all, func(a, b place) int { return compareIDs(a.ID, b.ID) })
	return all
}

// botID returns the bot's user id.
func (a *Adapter) botID(ctx context.Context) (id string, err error) {
	a.cache.edit(func() { id = a.cache.botID })
	if id != "" {
		return id, nil
	}
	bot, err := get[user](ctx, a.rest, "/users/@me")
	if err == nil {
		a.cache.edit(func() { a.cache.botID = bot.ID })
	}
	return bot.ID, err
}

// locate returns a channel's place, asking Discord for what is not cached.
func (a *Adapter) locate(ctx context.Context, id string) (place, error) {
	ch, err := a.channel(ctx, id)
	if err != nil {
		return place{}, err
	}
	return a.surround(ctx, ch)
}

func (a *Adapter) channel(ctx context.Context, id string) (channel, error) {
	if ch, ok := a.cache.channel(id); ok {
		return ch, nil
	}
	return get[channel](ctx, a.rest, "/channels/"+id)
}

// surround finds a channel's guild and, for a thread, its parent.
func (a *Adapter) surround(ctx context.Context, ch channel) (p place, err error) {
	p.channel = ch
	if ch.Type.isThread() {
		if p.parent, err = a.channel(ctx, ch.ParentID); err != nil {
			return p, err
		}
	}
	var cached bool
	if p.guild, cached = a.cache.guild(ch.GuildID); !cached && ch.GuildID != "" {
		p.guild, err = get[guild](ctx, a.rest, "/guilds/"+ch.GuildID)
	}
	return p, err
}

func (a *Adapter) member(ctx context.Context, guildID, userID string) (member, error) {
	return get[member](ctx, a.rest, "/guilds/"+guildID+"/members/"+userID)
}

// addNickname gives a user from REST, which leaves nicknames out, the name that
// the gateway would. One that cannot be found out is done without.
func (a *Adapter) addNickname(ctx context.Context, guildID string, u *user) {
	key := [2]string{guildID, u.ID}
	var nick string
	var known bool
	a.cache.edit(func() { nick, known = a.cache.nicknames[key] })
	if !known {
		m, err := a.member(ctx, guildID, u.ID)
		if err != nil && !hasCode(err, discordgo.ErrCodeUnknownMember) {
			return
		}
		nick = m.Nick
		a.cache.edit(func() {
			if len(a.cache.nicknames) >= nicknameLimit {
				clear(a.cache.nicknames)
			}
			a.cache.nicknames[key] = nick
		})
	}
	u.Member = &member{Nick: nick}
}
