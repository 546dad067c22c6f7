package lazyregexp

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"
)

func TestItFindsWhatRegexpFinds(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	join := func(most int, pieces ...string) (text string) {
		for range 1 + random.IntN(most) {
			text += pieces[random.IntN(len(pieces))]
		}
		return text
	}
	matches := 0
	for range 2000 {
		pattern := join(5, "^", "$", `\b`, "(?i)", "(?m)", "|", "so", "K", "é", " ", "[,;]", "[^a]", `\p{So}`, `[é\x{FFFD}]`, `\w+`, "a?", "(as|so)", "(?:^ |a)+", "(?:k)*", "(?:^a|)")
		lazy, eager := New(pattern), regexp.MustCompile(pattern)
		for range 20 {
			text := join(5, "", "so", "SO", "ſo", "as", "a", "k", "\u212a", "é", "É", " ", ",", "\n", "\xff", "©")
			want := eager.FindAllStringSubmatchIndex(text, -1)
			if got := lazy.FindAllStringSubmatchIndex(text, -1); !slices.EqualFunc(got, want, slices.Equal) || lazy.MatchString(text) != (want != nil) {
				t.Fatalf("%q in %q: got %v, want %v", pattern, text, got, want)
			}
			matches += min(len(want), 1)
		}
	}
	if matches < 1000 {
		t.Errorf("only %d texts matched, which shows little", matches)
	}
}

func TestATextWithoutItsWordsCompilesNothing(t *testing.T) {
	r := New(`(?i)^we (?:chose|picked) \w+[,;]`)
	r.compiled = func() *regexp.Regexp {
		t.Fatal("the pattern was compiled")
		return nil
	}
	for _, text := range []string{"we took it,", "so we chose it,", "WE CHOSE it"} {
		if r.MatchString(text) || !slices.Equal(r.Split(text, -1), []string{text}) || r.ReplaceAllStringFunc(text, strings.ToUpper) != text {
			t.Errorf("%q matched", text)
		}
	}
}

func TestFoldJoinsTheLatinLettersThatRegexpJoins(t *testing.T) {
	for r := range rune(0x250) {
		if other := unicode.SimpleFold(r); fold(string(r)) != fold(string(other)) {
			t.Errorf("%q and %q fold differently", r, other)
		}
	}
}
