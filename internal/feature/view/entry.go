package view

import (
	"strings"

	"github.com/lorebot/lorebot/internal/text/markdown"
	"github.com/lorebot/lorebot/memory"
	"github.com/lorebot/lorebot/storage"
)

// Entry shows one entry as a list item: its id, its text and who said it when,
// and under that its reason and whatever else is known.
func Entry(entry memory.Entry) string { return item(entry, cite(entry.Source)) }

// item is [Entry] with a given citation.
func item(entry memory.Entry, citation string) string {
	events := Highlights(entry)
	var history []string
	for _, event := range events {
		history = append(history, markdown.Escape(event.Label())+" by "+citeFor(entry, event.Source)+labelled(": ", event.Why()))
	}
	return listItem(headline(entry)+" — "+citation, append([]string{reason(entry), people(entry), outcome(entry), particulars(entry, events...)}, history...)...)
}

// listItem leaves out the details that are empty.
func listItem(first string, details ...string) string {
	return joinPresent("\n  - ", append([]string{"- " + first}, details...)...)
}

// headline puts an entry's marks before its text, so that nobody acts on a
// replaced decision for having read only the start of the line.
func headline(entry memory.Entry) string {
	var marks string
	switch {
	case entry.Provisional:
		marks = "*(provisional)*"
	case entry.Status == memory.Replaced && entry.ReplacedBy != "":
		marks = id(entry.ID) + " *(replaced by " + entry.ReplacedBy + ")*"
	case entry.Status != "" && entry.Status != memory.Standing:
		marks = id(entry.ID) + " *(" + string(entry.Status) + ")*"
	default:
		marks = id(entry.ID)
	}
	return marks + " " + markdown.Escape(entry.Text)
}

func id(id string) string { return "`" + id + "`" }

// reason never lets a decision appear without its reason, or the lack of one.
func reason(entry memory.Entry) string {
	switch {
	case entry.Reason != "":
		return "Why: " + markdown.Escape(entry.Reason)
	case entry.Kind == storage.Decision:
		return "Why: *no reason given*"
	}
	return ""
}

func outcome(entry memory.Entry) string { return labelled("Outcome: ", entry.Outcome) }

// people says who proposed an entry, and the first few who agreed.
func people(entry memory.Entry) string {
	const mostNames = 4
	var proposer string
	if entry.Proposal != nil {
		proposer = entry.Proposal.Author
	}
	names := AgreedBy(entry)
	agreed := strings.Join(names, ", ")
	if more := len(names) - mostNames; more > 1 {
		agreed = strings.Join(names[:mostNames], ", ") + " and " + number(more) + " more"
	}
	return joinPresent(" · ", labelled("Proposed by ", proposer), labelled("Agreed by ", agreed))
}

// labelled returns plain text as Markdown after a label, or "" if there is no text.
func labelled(label, text string) string {
	if text == "" {
		return ""
	}
	return label + markdown.Escape(text)
}

func particulars(entry memory.Entry, shown ...Event) string {
	var parts []string
	if entry.Owner != "" {
		parts = append(parts, "Owner: "+markdown.Escape(entry.Owner))
	}
	if entry.Due != "" {
		parts = append(parts, "Due "+markdown.Escape(spellDay(entry.Due)))
	} else if IsPutOff(entry, shown...) {
		parts = append(parts, putOff)
	}
	if entry.Until != "" {
		parts = append(parts, "Until "+markdown.Escape(spellDay(entry.Until)))
	}
	if len(entry.Replaces) > 0 {
		parts = append(parts, "Replaces "+strings.Join(entry.Replaces, ", "))
	}
	if entry.Manual {
		parts = append(parts, "Added by hand")
	}
	if entry.CorrectedBy != nil {
		parts = append(parts, "Corrected by "+citeAs(*entry.CorrectedBy, false))
	}
	return strings.Join(parts, " · ")
}
