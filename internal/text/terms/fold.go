package terms

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// fold returns s without what tells spellings of one word apart: accents, width and case.
func fold(s string) string { return foldCase(foldMarks(s)) }

// foldMarks returns s in NFKC without accents or invisible characters. It keeps
// case, which still has to show the parts of a camel-case name.
func foldMarks(s string) string {
	if isASCII(s) {
		return s
	}
	// Symbols go first, or "Acme™" would become the word "AcmeTM".
	s = strings.Map(func(r rune) rune {
		if unicode.Is(unicode.So, r) {
			return ' '
		}
		return r
	}, s)
	var base rune
	return norm.NFC.String(strings.Map(func(r rune) rune {
		switch {
		case unicode.In(r, unicode.Cf, unicode.Me, unicode.Variation_Selector):
			return -1
		case unicode.Is(unicode.Mn, r):
			if isAccent(base, r) {
				return -1
			}
			return r
		}
		base = r
		return plainForm(r)
	}, norm.NFKD.String(s)))
}

// isAccent reports whether people may leave the mark off base and mean the same
// word. In Indic scripts, Thai and kana, and in the Cyrillic й, they may not.
func isAccent(base, mark rune) bool {
	if unicode.Is(unicode.Cyrillic, base) {
		const breve = '\u0306'
		return mark != breve
	}
	return !unicode.IsLetter(base) && !unicode.IsMark(base) ||
		unicode.In(base, unicode.Latin, unicode.Greek, unicode.Arabic, unicode.Hebrew)
}

// plainForm maps the characters that Unicode does not decompose to those typed for them.
func plainForm(r rune) rune {
	const fancy, plain = "’‘ʼ‐øØłŁđĐı", "'''-oOlLdDi"
	if i := strings.IndexRune(fancy, r); i >= 0 {
		return rune(plain[utf8.RuneCountInString(fancy[:i])])
	}
	return r
}

var ligatures = strings.NewReplacer("æ", "ae", "œ", "oe")

func foldCase(s string) string {
	if isASCII(s) {
		return strings.ToLower(s)
	}
	return ligatures.Replace(cases.Fold().String(s))
}

func isASCII(s string) bool {
	for i := range len(s) {
		if s[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}
