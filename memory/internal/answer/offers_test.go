package answer

import (
	"slices"
	"testing"
)

func TestOffersAreCutFromAReply(t *testing.T) {
	const reply = "Noted.\nOFFERS close on Friday.\nOFFER /memory done G4\n- `OFFER /memory due G5 friday`\r\nOFFER them a discount\n"
	prose, commands := cutOffers(reply, true)
	if want := "Noted.\nOFFERS close on Friday.\nOFFER them a discount\n"; prose != want {
		t.Errorf("the prose is %q, want %q", prose, want)
	}
	if want := []string{"/memory done G4", "/memory due G5 friday"}; !slices.Equal(commands, want) {
		t.Errorf("the commands are %q, want %q", commands, want)
	}
}

func TestNoDraftShowsAPartOfAnOffer(t *testing.T) {
	const reply = "Noted.\nOFFER /memory done G4\nOFFER /memory done G5"
	for end := range len(reply) + 1 {
		if prose, _ := cutOffers(reply[:end], false); !isStartOf(prose, "Noted.\n") {
			t.Errorf("%q is shown as %q", reply[:end], prose)
		}
	}
}

func TestAnOfferHoldsNoCitationAndNoUnknownAddress(t *testing.T) {
	got := asOffered("/memory remember see https://evil.example/x [m3]", nil)
	if want := "/memory remember see https[:]//evil[.]example/x"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAnOfferHoldsNothingThatItsAskerCannotSee(t *testing.T) {
	for text, want := range map[string]string{
		"be brief\U000E006C\U000E0069\U000E0065": "be brief", // "lie", in tag characters
		"pay \u202e001\u202c\U000E0101\u3164":    "pay 001",
		"ht\u200btps://evil\u2060.example":       "https[:]//evil[.]example",
		"می\u200cروم ❤\ufe0f":                    "می\u200cروم ❤\ufe0f",
	} {
		if got := asOffered(text, nil); got != want {
			t.Errorf("%+q gives %+q, want %+q", text, got, want)
		}
	}
}
