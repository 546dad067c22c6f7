package discord

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/bwmarrin/discordgo"

	"github.com/lorebot/lorebot/chat"
)

var errUnavailable = errors.New("the server is unavailable")

// view looks things up in one cache, and asks Discord for what that lacks.
type view struct {
	adapter *Adapter
	cache   *cache
}

// view serves one call of the adapter's. It must not be kept, since a gap may follow.
func (a *Adapter) view() view { return view{a, a.current.Load()} }

// botID returns the bot's user id.
func (v view) botID(ctx context.Context) (id string, err error) {
	v.cache.locked(func() { id = v.cache.botID })
	if id != "" {
		return id, nil
	}
	bot, err := get[user](ctx, v.adapter.rest, "/users/@me")
	if err == nil {
		v.cache.locked(func() { v.cache.botID = bot.ID })
	}
	return bot.ID, err
}

// locate returns a channel's place, asking Discord for what is not cached.
func (v view) locate(ctx context.Context, id string) (place, error) {
	ch, err := v.channel(ctx, id)
	if err != nil {
		return place{}, err
	}
	return v.placeOf(ctx, ch)
}

func (v view) channel(ctx context.Context, id string) (channel, error) {
	if ch, ok := v.cache.channel(id); ok {
		return ch, nil
	}
	return v.fetchChannel(ctx, id)
}

// fetchChannel asks Discord for a channel, unless that was lately refused.
func (v view) fetchChannel(ctx context.Context, id string) (channel, error) {
	var refused time.Time
	v.cache.locked(func() { refused = v.cache.refused[id] })
	if time.Since(refused) < refusalLifetime {
		return channel{}, fmt.Errorf("look up channel %s: %w", id, chat.ErrNoAccess)
	}
	ch, err := get[channel](ctx, v.adapter.rest, "/channels/"+id)
	if errors.Is(err, chat.ErrNoAccess) {
		v.cache.locked(func() {
			if len(v.cache.guilds) > 0 { // Only then would an event tell of new access.
				v.cache.refused[id] = time.Now()
			}
		})
	}
	return ch, err
}

// placeOf finds a channel's guild and, for a thread, its parent.
func (v view) placeOf(ctx context.Context, ch channel) (p place, err error) {
	p.channel = ch
	if ch.Type.isThread() {
		if p.parent, err = v.channel(ctx, ch.ParentID); err != nil {
			return p, err
		}
	}
	if ch.GuildID != "" {
		p.guild, err = v.guild(ctx, ch.GuildID)
	}
	return p, err
}

func (v view) guild(ctx context.Context, id string) (guild, error) {
	if g, ok := v.cache.guild(id); ok {
		return g, nil
	}
	g, err := get[guild](ctx, v.adapter.rest, "/guilds/"+id)
	if err == nil && len(g.Roles) == 0 { // A whole guild has at least @everyone.
		err = errUnavailable
	}
	return g, err
}

func (a *Adapter) member(ctx context.Context, guildID, userID string) (member, error) {
	return get[member](ctx, a.rest, "/guilds/"+guildID+"/members/"+userID)
}

func (a *Adapter) fetchMessage(ctx context.Context, channelID, id string) (message, error) {
	return get[message](ctx, a.rest, "/channels/"+channelID+"/messages/"+id)
}

// addNickname gives a user from REST, which leaves nicknames out, the name that
// the gateway would. One that cannot be found out is done without.
func (v view) addNickname(ctx context.Context, guildID string, u *user) {
	u.Member = v.profile(ctx, guildID, u.ID).Member
}

// profile returns a user as a guild knows them. Of one who has left it, or cannot
// be looked up, it has only the id.
func (v view) profile(ctx context.Context, guildID, userID string) user {
	if known, ok := v.cache.profile(guildID, userID); ok {
		return known
	}
	m, err := v.adapter.member(ctx, guildID, userID)
	found := m.User
	found.ID, found.Member = userID, &member{Nick: m.Nick}
	if err == nil || hasCode(err, discordgo.ErrCodeUnknownMember) {
		v.cache.putProfile(guildID, found)
	}
	return found
}
