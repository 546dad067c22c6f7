// Package prose reads the part of a message in which its author speaks. In the rest,
// which is code, links and quoted lines, "?" and "@" mean something else.
package prose

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/lorebot/lorebot/internal/text/lazyregexp"
)

// QuestionMarks holds the question marks of the main scripts.
const QuestionMarks = "?？؟"

var notProse = lazyregexp.New("(?s:```.*?```)|`[^`\n]*`|https?://\\S*[^\\s?]|(?m:^>.*)")

// Of returns a message's text without its code, links and quoted lines.
func Of(text string) string {
	return strings.TrimSpace(notProse.ReplaceAllStringFunc(text, func(string) string { return " " }))
}

// HasQuestion reports whether a message's prose has a question mark.
func HasQuestion(text string) bool {
	return strings.ContainsAny(text, QuestionMarks) && strings.ContainsAny(Of(text), QuestionMarks)
}

// Mentions returns what follows each "@" that opens a mention, up to the end of the prose.
// Only a list of names can tell where a mention ends: see [StartsWithName].
func Mentions(text string) (tails []string) {
	if !strings.Contains(text, "@") {
		return nil
	}
	text = Of(text)
	for at, r := range text {
		if r != '@' {
			continue
		}
		before, _ := utf8.DecodeLastRuneInString(text[:at])
		after, size := utf8.DecodeRuneInString(text[at+1:])
		if isAddress := before == '.' || before < utf8.RuneSelf && isInWord(before); !isAddress && size > 0 && !unicode.IsSpace(after) {
			tails = append(tails, text[at+1:])
		}
	}
	return tails
}

// StartsWithName reports whether text starts with a name, and not with a longer word.
func StartsWithName(text, name string) bool {
	rest, found := strings.CutPrefix(text, name)
	next, _ := utf8.DecodeRuneInString(rest)
	// These scripts put no space after a name.
	return found && name != "" && (!isInWord(next) || unicode.In(next, unicode.Han, unicode.Hiragana, unicode.Hangul, unicode.Thai))
}

func isInWord(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }
