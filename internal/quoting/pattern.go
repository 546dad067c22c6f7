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
	tree     func() *syntax.Regexp
	compiled func() *regexp.Regexp
}

func pattern(alternatives ...string) phrases {
	var all phrases
	for _, source := range alternatives {
		all = append(all, phrase{
			tree: sync.OnceValue(func() *syntax.Regexp {
				tree, err := syntax.Parse(source, syntax.Perl)
				if err != nil {
					panic(err) // the patterns are constants
				}
				return tree
			}),
			compiled: sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(source) }),
		})
	}
	return all
}

// MatchString reports whether any of the expressions matches text.
func (p phrases) MatchString(text string) bool {
	return slices.ContainsFunc(p, func(one phrase) bool {
		return hasLiterals(text, one.tree()) && one.compiled().MatchString(text)
	})
}

// couldMatch is false if no part of text can match.
func (p phrases) couldMatch(text string) bool {
	return slices.ContainsFunc(p, func(one phrase) bool { return hasLiterals(text, one.tree()) })
}

// hasLiterals reports whether text holds the literal strings that a match needs,
// in any order.
func hasLiterals(text string, re *syntax.Regexp) bool {
	switch re.Op {
	case syntax.OpLiteral:
		return re.Flags&syntax.FoldCase != 0 || strings.Contains(text, string(re.Rune))
	case syntax.OpAlternate:
		return slices.ContainsFunc(re.Sub, func(sub *syntax.Regexp) bool { return hasLiterals(text, sub) })
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		return !slices.ContainsFunc(re.Sub, func(sub *syntax.Regexp) bool { return !hasLiterals(text, sub) })
	default:
		return true
	}
}
