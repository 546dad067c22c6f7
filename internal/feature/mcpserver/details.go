package mcpserver

import (
	"time"
	"unicode/utf8"

	"github.com/lorebot/lorebot/memory"
)

// These bound a message's details to about 2,000 characters.
const (
	mostFiles    = 5
	mostForwards = 2
	mostPreviews = 2
)

type details struct {
	Title    string    `json:"thread_title,omitempty" jsonschema:"set if this is the title of a thread, and no message"`
	Files    []string  `json:"files,omitempty"`
	Forwards []forward `json:"forwards,omitempty" jsonschema:"what the author passed on; these are not their own words"`
	Previews []string  `json:"link_previews,omitempty"`
}

type forward struct {
	From string `json:"from,omitempty"`
	Date string `json:"date,omitempty"`
	Text string `json:"text"`
}

// detailsOf returns the first few details of each sort. Excerpt shortens each forward in turn.
func detailsOf(d *memory.Details, excerpt func(string) string) *details {
	if d == nil {
		return nil
	}
	shown := details{Title: clip(d.Title, longestName)}
	for _, name := range d.Files[:min(len(d.Files), mostFiles)] {
		shown.Files = append(shown.Files, clip(name, longestName))
	}
	for _, f := range d.Forwards[:min(len(d.Forwards), mostForwards)] {
		next := forward{From: clip(f.From, longestName), Text: excerpt(f.Text)}
		if !f.Time.IsZero() {
			next.Date = f.Time.Format(time.DateOnly)
		}
		shown.Forwards = append(shown.Forwards, next)
	}
	for _, text := range d.Previews[:min(len(d.Previews), mostPreviews)] {
		shown.Previews = append(shown.Previews, clip(text, longestDetail/2))
	}
	return &shown
}

// readMessage returns as much of a message as is read at a time, from one character on. The
// count runs through its own text and then its forwards. Next is where the rest starts, or 0.
// Memory counts from_character in the same way when it reads for Lorebot's own model.
func readMessage(f memory.Finding, from int) (shown message, next int) {
	from, length, passed := max(from, 0), longestPassage, 0
	if f.Details != nil {
		length = longestPassage * 2 / 3 // to leave room for the rest of them
	}
	part := func(text string) string {
		characters, start := []rune(text), from-passed
		passed += utf8.RuneCountInString(text)
		within := func(at int) int { return min(max(at, 0), len(characters)) }
		return visible(string(characters[within(start):within(start+length)]))
	}
	shown = messageOf(f)
	shown.Excerpt = part(f.Text)
	if shown.Details = detailsOf(f.Details, part); passed > from+length {
		next = from + length
	}
	return shown, next
}
