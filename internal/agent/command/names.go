package command

import (
	"strings"

	"github.com/lorebot/lorebot/chat"
)

// Names are what the slash commands are called on a platform. The zero value means
// their standard names.
type Names struct{ Summary, Memory string }

// Parse returns the command that a message spells, by either name. The text that it
// returns has the standard name.
func (n Names) Parse(m chat.Message) (text string, ok bool) {
	if n != (Names{}) {
		if rest, ok := cutWords(m.Text, n.Summary); ok {
			m.Text = summaryCommand + " " + rest
		} else if rest, ok := cutWords(m.Text, n.Memory); ok {
			m.Text = memoryCommand + " " + rest
		}
	}
	return m.Command()
}

// Rename puts the names into Lorebot's own Markdown. Quoted chat text is left alone,
// since its backticks are escaped.
func (n Names) Rename(markdown string) string {
	if n == (Names{}) {
		return markdown
	}
	return strings.NewReplacer("\\`", "\\`", "`"+summaryCommand, "`"+n.Summary, "`"+memoryCommand, "`"+n.Memory).Replace(markdown)
}

// spell returns a command's name as it is typed.
func (n Names) spell(name string) string {
	if n == (Names{}) {
		return name
	}
	return strings.NewReplacer(summaryCommand, n.Summary, memoryCommand, n.Memory).Replace(name)
}
