package view

import (
	"strings"
	"time"

	"github.com/lorebot/lorebot/internal/text/markdown"
	"github.com/lorebot/lorebot/memory"
)

// longestShortText is how much of an entry's text a one-line mention shows, in characters.
const longestShortText = 150

// notedWhenQuiet explains why a task that was just taken on is not listed yet.
const notedWhenQuiet = "I note what was said once its conversation has gone quiet."

// TasksHeading opens a list of some open tasks. Owner is a name, or empty for the
// reader. Today is the present in the reader's time zone.
func TasksHeading(owner string, tasks []memory.Entry, today time.Time) string {
	switch {
	case len(tasks) == 0 && owner == "":
		return "You have no open tasks. A goal or a problem becomes yours when you take it on in chat, " +
			"when someone gives it to you there, or with `/memory assign ID me`. " + notedWhenQuiet
	case len(tasks) == 0:
		return "I can show no open tasks of " + markdown.Escape(owner) + ". A goal or a problem becomes theirs when they take it on in chat, " +
			"when someone gives it to them there, or with `/memory assign ID @PERSON`. " + notedWhenQuiet
	}
	heading := "**Your tasks**"
	if owner != "" {
		heading = "**Tasks of " + markdown.Escape(owner) + "**"
	}
	heading += ": " + number(len(tasks)) + " open"
	overdue := 0
	for _, task := range tasks {
		if isOverdueOn(task, today) {
			overdue++
		}
	}
	if overdue > 0 {
		heading += ", " + number(overdue) + " overdue"
	}
	return heading
}

// Task shows an open task as a list item of one line: its id, text and date, and where it was said.
func Task(task memory.Entry, today time.Time) string {
	var due string
	switch {
	case isOverdueOn(task, today):
		due = "**Overdue** since " + markdown.Escape(spellDay(task.Due))
	case task.Due == today.Format(time.DateOnly):
		due = "**Due today**"
	case task.Due != "":
		due = "Due " + markdown.Escape(spellDay(task.Due))
	}
	return "- " + id(task.ID) + " " + shortText(task) + " — " + joinPresent(" · ", due, citeAs(task.Source, true))
}

// Mention names an entry inside a sentence, by its id and its text.
func Mention(entry memory.Entry) string { return id(entry.ID) + " “" + shortText(entry) + "”" }

// Draft shows on one line all that an entry would say, if it were added.
func Draft(entry memory.Entry) string {
	entry.Manual = false
	return joinPresent(" · ", "“"+markdown.Escape(entry.Text)+"”", labelled("Why: ", entry.Reason), particulars(entry))
}

func isOverdueOn(task memory.Entry, today time.Time) bool {
	return task.Due != "" && task.Due < today.Format(time.DateOnly)
}

// shortText returns an entry's text as Markdown, cut short if it is long, and without a full stop.
func shortText(entry memory.Entry) string {
	text := strings.TrimSuffix(entry.Text, ".")
	if runes := []rune(text); len(runes) > longestShortText {
		text = strings.TrimSpace(string(runes[:longestShortText])) + "…"
	}
	return markdown.Escape(text)
}
