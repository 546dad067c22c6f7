package slack

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"net/url"
	"strings"

	"github.com/slack-go/slack"
)

// appName is the name in the manifest, by which Lorebot knows itself in an export.
const appName = "Lorebot"

//go:embed manifest.json
var manifest string

// Manifest returns the definition of the Slack app as JSON, with just the scopes
// and events that the adapter uses. Of the options, only the commands' names matter.
func Manifest(options Options) []byte {
	options = options.withDefaults()
	summary, _ := json.Marshal(options.SummaryCommand) // a string always encodes
	memory, _ := json.Marshal(options.MemoryCommand)
	return []byte(strings.NewReplacer(`"`+summaryCommand+`"`, string(summary), `"`+memoryCommand+`"`, string(memory)).Replace(manifest))
}

// CreateAppURL returns the address at which Slack offers to create an app from [Manifest].
func CreateAppURL(options Options) string {
	var compact bytes.Buffer
	_ = json.Compact(&compact, Manifest(options)) // the manifest is valid
	return "https://api.slack.com/apps?new_app=1&manifest_json=" + strings.ReplaceAll(url.QueryEscape(compact.String()), "+", "%20")
}

// scopes lists the bot scopes in the manifest.
func scopes() []string {
	var parsed slack.Manifest
	_ = json.Unmarshal([]byte(manifest), &parsed) // the manifest is valid
	return parsed.OAuthConfig.Scopes.Bot
}
