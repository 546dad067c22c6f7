package discordfake

import (
	"net/http"
	"slices"
	"time"
)

// DM returns the id of the channel between a user and the bot.
func (s *Server) DM(user string) string {
	defer s.lock()()
	return s.dmWith(must(s.users, user)).id
}

// SetDMsClosed has a user refuse the bot's DMs, or take them again. As on Discord, the
// channel can still be opened.
func (s *Server) SetDMsClosed(user string, closed bool) {
	defer s.lock()()
	must(s.users, user).closedDMs = closed
}

func (s *Server) dmWith(u *user) *channel {
	if u.dm == nil {
		u.dm = &channel{s: s, id: s.newID(time.Now()), kind: dmChannel, recipient: u, members: map[string]bool{u.id: true, s.bot.id: true}}
		s.channels[u.dm.id] = u.dm
	}
	return u.dm
}

func (s *Server) openDM(r *http.Request) (any, *refusal) {
	var body struct {
		Recipient string `json:"recipient_id"`
	}
	if refused := decode(r, &body); refused != nil {
		return nil, refused
	}
	switch u := s.users[body.Recipient]; {
	case !isSnowflake(body.Recipient):
		return nil, invalid("recipient_id must be a snowflake")
	case u == nil:
		return nil, &refusal{http.StatusBadRequest, 50033, "Invalid Recipient(s)"}
	case u.bot:
		return nil, &refusal{http.StatusBadRequest, 50007, "Cannot send messages to this user"}
	default:
		return s.dmWith(u).wire(), nil
	}
}

// checkDM returns why a user would not get the bot's DM, if so.
func (s *Server) checkDM(to *user) *refusal {
	switch {
	case !slices.ContainsFunc(s.guilds, func(g *Guild) bool { return g.hasBot() && g.members[to.id] != nil }):
		return &refusal{http.StatusForbidden, 50278, "Cannot send messages to this user due to having no mutual guilds"}
	case to.closedDMs:
		return &refusal{http.StatusForbidden, 50007, "Cannot send messages to this user"}
	}
	return nil
}
