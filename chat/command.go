package chat

import (
	"regexp"
	"strings"
)

var bareSummary = regexp.MustCompile(`^summary( brief| full| all)?( since .+)?$`)

// Command returns the command that a message to Lorebot spells, in the form of
// [CommandInvoked.Text]. Such a message is not talk, and belongs in no memory.
//
// Without its slash a command has to be the whole text, since "summary of the
// launch, please" is a question. A bare mention asks for help, unless it points
// at another message, or comes with a forward or a file.
func (m Message) Command() (text string, ok bool) {
	if !m.Addressed {
		return "", false
	}
	text = strings.TrimSpace(m.Text)
	words := strings.Fields(strings.ToLower(text))
	switch phrase := strings.TrimRight(strings.Join(words, " "), "?!. "); {
	case text == "" && m.ReplyTo == "" && m.Details == nil, phrase == "help", phrase == "/help":
		return "/memory", true
	case phrase == "what did i miss", phrase == "what have i missed", phrase == "catch me up":
		return "/summary since me", true
	case bareSummary.MatchString(phrase):
		return "/" + phrase, true
	case text != "" && (words[0] == "/summary" || words[0] == "/memory"):
		return text, true
	}
	return "", false
}
