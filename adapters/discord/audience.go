package discord

import (
	"context"
	"slices"

	"github.com/lorebot/lorebot/chat"
)

// Describe returns a channel as it is now. A refusal is [chat.ErrNoAccess].
func (a *Adapter) Describe(ctx context.Context, id chat.ChannelID) (chat.Channel, error) {
	ch, err := get[channel](ctx, a.rest, "/channels/"+id.ID)
	if err != nil {
		return chat.Channel{}, err
	}
	p, err := a.surround(ctx, ch)
	if err != nil {
		return chat.Channel{}, err
	}
	return p.describe(), nil
}

// Access says which of the channels a person can read, and whether they own or
// administer the server of the channel that they are speaking in. What cannot
// be found out counts as no.
func (a *Adapter) Access(ctx context.Context, person chat.UserID, in chat.ChannelID, channels []chat.ChannelID) (chat.Access, error) {
	asker := asker{adapter: a, id: string(person), memberships: map[string]*member{}}
	var access chat.Access
	if p, err := a.locate(ctx, in.ID); err == nil {
		m := asker.membership(ctx, p.guild.ID)
		access.Admin = m != nil && p.guild.permissions(*m).include(permAdministrator)
	}
	for _, id := range channels {
		if id.Platform == chat.Discord && asker.canRead(ctx, id.ID) {
			access.Readable = append(access.Readable, id)
		}
	}
	return access, ctx.Err()
}

// asker is a person for the length of one question. Their roles are fetched
// anew each time, since changes to them are sent only with a privileged intent.
type asker struct {
	adapter     *Adapter
	id          string
	memberships map[string]*member // by guild; nil where they are none
}

func (a asker) membership(ctx context.Context, guildID string) *member {
	if _, asked := a.memberships[guildID]; !asked && guildID != "" {
		a.memberships[guildID] = nil
		if m, err := a.adapter.member(ctx, guildID, a.id); err == nil {
			a.memberships[guildID] = &m
		}
	}
	return a.memberships[guildID]
}

func (a asker) canRead(ctx context.Context, id string) bool {
	p, err := a.adapter.locate(ctx, id)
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
	has := p.permissions(*m)
	if !has.include(p.neededToRead()) {
		return false
	}
	if p.Type == privateThread && !has.include(permManageThreads) {
		_, err = get[struct{}](ctx, a.adapter.rest, "/channels/"+id+"/thread-members/"+a.id)
	}
	return err == nil
}
