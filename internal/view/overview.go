package view

import (
	"strings"

	"github.com/lorebot/lorebot/internal/markdown"
	"github.com/lorebot/lorebot/memory"
)

// Overview shows a conversation's memory, as /summary does.
func Overview(o memory.Overview) string {
	var d document
	d.add(title(o))
	if len(o.Entries) == 0 && len(o.Recaps) == 0 {
		d.add(emptiness(o))
	}
	for _, kind := range memory.Kinds() {
		var list []string
		for _, entry := range o.Entries {
			if entry.Kind == kind {
				list = append(list, Entry(entry))
			}
		}
		d.section(memory.Heading(kind), list)
	}
	d.section("RECAP", recaps(o.Recaps))
	d.add(footnote(o))
	return d.String()
}

func title(o memory.Overview) string {
	place := "this conversation"
	if o.Channel != "" {
		place = markdown.Escape("#" + o.Channel)
	}
	if o.Thread {
		place = "a thread in " + place
	}
	title := "**Memory of " + place + "**"
	if !o.Since.IsZero() {
		title += " since " + strings.TrimSuffix(o.Since.Format(dayLayout+", 15:04"), ", 00:00")
	}
	return title
}

func emptiness(o memory.Overview) string {
	switch {
	case !o.Since.IsZero():
		return "Nothing has changed since then."
	case o.Omitted > 0:
		return "Nothing to show at this level."
	case o.Messages == 0:
		return "Nothing has been said here yet. As people talk, I note their goals, decisions, constraints and problems."
	}
	return "No goal, decision, constraint or problem has come up yet. To add one yourself: `/memory remember TEXT`."
}

func recaps(recaps []memory.Recap) []string {
	list := make([]string, len(recaps))
	for i, recap := range recaps {
		label := days(recap.From, recap.To)
		if recap.Thread {
			label = "Thread, " + label
		}
		list[i] = "- " + markdown.Link(label, recap.Link) + ": " + markdown.Escape(recap.Text)
	}
	return list
}

// footnote says how far the overview can be trusted, and what it leaves out.
func footnote(o memory.Overview) string {
	var notes []string
	switch {
	case o.Uncompacted > 0:
		notes = append(notes, Count(o.Messages, "message", "messages")+", "+number(o.Uncompacted)+" not compacted yet.")
	case o.Messages > 0:
		notes = append(notes, Count(o.Messages, "message", "messages")+", all compacted.")
	}
	if o.Omitted > 0 {
		notes = append(notes, Count(o.Omitted, "more entry is", "more entries are")+" in `/summary full`.")
	}
	if o.Quoting {
		notes = append(notes, "Quoting without a model.")
	}
	if o.Paused {
		notes = append(notes, "Recording is paused; `/memory resume` starts it again.")
	}
	if len(notes) == 0 {
		return ""
	}
	return "*" + strings.Join(notes, " ") + "*"
}
