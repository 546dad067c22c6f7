package slack

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/base/bridge"
)

// systemUsers names the accounts from which Slack itself writes. Slack marks neither as a bot.
var systemUsers = map[string]string{"USLACKBOT": "Slackbot", "USLACK": "Slack"}

// author returns who wrote a message in a channel.
func (r reader) author(channel string, m *message) chat.Author {
	account := m.account()
	var known user
	if account != "" {
		known = r.user(account)
	}
	author := chat.Author{ID: chat.UserID(cmp.Or(account, m.BotID, m.Username)), Name: cmp.Or(known.name(), m.Profile.name())}
	// Slack adds a bot_id also when an app posts with a person's own token.
	isPerson := account != "" && systemUsers[account] == "" && !known.IsBot &&
		(m.BotID == "" || known.name() != "" && m.Subtype != "bot_message")
	switch {
	case r.self.wrote(m):
		author.Role, author.Name = chat.Self, cmp.Or(author.Name, m.BotProfile.name(), appName)
	case isPerson:
		author.Name = cmp.Or(author.Name, account)
	case m.mayBeRelayed():
		author = chat.Author{ID: author.ID.Relayed(m.Username), Name: m.Username, Role: chat.Bot}
		if r.isBridge(channel, m) {
			author.Role = chat.Person
		}
	default:
		author.Role, author.Name = chat.Bot, cmp.Or(m.Username, author.Name, m.BotProfile.name(), systemUsers[account])
		if author.Name == "" {
			author.Name = cmp.Or(r.appName(m), "Unnamed app")
		}
	}
	return author
}

// account returns the id of the user that a message is from, if any.
func (m *message) account() string {
	if m.Subtype == "file_comment" {
		return cmp.Or(m.Comment.User, m.User)
	}
	return m.User
}

// mayBeRelayed reports whether m is a person's, provided that its app is a bridge: the
// app gave it a name and a picture of its own, and it holds only what a person could write.
func (m *message) mayBeRelayed() bool {
	if m.BotID == "" || m.Username == "" || m.Username == m.BotProfile.name() || m.Icons.Emoji != "" ||
		cmp.Or(m.Icons.Small, m.Icons.Large) == "" {
		return false
	}
	isCard := func(a attachment) bool { return !a.isForward() && !a.isPreview() && a.Title+a.body() != "" }
	return hasOnly(m.Blocks, "rich_text", "section") && !slices.ContainsFunc(m.Attachments, isCard)
}

// hasOnly reports whether all blocks are of the given types. It is asked of most
// messages, so it decodes no more than that.
func hasOnly(raw json.RawMessage, types ...string) bool {
	if len(raw) == 0 {
		return true
	}
	type block struct {
		Type string `json:"type"`
	}
	var blocks []block
	_ = json.Unmarshal(raw, &blocks) // blocks that cannot be read add nothing
	return !slices.ContainsFunc(blocks, func(b block) bool { return !slices.Contains(types, b.Type) })
}

// observeApps shows a detector the names under which apps may have relayed messages.
func observeApps(bridges *bridge.Detector, messages ...message) {
	for i := range messages {
		if m := &messages[i]; m.mayBeRelayed() {
			bridges.Observe(m.BotID, m.Username)
		}
	}
}
