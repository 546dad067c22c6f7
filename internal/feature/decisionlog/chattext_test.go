package decisionlog

import (
	"strings"
	"testing"
)

// spelled writes spans with their styles in brackets.
func spelled(spans []span) string {
	var b strings.Builder
	for _, s := range spans {
		text := s.Text
		switch {
		case s.IsCode:
			text = "code[" + text + "]"
		case s.IsEmojiName:
			text = "emoji[" + text + "]"
		}
		if s.IsStruck {
			text = "struck[" + text + "]"
		}
		b.WriteString(text)
	}
	return b.String()
}

func TestChatMarkupIsRemoved(t *testing.T) {
	for text, want := range map[string]string{
		"*bold* and _italic_, **both** ***ways***.":         "bold and italic, both ways.",
		"*Decision:* use _*Postgres*_ (*not* “_Redis_”)":    "Decision: use Postgres (not “Redis”)",
		"__do not__ tell ||the ending||":                    "do not tell the ending",
		"_keep max_age low_":                                "keep max_age low",
		"use ~Redis~ ~~`kafka` too~~ Postgres":              "use struck[Redis] struck[code[kafka]]struck[ too] Postgres",
		"run `rm *.tmp *` or ``a ` :tada: b``":              "run code[rm *.tmp *] or code[a ` :tada: b]",
		"see\n```go\nx := *p\ny := 1\n```\n":                "see code[x := *p y := 1]",
		"*see https://a.test/_x_/:tada:/*y*/z*":             "see https://a.test/_x_/:tada:/*y*/z",
		"[the plan](https://a.test/p)":                      "the plan (https://a.test/p)",
		":tada: done!:+1::skin-tone-3::100: *:warning: no*": "🎉 done!👍💯 ⚠️ no",
		"ship :party_parrot::lgtm:":                         "ship emoji[party parrot]emoji[lgtm]",
		" \x1b *a*\u202e \t\n b ":                           "a b",
	} {
		if got := spelled(withoutMarkup(text)); got != want {
			t.Errorf("%q\n is %q\nnot %q", text, got, want)
		}
	}
}

func TestWhatOnlyLooksLikeMarkupStays(t *testing.T) {
	for _, text := range []string{
		"2*3*4 and 2 * 3 * 4", "0 */5 * * *", "*.go,*.md and /api/*/users/*", "SELECT count(*), max(*) FROM t", "*args and **kwargs",
		"snake_case_name, _private and __init__.py", "~5 days or ~10, ~5-~10", "~/a and ~/b~", "a || b || c", "*unclosed", "one ` tick", "****",
		"10:30:45 and :30:", "cache:key:7, user:{id}:lock: and fe80::1:", "std::vector::size", "[x](javascript:alert(1))", "<b>&amp;</b>", `C:\_a_\b`,
		"*one\ntwo*",
	} {
		if got := spelled(withoutMarkup(text)); got != line(text) {
			t.Errorf("%q became %q", text, got)
		}
	}
}
