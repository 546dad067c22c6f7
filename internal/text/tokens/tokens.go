// Package tokens measures text as a language model does.
//
// It uses OpenAI's o200k vocabulary, which is loaded on first use, so a command
// that builds no prompt does not pay for it. Other vendors' models count a
// little differently, so a budget needs a margin. Text that spells a special
// token, such as <|endoftext|>, counts as the ordinary text that it is.
//
// The functions are safe for concurrent use.
package tokens

import (
	"hash/maphash"
	"math"
	"strings"
	"sync"
	"sync/atomic"
	"unicode"
	"unicode/utf8"

	"github.com/tiktoken-go/tokenizer/codec"
)

// o200k fails only in its strict UTF-8 mode or on a match time-out. Neither is
// set, so its errors are dropped.
var o200k = sync.OnceValue(codec.NewO200kBase)

// Count returns the number of tokens in text.
//
// No token runs from a visible character on into a space. So the text is counted
// word by word, and a word that was met before costs one look-up.
func Count(text string) (n int) {
	start, visible := 0, false
	for i, r := range text {
		if r == ' ' && visible {
			n, start = n+countWord(text[start:i]), i
		}
		visible = !unicode.IsSpace(r)
	}
	return n + countWord(text[start:])
}

// counted remembers words. Each has one slot, and evicts what is there. A slot
// holds the word's hash, with its count in place of the low byte.
var (
	counted [1 << 15]atomic.Uint64
	seed    = maphash.MakeSeed()
)

func countWord(word string) int {
	if word == "" {
		return 0
	}
	hash := maphash.String(seed, word)
	slot, tag := &counted[hash%uint64(len(counted))], hash&^math.MaxUint8
	if known := slot.Load(); known&^math.MaxUint8 == tag {
		return int(known & math.MaxUint8)
	}
	n, _ := o200k().Count(word)
	if n <= math.MaxUint8 {
		slot.Store(tag | uint64(n))
	}
	return n
}

// Truncate returns text if it has at most limit tokens, and otherwise its first
// limit tokens, less any part of a character. Its cost follows the size of the
// result, however long text is.
func Truncate(text string, limit int) string {
	if limit <= 0 {
		return ""
	}
	if len(text) <= limit {
		return text // A token is at least one byte.
	}
	const generousCharactersPerToken = 6
	for window := limit * generousCharactersPerToken; ; window *= 2 {
		head := prefix(text, window)
		if fitting := shorten(head, limit); len(fitting) < len(head) || len(head) == len(text) {
			return fitting
		}
	}
}

// shorten cuts text after limit tokens. It counts again after each cut, because
// the end of a prefix may split differently than it did within the whole.
func shorten(text string, limit int) string {
	for Count(text) > limit {
		_, pieces, _ := o200k().Encode(text)
		// Characters, not bytes: the tokenizer widens an invalid byte to U+FFFD.
		kept := strings.ToValidUTF8(strings.Join(pieces[:min(limit, len(pieces))], ""), "")
		text = prefix(text, min(utf8.RuneCountInString(kept), utf8.RuneCountInString(text)-1))
	}
	return text
}

// prefix returns the first n characters of text.
func prefix(text string, n int) string {
	for offset := range text {
		if n == 0 {
			return text[:offset]
		}
		n--
	}
	return text
}
