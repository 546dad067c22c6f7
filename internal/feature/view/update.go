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

// UpdateKind is why an entry is in the news.
type UpdateKind uint8

// The kinds of update.
const (
	Made      UpdateKind = iota + 1
	Changed              // it got another wording, owner or date
	Replaced             // by an entry that is not in the same news
	Withdrawn            // or dropped
	Lapsed
	Resolved
	Reopened
	DueSoon
	Overdue
	StillOpen // a problem that was told before
)

// Update is one entry in the news.
type Update struct {
	What  UpdateKind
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

// inSection shows an update under the heading of its section, which says what happened.
func (u Update) inSection() string {
	switch u.What {
	case Changed, Replaced:
		return u.standalone()
	case DueSoon, Overdue, StillOpen: // These come again and again, and so take one line.
		open := memory.Entry{Owner: u.Entry.Owner, Due: u.Entry.Due}
		return "- " + id(u.Entry.ID) + " " + shortText(u.Entry) + " — " + joinPresent(" · ", particulars(open), cite(u.Entry.Source))
	default:
		return u.withLabel("")
	}
}

// standalone shows an update under no heading, so it says itself what happened.
func (u Update) standalone() string { return u.withLabel("*(" + u.label(u.event()) + ")*") }

// withLabel shows an update as a list item, whose link is to its event.
func (u Update) withLabel(label string) string {
	entry, event := u.Entry, u.event()
	first := joinPresent(" ", id(entry.ID), label, markdown.Escape(entry.Text))
	details := []string{reason(entry), labelled("Why "+strings.ToLower(event.What)+": ", event.Why()), outcome(entry)}
	if u.What == Changed {
		details[1] = labelled("Why the change: ", event.Why())
	}
	if u.What != Made && entry.Kind != storage.Decision { // Its reason is old news.
		details[0] = ""
	}
	if u.What == Made && entry.Kind == storage.Decision {
		details = append(details, people(entry))
	}
	if entry.Status == memory.Standing || entry.Status == memory.Lapsed {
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
