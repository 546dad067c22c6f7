package lazyregexp

import (
	"regexp/syntax"
	"strings"
	"unicode"
	"unicode/utf8"
)

// literals is the fixed text that a match needs, in any order.
type literals struct {
	text       string
	prefix     bool   // text, or one of anyOf, must come first
	folded     bool   // text is in lower case, and matches in any
	anyOf      string // characters of which one is needed
	wide       bool   // a character beyond ASCII is needed
	all, oneOf []literals
	pairs      pairs // of all the text that is certainly needed
}

func literalsOf(re *syntax.Regexp, prefix bool) literals {
	var l literals
	switch re.Op {
	case syntax.OpLiteral:
		l.text, l.prefix, l.folded = string(re.Rune), prefix, re.Flags&syntax.FoldCase != 0
		if l.folded {
			l.text = fold(l.text)
		}
		l.pairs = pairsOf(l.text)
	case syntax.OpCharClass:
		l.anyOf, l.prefix = members(re.Rune), prefix
		l.wide = len(re.Rune) > 0 && re.Rune[0] >= utf8.RuneSelf
	case syntax.OpAlternate:
		for _, sub := range re.Sub {
			l.oneOf = append(l.oneOf, literalsOf(sub, prefix))
		}
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		for _, sub := range re.Sub {
			if needed := literalsOf(sub, prefix); !needed.isEmpty() {
				l.all = append(l.all, needed)
				l.pairs.add(needed.pairs)
			}
			prefix = sub.Op == syntax.OpBeginText
		}
		if len(l.all) == 1 {
			return l.all[0]
		}
	default:
	}
	return l
}

func (l *literals) isEmpty() bool {
	return len(l.text)+len(l.anyOf)+len(l.all)+len(l.oneOf) == 0 && !l.wide
}

// members returns the characters of a class's ranges, or "" if they are too many to be rare.
func members(ranges []rune) string {
	const most = 9 // fewer than the digits
	var all []rune
	for ; len(ranges) > 0; ranges = ranges[2:] {
		if len(all)+int(ranges[1]-ranges[0]) >= most {
			return ""
		}
		for r := ranges[0]; r <= ranges[1]; r++ {
			all = append(all, r)
		}
	}
	return string(all)
}

// pairs is a Bloom filter of the neighbouring bytes in a text, in either case. It
// rules out most words without a search.
type pairs [4]uint64

func pairsOf(text string) (p pairs) {
	const lowerCase = 0x20
	for i := 1; i < len(text); i++ {
		bit := (text[i-1]|lowerCase)*29 + (text[i] | lowerCase)
		p[bit/64] |= 1 << (bit % 64)
	}
	return p
}

func (p *pairs) add(more pairs) {
	for i := range p {
		p[i] |= more[i]
	}
}

func (p *pairs) within(all *pairs) bool {
	return p[0]&^all[0]|p[1]&^all[1]|p[2]&^all[2]|p[3]&^all[3] == 0
}

// Subject is a text that is prepared once, to be matched against many expressions. It is
// not safe for concurrent use.
type Subject struct {
	text   string
	folded string // filled when it is first needed
	pairs  pairs
	wide   bool // it has a byte beyond ASCII
}

// SubjectOf prepares a text.
func SubjectOf(text string) *Subject {
	s := &Subject{text: text, pairs: pairsOf(text), wide: !isASCII(text)}
	if s.wide { // Only in ASCII is case one bit.
		s.folded = fold(text)
		s.pairs.add(pairsOf(s.folded))
	}
	return s
}

func isASCII(text string) bool {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

func (l *literals) in(s *Subject) bool {
	if !l.pairs.within(&s.pairs) || l.wide && !s.wide {
		return false
	}
	for i := range l.all {
		if !l.all[i].in(s) {
			return false
		}
	}
	for i := range l.oneOf {
		if one := &l.oneOf[i]; one.pairs.within(&s.pairs) && one.in(s) {
			return true
		}
	}
	text := s.text
	if l.folded {
		if s.folded == "" {
			s.folded = fold(s.text)
		}
		text = s.folded
	}
	switch {
	case l.anyOf != "" && l.prefix:
		first, size := utf8.DecodeRuneInString(text)
		return size > 0 && strings.ContainsRune(l.anyOf, first)
	case l.anyOf != "":
		return strings.ContainsAny(text, l.anyOf)
	case l.prefix:
		return strings.HasPrefix(text, l.text)
	default:
		return len(l.oneOf) == 0 && strings.Contains(text, l.text)
	}
}

// fold gives one form to the characters that (?i) takes as the same, such as s, S and ſ.
func fold(text string) string {
	if isASCII(text) {
		return strings.ToLower(text)
	}
	return strings.Map(func(r rune) rune {
		if r >= utf8.RuneSelf {
			r = unicode.ToUpper(unicode.ToLower(r))
		}
		return unicode.ToLower(r)
	}, text)
}
