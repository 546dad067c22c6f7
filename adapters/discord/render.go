package discord

import (
	"regexp"
	"slices"
	"strings"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/text/markdown"
)

const (
	messageLimit  = 2000 // UTF-16 code units
	labelLimit    = 80
	buttonsPerRow = 5
	rowLimit      = 5
	// zeroWidth breaks up markup that no backslash can escape.
	zeroWidth = "\u200b"
)

var (
	// special matches what could be markup within a word. A link and an
	// underscore between letters are matched too, as they need no backslashes.
	special = regexp.MustCompile("https?://[^\\s<>`]*[\\w/=]|[[:alnum:]](?:_[[:alnum:]]+)+|@everyone|@here|[\\\\*_~`|<\\[]")
	// lineOpener matches a word that is markup at the start of a line.
	lineOpener = regexp.MustCompile(`^(#{1,3}|-#?|>|>>>)$`)
	listNumber = regexp.MustCompile(`^(\d{1,2})\.$`)
	citation   = regexp.MustCompile(`^\[[[:alnum:]]+\]$`)
)

// outgoing is the body of a message, an edit or a response. Each must forbid
// mentions for itself, as an edit forgets what the message forbade.
type outgoing struct {
	Content         string     `json:"content"`
	Components      []row      `json:"components"`
	Flags           int        `json:"flags"`
	AllowedMentions noMentions `json:"allowed_mentions"`

	Nonce        string    `json:"nonce,omitempty"`
	EnforceNonce bool      `json:"enforce_nonce,omitempty"`
	Reference    reference `json:"message_reference,omitzero"`
}

type noMentions struct {
	Parse [0]string `json:"parse"`
}

type reference struct {
	MessageID       string `json:"message_id"`
	FailIfNotExists bool   `json:"fail_if_not_exists"`
}

type row struct {
	Type    int      `json:"type"`
	Buttons []button `json:"components"`
}

type button struct {
	Type     int    `json:"type"`
	Style    int    `json:"style"`
	Label    string `json:"label"`
	CustomID string `json:"custom_id"`
}

// render returns a reply as one message or more, with all its buttons under the last.
func render(reply chat.Reply) []outgoing {
	lines := []string{reply.Markdown, ""}
	var itemButtons []chat.Button
	for _, item := range reply.Items {
		lines, itemButtons = append(lines, strings.TrimRight(item.Markdown, "\n")), append(itemButtons, item.Button)
	}
	texts := markdown.Render(strings.TrimRight(strings.Join(lines, "\n"), "\n"), dialect(), messageLimit)
	if len(texts) == 0 {
		texts = []string{"…"} // Discord refuses an empty message.
	}
	parts := make([]outgoing, len(texts))
	for i, text := range texts {
		parts[i] = outgoing{Content: text, Components: []row{}, Flags: flagSuppressEmbeds}
	}
	parts[len(parts)-1].Components = rowsOf(itemButtons, reply.Buttons)
	return parts
}

// rowsOf starts a row for each group of buttons. It leaves out those for which Discord
// would refuse the whole message: one that is zero, repeats an action, or has no room.
func rowsOf(groups ...[]chat.Button) []row {
	const actionRow, buttonComponent, secondaryStyle = 1, 2, 2
	rows, used := []row{}, map[string]bool{"": true}
	for _, group := range groups {
		var buttons []button
		for _, b := range group {
			if !used[b.Action] {
				used[b.Action] = true
				buttons = append(buttons, button{buttonComponent, secondaryStyle, shorten(b.Label), b.Action})
			}
		}
		for chunk := range slices.Chunk(buttons, buttonsPerRow) {
			rows = append(rows, row{actionRow, chunk})
		}
	}
	return rows[:min(len(rows), rowLimit)]
}

func shorten(label string) string {
	if len(label) <= labelLimit {
		return label
	}
	return strings.ToValidUTF8(label[:labelLimit-1], "") + "…"
}

func dialect() markdown.Dialect {
	return markdown.Dialect{
		Text: escapeWord, Link: link, CodeSpan: codeSpan, CodeLine: codeLine,
		Bold: "**", Italic: "*", Strike: "~~", Bullet: "- ", Quote: "> ",
		Fence: "```", FenceLanguage: true, HeadingLevels: 3,
	}
}

func escapeWord(word string) string {
	if lineOpener.MatchString(word) {
		return `\` + word
	}
	return listNumber.ReplaceAllString(escape(word), `$1\.`)
}

func escape(text string) string {
	return special.ReplaceAllStringFunc(text, func(match string) string {
		switch {
		case len(match) == 1:
			return `\` + match
		case match[0] == '@':
			return "@" + zeroWidth + match[1:]
		case strings.Contains(match, "://"):
			return "<" + match + ">"
		}
		return match
	})
}

// link masks an address only with a label that needs no escaping, so that a
// label can never close the link early or pose as another address.
func link(label, url string) string {
	switch {
	case label == url:
		return "<" + url + ">"
	case url == "mailto:"+label:
		return escape(label)
	case strings.HasPrefix(url, "mailto:"): // Discord masks only web links.
		return escape(label + " (" + strings.TrimPrefix(url, "mailto:") + ")")
	case citation.MatchString(label), escape(label) == label && !strings.Contains(label, "]"):
		return "[" + label + "](<" + url + ">)"
	}
	return escape(label) + " (<" + url + ">)"
}

func codeSpan(code string) string {
	if !strings.Contains(code, "`") {
		return "`" + code + "`"
	}
	return "`` " + separateBackticks(code) + " ``"
}

func codeLine(code string) string {
	if !strings.Contains(code, "```") {
		return code
	}
	return separateBackticks(code)
}

func separateBackticks(code string) string {
	for strings.Contains(code, "``") {
		code = strings.ReplaceAll(code, "``", "`"+zeroWidth+"`")
	}
	return code
}
