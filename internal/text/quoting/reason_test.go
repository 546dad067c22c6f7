package quoting

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

func TestTheHintPassesOverNoReasonMarker(t *testing.T) {
	// The words come from the pattern itself, so that a new marker needs a hint.
	pieces := regexp.MustCompile(`[a-z]+(?: [a-z]+)?`).FindAllString(reasonMarkerPattern, -1)
	pieces = append(pieces, strings.Fields("AS So b/c bc ſo ' , ; : - – — ( [ \x01")...)
	spaces := []string{"", " ", " ", " ", " ", "\u00a0"}
	random, matches := rand.New(rand.NewPCG(1, 2)), 0
	piece := func() string { return pieces[random.IntN(len(pieces))] + spaces[random.IntN(len(spaces))] }
	for range 20_000 {
		text := piece() + piece() + piece()
		if reasonMarker.MatchString(text) {
			if matches++; reasonMarkers(text) == nil {
				t.Fatalf("the hint misses %q", text)
			}
		}
	}
	if matches < 1000 {
		t.Errorf("only %d texts had a marker, which shows little", matches)
	}
}
