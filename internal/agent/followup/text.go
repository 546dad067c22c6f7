package followup

import (
	"regexp"
	"strings"

	"github.com/lorebot/lorebot/internal/text/prose"
)

var (
	question = regexp.MustCompile(`[?？¿؟]|(?i)^(?:(?:and|but|so) )?` +
		`(?:(?:what|how) about|(?:what|why|how|who|when|where) (?:is|are|was|were|do|does|did)|(?:can|could) you)\b`)
	// thanks matches a whole message of thanks, emoji and punctuation.
	thanks = regexp.MustCompile(`(?i)^(?:thanks|thank you|thx|ty|:[\w+-]+:|[^\pL\pN])*$`)
)

// Asks reports whether text plainly asks something. In a language other than English
// it sees only a question mark.
func Asks(text string) bool { return question.MatchString(prose.Of(text)) }

func mentionsSomeone(text string) bool { return len(prose.Mentions(text)) > 0 }

// isMereThanks spares a model call on the commonest replies. The model judges the rest.
func isMereThanks(text string) bool { return thanks.MatchString(text) }

func startsWithSlash(text string) bool { return strings.HasPrefix(strings.TrimSpace(text), "/") }
