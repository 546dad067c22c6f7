package storage

import (
	"testing"

	"github.com/lorebot/lorebot/chat"
)

func TestTasksFindsAnOldOneBehindAnyNumberOfOthers(t *testing.T) {
	f := newFixture(t)
	m := f.say(general.Main(), 1, "to do")
	task := func(kind Kind, notes ...Note) Entry {
		entry := f.newEntry(m, notes...)
		entry.Kind = kind
		return entry
	}
	assigned := func(owner chat.UserID, at int) Note {
		return Note{Act: Assigned, Origin: ByPerson, Text: "Ben", Owner: owner, At: minute(at)}
	}
	entries := []Entry{
		task(Goal, assigned("ben", 3), assigned("other", 2)),
		task(Problem, assigned("ben", 2)),
		task(Goal, assigned("ben", 2), assigned("other", 3)),
		task(Goal, assigned("ben", 2), personsNote(Resolved, "")),
		task(Decision, assigned("ben", 2)),
		task(Goal),
	}
	for range maxOfferedEntries {
		entries = append(entries, task(Goal, assigned("other", 9)))
	}
	succeeds(t, f.Commit(Change{Entries: entries}))
	found := must(f.Tasks([]chat.ChannelID{general}, func(id chat.UserID, _ string) bool { return id == "ben" }))
	equal(t, "the tasks", convert(found, func(e Entry) EntryID { return e.ID }), []EntryID{entries[0].ID, entries[1].ID})
}
