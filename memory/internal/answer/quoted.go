package answer

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/lorebot/lorebot/internal/text/markdown"
	"github.com/lorebot/lorebot/memory/internal/evidence"
	"github.com/lorebot/lorebot/memory/internal/ledger"
	"github.com/lorebot/lorebot/memory/internal/recall"
	"github.com/lorebot/lorebot/memory/internal/termset"
	"github.com/lorebot/lorebot/memory/internal/transcript"
	"github.com/lorebot/lorebot/storage"
)

// quoteList is a quoted answer in the making.
type quoteList struct {
	markdown, text []string // a line of each for each quote
	sources        []evidence.Source
	basis          storage.Basis
}

func (l *quoteList) add(bullet, label, text string, source evidence.Source, basis storage.Basis) {
	if label != "" {
		bullet += "**" + label + "** "
	}
	l.addMarked(bullet+markdown.Escape(text), strings.TrimSpace(label+" "+text), source, basis)
}

func (l *quoteList) addMarked(marked, text string, source evidence.Source, basis storage.Basis) {
	l.markdown, l.text = append(l.markdown, marked+" — "+source.Markdown()), append(l.text, text)
	l.sources, l.basis = append(l.sources, source), evidence.Join(l.basis, basis)
}

// quote answers with the entries and messages that match a question best, and a note
// that says why no model wrote the answer.
func (in *inquiry) quote(ctx context.Context, why string) (Answer, error) {
	a := in.answerer
	found, err := in.retrieve(ctx)
	if err != nil {
		return Answer{}, err
	}
	topic := topicOf(found.query)
	chosen, err := a.chooseQuotes(found, topic)
	if err != nil {
		return Answer{}, err
	}
	list, sources := quoteList{basis: basisOfQuestion(found.asked)}, a.sources(found)
	// Files come first if the question plainly means some, and otherwise after the talk.
	meant := in.meantFiles(found, chosen)
	fromFiles := in.chooseFileQuotes(found, topic, meant)
	if len(meant) > 0 {
		in.quoteFiles(&list, sources, fromFiles, topic)
	}
	for _, entry := range chosen.entries {
		text, err := a.entryText(entry)
		if err != nil {
			return Answer{}, err
		}
		list.add("- ", entry.Label(), text, sources.OfEntry(entry), evidence.OfEntry(entry).Basis)
	}
	for _, message := range chosen.said {
		if err := a.quoteExchange(&list, sources, message, topic); err != nil {
			return Answer{}, err
		}
	}
	if len(meant) == 0 {
		in.quoteFiles(&list, sources, fromFiles, topic)
	}
	if found.query.AsksHow {
		for _, line := range a.commandsAbout(found.query.Topic) {
			list.markdown, list.text = append(list.markdown, "- "+markdown.Escape(line)), append(list.text, line)
		}
	}
	if len(list.text) == 0 {
		list.text = []string{"I have nothing in memory about that."}
		list.markdown = list.text
	}
	if chosen.areSome {
		why += " There is more on this than I show."
	}
	return Answer{
		Markdown: strings.Join(list.markdown, "\n") + "\n\n_" + why + "_",
		Text:     strings.Join(list.text, "\n"),
		Quoted:   true, Sources: list.sources, Basis: list.basis,
	}, nil
}

// quoteExchange quotes a message with its replies beneath it, and nothing twice.
func (a *Answerer) quoteExchange(list *quoteList, sources evidence.Sources, message storage.Message, topic termset.Set) error {
	replies, err := repliesTo(a.Store, message)
	if err != nil {
		return err
	}
	hits, err := a.Finder.Hits(append([]storage.Message{message}, replies...), topic)
	bullet := "- "
	for _, hit := range hits {
		text, marked := quoteHit(hit)
		if hit.OutdatedBy != "" {
			mark := " " + ledger.OutdatedMark(hit.OutdatedBy, hit.EndedAs)
			text, marked = text+mark, marked+markdown.Escape(mark)
		}
		if !slices.Contains(list.text, text) {
			source := sources.OfMessage(hit.Message)
			source.Quote = hit.Excerpt
			list.addMarked(bullet+marked, text, source, evidence.OfMessage(hit.Message, text).Basis)
			bullet = "  - "
		}
	}
	return err
}

// quoteHit returns a message's excerpt and details, as plain text and as Markdown.
func quoteHit(hit recall.Hit) (text, marked string) {
	quotes := []markdown.Quote{{Text: hit.Excerpt}}
	if d := hit.Details; d != nil {
		quotes = append(quotes, markdown.Quote{Label: "thread title", Text: d.Title})
		for _, file := range d.Files {
			quotes = append(quotes, markdown.Quote{Label: "file", Text: file.Name})
		}
		for _, forward := range d.Forwards {
			quotes = append(quotes, markdown.Quote{Label: "forwarded from " + cmp.Or(forward.From, "someone"), Text: forward.Text})
		}
		for _, preview := range d.Previews {
			quotes = append(quotes, markdown.Quote{Label: "link preview", Text: transcript.PreviewText(preview)})
		}
	}
	return markdown.Quotes(quotes)
}

// entryText returns an entry in a sentence or two of plain text.
func (a *Answerer) entryText(entry storage.Entry) (string, error) {
	text := strings.TrimRight(a.Addresses.Wording(entry), ".") + "."
	if reason := a.Addresses.Reason(entry); reason != "" {
		text += " Reason: " + strings.TrimRight(reason, ".") + "."
	} else if entry.Kind == storage.Decision {
		text += " No reason given."
	}
	if owner, _ := entry.Latest(storage.Assigned); owner.Text != "" {
		text += " Owner: " + owner.Text + "."
	}
	if due, _ := entry.Latest(storage.Scheduled); !strings.Contains(text, due.Text) {
		text += " Due " + due.Text + "."
	}
	if until, _ := entry.Latest(storage.Limited); !strings.Contains(text, until.Text) {
		text += " Until " + until.Text + "."
	}
	if ending, ended := entry.Ending(); ended && ending.Text != "" {
		text += " Outcome: " + strings.TrimRight(a.Addresses.NoteText(entry, ending), ".") + "."
	}
	successor, err := a.Finder.Ledger.ReplacedBy(entry)
	if successor != "" {
		text = "(replaced by " + successor + ") " + text
	} else if status := ledger.StatusOn(entry, a.Clock.Today()); status != ledger.Standing {
		text = "(" + string(status) + ") " + text
	}
	return text, err
}
