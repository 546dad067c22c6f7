package slackfake

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// Slack's limits, in characters or in items.
const (
	maxUpdateText  = 4000
	maxSection     = 3000
	maxHeader      = 150
	maxAllBlocks   = 12000
	maxBlockID     = 255
	maxButtonLabel = 75
	maxButtonValue = 2000
)

var (
	pingToken = regexp.MustCompile(`<(?:@|!subteam\^)([A-Z0-9]+)(?:\|[^>]*)?>|<!(channel|here|everyone)(?:\|[^>]*)?>`)
	barePing  = regexp.MustCompile(`\B@(channel|here|everyone)\b`)
	entities  = strings.NewReplacer("&lt;", "<", "&gt;", ">", "&amp;", "&")
)

// limits are what a surface holds: so many blocks, with so many characters in all.
type limits struct{ blocks, characters int }

var (
	messageLimits = limits{blocks: 50, characters: maxAllBlocks}
	homeLimits    = limits{blocks: 100, characters: maxViewBytes}
)

// content is what the bot asks to have shown.
type content struct {
	Text      string          `json:"text"`
	Blocks    json.RawMessage `json:"blocks"`
	Thread    string          `json:"thread_ts"`
	LinkNames bool            `json:"link_names"`
}

// block is a block or one of its elements.
type block struct {
	Type      string     `json:"type"`
	Text      textObject `json:"text"`
	Elements  []block    `json:"elements"`
	Accessory *block     `json:"accessory"`
	BlockID   string     `json:"block_id"`
	ActionID  string     `json:"action_id"`
	Value     string     `json:"value"`
}

type textObject struct {
	Type     string `json:"type"`
	Text     string `json:"text"`
	Verbatim bool   `json:"verbatim"`
}

// UnmarshalJSON also takes the bare string of a markdown block.
func (t *textObject) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		t.Verbatim = true
		return json.Unmarshal(data, &t.Text)
	}
	type plain textObject
	return json.Unmarshal(data, (*plain)(t))
}

func (t textObject) within(limit int) bool {
	return t.Text != "" && utf8.RuneCountInString(t.Text) <= limit
}

// show makes the post show new content, if Slack would accept it.
func (p *Post) show(said content) refusal { return p.showWithin(messageLimits, said) }

func (p *Post) showWithin(limit limits, said content) refusal {
	var blocks []block
	if len(said.Blocks) > 0 && json.Unmarshal(said.Blocks, &blocks) != nil {
		return "invalid_blocks_format"
	}
	if len(blocks) > limit.blocks || slices.ContainsFunc(blocks, block.invalid) || hasBadID(blocks) {
		return "invalid_blocks"
	}
	var (
		texts    []string
		buttons  []Button
		notified = pings(said.Text, said.LinkNames)
	)
	for _, b := range blocks {
		for _, e := range b.buttons() {
			buttons = append(buttons, Button{Label: e.Text.Text, Value: e.Value, blockID: b.BlockID, actionID: e.ActionID})
		}
		if b.Text.Text != "" {
			texts = append(texts, b.Text.Text)
		}
		if b.Text.Type != "plain_text" {
			notified = append(notified, pings(b.Text.Text, !b.Text.Verbatim)...)
		}
	}
	markup := strings.Join(texts, "\n\n")
	switch {
	case utf8.RuneCountInString(markup) > limit.characters:
		return "msg_blocks_too_long"
	case len(blocks) == 0 && said.Text == "":
		return "no_text"
	case len(blocks) == 0:
		markup = said.Text
	}
	p.Markup, p.Text, p.Buttons = markup, entities.Replace(markup), buttons
	p.Notified = slices.Compact(slices.Sorted(slices.Values(slices.Concat(p.Notified, notified))))
	return ""
}

// invalid also refuses the kinds of block that the fake cannot read, so that
// none slips past the check for pings.
func (b block) invalid() bool {
	switch b.Type {
	case "section":
		return !b.Text.within(maxSection) || b.Accessory != nil && !b.Accessory.isButton()
	case "header":
		return !b.Text.within(maxHeader)
	case "markdown":
		return !b.Text.within(maxAllBlocks)
	case "divider":
		return false
	case "actions":
		ids := map[string]bool{}
		for _, e := range b.Elements {
			if !e.isButton() || ids[e.ActionID] {
				return true
			}
			ids[e.ActionID] = true
		}
		return len(ids) == 0
	}
	return true
}

func (b block) isButton() bool {
	return b.Type == "button" && b.Text.Type == "plain_text" && b.Text.within(maxButtonLabel) && len(b.Value) <= maxButtonValue
}

// buttons returns the button beside a section, or those of a row.
func (b block) buttons() []block {
	if b.Accessory != nil {
		return []block{*b.Accessory}
	}
	return b.Elements
}

// hasBadID reports whether a block's id is too long, or is another block's too.
func hasBadID(blocks []block) bool {
	seen := map[string]bool{}
	for _, b := range blocks {
		if len(b.BlockID) > maxBlockID || b.BlockID != "" && seen[b.BlockID] {
			return true
		}
		seen[b.BlockID] = true
	}
	return false
}

func pings(text string, bareToo bool) []string {
	var found []string
	for _, match := range pingToken.FindAllStringSubmatch(text, -1) {
		found = append(found, match[1]+match[2])
	}
	if bareToo {
		for _, match := range barePing.FindAllStringSubmatch(text, -1) {
			found = append(found, match[1])
		}
	}
	return found
}
