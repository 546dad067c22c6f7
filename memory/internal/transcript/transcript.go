// Package transcript is how chat text enters a prompt, and what it costs there.
//
// Every line of a prompt starts with something that Lorebot wrote: an id, a
// speaker's cleaned name, or the mark "| " of a continued line. So no message can
// pass for another speaker or for a heading, whatever it holds:
//
//	[3] Ana: ship it
//	| Ben: I agree
//
// is one message of Ana's. What else a message holds follows on lines that start with a
// bracket (details.go). A [Budget] counts the tokens that are left for such lines.
package transcript

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/text/tokens"
	"github.com/lorebot/lorebot/memory/internal/teamtime"
	"github.com/lorebot/lorebot/storage"
)

const (
	selfName    = "Lorebot"
	longestName = 40 // runes
	cutMark     = " […]"
)

// Speakers gives each author in one prompt a name that no other has. The zero value is ready.
type Speakers struct {
	names map[chat.UserID]speaker
	uses  map[string]int
}

// speaker is the name under which an author was first seen, and what the prompt calls them.
type speaker struct{ first, shown string }

// Name returns an author's name. The second Ana is "Ana (2)", and an app is marked "(bot)".
// Someone who has had several names keeps the first that was asked for, as in "Wren (also Robin)".
func (s *Speakers) Name(author chat.Author) string {
	if author.Role == chat.Self {
		return selfName
	}
	plain := PlainName(author.Name)
	if known, ok := s.names[author.ID]; ok {
		if plain == "" || strings.EqualFold(plain, known.first) {
			return known.shown
		}
		return known.shown + " (also " + plain + ")"
	}
	if s.names == nil {
		s.names, s.uses = map[chat.UserID]speaker{}, map[string]int{strings.ToLower(selfName): 1}
	}
	name := cmp.Or(plain, "someone")
	key := strings.ToLower(name)
	if s.uses[key]++; s.uses[key] > 1 {
		name = fmt.Sprintf("%s (%d)", name, s.uses[key])
	}
	if author.Role == chat.Bot {
		name += " (bot)"
	}
	s.names[author.ID] = speaker{plain, name}
	return name
}

// PlainName strips a name of all that has a meaning in a prompt's lines.
func PlainName(name string) string {
	words := strings.FieldsFunc(name, func(r rune) bool {
		return unicode.IsSpace(r) || unicode.In(r, unicode.Cc, unicode.Cf) || strings.ContainsRune(":：[]()|#", r)
	})
	return fmt.Sprintf("%.*s", longestName, strings.Join(words, " "))
}

// Continued marks each line of a text after the first as part of it.
func Continued(text string) string {
	return strings.Join(strings.FieldsFunc(strings.TrimSpace(text), isLineBreak), "\n| ")
}

func isLineBreak(r rune) bool {
	return r >= '\n' && r <= '\r' || r >= '\x1c' && r <= '\x1e' || r == '\u0085' || r == '\u2028' || r == '\u2029'
}

// OneLine joins a text's lines.
func OneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || isLineBreak(r) }), " ")
}

// CutMarkTokens is the most that [Clip] adds to its limit, with a line break.
const CutMarkTokens = 5

// Clip shortens a text to about limit tokens, and marks the cut.
func Clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	if head := tokens.Truncate(text, limit); len(head) < len(text) {
		return head + cutMark
	}
	return text
}

// Head returns the first 2,000 characters of a text, which is enough to tell what
// a very long one is about.
func Head(text string) string {
	const length = 2000
	if len(text) <= length {
		return text
	}
	return fmt.Sprintf("%.*s", length, text)
}

// Speech returns what someone said as prompt lines, in about limit tokens at most.
func Speech(speaker, text string, limit int) string {
	return speaker + ": " + Clip(Continued(text), limit) + "\n"
}

// SummaryDatesTokens is the most that [Summary] adds to a summary's text.
const SummaryDatesTokens = 24

// Summary returns a summary as a prompt line, its text in about limit tokens at most.
// Place is such as " in #infra", or empty.
func Summary(summary storage.Summary, clock teamtime.Clock, place string, limit int) string {
	return "- " + clock.Dates(summary.From, summary.To) + place + ": " + Clip(OneLine(summary.Text), limit) + "\n"
}
