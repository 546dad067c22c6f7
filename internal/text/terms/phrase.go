package terms

import (
	"strings"
	"unicode/utf8"
)

// Phrase is some words that have to be found as they are: in order, and not stemmed.
// Case, accents and the punctuation between them do not matter.
type Phrase struct{ words string }

// NewPhrase returns the phrase of a text.
func NewPhrase(text string) Phrase { return Phrase{spacedWords(text)} }

// IsIn reports whether a text has the phrase. Every text has one without words.
func (p Phrase) IsIn(text string) bool { return strings.Contains(spacedWords(text), p.words) }

// spacedWords returns the folded words of a text, with one space on either side of each.
// In a script without spaces, every character counts as a word.
func spacedWords(text string) string {
	spaced := append(make([]byte, 0, len(text)+2), ' ')
	for _, r := range foldCase(foldMarks(text)) {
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
