// Package decisionlog writes the ledger out for readers outside the chat: as one
// Markdown page, as a folder of decision records, as JSON, or as a web page.
//
// No format holds the time of its writing, so one that is kept in a repository changes
// only when the ledger does, or when an entry lapses or becomes overdue.
package decisionlog

import (
	"cmp"
	"encoding/json"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/lorebot/lorebot/internal/feature/view"
	"github.com/lorebot/lorebot/internal/text/markdown"
	"github.com/lorebot/lorebot/memory"
	"github.com/lorebot/lorebot/storage"
)

const dayLayout = "2 Jan 2006"

// Log is the entries of some channels, ready to be written in any format.
type Log struct {
	entries []entry // newest first
	today   string  // as YYYY-MM-DD; what was due before it is overdue
}

// entry is a ledger entry whose links are safe to follow.
type entry struct {
	memory.Entry
	// NoReasonGiven marks a decision that nobody explained.
	NoReasonGiven bool `json:"no_reason_given,omitempty"`
}

// New returns the log of a listing's entries.
func New(listing memory.Listing) Log {
	log := Log{make([]entry, len(listing.Entries)), listing.Today}
	for i, e := range listing.Entries {
		log.entries[i] = entry{withWebLinks(e), e.Kind == storage.Decision && e.Reason == ""}
	}
	return log
}

// WriteJSON writes every entry, with its text exactly as it is stored.
func (l Log) WriteJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(struct {
		Entries []entry `json:"entries"`
	}{l.entries})
}

// Tally counts the decisions, as in "7 decisions in 3 channels, 1 of them replaced, 2 withdrawn".
func (l Log) Tally() string {
	decisions := l.decisions()
	if len(decisions) == 0 {
		return "No decisions yet"
	}
	tally := view.Count(len(decisions), "decision", "decisions") + " in " + view.Count(len(channelsOf(decisions)), "channel", "channels")
	counts := map[memory.Status]int{}
	for _, e := range decisions {
		counts[e.Status]++
	}
	ofThem := "of them "
	for _, status := range []memory.Status{memory.Replaced, memory.Withdrawn, memory.Lapsed} {
		if words := ofThem + string(status); counts[status] > 0 {
			tally, ofThem = tally+", "+view.Count(counts[status], words, words), ""
		}
	}
	return tally
}

func (l Log) decisions() []entry { return l.ofKind(storage.Decision) }

func (l Log) ofKind(kind memory.Kind) []entry {
	return slices.DeleteFunc(slices.Clone(l.entries), func(e entry) bool { return e.Kind != kind })
}

// detail is a fact about an entry that every format shows under one label. Its text is plain.
type detail struct{ Label, Text string }

const outcomeLabel = "Outcome"

// Details returns those that an entry has, besides its reasons.
func (e entry) Details() []detail {
	var proposer string
	if e.Proposal != nil {
		proposer = e.Proposal.Author
	}
	due := dueDay(e.Due)
	if view.IsPutOff(e.Entry, view.Highlights(e.Entry)...) {
		due = "put off"
	}
	return slices.DeleteFunc([]detail{
		{"Proposed by", proposer}, {"Agreed by", strings.Join(view.AgreedBy(e.Entry), ", ")},
		{outcomeLabel, e.Outcome}, {"Owner", e.Owner}, {"Due", due}, {"Until", dueDay(e.Until)},
	}, func(d detail) bool { return line(d.Text) == "" })
}

// Whys returns the text of each of an entry's reasons.
func (e entry) Whys() (texts []string) {
	for _, reason := range e.Reasons {
		texts = append(texts, reason.Text)
	}
	if texts == nil && e.Reason != "" {
		return []string{e.Reason}
	}
	return texts
}

// section is the entries of one kind.
type section struct {
	Title   string
	Entries []entry
}

// rest returns the sections besides the decisions, without the empty ones.
func (l Log) rest() []section {
	var sections []section
	for _, kind := range memory.Kinds() {
		if entries := l.ofKind(kind); kind != storage.Decision && len(entries) > 0 {
			heading := strings.ReplaceAll(memory.Heading(kind), "_", " ")
			sections = append(sections, section{heading[:1] + strings.ToLower(heading[1:]), entries})
		}
	}
	return sections
}

// channel is a channel as readers know it. Two can have one name.
type channel struct{ ID, Name string }

func channelOf(source memory.Source) channel {
	id, _, _ := strings.Cut(source.Conversation, "/")
	if name := line(source.Channel); name != "" {
		return channel{id, "#" + name}
	}
	return channel{id, line(id)}
}

func channelsOf(entries []entry) []channel {
	channels := make([]channel, len(entries))
	for i, e := range entries {
		channels[i] = channelOf(e.Source)
	}
	slices.SortFunc(channels, func(a, b channel) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID)) })
	return slices.Compact(channels)
}

// dueDay spells a due date or an end date as other dates are, and returns "" for none.
func dueDay(due string) string {
	day, err := time.Parse(time.DateOnly, due)
	if err != nil {
		return ""
	}
	return day.Format(dayLayout)
}

// line returns chat text on one line, without the characters that could drive a
// terminal or reorder what stands around it.
func line(text string) string {
	return markdown.Printable(strings.Join(strings.Fields(text), " "))
}
