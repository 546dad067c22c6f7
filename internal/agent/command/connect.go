package command

import (
	"context"
	"fmt"
	"strings"

	"github.com/lorebot/lorebot/internal/agent/token"
	"github.com/lorebot/lorebot/internal/feature/view"
)

const (
	errNoMCP        refusal = "Coding agents cannot connect to me yet. Whoever runs me has to set `mcp.listen` first."
	errNotEphemeral refusal = "A token must not stay in the chat. Use the slash command `/memory connect`, without mentioning me, and only you will see it."
)

// clientSetUps takes the URL and the token. Neither holds a character that JSON or a shell's double quotes would change.
const clientSetUps = "**Claude Code:** run\n```\n" +
	`claude mcp add --transport http --scope user lorebot "%[1]s" --header "Authorization: Bearer %[2]s"` +
	"\n```\n**Cursor:** add to `~/.cursor/mcp.json`\n```\n" +
	`{"mcpServers": {"lorebot": {"url": "%[1]s", "headers": {"Authorization": "Bearer %[2]s"}}}}` +
	"\n```\n**VS Code:** run “MCP: Open User Configuration”, and add\n```\n" +
	`{"servers": {"lorebot": {"type": "http", "url": "%[1]s", "headers": {"Authorization": "Bearer %[2]s"}}}}` +
	"\n```"

// connect gives the caller a token for their coding agent.
func connect(_ context.Context, r *request) (result, error) {
	switch {
	case r.cfg.Tokens == nil:
		return result{}, errNoPeople
	case r.cfg.Tokens.Rules().URL == "":
		return result{}, errNoMCP
	case !r.ephemeral:
		return result{}, errNotEphemeral
	}
	issued, err := r.cfg.Tokens.Issue(r.account)
	if err != nil {
		return result{}, err
	}
	rules := r.cfg.Tokens.Rules()
	reach := "the channels that you can read, private ones too, but no DMs"
	if rules.PublicOnly {
		reach = "the public channels that you can read"
	}
	var b strings.Builder
	fmt.Fprintf(&b, "Here is a token for your coding agent. Until %s, it can read my memory of %s.\n\n",
		issued.Expires.In(r.account.Zone).Format("2 Jan 2006, 15:04 MST"), reach)
	fmt.Fprintf(&b, clientSetUps, rules.URL, issued.Token.Reveal())
	b.WriteString("\n\nI show it only once. Keep it out of repositories, and out of chat: if I see it there, I end it. `/memory disconnect` ends all of yours.")
	if issued.EndedOldest {
		fmt.Fprintf(&b, " You can have %d, so I have ended your oldest.", token.PerPerson)
	}
	return result{markdown: b.String()}, nil
}

func disconnect(_ context.Context, r *request) (result, error) {
	if r.cfg.Tokens == nil {
		return result{}, errNoPeople
	}
	ended, err := r.cfg.Tokens.Disconnect(r.User.ID)
	if ended == 0 {
		return result{markdown: "You have no token, so no coding agent can read as you."}, err
	}
	return result{markdown: "I have ended " + view.Count(ended, "token", "tokens") + ". No coding agent can read as you now."}, err
}
