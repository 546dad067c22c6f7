package slackfake

import (
	"encoding/json"
	"slices"
)

// app is what a manifest grants. Without a manifest, everything is granted.
type app struct {
	restricted bool
	Features   struct {
		Home struct {
			Enabled bool `json:"home_tab_enabled"`
		} `json:"app_home"`
		Commands  []slashCommand `json:"slash_commands"`
		Shortcuts []shortcut     `json:"shortcuts"`
	} `json:"features"`
	OAuth struct {
		Scopes struct {
			Bot []string `json:"bot"`
		} `json:"scopes"`
	} `json:"oauth_config"`
	Settings struct {
		Subscriptions struct {
			Events []string `json:"bot_events"`
		} `json:"event_subscriptions"`
	} `json:"settings"`
}

type slashCommand struct {
	Command string `json:"command"`
}

type shortcut struct {
	CallbackID string `json:"callback_id"`
}

func install(manifest []byte) app {
	a := app{restricted: manifest != nil}
	if !a.restricted {
		a.OAuth.Scopes.Bot = []string{
			"app_mentions:read", "channels:history", "channels:read", "chat:write", "commands", "files:read", "groups:history",
			"groups:read", "im:history", "im:read", "im:write", "mpim:history", "mpim:read", "reactions:read", "users:read",
		}
		a.Features.Home.Enabled = true
		a.Features.Shortcuts = []shortcut{{CallbackID: "summary"}}
	} else if err := json.Unmarshal(manifest, &a); err != nil {
		panic("slackfake: manifest: " + err.Error())
	}
	return a
}

func (a app) subscribes(event string) bool {
	return !a.restricted || slices.Contains(a.Settings.Subscriptions.Events, event)
}

func (a app) owns(command string) bool {
	return !a.restricted || slices.Contains(a.Features.Commands, slashCommand{command})
}

// permits reports whether the app has a scope, and notes that it was needed.
func (s *Server) permits(scope string) bool {
	s.faults.needed[scope] = true
	return slices.Contains(s.app.OAuth.Scopes.Bot, scope)
}

// NeededScopes lists, sorted, the scopes that the bot's calls and commands have required so far.
func (s *Server) NeededScopes() []string {
	defer s.lock()()
	return sortedKeys(s.faults.needed)
}

// RevokeScope takes a scope away from the bot token.
func (s *Server) RevokeScope(scope string) {
	defer s.lock()()
	s.app.OAuth.Scopes.Bot = without(s.app.OAuth.Scopes.Bot, scope)
}
