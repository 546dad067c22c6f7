package slack

import (
	"cmp"
	"encoding/json"
	"strings"
)

// maxNesting is far deeper than Slack nests blocks. Each level copies the text below it.
const maxNesting = 32

// node is any block, element or text object. One loose shape reads the kinds that
// Slack adds later too.
type node struct {
	Type      string    `json:"type"`
	Text      *nodeText `json:"text"`
	Title     *nodeText `json:"title"`
	Body      *nodeText `json:"body"`
	Fields    []node    `json:"fields"`
	Elements  []node    `json:"elements"`
	Rows      [][]node  `json:"rows"`
	AltText   string    `json:"alt_text"`
	URL       string    `json:"url"`
	Name      string    `json:"name"`
	Range     string    `json:"range"`
	UserID    string    `json:"user_id"`
	ChannelID string    `json:"channel_id"`
	Fallback  string    `json:"fallback"`
}

// nodeText is markup, given as a text object or as a bare string of literal text.
type nodeText struct{ markup, literal string }

func (t *nodeText) UnmarshalJSON(data []byte) error {
	var object struct {
		Text string `json:"text"`
	}
	if json.Unmarshal(data, &t.literal) != nil && json.Unmarshal(data, &object) == nil {
		t.markup = object.Text
	}
	return nil
}

func (t *nodeText) String() string {
	if t == nil {
		return ""
	}
	return t.markup + escaper.Replace(t.literal)
}

// blocksMarkup returns the text of blocks in Slack's markup, or "" if they are unreadable.
func blocksMarkup(raw json.RawMessage) string {
	var blocks []node
	if len(raw) == 0 || lenient(json.Unmarshal(raw, &blocks)) != nil {
		return ""
	}
	return joinLines(markups(blocks, 0)...)
}

func markups(nodes []node, depth int) []string {
	if depth == maxNesting {
		return nil
	}
	parts := make([]string, len(nodes))
	for i := range nodes {
		parts[i] = nodes[i].markup(depth + 1)
	}
	return parts
}

func (n *node) markup(depth int) string {
	switch n.Type {
	case "actions", "input":
		return ""
	case "text":
		return n.Text.String()
	case "mrkdwn", "plain_text", "markdown": // already escaped by the sender
		return unescaper.Replace(n.Text.String())
	case "link":
		return "<" + escaper.Replace(n.URL) + "|" + n.Text.String() + ">"
	case "user":
		return "<@" + n.UserID + ">"
	case "channel":
		return "<#" + n.ChannelID + ">"
	case "broadcast", "usergroup":
		return "<!" + cmp.Or(n.Range, "subteam") + ">"
	case "emoji":
		return ":" + n.Name + ":"
	case "rich_text_section", "rich_text_preformatted", "rich_text_quote":
		return strings.Join(markups(n.Elements, depth), "")
	}
	parts := []string{n.Title.String(), n.Text.String(), n.Body.String(), escaper.Replace(cmp.Or(n.AltText, n.Fallback))}
	parts = append(append(parts, markups(n.Fields, depth)...), markups(n.Elements, depth)...)
	for _, row := range n.Rows {
		parts = append(parts, strings.Join(markups(row, depth), " | "))
	}
	return joinLines(parts...)
}
