package slackfake

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// User is a person or a bot.
type User struct {
	ID       string // made up when empty
	Name     string
	Zone     string // such as "Europe/Berlin"
	Admin    bool
	Guest    bool
	Outsider bool // belongs to another organisation, through Slack Connect
	Bot      bool
	Deleted  bool
}

// Channel describes a channel to [Server.AddChannel].
type Channel struct {
	ID      string // made up when empty
	Name    string
	Private bool
	Shared  bool // with another organisation
	// Members holds user ids. The bot is in the channel only if [BotUser] is listed.
	Members []string
}

type channel struct {
	Channel
	direct   bool
	messages map[string]*message
	timeline []*message // what history shows, oldest first
}

func (c *channel) has(user string) bool { return slices.Contains(c.Members, user) }

// kind returns the word that the channel's scopes and message events are named for.
func (c *channel) kind() string {
	switch {
	case c.direct && len(c.Members) > 2:
		return "mpim"
	case c.direct:
		return "im"
	case c.Private:
		return "groups"
	}
	return "channels"
}

// eventType returns the channel_type of the channel's events.
func (c *channel) eventType() string { return strings.TrimSuffix(c.kind(), "s") }

func (c *channel) object() object {
	kind := c.kind()
	if kind == "im" {
		return object{"id": c.ID, "is_im": true, "user": c.Members[0], "is_org_shared": false}
	}
	return object{
		"id": c.ID, "name": c.Name, "is_channel": true, "is_mpim": kind == "mpim", "is_private": kind != "channels",
		"is_shared": c.Shared, "is_ext_shared": c.Shared, "is_member": c.has(BotUser), "context_team_id": Team,
	}
}

func (u *User) object() object {
	team := Team
	if u.Outsider {
		team = outsideTeam
	}
	return object{
		"id": u.ID, "team_id": team, "name": strings.ToLower(u.Name), "real_name": u.Name, "deleted": u.Deleted,
		"is_admin": u.Admin, "is_restricted": u.Guest, "is_bot": u.Bot, "tz": u.Zone,
		"profile": object{"real_name": u.Name, "display_name": ""},
	}
}

// AddUser adds a user and returns the id. Given a known id, it changes that user
// and tells the bot.
func (s *Server) AddUser(u User) string {
	defer s.lock()()
	u.ID = cmp.Or(u.ID, s.newID("U"))
	if s.users[u.ID] != nil {
		s.announce("user_change", object{"user": u.object()})
	}
	s.users[u.ID] = &u
	return u.ID
}

// ChangeUser changes a user, and tells the bot.
func (s *Server) ChangeUser(id string, change func(*User)) {
	defer s.lock()()
	change(s.user(id))
	s.announce("user_change", object{"user": s.user(id).object()})
}

// AddChannel adds a channel, with no event, and returns its id.
func (s *Server) AddChannel(c Channel) string {
	defer s.lock()()
	c.ID = cmp.Or(c.ID, s.newID("C"))
	c.Members = slices.Clone(c.Members)
	s.channels[c.ID] = &channel{Channel: c, messages: map[string]*message{}}
	return c.ID
}

// DM returns the id of the bot's DM with a user, or its group DM with several.
func (s *Server) DM(users ...string) string {
	defer s.lock()()
	return s.dm(users...).ID
}

func (s *Server) dm(users ...string) *channel {
	id := "D" + strings.Join(users, "")
	if s.channels[id] == nil {
		s.channels[id] = &channel{
			Channel:  Channel{ID: id, Name: "mpdm-" + strings.Join(users, "--"), Members: append(slices.Clone(users), BotUser)},
			direct:   true,
			messages: map[string]*message{},
		}
	}
	return s.channels[id]
}

// DMs returns the ids of the bot's DMs and group DMs, whoever opened them.
func (s *Server) DMs() []string {
	defer s.lock()()
	return slices.DeleteFunc(sortedKeys(s.channels), func(id string) bool { return !s.channels[id].direct })
}

// AddMember adds a user to a channel.
func (s *Server) AddMember(channelID, user string) {
	defer s.lock()()
	c := s.channel(channelID)
	c.Members = append(without(c.Members, user), s.user(user).ID)
	if c.has(BotUser) {
		s.announce("member_joined_channel", object{"user": user, "channel": c.ID, "team": Team})
	}
	s.notice(c, user, "channel_join", "<@"+user+"> has joined the channel")
}

// RemoveMember removes a user from a channel.
func (s *Server) RemoveMember(channelID, user string) {
	defer s.lock()()
	c := s.channel(channelID)
	c.Members = without(c.Members, user)
	switch {
	case user == BotUser:
		s.announce(c.eventType()+"_left", object{"channel": c.ID})
	case c.has(BotUser):
		s.announce("member_left_channel", object{"user": user, "channel": c.ID, "team": Team})
	}
}

// InviteBot adds the bot to a channel.
func (s *Server) InviteBot(channelID string) { s.AddMember(channelID, BotUser) }

// RemoveBot removes the bot from a channel.
func (s *Server) RemoveBot(channelID string) { s.RemoveMember(channelID, BotUser) }

// SetPrivate converts a channel to private or to public.
func (s *Server) SetPrivate(channelID string, private bool) {
	defer s.lock()()
	c := s.channel(channelID)
	c.Private = private
	if private {
		s.notice(c, "USLACKBOT", "channel_convert_to_private", "made this channel private")
	} else {
		s.notice(c, "USLACKBOT", "channel_convert_to_public", "made this channel public")
	}
}

// SetShared shares a channel with another organisation, or stops sharing it.
func (s *Server) SetShared(channelID string, shared bool) {
	defer s.lock()()
	s.channel(channelID).Shared = shared
	if shared {
		s.announce("channel_shared", object{"channel": channelID, "connected_team_id": outsideTeam})
	} else {
		s.announce("channel_unshared", object{"channel": channelID, "previously_connected_team_id": outsideTeam})
	}
}

// Rename gives a channel a new name.
func (s *Server) Rename(channelID, name string) {
	defer s.lock()()
	c := s.channel(channelID)
	c.Name = name
	s.notice(c, "USLACKBOT", "channel_name", "renamed the channel to "+name)
}

// ChangeID gives a channel a new id, as sharing can, and returns it.
func (s *Server) ChangeID(channelID string) string {
	defer s.lock()()
	c := s.channel(channelID)
	delete(s.channels, c.ID)
	c.ID = s.newID("C")
	s.channels[c.ID] = c
	s.announce("channel_id_changed", object{"old_channel_id": channelID, "new_channel_id": c.ID})
	return c.ID
}

// DeleteChannel deletes a channel and all that was said in it.
func (s *Server) DeleteChannel(channelID string) {
	defer s.lock()()
	c := s.channel(channelID)
	delete(s.channels, c.ID)
	s.announce(c.eventType()+"_deleted", object{"channel": c.ID})
}

func (s *Server) channel(id string) *channel { return find(s.channels, "channel", id) }
func (s *Server) user(id string) *User       { return find(s.users, "user", id) }

func find[T any](in map[string]*T, what, id string) *T {
	found := in[id]
	if found == nil {
		panic("slackfake: no " + what + " " + id)
	}
	return found
}

func without[T comparable](list []T, unwanted T) []T {
	return slices.DeleteFunc(list, func(item T) bool { return item == unwanted })
}

func sortedKeys[T any](m map[string]T) []string { return slices.Sorted(maps.Keys(m)) }
