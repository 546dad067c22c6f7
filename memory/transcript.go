package memory

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/tokens"
)

// This file is how chat text enters a prompt. Every line of a prompt starts with
// something that Lorebot wrote, so no message can pass for a speaker or a heading.

const (
	selfName    = "Lorebot"
	longestName = 40 // runes
	cutMark     = " […]"
)

// speakers gives each author in a prompt a name that no other has.
type speakers struct {
	names map[chat.UserID]string
	uses  map[string]int
}

func newSpeakers() *speakers {
	return &speakers{names: map[chat.UserID]string{}, uses: map[string]int{strings.ToLower(selfName): 1}}
}

func (s *speakers) name(author chat.Author) string {
	if author.Role == chat.Self {
		return selfName
	}
	if name, ok := s.names[author.ID]; ok {
		return name
	}
	name := cmp.Or(plainName(author.Name), "someone")
	key := strings.ToLower(name)
	if s.uses[key]++; s.uses[key] > 1 {
		name = fmt.Sprintf("%s (%d)", name, s.uses[key])
	}
	if author.Role == chat.Bot {
		name += " (bot)"
	}
	s.names[author.ID] = name
	return name
}

// plainName strips a name of all that has a meaning in a prompt's lines.
func plainName(name string) string {
	words := strings.FieldsFunc(name, func(r rune) bool {
		return unicode.IsSpace(r) || unicode.In(r, unicode.Cc, unicode.Cf) || strings.ContainsRune(":：[]()|#", r)
	})
	return fmt.Sprintf("%.*s", longestName, strings.Join(words, " "))
}

// continued marks each line of a text after the first as part of it.
func continued(text string) string {
	return strings.Join(strings.FieldsFunc(strings.TrimSpace(text), isLineBreak), "\n| ")
}

func isLineBreak(r rune) bool {
	return r >= '\n' && r <= '\r' || r >= '\x1c' && r <= '\x1e' || r == '\u0085' || r == '\u2028' || r == '\u2029'
}

// oneLine joins a text's lines.
func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// clip shortens a text to about limit tokens, and shows that it did.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	if head := tokens.Truncate(text, limit); len(head) < len(text) {
		return head + cutMark
	}
	return text
}

// speech returns what someone said as prompt lines, in about limit tokens at most.
func speech(speaker, text string, limit int) string {
	return speaker + ": " + clip(continued(text), limit) + "\n"
}

// weekday returns a day as prompts give it. The weekday lets a model work out
// what "next Friday" meant.
func (m *Memory) weekday(t time.Time) string { return m.local(t).Format("Mon 2006-01-02") }

// dates returns a stretch of days.
func (m *Memory) dates(from, to time.Time) string {
	if m.date(from) == m.date(to) {
		return m.date(from)
	}
	return m.date(from) + " to " + m.date(to)
}

// allowance is a number of tokens to spend.
type allowance int

// share returns a part of a number of tokens.
func share(of int, part float64) allowance { return allowance(float64(of) * part) }

// take pays for a text if it can.
func (a *allowance) take(text string) bool {
	cost := allowance(tokens.Count(text))
	if cost > *a {
		return false
	}
	*a -= cost
	return true
}

// fairLimit returns the most tokens that each text may keep if all are to fit in
// room: short ones stay whole, and long ones share what is left.
func fairLimit(texts []string, room int) int {
	sizes := make([]int, len(texts))
	for i, text := range texts {
		sizes[i] = tokens.Count(tokens.Truncate(continued(text), room))
	}
	slices.Sort(sizes)
	left := room
	for i, size := range sizes {
		if each := left / (len(sizes) - i); size > each {
			return each
		}
		left -= size
	}
	return room
}

// excerptHead returns the start of a text, which is enough to tell what a very
// long one is about.
func excerptHead(text string) string { return fmt.Sprintf("%.2000s", text) }
