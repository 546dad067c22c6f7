package slackfake

import (
	"encoding/json"
	"strings"
)

const maxViewBytes = 250_000

// OpenTab has a user look at the app's "home" or "messages" tab, which starts their DM with the bot.
func (s *Server) OpenTab(user, tab string) {
	defer s.lock()()
	if tab != "home" || s.app.Features.Home.Enabled {
		s.announce("app_home_opened", object{"user": user, "channel": s.dm(s.user(user).ID).ID, "tab": tab})
	}
}

// Home returns a user's Home tab, as a post without a channel. It is zero until published,
// and has a new TS each time that it is.
func (s *Server) Home(user string) Post {
	defer s.lock()()
	return s.homes[user]
}

func (s *Server) publishView(r request) (object, refusal) {
	var view struct {
		Type   string          `json:"type"`
		Blocks json.RawMessage `json:"blocks"`
	}
	user := r.Get("user_id")
	switch {
	case !s.app.Features.Home.Enabled:
		return nil, "not_enabled"
	case len(r.Get("view")) > maxViewBytes:
		return nil, "view_too_large"
	case s.users[user] == nil || json.Unmarshal([]byte(r.Get("view")), &view) != nil || view.Type != "home":
		return nil, "invalid_arguments"
	}
	home := s.homes[user]
	home.User, home.TS = user, s.newID("view-")
	if home.showWithin(homeLimits, content{Blocks: view.Blocks}) != "" {
		return nil, "invalid_arguments"
	}
	s.homes[user] = home
	return object{"view": object{"id": "V" + user, "type": "home"}}, ""
}

// pressOnHome sends a press with no channel, message or response_url.
func (s *Server) pressOnHome(user string, actions []object) {
	s.dispatch("interactive", encode(object{
		"type": "block_actions", "actions": actions, "team": object{"id": Team}, "trigger_id": s.newID("trigger-"),
		"user":      object{"id": user, "name": strings.ToLower(s.user(user).Name), "team_id": Team},
		"container": object{"type": "view", "view_id": "V" + user},
		"view":      object{"id": "V" + user, "type": "home"},
	}), 0)
}
