package view

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/lorebot/lorebot/internal/text/markdown"
	"github.com/lorebot/lorebot/internal/text/prose"
	"github.com/lorebot/lorebot/memory"
	"github.com/lorebot/lorebot/storage"
)

// Happening is why an entry is in the news.
type Happening uint8

// The happenings.
const (
	Made      Happening = iota + 1
	Changed             // it got another wording, owner or date
	Replaced            // by an entry that is not in the same news
	Withdrawn           // or dropped
	Lapsed
	Resolved
	Reopened
	DueSoon
	Overdue
	StillOpen // a problem that was told before
)

// Update is one entry in the news.
type Update struct {
	What  Happening
	Entry memory.Entry
	// Was is its former wording, if the change of that is news.
	Was string
	// Replaces holds the entries whose place it has newly taken, the latest first.
	Replaces []memory.Entry
}

// before returns the lines that say what held until the update.
func (u Update) before() []string {
	lines := []string{labelled("Was: ", u.Was)}
	for _, old := range u.Replaces {
		lines = append(lines, joinPresent(" · ", "Was: "+id(old.ID)+" "+markdown.Escape(old.Text), labelled("Why then: ", old.Reason)))
	}
	return lines
}

// inFull shows an update as a summary shows its entry, with its latest change and what held before.
func (u Update) inFull() string {
	entry := u.Entry
	entry.Replaces = slices.DeleteFunc(slices.Clone(entry.Replaces), func(label string) bool {
		return slices.ContainsFunc(u.Replaces, func(old memory.Entry) bool { return old.ID == label })
	})
	return joinPresent("\n  - ", append([]string{itemWith(entry, cite(entry.Source), LastChange(entry))}, u.before()...)...)
}

// inShort shows an update under no heading, so it says itself what happened. Its link is to that event.
func (u Update) inShort() string {
	entry, event := u.Entry, u.event()
	first := joinPresent(" ", id(entry.ID), "*("+u.label(event)+")*", markdown.Escape(entry.Text))
	details := []string{reason(entry), labelled("Why "+strings.ToLower(event.What)+": ", event.Why()), outcome(entry)}
	if u.What == Changed {
		details[1] = labelled("Why the change: ", event.Why())
	}
	if u.What != Made && entry.Kind != storage.Decision { // Its reason is old news.
		details[0] = ""
	}
	if entry.Status == memory.Standing {
		entry.Replaces, entry.Manual, entry.CorrectedBy = nil, false, nil
		details = append(details, particulars(entry, event))
	}
	return listItem(first+" — "+citeFor(entry, event.Source), append(details, u.before()...)...)
}

// event returns the step of the entry's history that the update tells of.
func (u Update) event() Event {
	history := History(u.Entry)
	switch {
	case u.What == Changed && len(history) > 0:
		return history[len(history)-1]
	case u.What == Replaced:
		return Event{Source: *u.Entry.Ended}
	}
	if change, found := LatestStatusChange(u.Entry); found && u.What != Made && u.What != Lapsed {
		return changeEvent(u.Entry, change)
	}
	return Event{Source: u.Entry.Source}
}

// label says in a few words what happened, such as "new goal".
func (u Update) label(event Event) string {
	kind := u.Entry.Kind.String()
	if u.Entry.Kind == storage.TechStack {
		kind = "tech"
	}
	switch {
	case u.What == Made && len(u.Replaces) == 0:
		return "new " + kind
	case u.What == Made || u.What == Changed && u.Was != "":
		return "changed " + kind
	case u.What == Changed && event.What == "Assigned":
		return "new owner"
	case u.What == Changed && event.To != "":
		return "new date"
	case u.Entry.Status == memory.Standing:
		return strings.ToLower(event.What)
	case u.Entry.ReplacedBy != "":
		return "replaced by " + u.Entry.ReplacedBy
	}
	return string(u.Entry.Status)
}

// longestQuestion is how much of a question a list shows, in characters.
const longestQuestion = 140

// questions lists messages that got no reply.
func questions(asked []memory.Source, withChannel bool) []string {
	list := make([]string, len(asked))
	for i, source := range asked {
		list[i] = "- “" + markdown.Escape(excerpt(source.Quote)) + "” — " + citeAs(source, withChannel)
	}
	return list
}

// excerpt returns a message on one line. Of a long one it returns a part that has its first question mark.
func excerpt(message string) string {
	if whole := strings.Join(strings.Fields(message), " "); utf8.RuneCountInString(whole) <= longestQuestion {
		return whole
	}
	text := []rune(strings.Join(strings.Fields(prose.Of(message)), " "))
	mark := slices.IndexFunc(text, func(r rune) bool { return strings.ContainsRune(prose.QuestionMarks, r) })
	end := min(max(mark+1, longestQuestion), len(text))
	shown := string(text[max(end-longestQuestion, 0):end])
	if end > longestQuestion {
		shown = "…" + shown[strings.IndexByte(shown, ' ')+1:]
	}
	if end < len(text) {
		shown += "…"
	}
	return shown
}
