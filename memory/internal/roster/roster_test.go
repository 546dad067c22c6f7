package roster

import (
	"testing"

	"github.com/lorebot/lorebot/chat"
)

func TestANameIdentifiesOnlyThePersonWhoAloneGoesByIt(t *testing.T) {
	people := New(
		chat.Author{ID: "ana", Name: "Ana Ruiz"}, chat.Author{ID: "ana", Name: "Ana Vidal"}, chat.Author{ID: "anand", Name: "Anand"},
		chat.Author{ID: "ben", Name: "Ben"}, chat.Author{ID: "li", Name: "Ben Li"},
		chat.Author{ID: "ci", Name: "Deploy", Role: chat.Bot}, chat.Author{ID: "owl", Name: "🦉"},
	)
	for name, want := range map[string]chat.UserID{
		"Ana": "ana", "@ana vidal": "ana", "Ana Ruiz": "ana", "Ben Li": "li",
		"Ben": "", "An": "", "Ruiz": "", "Ana Li": "", "Deploy": "", "": "",
	} {
		if got := people.Identify(name); got != want {
			t.Errorf("%q is %q, want %q", name, got, want)
		}
	}
	if got := people.Closest("ben"); len(got) != 1 || got[0].ID != "ben" {
		t.Errorf("the closest to Ben are %v", got)
	}
}
