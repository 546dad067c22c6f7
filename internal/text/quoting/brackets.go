package quoting

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// The marks that come in pairs, each opener at the place of its closer. A backtick is its own closer.
var openers, closers = []rune("([{“`"), []rune(")]}”`")

// unpaired returns where a text has openers that it does not close, and closers that it
// did not open. Brackets within code do not count.
func unpaired(text string) (open, stray []int) {
	for at, r := range text {
		var innermost rune
		if len(open) > 0 {
			innermost, _ = utf8.DecodeRuneInString(text[open[len(open)-1]:])
		}
		switch {
		case innermost != 0 && r == closerOf(innermost):
			open = open[:len(open)-1]
		case innermost == '`':
		case closerOf(r) != 0:
			open = append(open, at)
		case slices.Contains(closers, r):
			stray = append(stray, at)
		}
	}
	return open, stray
}

// closerOf returns 0 for what is no opener.
func closerOf(opener rune) rune {
	for i, r := range openers {
		if r == opener {
			return closers[i]
		}
	}
	return 0
}

func countUnpaired(text string) int {
	open, stray := unpaired(text)
	return len(open) + len(stray)
}

// Balance moves the ends of a stretch of a text, so that it takes in the brackets and
// backticks next to it that complete a pair, and leaves out a stray closer at its end.
func Balance(text string, start, end int) (newStart, newEnd int) {
	const reach = 4 // characters on either side, as in "`f()`"
	const marks = "()[]{}“”`\"'.,;:!?*/"
	starts, ends := []int{start}, []int{end}
	for range reach {
		if r, size := utf8.DecodeLastRuneInString(text[:starts[len(starts)-1]]); strings.ContainsRune(marks, r) {
			starts = append(starts, starts[len(starts)-1]-size)
		}
		if r, size := utf8.DecodeRuneInString(text[ends[len(ends)-1]:]); strings.ContainsRune(marks, r) {
			ends = append(ends, ends[len(ends)-1]+size)
		}
	}
	// Leaving a closer out is tried before taking its opener in.
	ends = append(ends, start+len(strings.TrimRight(text[start:end], ")]}")))
	newStart, newEnd = start, end
	least := countUnpaired(text[start:end])
	for _, from := range starts {
		for _, to := range ends {
			if n := countUnpaired(text[from:to]); n < least {
				newStart, newEnd, least = from, to, n
			}
		}
	}
	return newStart, newEnd
}

// partAt parts a sentence at a marker, which runs from start to end. It reports false if that
// is within code. A marker within brackets has its reason end with them, and its claim before them.
func partAt(text string, start, end int) (_ parting, ok bool) {
	claim, reason := text[:start], text[end:]
	if open, _ := unpaired(text[:end]); len(open) > 0 {
		opener := open[len(open)-1]
		if text[opener] == '`' && strings.Contains(reason, "`") {
			return parting{}, false
		}
		if _, stray := unpaired(reason); len(stray) > 0 {
			if reason = reason[:stray[0]]; opener > 0 {
				claim = text[:min(opener, start)]
			} else {
				claim = strings.TrimLeft(claim, string(openers))
			}
		}
	}
	return parting{claim: trimClause(claim), reason: trimClause(reason)}, true
}

// endsWithinBrackets reports whether a text opens a bracket that the rest of its line closes.
func endsWithinBrackets(text, rest string) bool {
	if open, _ := unpaired(text); len(open) == 0 {
		return false
	}
	_, stray := unpaired(rest)
	return len(stray) > 0
}
