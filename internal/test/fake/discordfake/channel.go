package discordfake

import (
	"cmp"
	"time"
)

// Channel types.
const (
	textChannel   = 0
	dmChannel     = 1
	publicThread  = 11
	privateThread = 12
	forumChannel  = 15
)

const flagHidden = 1 << 17

type channel struct {
	s           *Server
	id, name    string
	kind        int
	guild       *Guild   // nil for a DM
	parent      *channel // set for a thread
	owner       string   // who started a thread, if that is known
	recipient   *user    // of a DM
	created     time.Time
	nsfw        bool
	overwrites  map[string]overwrite
	members     map[string]bool // of a private thread or a DM
	archived    time.Time
	messages    []*message // oldest first
	lastMessage string     // its id, which stays when it is deleted
	threads     []*channel // deleted ones too
	history     HistoryMode
}

type overwrite struct{ allow, deny Permissions }

// AddChannel makes a text channel that everyone can read, and returns its id.
func (g *Guild) AddChannel(name string) string { return g.addChannel(name, textChannel, nil) }

// AddForum makes a forum that everyone can read. See [Server.StartPost].
func (g *Guild) AddForum(name string) string { return g.addChannel(name, forumChannel, nil) }

// AddPrivateChannel makes a text channel for the bot and the given members alone.
func (g *Guild) AddPrivateChannel(name string, members ...string) string {
	overwrites := map[string]overwrite{g.GuildID: {deny: ViewChannel}, g.s.bot.id: {allow: ViewChannel}}
	for _, id := range members {
		overwrites[id] = overwrite{allow: ViewChannel}
	}
	return g.addChannel(name, textChannel, overwrites)
}

func (g *Guild) addChannel(name string, kind int, overwrites map[string]overwrite) string {
	defer g.s.lock()()
	if overwrites == nil {
		overwrites = map[string]overwrite{}
	}
	c := &channel{s: g.s, id: g.s.newID(time.Now()), name: name, kind: kind, guild: g, overwrites: overwrites}
	g.s.channels[c.id] = c
	g.dispatch("CHANNEL_CREATE", c.wire())
	return c.id
}

// StartThread starts a public thread under a message, unless there is one, and
// returns its id, which is the message's.
func (s *Server) StartThread(channelID, messageID, name string) string {
	defer s.lock()()
	if s.channels[messageID] == nil {
		parent := must(s.channels, channelID)
		starter := parent.mustFind(messageID)
		thread := s.addThread(parent, &channel{id: messageID, name: name, kind: publicThread, owner: starter.author.id, created: starter.time})
		s.publish(&message{id: s.newID(starter.time), channel: thread, author: starter.author, time: starter.time, kind: threadStarter})
	}
	return messageID
}

// StartPost opens a forum post, and returns the id of its thread and first message.
func (s *Server) StartPost(forum, user, title, text string) string {
	return s.StartPostWith(Saying{Channel: forum, User: user, Text: text}, title)
}

// StartPostWith is like [Server.StartPost], for any first message. Its Channel is the forum.
func (s *Server) StartPostWith(first Saying, title string) string {
	defer s.lock()()
	m := s.newMessage(first)
	m.channel = s.addThread(m.channel, &channel{id: m.id, name: title, kind: publicThread, owner: first.User, created: m.time})
	s.publish(m)
	return m.id
}

// StartPrivateThread starts a thread for the bot and the given members alone.
func (s *Server) StartPrivateThread(channelID, name string, members ...string) string {
	defer s.lock()()
	in := map[string]bool{s.bot.id: true}
	for _, id := range members {
		in[id] = true
	}
	now := time.Now()
	return s.addThread(must(s.channels, channelID), &channel{id: s.newID(now), name: name, kind: privateThread, members: in, created: now}).id
}

func (s *Server) addThread(parent, thread *channel) *channel {
	thread.s, thread.guild, thread.parent = s, parent.guild, parent
	s.channels[thread.id], parent.threads = thread, append(parent.threads, thread)
	thread.announce("THREAD_CREATE")
	return thread
}

// Archive archives a thread. The next message in it makes it active again.
func (s *Server) Archive(thread string) {
	s.update(thread, func(c *channel) { c.archived = time.Now().Truncate(time.Microsecond) })
}

// Rename renames a channel or a thread.
func (s *Server) Rename(channelID, name string) {
	s.update(channelID, func(c *channel) { c.name = name })
}

// SetNSFW marks a channel as age-restricted, or clears the mark.
func (s *Server) SetNSFW(channelID string, nsfw bool) {
	s.update(channelID, func(c *channel) { c.nsfw = nsfw })
}

// SetOverwrite sets a channel's overwrite for a role or a member.
func (s *Server) SetOverwrite(channelID, roleOrUser string, allow, deny Permissions) {
	s.update(channelID, func(c *channel) { c.overwrites[roleOrUser] = overwrite{allow, deny} })
}

// MakePrivate hides a channel from @everyone. The bot keeps the access it had.
func (s *Server) MakePrivate(channelID string) {
	s.update(channelID, func(c *channel) {
		if c.visibleToBot() {
			c.overwrites[s.bot.id] = overwrite{allow: ViewChannel}
		}
		c.overwrites[c.guild.GuildID] = overwrite{deny: ViewChannel}
	})
}

// MakePublic undoes [Server.MakePrivate].
func (s *Server) MakePublic(channelID string) {
	s.update(channelID, func(c *channel) { delete(c.overwrites, c.guild.GuildID) })
}

// AddMember lets a user, which may be the bot, into a channel or a private thread.
func (s *Server) AddMember(channelID, user string) { s.setMember(channelID, user, true) }

// RemoveMember shuts a user, which may be the bot, out of a channel or a private thread.
func (s *Server) RemoveMember(channelID, user string) { s.setMember(channelID, user, false) }

func (s *Server) setMember(channelID, user string, in bool) {
	defer s.lock()()
	c := must(s.channels, channelID)
	if c.kind != privateThread {
		access := overwrite{deny: ViewChannel}
		if in {
			access = overwrite{allow: ViewChannel}
		}
		c.update(func() { c.overwrites[user] = access })
		return
	}
	c.members[user] = in
	switch {
	case user != s.bot.id: // Others' comings and goings need the GUILD_MEMBERS intent.
	case in:
		c.announce("THREAD_CREATE")
	default:
		c.guild.dispatch("THREAD_MEMBERS_UPDATE", object{"id": c.id, "guild_id": c.guild.GuildID, "removed_member_ids": []string{user}})
	}
}

// DeleteChannel deletes a thread, or a channel with its threads, in one event.
func (s *Server) DeleteChannel(channelID string) {
	defer s.lock()()
	c := must(s.channels, channelID)
	if c.parent == nil {
		c.guild.dispatch("CHANNEL_DELETE", c.wire())
	} else if c.visibleToBot() {
		c.guild.dispatch("THREAD_DELETE", object{"id": c.id, "guild_id": c.guild.GuildID, "parent_id": c.parent.id, "type": c.kind})
	}
	for id, other := range s.channels {
		if other == c || other.parent == c {
			delete(s.channels, id)
		}
	}
}

// CanRead reports whether a user can read a channel and its history.
func (s *Server) CanRead(channelID, user string) bool {
	defer s.lock()()
	return must(s.channels, channelID).allows(user, ViewChannel|ReadHistory)
}

func (s *Server) update(channelID string, change func(*channel)) {
	defer s.lock()()
	c := must(s.channels, channelID)
	c.update(func() { change(c) })
}

func (c *channel) update(change func()) {
	c.guild.changeAccess(func() {
		change()
		if c.parent != nil {
			c.announce("THREAD_UPDATE")
		} else {
			c.guild.dispatch("CHANNEL_UPDATE", c.wire())
		}
	})
}

// announce tells the bot of a thread, if it can see it.
func (c *channel) announce(event string) {
	if c.visibleToBot() {
		c.guild.dispatch(event, c.wire())
	}
}

func (c *channel) visibleToBot() bool { return c.allows(c.s.bot.id, ViewChannel) }

func (c *channel) activeForBot() bool {
	return c.parent != nil && c.archived.IsZero() && c.visibleToBot()
}

// allows reports whether a user has all the wanted permissions in the channel.
func (c *channel) allows(user string, wanted Permissions) bool {
	switch {
	case c.kind == dmChannel:
		return c.members[user]
	case c.kind == privateThread && !c.members[user]:
		return c.parent.allows(user, wanted|ManageThreads)
	case c.parent != nil:
		return c.parent.allows(user, wanted)
	}
	g := c.guild
	m := g.members[user]
	if m == nil {
		return false
	}
	has := g.roles[g.GuildID].permissions
	var merged overwrite
	for _, id := range m.roles {
		has |= g.roles[id].permissions
		merged.allow |= c.overwrites[id].allow
		merged.deny |= c.overwrites[id].deny
	}
	if user == g.owner || has&Administrator != 0 {
		return true
	}
	for _, o := range []overwrite{c.overwrites[g.GuildID], merged, c.overwrites[user]} {
		has = has&^o.deny | o.allow
	}
	return has&wanted == wanted
}

func (c *channel) wire() object {
	w := object{"id": c.id, "type": c.kind, "last_message_id": nil}
	if c.lastMessage != "" {
		w["last_message_id"] = c.lastMessage
	}
	if c.kind == dmChannel {
		w["recipients"] = []object{c.recipient.wire()}
		return w
	}
	w["guild_id"], w["name"] = c.guild.GuildID, c.name
	if c.parent != nil {
		w["parent_id"], w["message_count"] = c.parent.id, max(0, len(c.messages)-1)
		w["thread_metadata"] = object{
			"archived": !c.archived.IsZero(), "archive_timestamp": timestamp(cmp.Or(c.archived, time.Now())), "create_timestamp": timestamp(c.created),
		}
		if c.owner != "" {
			w["owner_id"] = c.owner
		}
		return w
	}
	overwrites := c.overwrites
	if !c.visibleToBot() && !c.s.options.RevealHidden {
		w["name"], w["flags"] = "___hidden___", flagHidden
		overwrites = map[string]overwrite{c.guild.GuildID: {deny: ViewChannel}}
	}
	list := []object{}
	for id, o := range overwrites {
		kind := 1
		if c.guild.roles[id] != nil {
			kind = 0
		}
		list = append(list, object{"id": id, "type": kind, "allow": o.allow.wire(), "deny": o.deny.wire()})
	}
	w["permission_overwrites"], w["nsfw"] = list, c.nsfw
	return w
}
