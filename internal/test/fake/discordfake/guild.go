package discordfake

import (
	"slices"
	"strconv"
	"strings"
	"time"
)

// Permissions is a set of Discord's permission bits.
type Permissions uint64

// The permissions that the fake acts on.
const (
	Administrator Permissions = 1 << 3
	ViewChannel   Permissions = 1 << 10
	SendMessages  Permissions = 1 << 11
	ReadHistory   Permissions = 1 << 16
	ManageThreads Permissions = 1 << 34
	SendInThreads Permissions = 1 << 38

	// Ordinary is what @everyone and the bot's role start with.
	Ordinary = ViewChannel | SendMessages | ReadHistory | SendInThreads
)

func (p Permissions) wire() string { return strconv.FormatUint(uint64(p), 10) }

// Guild is a Discord server.
type Guild struct {
	// GuildID is also the id of the @everyone role, and BotRole that of the
	// role which Discord makes for the bot.
	GuildID, BotRole string

	s       *Server
	name    string
	owner   string
	roles   map[string]*role
	members map[string]*member
	down    bool
	slow    bool
}

type user struct {
	id, name     string
	bot, webhook bool
	dm           *channel // nil until it is opened
	closedDMs    bool
}

type role struct {
	id, name, botID string
	permissions     Permissions
}

type member struct {
	nick  string
	roles []string
}

// AddGuild makes another guild, and has the bot join it.
func (s *Server) AddGuild(name string) *Guild {
	defer s.lock()()
	g := &Guild{GuildID: s.newID(time.Now()), BotRole: s.newID(time.Now()), s: s, name: name, owner: s.newUser("Owner", false).id}
	g.roles = map[string]*role{
		g.GuildID: {id: g.GuildID, name: "@everyone", permissions: Ordinary},
		g.BotRole: {id: g.BotRole, name: s.bot.name, botID: s.bot.id, permissions: Ordinary},
	}
	g.members = map[string]*member{g.owner: {}, s.bot.id: {roles: []string{g.BotRole}}}
	s.guilds = append(s.guilds, g)
	s.dispatch(intentGuilds, "GUILD_CREATE", g.wireWhole())
	return g
}

func (s *Server) newUser(name string, bot bool) *user {
	u := &user{id: s.newID(time.Now()), name: name, bot: bot}
	s.users[u.id] = u
	return u
}

// Owner returns the id of the guild's owner.
func (g *Guild) Owner() string { return g.owner }

// AddUser adds a person with the given display name, and returns their id.
func (g *Guild) AddUser(name string) string { return g.addMember(name, false) }

// AddBot adds another bot, and returns its id.
func (g *Guild) AddBot(name string) string { return g.addMember(name, true) }

// AddAdmin adds a person who has a role with the Administrator permission.
func (g *Guild) AddAdmin(name string) string {
	id := g.AddUser(name)
	g.GiveRole(id, g.AddRole("Admins", Administrator))
	return id
}

// AddGuest adds a person who can read the given channels, and by an overwrite in each,
// none of the others that there are now. Those others are then no longer public.
func (g *Guild) AddGuest(name string, channels ...string) string {
	id := g.AddUser(name)
	defer g.s.lock()()
	for _, c := range g.channels() {
		access := overwrite{deny: ViewChannel}
		if slices.Contains(channels, c.id) {
			access = overwrite{allow: ViewChannel}
		}
		if c.parent == nil {
			c.update(func() { c.overwrites[id] = access })
		}
	}
	return id
}

func (g *Guild) addMember(name string, bot bool) string {
	defer g.s.lock()()
	id := g.s.newUser(name, bot).id
	g.members[id] = &member{}
	return id
}

// Join makes a user of another guild a member of this one too.
func (g *Guild) Join(user string) {
	defer g.s.lock()()
	g.members[must(g.s.users, user).id] = &member{}
}

// SetNickname gives a member a name for this guild alone.
func (g *Guild) SetNickname(user, nick string) {
	defer g.s.lock()()
	must(g.members, user).nick = nick
}

// AddRole makes a role, and returns its id.
func (g *Guild) AddRole(name string, permissions Permissions) string {
	defer g.s.lock()()
	r := &role{id: g.s.newID(time.Now()), name: name, permissions: permissions}
	g.roles[r.id] = r
	g.dispatch("GUILD_ROLE_CREATE", object{"guild_id": g.GuildID, "role": r.wire()})
	return r.id
}

// SetRole replaces a role's permissions.
func (g *Guild) SetRole(id string, permissions Permissions) {
	defer g.s.lock()()
	g.changeAccess(func() {
		r := must(g.roles, id)
		r.permissions = permissions
		g.dispatch("GUILD_ROLE_UPDATE", object{"guild_id": g.GuildID, "role": r.wire()})
	})
}

// GiveRole gives a member a role.
func (g *Guild) GiveRole(user, role string) {
	g.editRoles(user, func(roles []string) []string { return append(roles, role) })
}

// TakeRole takes a role from a member.
func (g *Guild) TakeRole(user, role string) {
	g.editRoles(user, func(roles []string) []string {
		return slices.DeleteFunc(roles, func(id string) bool { return id == role })
	})
}

func (g *Guild) editRoles(user string, edit func([]string) []string) {
	defer g.s.lock()()
	g.changeAccess(func() {
		m := must(g.members, user)
		m.roles = edit(m.roles)
		if user == g.s.bot.id { // Others' updates need the GUILD_MEMBERS intent.
			update := g.wireMember(user)
			update["guild_id"] = g.GuildID
			g.dispatch("GUILD_MEMBER_UPDATE", update)
		}
	})
}

// Kick removes a member, which may be the bot.
func (g *Guild) Kick(user string) {
	defer g.s.lock()()
	if user == g.s.bot.id {
		g.dispatch("GUILD_DELETE", object{"id": g.GuildID})
	}
	delete(g.members, user)
}

// SetOutage makes the guild unavailable, or available again.
func (g *Guild) SetOutage(down bool) {
	defer g.s.lock()()
	g.down = down
	if down {
		g.s.dispatch(intentGuilds, "GUILD_DELETE", object{"id": g.GuildID, "unavailable": true})
	} else {
		g.dispatch("GUILD_CREATE", g.wireWhole())
	}
}

// SetSlow keeps the guild's GUILD_CREATE from new sessions, though its other
// events reach them. Switching that off sends it.
func (g *Guild) SetSlow(slow bool) {
	defer g.s.lock()()
	if g.slow = slow; !slow {
		g.dispatch("GUILD_CREATE", g.wireWhole())
	}
}

func (g *Guild) hasBot() bool { return g.members[g.s.bot.id] != nil }

func (g *Guild) dispatch(name string, data object) {
	if g.hasBot() && !g.down {
		g.s.dispatch(intentGuilds, name, data)
	}
}

// changeAccess makes a change, then tells of the channels that it hid from the
// bot or revealed to it.
func (g *Guild) changeAccess(change func()) {
	saw := map[*channel]bool{}
	for _, c := range g.channels() {
		saw[c] = c.visibleToBot()
	}
	change()
	for _, c := range g.channels() {
		if c.parent != nil || c.visibleToBot() == saw[c] {
			continue
		}
		if !g.s.options.RevealHidden {
			g.dispatch("CHANNEL_UPDATE", c.wire())
		}
		if !saw[c] {
			g.dispatch("THREAD_LIST_SYNC", object{
				"guild_id": g.GuildID, "channel_ids": []string{c.id}, "members": []object{},
				"threads": g.wireChannels(func(t *channel) bool { return t.parent == c && t.activeForBot() }),
			})
		}
	}
}

// channels returns the guild's channels and threads, oldest first.
func (g *Guild) channels() []*channel {
	var all []*channel
	for _, c := range g.s.channels {
		if c.guild == g {
			all = append(all, c)
		}
	}
	slices.SortFunc(all, func(a, b *channel) int { return compareIDs(a.id, b.id) })
	return all
}

func (g *Guild) wireChannels(keep func(*channel) bool) []object {
	list := []object{}
	for _, c := range g.channels() {
		if keep(c) {
			list = append(list, c.wire())
		}
	}
	return list
}

func (g *Guild) wire() object {
	var roles []object
	for _, r := range g.roles {
		roles = append(roles, r.wire())
	}
	return object{"id": g.GuildID, "name": g.name, "owner_id": g.owner, "roles": roles}
}

// wireWhole is the guild as GUILD_CREATE carries it.
func (g *Guild) wireWhole() object {
	whole := g.wire()
	channels := g.wireChannels(func(c *channel) bool { return c.parent == nil })
	for _, c := range channels {
		delete(c, "guild_id")
	}
	whole["channels"] = channels
	whole["threads"] = g.wireChannels((*channel).activeForBot)
	whole["members"] = []object{g.wireMember(g.s.bot.id)}
	return whole
}

func (g *Guild) wireMember(id string) object {
	m := must(g.members, id)
	w := object{"user": g.s.users[id].wire(), "roles": append([]string{}, m.roles...), "nick": nil}
	if m.nick != "" {
		w["nick"] = m.nick
	}
	return w
}

func (r *role) wire() object {
	w := object{"id": r.id, "name": r.name, "permissions": r.permissions.wire()}
	if r.botID != "" {
		w["tags"] = object{"bot_id": r.botID}
	}
	return w
}

func (u *user) wire() object {
	if u.webhook {
		return object{"id": u.id, "username": u.name, "discriminator": "0000", "global_name": nil, "bot": true}
	}
	if u.bot {
		return object{"id": u.id, "username": u.name, "global_name": nil, "bot": true}
	}
	return object{"id": u.id, "username": strings.ToLower(strings.ReplaceAll(u.name, " ", "_")), "global_name": u.name}
}
