package slack

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/slack-go/slack"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/text/markdown"
)

const (
	maxSection = 3000
	// maxMessage keeps clear of the 13,000 or so characters at which Slack
	// refuses a message's blocks.
	maxMessage = 3 * maxSection
	// maxSections leaves one of a message's 50 blocks for its buttons.
	maxSections    = 49
	maxButtonLabel = 75
	maxFallback    = 200

	// guard is a soft hyphen. mrkdwn has no escape for its style markers, but it
	// ignores those that touch this invisible character.
	guard = "\u00ad"
)

// PageSize is how many bytes of Markdown fit in one private reply.
func (*Adapter) PageSize() int { return 2 * maxSection }

// mrkdwn is Slack's markup. Unlike in its Markdown blocks, escaping there is
// documented to work in code too, so code stays intact and cannot ping.
func mrkdwn() markdown.Dialect {
	return markdown.Dialect{
		Text:     literal,
		Link:     func(label, url string) string { return "<" + escaper.Replace(url) + "|" + literal(label) + ">" },
		CodeSpan: func(code string) string { return "`" + escaper.Replace(strings.ReplaceAll(code, "`", "\u02cb")) + "`" },
		CodeLine: func(code string) string { return escaper.Replace(strings.ReplaceAll(code, "``", "`"+guard+"`"+guard)) },
		Bold:     "*", Italic: "_", Strike: "~", Bullet: "• ", Quote: "> ", Fence: "```",
	}
}

// literal returns markup that shows text as it is. Markers within a word, as in
// user_id, have no effect, and are left clean for copying.
func literal(text string) string {
	runes := []rune(text)
	inWord := func(i int) bool {
		return i >= 0 && i < len(runes) && (unicode.IsLetter(runes[i]) || unicode.IsDigit(runes[i]))
	}
	var b strings.Builder
	for i, r := range runes {
		if r == '`' || r == '>' && i == 0 || strings.ContainsRune("*_~", r) && (!inWord(i-1) || !inWord(i+1)) {
			b.WriteString(guard + string(r) + guard)
		} else {
			b.WriteRune(r)
		}
	}
	return escaper.Replace(b.String())
}

// part is one Slack message of a reply.
type part struct {
	fallback string // for notifications and screen readers
	blocks   []slack.Block
	size     int // of its sections' texts, in characters
}

// render returns a reply as one message or more, with its buttons under the last.
func render(reply chat.Reply, thread chat.MessageID) []part {
	body := sections(reply, "", thread)
	if len(body) == 0 {
		body = append(body, newSection("…")) // Slack refuses an empty message
	}
	var parts []part
	for _, section := range body {
		size := utf8.RuneCountInString(section.Text.Text)
		if n := len(parts); n == 0 || parts[n-1].size+size > maxMessage || len(parts[n-1].blocks) == maxSections {
			parts = append(parts, part{fallback: escaper.Replace(shorten(reader{source: idSource{}}.plain(section.Text.Text), maxFallback))})
		}
		last := &parts[len(parts)-1]
		last.blocks, last.size = append(last.blocks, section), last.size+size
	}
	if last := &parts[len(parts)-1]; len(reply.Buttons) > 0 {
		last.blocks = append(last.blocks, buttonRow(reply.Buttons, blockID("buttons", thread)))
	}
	return parts
}

// sections returns a reply's text, and then its items, each with its button beside it.
// The ids of the items' blocks start with prefix.
func sections(reply chat.Reply, prefix string, thread chat.MessageID) []*slack.SectionBlock {
	all := textSections(reply.Markdown)
	for i, item := range reply.Items {
		own := textSections(item.Markdown)
		if item.Button != (chat.Button{}) && len(own) > 0 {
			own[0].BlockID = blockID(prefix+"item"+strconv.Itoa(i), thread)
			own[0].Accessory = slack.NewAccessory(newButton(item.Button, 0))
		}
		all = append(all, own...)
	}
	return all
}

func textSections(text string) []*slack.SectionBlock {
	var all []*slack.SectionBlock
	for _, markup := range markdown.Render(text, mrkdwn(), maxSection) {
		all = append(all, newSection(markup))
	}
	return all
}

func newSection(markup string) *slack.SectionBlock {
	// Verbatim, or a bare @here would ping.
	return slack.NewSectionBlock(slack.NewTextBlockObject(slack.MarkdownType, markup, false, true), nil, nil, slack.SectionBlockOptionExpand(true))
}

func buttonRow(buttons []chat.Button, id string) *slack.ActionBlock {
	elements := make([]slack.BlockElement, len(buttons))
	for i, button := range buttons {
		elements[i] = newButton(button, i)
	}
	return slack.NewActionBlock(id, elements...)
}

// newButton returns the button that has the given index in its block.
func newButton(button chat.Button, index int) *slack.ButtonBlockElement {
	label := slack.NewTextBlockObject(slack.PlainTextType, shorten(button.Label, maxButtonLabel), false, false)
	return slack.NewButtonBlockElement(strconv.Itoa(index), button.Action, label)
}

// blockID returns the id of a block with buttons, whose name must be unique in its message.
// The id holds the thread, since a press under an ephemeral message need not say where it happened.
func blockID(name string, thread chat.MessageID) string { return name + ":" + string(thread) }

// threadOfBlock returns the thread that [blockID] was given.
func threadOfBlock(id string) chat.MessageID {
	_, thread, _ := strings.Cut(id, ":")
	return chat.MessageID(thread)
}

func (p part) content() slack.MsgOption {
	// Unless parsing is off, Slack links whatever looks like an address in the fallback.
	return slack.MsgOptionCompose(slack.MsgOptionText(p.fallback, false), slack.MsgOptionParse(false), slack.MsgOptionBlocks(p.blocks...),
		slack.MsgOptionDisableLinkUnfurl(), slack.MsgOptionDisableMediaUnfurl())
}

func inThread(thread string) slack.MsgOption {
	if thread == "" {
		return slack.MsgOptionCompose()
	}
	return slack.MsgOptionTS(thread)
}

func shorten(text string, runes int) string {
	if len([]rune(text)) <= runes {
		return text
	}
	return fmt.Sprintf("%.*s…", runes-1, text)
}
