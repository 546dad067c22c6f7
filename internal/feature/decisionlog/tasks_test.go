package decisionlog

import (
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/memory"
	"github.com/lorebot/lorebot/storage"
)

func TestOpenTasksGoByOwnerWithTheOverdueFirst(t *testing.T) {
	task := func(id, name string, user chat.UserID, due string) memory.Entry {
		kind := map[byte]memory.Kind{'G': storage.Goal, 'P': storage.Problem, 'F': storage.Fact}[id[0]]
		return memory.Entry{ID: id, Kind: kind, Status: memory.Standing, Owner: name, OwnerID: user, Due: due, Source: said("Ana", "ops", 1)}
	}
	done := task("G1", "Ana", "U3", "2026-01-01")
	done.Status = memory.Resolved
	page := written(t, logOf([]memory.Entry{
		task("P12", "", "", ""),
		task("G11", "Sam", "U1", ""),
		task("G10", "Sam", "U2", "2026-04-10"), // a namesake's, and due today
		task("G9", "Sam", "U1", "2026-05-01"),
		task("P8", "Samuel", "U1", "2026-04-09"), // under a former name
		task("G7", "Sam", "", ""),
		task("G6", "design team", "", ""),
		task("G5", "Design team", "", ""),
		task("G4", "Zoë", "U4", "2026-02-01"),
		task("F3", "Ana", "U3", "2026-01-01"),
		done,
	}).WriteHTML)

	section := regexp.MustCompile(`(?s)<section id="tasks">.*?</section>`).FindString(page)
	var got []string
	for _, group := range strings.Split(section, `<div class="owner">`)[1:] {
		got = append(got, strings.Join(strings.Fields(strings.ReplaceAll(tagsAndAddresses.ReplaceAllString(group, ""), "#ops", "")), " "))
	}
	want := []string{
		"Sam U1 P8 Overdue, 9 Apr 2026 G9 Due 1 May 2026 G11",
		"Zoë G4 Overdue, 1 Feb 2026",
		"design team G6 G5",
		"Sam U2 G10 Due 10 Apr 2026",
		"Sam G7",
		"No owner P12",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
