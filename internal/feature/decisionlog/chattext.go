package decisionlog

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// span is a stretch of chat text without the markup that was typed around it. Its text
// is plain. Of the styles it keeps only those without which it could be misread.
type span struct {
	Text             string
	IsStruck, IsCode bool
	// IsEmojiName marks the name of an emoji whose picture is not known.
	IsEmojiName bool
}

var (
	// markupToken matches what Slack or Discord may show otherwise than it was typed. It
	// matches an address too, so that what is within one is left alone.
	markupToken = regexp.MustCompile("(?s)```.+?```|``.+?``|`[^`\n]+`" +
		`|\[[^\[\]\n]+\]\(https?://[^\s()]+\)` +
		`|https?://\S*[^\s*_~|.,;:!?)]` +
		`|` + emojiCodes.String() +
		`|\*+|_+|~+|\|\||\n`)
	// fenceLanguage matches the line by which a code block names its language.
	fenceLanguage = regexp.MustCompile(`^[a-z]{1,10}\n`)
)

// withoutMarkup returns chat text on one line, as its readers saw it. A marker counts only
// in a pair that encloses whole words, so 2*3*4, snake_case and *.go stay as they are.
func withoutMarkup(text string) []span {
	var spans []span
	openers := map[string]int{} // each open marker's place in spans
	done := 0
	for _, at := range markupToken.FindAllStringIndex(text, -1) {
		before, token, after := text[:at[0]], text[at[0]:at[1]], text[at[1]:]
		spans, done = append(spans, span{Text: before[done:]}), at[1]
		switch token[0] {
		case '`':
			spans = append(spans, span{Text: codeIn(token), IsCode: true})
		case '[': // The address stays in sight, as it does in a Slack message's stored text.
			spans = append(spans, span{Text: strings.Replace(token[1:], "](", " (", 1)})
		case ':':
			spans = append(spans, emojiSpans(before, token, after)...)
		case '*', '_', '~', '|':
			if opener, isOpen := openers[token]; isOpen && canClose(before, after) {
				delete(openers, token)
				spans = closePair(spans, opener)
				continue
			}
			if len(token) <= 3 && canOpen(before, after) {
				openers[token] = len(spans)
			}
			spans = append(spans, span{Text: token})
		case '\n':
			clear(openers)
			fallthrough
		default:
			spans = append(spans, span{Text: token})
		}
	}
	return onOneLine(append(spans, span{Text: text[done:]}))
}

func codeIn(token string) string {
	code := strings.Trim(token, "`")
	if rest := fenceLanguage.ReplaceAllString(code, ""); strings.HasPrefix(token, "```") && strings.TrimSpace(rest) != "" {
		code = rest
	}
	return strings.TrimSpace(code)
}

// closePair removes the marker at a place, whose partner follows the last span.
func closePair(spans []span, opener int) []span {
	marker, enclosed := spans[opener].Text, spans[opener+1:]
	if marker == "__" && len(enclosed) == 1 && !strings.Contains(enclosed[0].Text, " ") {
		return append(spans, span{Text: marker}) // more likely __init__ than one underlined word
	}
	spans[opener].Text = ""
	if marker[0] == '~' {
		for i := range enclosed {
			enclosed[i].IsStruck = true
		}
	}
	return spans
}

func canOpen(before, after string) bool {
	next, _ := utf8.DecodeRuneInString(after)
	return startsWord(before) && after != "" && !unicode.IsSpace(next) && !strings.ContainsRune("./,)", next)
}

func canClose(before, after string) bool {
	last, _ := utf8.DecodeLastRuneInString(before)
	return !unicode.IsSpace(last) && last != '(' && endsWord(after)
}

// startsWord reports whether a word can begin after a text.
func startsWord(before string) bool {
	last, _ := utf8.DecodeLastRuneInString(before)
	return before == "" || strings.ContainsRune(`*_~|"'!?,`, last) ||
		unicode.In(last, unicode.White_Space, unicode.Ps, unicode.Pi, unicode.So) || last > unicode.MaxASCII && unicode.IsPunct(last)
}

// endsWord reports whether a word can end before a text.
func endsWord(after string) bool {
	next, _ := utf8.DecodeRuneInString(after)
	return !unicode.In(next, unicode.Letter, unicode.Number) && next != '/'
}

// onOneLine does for spans what [line] does for a text, and joins neighbours of one style.
func onOneLine(spans []span) (joined []span) {
	for start, end := 0, 0; start < len(spans); start = end {
		var text strings.Builder
		run := spans[start]
		for ; end < len(spans) && hasSameStyle(spans[end], run); end++ {
			text.WriteString(spans[end].Text)
		}
		// The bars keep a space at either end from being trimmed.
		kept := line("|" + text.String() + "|")
		if run.Text = kept[1 : len(kept)-1]; start == 0 {
			run.Text = strings.TrimLeft(run.Text, " ")
		}
		if end == len(spans) {
			run.Text = strings.TrimRight(run.Text, " ")
		}
		if run.Text != "" {
			joined = append(joined, run)
		}
	}
	return joined
}

func hasSameStyle(a, b span) bool {
	a.Text = b.Text
	return a == b
}
