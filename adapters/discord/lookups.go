package discord

import (
	"context"

	"github.com/bwmarrin/discordgo"
)

// nicknameLimit bounds the nicknames that are remembered.
const nicknameLimit = 20_000

// botID returns the bot's user id.
func (a *Adapter) botID(ctx context.Context) (id string, err error) {
	a.cache.locked(func() { id = a.cache.botID })
	if id != "" {
		return id, nil
	}
	bot, err := get[user](ctx, a.rest, "/users/@me")
	if err == nil {
		a.cache.locked(func() { a.cache.botID = bot.ID })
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
	a.cache.locked(func() { nick, known = a.cache.nicknames[key] })
	if !known {
		m, err := a.member(ctx, guildID, u.ID)
		if err != nil && !hasCode(err, discordgo.ErrCodeUnknownMember) {
			return
		}
		nick = m.Nick
		a.cache.locked(func() {
			if len(a.cache.nicknames) >= nicknameLimit {
				clear(a.cache.nicknames)
			}
			a.cache.nicknames[key] = nick
		})
	}
	u.Member = &member{Nick: nick}
}
