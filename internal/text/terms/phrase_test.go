package terms

import "testing"

func TestAPhraseIsItsWholeWordsInOrder(t *testing.T) {
	for _, test := range []struct {
		phrase, text string
		want         bool
	}{
		{"rate limit", "Raise the Rate-Limit, please", true},
		{"rate limit", "the limit on the rate", false},
		{"rate limit", "we are rate limited", false},
		{"rate limit", "an accurate limit", false},
		{"out of stock", "out in stock", false},
		{"cafe creme", "un CAFÉ\ncrème", true},
		{"0.8.2", "fixed in 0.8.2.", true},
		{"0.8.2", "fixed in 0.8.20", false},
		{"京都", "東京都に行く", true},
		{"京都", "都と京", false},
		{"aa b", "aaa aa, b", true},
		{"rate limit", "rate, rate: limit", true},
		{"v2 京都", "v2京都", true},
		{"rate", "the rate", true},
		{"…", "anything", true},
	} {
		if got := NewPhrase(test.phrase).IsIn(test.text); got != test.want {
			t.Errorf("%q in %q: got %t", test.phrase, test.text, got)
		}
	}
}
