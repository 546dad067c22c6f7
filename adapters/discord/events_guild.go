package discord

import (
	"cmp"
	"context"
	"slices"

	"github.com/lorebot/lorebot/chat"
)

type readyEvent struct {
	User   user    `json:"user"`
	Guilds []guild `json:"guilds"`
}

func (t *translator) ready(_ context.Context, e readyEvent) error {
	t.self = e.User.ID
	t.cache.locked(func() { t.cache.botID = t.self })
	for _, g := range e.Guilds {
		t.missing[g.ID] = true
	}
	return nil
}

type guildEvent struct {
	guild
	Unavailable bool      `json:"unavailable"`
	Channels    []channel `json:"channels"`
	Threads     []channel `json:"threads"`
	Members     []member  `json:"members"`
}

func (t *translator) guildCreated(ctx context.Context, e guildEvent) error {
	if e.Unavailable {
		return nil
	}
	for _, m := range e.Members {
		if m.User.ID == t.self {
			e.botRoles = m.Roles
		}
	}
	returned := t.missing[e.ID]
	delete(t.missing, e.ID)
	if returned { // The event lists all that is left, except archived threads.
		t.cache.dropChannels(func(ch channel) bool { return ch.GuildID == e.ID && !ch.Type.isThread() })
	}
	t.cache.locked(func() { t.cache.guilds[e.ID] = e.guild })
	t.cache.putChannels(e.ID, slices.Concat(e.Channels, e.Threads)...)
	t.reconcile(e.ID)
	if returned && t.connected { // An outage is a gap, like a lost connection.
		t.announce(ctx)
	}
	return nil
}

func (t *translator) guildUpdated(_ context.Context, e guild) error {
	t.cache.updateGuild(e.ID, func(g *guild) { g.OwnerID, g.Roles = e.OwnerID, e.Roles })
	t.reconcile(e.ID)
	return nil
}

func (t *translator) guildDeleted(_ context.Context, e guildEvent) error {
	if e.Unavailable {
		t.missing[e.ID] = true
		return nil
	}
	delete(t.missing, e.ID)
	t.cache.locked(func() { delete(t.cache.guilds, e.ID) })
	t.cache.dropChannels(func(ch channel) bool { return ch.GuildID == e.ID })
	t.reconcile(e.ID)
	return nil
}

type roleEvent struct {
	GuildID   string `json:"guild_id"`
	Role      role   `json:"role"`
	DeletedID string `json:"role_id"`
}

func (t *translator) roleChanged(_ context.Context, e roleEvent) error {
	t.cache.updateGuild(e.GuildID, func(g *guild) {
		g.Roles = slices.DeleteFunc(g.Roles, func(r role) bool { return r.ID == cmp.Or(e.DeletedID, e.Role.ID) })
		if e.DeletedID == "" {
			g.Roles = append(g.Roles, e.Role)
		}
	})
	t.reconcile(e.GuildID)
	return nil
}

type memberEvent struct {
	member
	GuildID string `json:"guild_id"`
}

func (t *translator) memberUpdated(_ context.Context, e memberEvent) error {
	if e.User.ID == t.self {
		t.cache.updateGuild(e.GuildID, func(g *guild) { g.botRoles = e.Roles })
		t.reconcile(e.GuildID)
	}
	return nil
}

func (t *translator) channelChanged(_ context.Context, ch channel) error {
	t.remember(ch)
	return nil
}

func (t *translator) remember(ch channel) {
	t.cache.putChannels(ch.GuildID, ch)
	if isOwnChannel(ch) {
		t.reconcile(ch.GuildID)
	}
}

func (t *translator) channelDeleted(_ context.Context, deleted channel) error {
	if deleted.Type == category {
		return nil
	}
	gone := place{channel: deleted}.conversation()
	t.emit(chat.ConversationDeleted{Conversation: gone})
	t.forget(deleted.ID)
	if parent, _ := t.cache.channel(deleted.ParentID); gone.IsThread() && parent.Type.isForum() {
		t.emit(chat.MessageDeleted{Message: chat.MessageRef{Channel: gone.Channel, ID: gone.Thread}})
	}
	for _, p := range t.cache.places(func(ch channel) bool { return ch.ParentID == deleted.ID && ch.Type == privateThread }) {
		t.emit(chat.ConversationDeleted{Conversation: p.conversation()})
		t.forget(p.ID)
	}
	t.cache.dropChannels(func(ch channel) bool { return ch.ID == deleted.ID || ch.ParentID == deleted.ID })
	return nil
}

func (t *translator) threadsListed(_ context.Context, e threadList) error {
	t.cache.putChannels(e.GuildID, e.Threads...)
	t.reconcile(e.GuildID)
	return nil
}

type threadMembersEvent struct {
	ID      string   `json:"id"`
	GuildID string   `json:"guild_id"`
	Removed []string `json:"removed_member_ids"`
}

func (t *translator) threadMembersChanged(_ context.Context, e threadMembersEvent) error {
	if slices.Contains(e.Removed, t.self) {
		t.cache.dropChannels(func(ch channel) bool { return ch.ID == e.ID })
		t.reconcile(e.GuildID)
	}
	return nil
}
