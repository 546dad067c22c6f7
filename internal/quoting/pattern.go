package quoting

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"
)

// phrases is a list of regular expressions, any of which may match.
//
// Few sentences match any, and searching for an expression's words is much faster
// than running it. So each runs, and is compiled, only once its words are there.
type phrases []phrase

type phrase struct {
	needs    func() *literals
	compiled func() *regexp.Regexp
}

func pattern(alternatives ...string) phrases {
	var all phrases
	for _, source := range alternatives {
		all = append(all, phrase{
			needs: sync.OnceValue(func() *literals {
				tree, err := syntax.Parse(source, syntax.Perl)
				if err != nil {
					panic(err) // the patterns are constants
				}
				return new(literalsOf(tree, false))
			}),
			compiled: sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(source) }),
		})
	}
	return all
}

// MatchString reports whether any of the expressions matches text.
func (p phrases) MatchString(text string) bool {
	return slices.ContainsFunc(p, func(one phrase) bool {
		return one.needs().in(text) && one.compiled().MatchString(text)
	})
}

// literals is the fixed text that a match needs, in any order.
type literals struct {
	text       string
	prefix     bool // text must come first
	all, oneOf []literals
}

func literalsOf(re *syntax.Regexp, prefix bool) literals {
	var l literals
	switch re.Op {
	case syntax.OpLiteral:
		if re.Flags&syntax.FoldCase == 0 {
			l.text, l.prefix = string(re.Rune), prefix
		}
	case syntax.OpAlternate:
		for _, sub := range re.Sub {
			l.oneOf = append(l.oneOf, literalsOf(sub, prefix))
		}
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		for _, sub := range re.Sub {
			l.all = append(l.all, literalsOf(sub, prefix))
			prefix = sub.Op == syntax.OpBeginText
		}
	default:
	}
	return l
}

func (l *literals) in(text string) bool {
	if l.prefix {
		return strings.HasPrefix(text, l.text)
	}
	for i := range l.all {
		if !l.all[i].in(text) {
			return false
		}
	}
	for i := range l.oneOf {
		if l.oneOf[i].in(text) {
			return true
		}
	}
	return len(l.oneOf) == 0 && strings.Contains(text, l.text)
}
