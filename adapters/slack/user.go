package slack

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/slack-go/slack"
)

// identity is who and where Lorebot is.
type identity struct{ user, bot, name, team, url string }

func (i identity) wrote(m *message) bool {
	return m.User != "" && m.User == i.user || m.BotID != "" && m.BotID == i.bot
}

// user is the part of an account that Lorebot reads, live and in exports.
type user struct {
	ID                string  `json:"id"`
	Team              string  `json:"team_id"`
	Name              string  `json:"name"`
	RealName          string  `json:"real_name"`
	Profile           profile `json:"profile"`
	Deleted           bool    `json:"deleted"`
	IsBot             bool    `json:"is_bot"`
	IsRestricted      bool    `json:"is_restricted"`
	IsUltraRestricted bool    `json:"is_ultra_restricted"`
	IsStranger        bool    `json:"is_stranger"`
	Enterprise        struct {
		Teams []string `json:"teams"`
	} `json:"enterprise_user"`

	learned time.Time
}

// userInfo asks Slack for an account, past the directory's cache.
func (c *client) userInfo(ctx context.Context, id string) (*slack.User, error) {
	return fetch(ctx, c, func() (*slack.User, error) { return c.GetUserInfoContext(ctx, id) })
}

func fromSDK(u *slack.User) user {
	out := user{
		ID: u.ID, Team: u.TeamID, Name: u.Name, RealName: u.RealName,
		Profile: profile{DisplayName: u.Profile.DisplayName, RealName: u.Profile.RealName},
		Deleted: u.Deleted, IsBot: u.IsBot, IsStranger: u.IsStranger,
		IsRestricted: u.IsRestricted, IsUltraRestricted: u.IsUltraRestricted,
	}
	out.Enterprise.Teams = u.Enterprise.Teams
	return out
}

func (u user) name() string { return cmp.Or(u.Profile.name(), u.RealName, u.Name) }

// isPerson reports whether an account is neither a bot's nor Slack's own.
func (u user) isPerson() bool { return !u.IsBot && systemUsers[u.ID] == "" }

func (u user) isFullMember(team string) bool {
	belongs := u.Team == team || slices.Contains(u.Enterprise.Teams, team)
	return u.ID != "" && belongs && !u.Deleted && !u.IsRestricted && !u.IsUltraRestricted && !u.IsStranger
}

// isOutsider reports whether u might read a channel without being a full member.
// An unknown user might.
func (u user) isOutsider(team string) bool { return !u.Deleted && !u.isFullMember(team) }
