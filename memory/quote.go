package memory

import (
	"regexp"
	"strings"
	"unicode"

	"github.com/clipperhouse/uax29/v2/sentences"

	"github.com/lorebot/lorebot/storage"
)

// mostQuoteWords bounds a quote. A longer one is found, and kept, by its start.
const mostQuoteWords = 80

// quotation is a stretch of a message.
type quotation struct {
	message    storage.Message
	start, end int
}

func (q quotation) text() string { return q.message.Text[q.start:q.end] }

// sentences returns the whole sentences that the quotation is cut from.
func (q quotation) sentences() []string {
	var touched []string
	for all := sentences.FromString(q.message.Text); all.Next() && all.Start() < q.end; {
		if all.End() > q.start {
			touched = append(touched, strings.TrimSpace(all.Value()))
		}
	}
	return touched
}

// findQuote finds words in the first of the messages that has them, other than
// Lorebot's. Models change case, spacing and punctuation when they copy, so only
// the words must match; the quotation is the message's own text.
func findQuote(quote string, messages []storage.Message) (quotation, bool) {
	words := wordsOf(quote)
	if len(words) == 0 {
		return quotation{}, false
	}
	// The words hold no metacharacter. The edges keep "80" from matching in "8080".
	const gap, edge = `[^\pL\pN\pM]*`, `[^\p{Latin}\p{Cyrillic}\p{Greek}\pN]`
	body := strings.Join(words[:min(len(words), mostQuoteWords)], gap)
	before, after := `(?:^|`+edge+`)`, `(?:$|`+edge+`)`
	if !isSpaced(words[0]) {
		before = ""
	}
	if !isSpaced(words[len(words)-1]) || len(words) > mostQuoteWords {
		after = ""
	}
	pattern, err := regexp.Compile(`(?i)` + before + `(\p{Sc}?` + body + `[%+#)]*)` + after)
	if err != nil {
		return quotation{}, false // too large to be a quote
	}
	for _, message := range messages {
		if at := pattern.FindStringSubmatchIndex(message.Text); at != nil && !isOwn(message) {
			return quotation{message: message, start: at[2], end: at[3]}, true
		}
	}
	return quotation{}, false
}

// isSpaced reports whether a word is in a script that puts spaces between words.
func isSpaced(word string) bool {
	return !strings.ContainsFunc(word, func(r rune) bool {
		return !unicode.In(r, unicode.Latin, unicode.Cyrillic, unicode.Greek, unicode.N, unicode.M)
	})
}

// wordsOf returns a text's runs of letters and digits.
func wordsOf(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.In(r, unicode.L, unicode.N, unicode.M) })
}
