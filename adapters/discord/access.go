package discord

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/bwmarrin/discordgo"

	"github.com/lorebot/lorebot/chat"
)

// failuresPerQuestion is how many look-ups of channels may fail before [Adapter.Access] makes
// do with what it has. In an outage, each further channel would wait out the same retries.
const failuresPerQuestion = 3

// Access says which of the channels a person can read, in any server, and whether they own
// or administer the server of the channel that they are speaking in, which may be zero.
// What cannot be found out counts as no. But with no channel, the question is about all that
// they can read, and a part would pass for the whole: it then fails.
//
// It takes a request for each server, and one for each private thread whose parent they
// can read: only a privileged intent would list a thread's members.
func (a *Adapter) Access(ctx context.Context, person chat.UserID, in chat.ChannelID, channels []chat.ChannelID) (chat.Access, error) {
	asker := &asker{
		adapter: a, id: string(person), fetched: view{a, newCache()},
		memberships: map[string]*member{}, threadsListed: map[string]bool{},
	}
	var access chat.Access
	if in.ID != "" {
		if p, _, err := asker.locate(ctx, in.ID); err == nil {
			m := asker.membership(ctx, p.guild.ID)
			access.Admin = m != nil && p.guild.permissions(*m).include(permAdministrator)
		}
	}
	for _, id := range channels {
		if id.Platform == chat.Discord && asker.canRead(ctx, id.ID) {
			access.Readable = append(access.Readable, id)
		}
	}
	if in.ID == "" && asker.failures > 0 {
		return chat.Access{}, fmt.Errorf("find what Discord user %s can read: %w", person, errUnavailable)
	}
	return access, ctx.Err()
}

// asker is a person for the length of one question. Their roles are fetched
// anew each time, since changes to them are sent only with a privileged intent.
type asker struct {
	adapter     *Adapter
	id          string
	memberships map[string]*member // by guild; nil where they are none
	// fetched holds the guilds that the session's cache lacked, with their channels, and
	// threadsListed says which of them have their active threads there too.
	fetched       view
	threadsListed map[string]bool
	failures      int
}

func (a *asker) canRead(ctx context.Context, id string) bool {
	p, isCurrent, err := a.locate(ctx, id)
	if err != nil {
		return false
	}
	if p.Type.isDirect() {
		return slices.ContainsFunc(p.Recipients, func(u user) bool { return u.ID == a.id })
	}
	m := a.membership(ctx, p.guild.ID)
	if m == nil {
		return false
	}
	switch has := p.permissions(*m); {
	case !has.include(p.neededToRead()):
		return false
	case p.Type != privateThread:
		return true
	case !has.include(permManageThreads):
		return a.threadHas(ctx, id, "/thread-members/"+a.id)
	}
	return isCurrent || a.threadHas(ctx, id, "")
}

// threadHas reports whether a resource under a private thread exists, or with an empty
// path, whether the thread itself does and is open to the bot.
func (a *asker) threadHas(ctx context.Context, id, path string) bool {
	err := a.try(func() error {
		_, err := get[struct{}](ctx, a.adapter.rest, "/channels/"+id+path)
		return err
	})
	if errors.Is(err, chat.ErrNoAccess) {
		a.adapter.unlisted.dropThread(id) // The next question meets the refusal in fetchChannel, which remembers it.
	}
	return err == nil
}

func (a *asker) membership(ctx context.Context, guildID string) *member {
	if _, asked := a.memberships[guildID]; !asked && guildID != "" {
		a.memberships[guildID] = nil
		var m member
		if a.try(func() (err error) { m, err = a.adapter.member(ctx, guildID, a.id); return err }) == nil {
			a.memberships[guildID] = &m
		}
	}
	return a.memberships[guildID]
}

// locate returns a channel's place. Unless isCurrent is set, the channel is only remembered,
// and may since have been deleted or closed to the bot.
func (a *asker) locate(ctx context.Context, id string) (p place, isCurrent bool, err error) {
	v := a.adapter.view()
	ch, isCurrent := a.fetched.cache.channel(id)
	if !isCurrent {
		ch, isCurrent = v.cache.channel(id)
	}
	if !isCurrent {
		var isRemembered bool
		if ch, isRemembered = a.adapter.unlisted.channel(id); !isRemembered {
			if err := a.try(func() (err error) { ch, err = v.fetchChannel(ctx, id); return err }); err != nil {
				return place{}, false, err
			}
			a.adapter.unlisted.put(ch)
			isCurrent = true
		}
	}
	if _, isCached := v.cache.guild(ch.GuildID); isCached || ch.GuildID == "" {
		p, err = v.placeOf(ctx, ch)
	} else {
		p, err = a.placeInGap(ctx, ch)
	}
	return p, isCurrent, err
}

// placeInGap fetches a guild that is not cached whole, so that a question asked during
// a gap costs requests for each guild and not for each channel. Where a list cannot be had,
// each of its channels is asked for.
func (a *asker) placeInGap(ctx context.Context, ch channel) (place, error) {
	if _, ok := a.fetched.cache.guild(ch.GuildID); !ok {
		var g guild
		if err := a.try(func() (err error) { g, err = a.fetched.guild(ctx, ch.GuildID); return err }); err != nil {
			return place{}, err
		}
		channels, _ := a.adapter.guildChannels(ctx, ch.GuildID)
		a.fetched.cache.putGuild(g, channels)
	}
	if ch.Type == privateThread && !a.threadsListed[ch.GuildID] {
		a.threadsListed[ch.GuildID] = true
		threads, _ := a.adapter.activeThreads(ctx, ch.GuildID)
		a.fetched.cache.putChannels(ch.GuildID, threads...)
	}
	return a.fetched.placeOf(ctx, ch)
}

// try makes a look-up, unless too many have failed. A refusal is an answer, and no failure.
func (a *asker) try(lookUp func() error) error {
	if a.failures == failuresPerQuestion {
		return errUnavailable
	}
	err := lookUp()
	if err != nil && !errors.Is(err, chat.ErrNoAccess) && !hasCode(err, discordgo.ErrCodeUnknownMember) {
		a.failures++
	}
	return err
}
