// Package lazyregexp compiles and runs a regular expression only on a text that holds
// the literal words that a match needs. The packages that read English have hundreds of
// expressions, and few sentences match any. With plain [regexp], an idle server takes
// over 4 MB more, and the built-in engine two to three times as long.
package lazyregexp

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"sync"
)

// Regexp has those methods of [regexp.Regexp] that are in use.
type Regexp struct {
	needs    func() *literals
	compiled func() *regexp.Regexp
}

// declared holds every expression made by [New], so that a test can find a malformed
// one that no text reaches.
var declared List

// New is [regexp.MustCompile], put off until first use. Call it only to initialise a
// package's variables: it is not safe for concurrent use.
func New(pattern string) Regexp {
	r := Regexp{
		needs: sync.OnceValue(func() *literals {
			tree, err := syntax.Parse(pattern, syntax.Perl)
			if err != nil {
				panic(err) // as MustCompile does
			}
			return new(literalsOf(tree, false))
		}),
		compiled: sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) }),
	}
	declared = append(declared, r)
	return r
}

// List is expressions of which any may match. Kept apart, each runs only on a text
// that has its own words.
type List []Regexp

// AnyOf is [New] for each of the patterns.
func AnyOf(patterns ...string) (list List) {
	for _, pattern := range patterns {
		list = append(list, New(pattern))
	}
	return list
}

// MatchString reports whether any of the expressions matches s.
func (l List) MatchString(s string) bool { return len(l) > 0 && l.Match(SubjectOf(s)) }

// Match is [List.MatchString] for a prepared text.
func (l List) Match(s *Subject) bool {
	return slices.ContainsFunc(l, func(r Regexp) bool { return r.needs().in(s) && r.compiled().MatchString(s.text) })
}

// nothing matches no text, and knows so at once.
var nothing = regexp.MustCompile(`^[^\x00-\x{10FFFF}]`)

// on returns the expression to run on a text.
func (r Regexp) on(text string) *regexp.Regexp {
	if r.needs().in(SubjectOf(text)) {
		return r.compiled()
	}
	return nothing
}

// MatchString is [regexp.Regexp.MatchString].
func (r Regexp) MatchString(s string) bool { return List{r}.MatchString(s) }

// FindString is [regexp.Regexp.FindString].
func (r Regexp) FindString(s string) string { return r.on(s).FindString(s) }

// FindStringIndex is [regexp.Regexp.FindStringIndex].
func (r Regexp) FindStringIndex(s string) []int { return r.on(s).FindStringIndex(s) }

// FindStringSubmatch is [regexp.Regexp.FindStringSubmatch].
func (r Regexp) FindStringSubmatch(s string) []string { return r.on(s).FindStringSubmatch(s) }

// FindStringSubmatchIndex is [regexp.Regexp.FindStringSubmatchIndex].
func (r Regexp) FindStringSubmatchIndex(s string) []int { return r.on(s).FindStringSubmatchIndex(s) }

// FindAllString is [regexp.Regexp.FindAllString].
func (r Regexp) FindAllString(s string, n int) []string { return r.on(s).FindAllString(s, n) }

// FindAllStringIndex is [regexp.Regexp.FindAllStringIndex].
func (r Regexp) FindAllStringIndex(s string, n int) [][]int { return r.on(s).FindAllStringIndex(s, n) }

// FindAllStringSubmatch is [regexp.Regexp.FindAllStringSubmatch].
func (r Regexp) FindAllStringSubmatch(s string, n int) [][]string {
	return r.on(s).FindAllStringSubmatch(s, n)
}

// FindAllStringSubmatchIndex is [regexp.Regexp.FindAllStringSubmatchIndex].
func (r Regexp) FindAllStringSubmatchIndex(s string, n int) [][]int {
	return r.on(s).FindAllStringSubmatchIndex(s, n)
}

// ReplaceAllStringFunc is [regexp.Regexp.ReplaceAllStringFunc].
func (r Regexp) ReplaceAllStringFunc(s string, with func(string) string) string {
	return r.on(s).ReplaceAllStringFunc(s, with)
}

// Split is [regexp.Regexp.Split].
func (r Regexp) Split(s string, n int) []string { return r.on(s).Split(s, n) }
