package slack_test

import (
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"

	sdk "github.com/slack-go/slack"

	"github.com/lorebot/lorebot/adapters/slack"
	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/checkup"
	"github.com/lorebot/lorebot/internal/test/fake/slackfake"
)

func parseManifest(t *testing.T, text []byte) (manifest sdk.Manifest) {
	t.Helper()
	check(t, json.Unmarshal(text, &manifest))
	return manifest
}

// The fake refuses every test what the manifest lacks. This one shows that the
// manifest asks for no more than is used.
func TestTheManifestHasJustTheScopesThatAreUsed(t *testing.T) {
	w := newWorld(t, slackfake.Options{})
	w.start()
	for _, channel := range []string{w.general, w.channel(slackfake.Channel{Private: true}), w.DM(w.ada), w.DM(w.ada, w.AddUser(slackfake.User{}))} {
		w.Send(slackfake.Message{Channel: channel, User: w.ada, Files: []slackfake.File{{Name: "a", Mimetype: "text/plain", Content: "b"}}})
		live := await[chat.MessagePosted](w).Message
		equal(t, "file", opened(t, w.adapter, live, 0), "b")
		equal(t, "in history", len(w.history(chat.HistoryRequest{Conversation: id(channel).Main()}).Messages), 1)
	}
	w.React(w.general, w.Say(w.general, w.ada, slackfake.Mention), w.ada, "eyes")
	w.Slash(w.general, w.ada, "/summary")
	await[chat.CommandInvoked](w)
	check(t, w.adapter.Post(t.Context(), w.post("hello")))
	_, err := w.adapter.OpenDM(t.Context(), chat.UserID(w.ada))
	check(t, err)
	equal(t, "scopes", parseManifest(t, slack.Manifest(w.options)).OAuthConfig.Scopes.Bot, w.NeededScopes())
}

func TestTheManifestHasJustTheEventsThatAreHandled(t *testing.T) {
	source, err := parser.ParseFile(token.NewFileSet(), "events.go", nil, 0)
	check(t, err)
	var handled []string
	for node := range ast.Preorder(source) {
		if function, ok := node.(*ast.FuncDecl); ok && function.Name.Name == "open" {
			handled = caseLabels(function)
		}
	}
	at := slices.Index(handled, "message")
	handled = slices.Replace(handled, at, at+1, "message.channels", "message.groups", "message.im", "message.mpim")
	slices.Sort(handled)
	equal(t, "events", parseManifest(t, slack.Manifest(slack.Options{})).Settings.EventSubscriptions.BotEvents, handled)
}

func caseLabels(function *ast.FuncDecl) (labels []string) {
	for node := range ast.Preorder(function) {
		if clause, ok := node.(*ast.CaseClause); ok {
			for _, label := range clause.List {
				text, _ := strconv.Unquote(label.(*ast.BasicLit).Value)
				labels = append(labels, text)
			}
		}
	}
	return labels
}

func TestTheLinkCarriesTheManifestWithItsCommandNames(t *testing.T) {
	options := slack.Options{SummaryCommand: "/memory", MemoryCommand: "lore"}
	link, err := url.Parse(slack.CreateAppURL(options))
	check(t, err)
	manifest := parseManifest(t, []byte(link.Query().Get("manifest_json")))
	equal(t, "manifest", manifest, parseManifest(t, slack.Manifest(options)))
	commands := manifest.Features.SlashCommands
	equal(t, "commands", []string{commands[0].Command, commands[1].Command}, []string{"/memory", "/lore"})
}

func TestCheckNamesWhatIsWrongAndOpensNoSocket(t *testing.T) {
	w := newWorld(t, slackfake.Options{})
	bot := checkup.Pass("Slack bot token", "@lorebot in Fake ("+slackfake.Team+")")
	equal(t, "all well", w.adapter.Check(t.Context()), []checkup.Finding{
		bot, checkup.Pass("Slack scopes", "all granted"), checkup.Pass("Slack app token", "Socket Mode is available"),
	})
	equal(t, "connections", w.Stats().Connections, 0)

	w.RevokeScope("app_mentions:read")
	older := w.adapter.Check(t.Context())[1]
	equal(t, "an app from an older manifest passes, and is told what it lacks", older.OK && strings.Contains(older.Detail, "all but app_mentions:read"), true)

	w.RevokeScope("reactions:read")
	older = w.adapter.Check(t.Context())[1]
	equal(t, "also without reactions", older.OK && strings.Contains(older.Detail, "and reactions:read, so"), true)

	w.RevokeScope("files:read")
	older = w.adapter.Check(t.Context())[1]
	equal(t, "also without files", older.OK && strings.Contains(older.Detail, "only the names of files are kept"), true)

	w.RevokeScope("im:write")
	older = w.adapter.Check(t.Context())[1]
	equal(t, "also without starting DMs", older.OK && strings.Contains(older.Detail, "only those who already have a DM"), true)

	w.RevokeScope("chat:write")
	equal(t, "scopes", w.adapter.Check(t.Context())[1], checkup.Fail("Slack scopes", "missing app_mentions:read, chat:write, files:read, im:write, reactions:read",
		"paste the output of `bot manifest` into the app's App Manifest page, then reinstall the app"))

	w.Fail("auth.test", slackfake.Fault{Error: "service_unavailable"})
	equal(t, "an outage", w.adapter.Check(t.Context())[0], checkup.Fail("Slack bot token", "service_unavailable",
		"check slack.api_url, and that this machine can reach it"))
}
