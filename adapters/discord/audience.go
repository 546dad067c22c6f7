package discord

import (
	"context"
	"fmt"

	"github.com/lorebot/lorebot/chat"
)

// Describe returns a channel as it is now. A refusal is [chat.ErrNoAccess].
func (a *Adapter) Describe(ctx context.Context, id chat.ChannelID) (chat.Channel, error) {
	v := a.view()
	if v.knowsHidden(id.ID) {
		return chat.Channel{}, fmt.Errorf("describe %s: %w", id, chat.ErrNoAccess)
	}
	ch, err := v.fetchChannel(ctx, id.ID)
	if err != nil {
		return chat.Channel{}, err
	}
	p, err := a.view().placeOf(ctx, ch) // A gap may have begun meanwhile.
	if err != nil {
		return chat.Channel{}, err
	}
	return p.describe(), nil
}

// knowsHidden reports whether the cache shows that Discord would refuse a channel.
func (v view) knowsHidden(id string) bool {
	ch, _ := v.cache.channel(id)
	g, cached := v.cache.guild(ch.GuildID)
	if !cached || ch.Type.isThread() {
		return false
	}
	var self string
	v.cache.locked(func() { self = v.cache.botID })
	return !place{channel: ch, guild: g}.botPermissions(self).include(permView)
}
