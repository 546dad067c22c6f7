package ledger

import (
	"fmt"
	"strings"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/memory/internal/sliceutil"
	"github.com/lorebot/lorebot/memory/internal/teamtime"
	"github.com/lorebot/lorebot/memory/internal/transcript"
	"github.com/lorebot/lorebot/storage"
)

// Line returns an entry as a prompt line. A decision and its reason are one line, so
// a prompt holds both or neither. Place is such as " in #infra", or empty.
func Line(entry storage.Entry, speakers *transcript.Speakers, clock teamtime.Clock, place string) string {
	statement, line := Statement(entry), newLine(entry, clock.Today())
	fmt.Fprintf(line, ", %s, %s%s: %s", speakers.Name(statement.By), clock.Date(statement.At), place, transcript.OneLine(entry.Wording().Text))
	if line.add("reason:", Reason(entry)); !entry.Has(storage.Explained) && entry.Kind == storage.Decision {
		line.WriteString(" (no reason given)")
	}
	if proposal, ok := entry.Latest(storage.Proposed); ok && proposal.By.ID != statement.By.ID {
		line.add("proposed by", speakers.Name(proposal.By))
	}
	line.add("agreed by", agreedBy(entry, speakers))
	line.addState(entry)
	if change, ok := entry.Latest(storage.ChangeExplained); ok {
		line.add("changed "+clock.Date(change.At)+" because:", joinTexts(NotesExplaining(entry, change.About)))
	}
	return line.String() + "\n"
}

// agreedBy names the first few who agreed to an entry, and any reaction by which people did.
func agreedBy(entry storage.Entry, speakers *transcript.Speakers) string {
	const mostNames = 4
	var names []string
	for _, note := range Notes(entry, storage.Agreed) {
		name := reactionName(note)
		if name == "" {
			name = speakers.Name(note.By)
		}
		names = sliceutil.Union(names, []string{name})
	}
	if more := len(names) - mostNames; more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:mostNames], ", "), more)
	}
	return strings.Join(names, ", ")
}

// ShortLine returns what it takes to recognise an entry and change it, for a prompt that has
// to show many. That is the start of its reasons, and of its people only its owner.
// Its status is that on a day, such as "2026-03-02".
func ShortLine(entry storage.Entry, clock teamtime.Clock, day string) string {
	const reasonTokens = 12
	line := newLine(entry, day)
	fmt.Fprintf(line, ", %s: %s", clock.Date(entry.Time()), transcript.OneLine(entry.Wording().Text))
	line.add("reason:", transcript.Clip(Reason(entry), reasonTokens))
	for _, note := range Notes(entry, storage.Agreed) {
		line.add("agreed by", reactionName(note))
	}
	line.addState(entry)
	return line.String() + "\n"
}

// promptLine is an entry's line, as far as it has been written.
type promptLine struct{ strings.Builder }

// newLine starts a line with an entry's label, its status unless it stands, and its kind.
func newLine(entry storage.Entry, day string) *promptLine {
	line := new(promptLine)
	fmt.Fprintf(line, "[%s] ", entry.Label())
	if status := StatusOn(entry, day); status != Standing {
		line.WriteString(string(status) + " ")
	}
	line.WriteString(KindName(entry.Kind))
	return line
}

// add writes a detail in brackets, unless it has no text.
func (l *promptLine) add(label, text string) {
	if text != "" {
		l.WriteString(" (" + label + " " + transcript.OneLine(text) + ")")
	}
}

// addState writes an entry's owner, dates and outcome.
func (l *promptLine) addState(entry storage.Entry) {
	owner, _ := entry.Latest(storage.Assigned)
	l.add("owner:", transcript.PlainName(owner.Text))
	due, scheduled := entry.Latest(storage.Scheduled)
	if l.add("due", due.Text); scheduled && due.Text == "" {
		l.WriteString(" (put off)")
	}
	until, _ := entry.Latest(storage.Limited)
	l.add("until", until.Text)
	if ending, ended := entry.Ending(); ended {
		l.add("outcome:", ending.Text)
	}
}

// reactionName names the reaction by which people agreed, or returns "" if they did in words.
func reactionName(agreement storage.Note) string {
	if agreement.Reaction == "" {
		return ""
	}
	return "the reaction :" + transcript.Emoji(chat.Emoji(agreement.Reaction)) + ":"
}
