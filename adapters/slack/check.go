package slack

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/slack-go/slack"

	"github.com/lorebot/lorebot/checkup"
)

const (
	botTokenRemedy = "install the app, and set slack.bot_token to the Bot User OAuth Token (xoxb-…) on its OAuth & Permissions page"
	appTokenRemedy = "turn Socket Mode on, and set slack.app_token to an app-level token (xapp-…) with the scope connections:write, from the app's Basic Information page"
	scopesRemedy   = "paste the output of `bot manifest` into the app's App Manifest page, then reinstall the app"
	networkRemedy  = "check slack.api_url, and that this machine can reach it"
)

// optionalScopes are those of the manifest that Lorebot can do without, and what it then lacks.
var optionalScopes = map[string]string{
	"app_mentions:read": "a mention that brings Lorebot into a channel is answered only once its history is read",
	"files:read":        "only the names of files are kept",
	"im:write":          "reminders and briefs reach only those who already have a DM with Lorebot",
	"reactions:read":    "reactions are seen only when history is read",
}

// Check tries both tokens, and compares the bot's scopes with the manifest's. It
// opens no connection, so a running bot loses no events to it.
func (a *Adapter) Check(ctx context.Context) []checkup.Finding {
	return append(a.checkBotToken(ctx), a.checkAppToken(ctx))
}

func (a *Adapter) checkBotToken(ctx context.Context) []checkup.Finding {
	const check, scopesCheck = "Slack bot token", "Slack scopes"
	auth, err := a.api.AuthTestContext(ctx)
	if err != nil {
		return []checkup.Finding{failure(check, err, botTokenRemedy)}
	}
	if auth.BotID == "" {
		return []checkup.Finding{failure(check, errNotBot, botTokenRemedy)}
	}
	token := checkup.Pass(check, fmt.Sprintf("@%s in %s (%s)", auth.User, auth.Team, auth.TeamID))

	granted := strings.Split(strings.ReplaceAll(auth.Header.Get("X-OAuth-Scopes"), " ", ""), ",")
	missing := slices.DeleteFunc(scopes(), func(scope string) bool { return slices.Contains(granted, scope) })
	var losses []string
	for _, scope := range missing {
		if loss, optional := optionalScopes[scope]; optional {
			losses = append(losses, loss)
		}
	}
	switch len(missing) {
	case 0:
		return []checkup.Finding{token, checkup.Pass(scopesCheck, "all granted")}
	case len(losses):
		return []checkup.Finding{token, checkup.Pass(scopesCheck, "all but "+strings.Join(missing, " and ")+
			", so "+strings.Join(losses, ", and ")+"; to mend that, "+scopesRemedy)}
	}
	return []checkup.Finding{token, checkup.Fail(scopesCheck, "missing "+strings.Join(missing, ", "), scopesRemedy)}
}

func (a *Adapter) checkAppToken(ctx context.Context) checkup.Finding {
	const check = "Slack app token"
	if _, _, err := a.api.StartSocketModeContext(ctx); err != nil {
		return failure(check, err, appTokenRemedy)
	}
	return checkup.Pass(check, "Socket Mode is available")
}

func failure(check string, err error, remedy string) checkup.Finding {
	return checkup.Fail(check, err.Error(), remedyFor(err, remedy))
}

// remedyFor returns a token's remedy only if the token is at fault.
func remedyFor(err error, remedy string) string {
	if _, ok := errors.AsType[slack.SlackErrorResponse](err); ok && !transient(err) || errors.Is(err, errNotBot) {
		return remedy
	}
	return networkRemedy
}
