package decisionlog

import (
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/lorebot/lorebot/internal/test/story"
	"github.com/lorebot/lorebot/memory"
	"github.com/lorebot/lorebot/storage"
)

func TestChatTextAddsNothingButItsStyleToThePage(t *testing.T) {
	styleTag := regexp.MustCompile(`^</?(s|code|small)>$`)
	tags := func(text string) []string {
		page := written(t, logOf(saying(text, "https://chat.test/ops")).WriteHTML)
		return slices.DeleteFunc(regexp.MustCompile(`<[^>]*>?`).FindAllString(page, -1), styleTag.MatchString)
	}
	plain := tags("plain")
	for _, text := range markup {
		if !slices.Equal(tags(text), plain) {
			t.Errorf("%q changes the page's markup", text)
		}
	}
}

func TestNamesakesAreToldApartInTheFilter(t *testing.T) {
	entries := team()
	entries[0].Source.Conversation = "discord:7/8"
	page := written(t, logOf(entries).WriteHTML)
	for _, want := range []string{`"discord:7">#ops (discord:7)<`, `"slack:C-ops">#ops (slack:C-ops)<`, `"slack:C-design">#design<`} {
		if !strings.Contains(page, want) {
			t.Errorf("the page lacks %s", want)
		}
	}
}

// Each field is set in turn, so a new one fails here until the page shows it.
func TestThePageShowsEveryFieldOfAnEntry(t *testing.T) {
	other := said("Cleo", "ops", 9)
	values := map[string]any{
		"ID": "G2", "Kind": storage.Problem, "Text": "Other", "Status": memory.Lapsed, "Source": other,
		"Reason": "it is cheap", "ReasonSource": &other, "Owner": "Cleo", "Due": "2026-05-01", "Until": "2026-05-01", "Outcome": "A fuse",
		"Reasons": []memory.Reason{{Text: "it is cheap"}}, "Proposal": &other, "Agreements": []memory.Agreement{{Source: other}},
		"Changes": []memory.Change{{Kind: memory.ChangeWording, Source: other}}, "ReplacedBy": "G3", "Replaces": []string{"D2"},
		"Ended": &other, "CorrectedBy": &other, "Confirmations": []memory.Source{other}, "Quoted": true, "Manual": true,
	}
	notShown := []string{
		"Section",     // is Kind
		"OwnerID",     // only groups the open tasks
		"Changed",     // is the date of one of its sources
		"Preference",  // is shown as the fact that it is stored as
		"Provisional", // is never exported
	}
	pageOf := func(e memory.Entry) string { return written(t, logOf(append(team(), e)).WriteHTML) }
	plain := memory.Entry{ID: "G1", Kind: storage.Goal, Text: "Ship", Status: memory.Resolved, Source: said("Ana", "ops", 1)}
	for field := range reflect.TypeFor[memory.Entry]().Fields() {
		changed := plain
		if value, ok := values[field.Name]; ok {
			reflect.ValueOf(&changed).Elem().FieldByIndex(field.Index).Set(reflect.ValueOf(value))
		}
		if pageOf(changed) == pageOf(plain) && !slices.Contains(notShown, field.Name) {
			t.Errorf("the page does not show %s", field.Name)
		}
	}
}

func TestACardNamesFilesAndReactions(t *testing.T) {
	e := team()[0]
	e.ReasonSource.File, e.ReasonSource.Place = "costs.pdf", "page 3"
	e.Agreements = []memory.Agreement{{Source: e.Source, Reaction: "+1::skin-tone-3"}, {Source: e.Source, Reaction: "ship_it"}, {Source: said("_ana_", "ops", 41)}}
	story.WantText(t, tagsAndAddresses.ReplaceAllString(written(t, logOf([]memory.Entry{e}).WriteHTML), ""),
		"Reason given by Ben, costs.pdf, page 3, 9 Apr 2026", "Agreed by the 👍 reaction, the ship it reaction, _ana_")
}
