package terms

import (
	"strings"
	"unicode/utf8"
)

// Phrase is some words that have to be found as they are: in order, and not stemmed.
// Case, accents and the punctuation between them do not matter.
type Phrase struct {
	words string // as spacedWords gives them
	// first and second are its opening words, or empty.
	first, second string
}

// NewPhrase returns the phrase of a text.
func NewPhrase(text string) Phrase {
	p := Phrase{words: spacedWords(fold(text))}
	var rest string
	p.first, rest, _ = strings.Cut(p.words[1:], " ")
	p.second, _, _ = strings.Cut(rest, " ")
	return p
}

// IsIn reports whether a text has the phrase. Every text has one without words.
func (p Phrase) IsIn(text string) bool {
	folded := fold(text)
	return p.opensIn(folded) && strings.Contains(spacedWords(folded), p.words)
}

// opensIn reports whether the second word ever follows the first. That rules out most
// texts without finding all their words.
func (p Phrase) opensIn(folded string) bool {
	for {
		_, after, found := strings.Cut(folded, p.first)
		if !found || strings.HasPrefix(strings.TrimLeftFunc(after, isSeparator), p.second) {
			return found
		}
		folded = after
	}
}

// spacedWords returns the words of a text, with one space on either side of each.
// In a script without spaces, every character counts as a word.
func spacedWords(text string) string {
	spaced := append(make([]byte, 0, len(text)+2), ' ')
	for _, r := range text {
		switch {
		case isSeparator(r):
			spaced = endWord(spaced)
		case isUnspaced(r):
			spaced = endWord(utf8.AppendRune(endWord(spaced), r))
		default:
			spaced = utf8.AppendRune(spaced, r)
		}
	}
	return string(endWord(spaced))
}

// endWord adds a space to a text that does not end with one.
func endWord(text []byte) []byte {
	if text[len(text)-1] == ' ' {
		return text
	}
	return append(text, ' ')
}
