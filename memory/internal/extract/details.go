package extract

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/memory/internal/ledger"
	"github.com/lorebot/lorebot/memory/internal/messages"
	"github.com/lorebot/lorebot/memory/internal/roster"
	"github.com/lorebot/lorebot/memory/internal/sliceutil"
	"github.com/lorebot/lorebot/memory/internal/termset"
	"github.com/lorebot/lorebot/memory/internal/transcript"
	"github.com/lorebot/lorebot/storage"
)

// details returns the notes of the reasons, the owner and the dates that the messages bear out.
func (c *checker) details(op ledger.Operation, p Proposed, quoted Quotation) []storage.Note {
	read := c.aids.Details(c.span, op, quoted)
	notes := slices.Concat(c.quotedReason(op, read.Reason, p.Reason), c.wordedReasons(op, p.Reasons))
	if !ledger.IsResolvable(op.Kind) {
		// In the plain format a model names the speaker of any decision as its owner.
		if c.span.format == richFormat && p.Owner+p.Due != "" {
			c.adjust("owner or due", "only a goal or a problem has one")
		}
		return append(notes, c.day(op, "until", storage.Limited, p.Until)...)
	}
	// For a task, "until Friday" is when it is due.
	return slices.Concat(notes, c.owner(op, cmp.Or(read.Owner, p.Owner)), c.day(op, "due", storage.Scheduled, cmp.Or(read.Due, p.Due, p.Until)))
}

// quotedReason finds the words of a reason in the plain format, in the operation's
// conversation: those that the aids read, or else those that the model proposed. The
// latter must say more than the entry itself does.
func (c *checker) quotedReason(op ledger.Operation, read, proposed string) []storage.Note {
	words, near := read, []storage.Message{op.Source}
	if words == "" {
		words = proposed
		// One word may turn up anywhere by chance.
		if each := termset.Words(proposed); len(each) != 1 || !isSpaced(each[0]) {
			near = c.span.around(op.Source)
		}
	}
	if words == "" {
		return nil
	}
	found, ok := findQuote(words, near...)
	if !ok || read == "" && c.terms.Of(proposed).Within(c.terms.Of(op.Text)) == 1 {
		c.adjust("reason", "its words are in no message nearby, or only repeat the entry")
		return nil
	}
	return []storage.Note{ledger.ReasonNote(op.Origin, found.Message, found.Text())}
}

// wordedReasons returns a note for each quote of a reason in the rich format. Its text is
// the model's wording, which rests on all the quotes that were given for it.
func (c *checker) wordedReasons(op ledger.Operation, proposed []ProposedReason) (notes []storage.Note) {
	sources := map[string][]storage.Message{} // by wording
	for _, reason := range proposed {
		if reason == (ProposedReason{}) {
			continue
		}
		quoted, err := c.findCited("reasons", cmp.Or(reason.Message, c.span.numberOf(op.Source)), reason.Quote)
		if err != nil {
			c.adjust("reasons", "one "+err.Error())
			continue
		}
		note := ledger.ReasonNote(op.Origin, quoted.Message, quoted.Text())
		if wording := transcript.OneLine(reason.Text); inventsNumber(wording, c.saidAround(op)) {
			c.adjust("reasons", "one has a number that nobody said, and gives way to its quote")
		} else if wording != "" {
			note.Text = c.clip("reasons", wording)
		}
		notes, sources[note.Text] = append(notes, note), append(sources[note.Text], quoted.Message)
	}
	for i, note := range notes {
		quoted := sources[note.Text]
		notes[i].Basis = sliceutil.Union(note.Basis, append(messages.Seqs(quoted), c.borrowedBy(note.Text, quoted...)...))
	}
	return notes
}

// owner returns the note of an owner who is named in the operation's message, or who speaks
// or is named in its conversation. The closest such message counts.
func (c *checker) owner(op ledger.Operation, name string) []storage.Note {
	name = transcript.PlainName(strings.TrimPrefix(name, "@"))
	if name == "" {
		return nil
	}
	near := []storage.Message{op.Source}
	if c.span.format == richFormat {
		near = c.span.around(op.Source)
	}
	isMeant := c.speakersCalled(name, near)
	for _, message := range near {
		note := op.Note(storage.Assigned, name)
		note.Basis = sliceutil.Union(note.Basis, []storage.Seq{message.Seq})
		if _, named := findQuote(name, message); named {
			note.Owner = roster.OfSpeakers(c.span.around(op.Source)).Identify(name)
			return []storage.Note{note}
		}
		if !messages.IsOwn(message) && isMeant(message.Author) {
			note.Text, note.Owner = message.Author.Name, message.Author.ID
			return []storage.Note{note}
		}
	}
	// Repeating the owner that an entry has changes nothing.
	if op.Target == nil || op.Action.States() || !slices.ContainsFunc(ledger.Notes(*op.Target, storage.Assigned), func(note storage.Note) bool {
		return transcript.PlainName(note.Text) == name
	}) {
		c.adjust("owner", "nobody of that name speaks or is named nearby")
	}
	return nil
}

// speakersCalled returns a test of whether a model's name for an owner means an author: the
// strictest that some speaker passes. So "Ana" is neither Anand nor "Ana (2)" if Ana speaks too.
func (c *checker) speakersCalled(name string, said []storage.Message) func(chat.Author) bool {
	shown := func(author chat.Author) string { return transcript.PlainName(c.span.Speakers.Name(author)) }
	for _, test := range []func(chat.Author) bool{
		func(author chat.Author) bool { return shown(author) == name },
		func(author chat.Author) bool { return roster.New(author).Identify(name) != "" },
	} {
		if slices.ContainsFunc(said, func(message storage.Message) bool { return test(message.Author) }) {
			return test
		}
	}
	return func(author chat.Author) bool {
		return strings.HasPrefix(shown(author), name) || strings.HasPrefix(transcript.PlainName(author.Name), name)
	}
}

// day returns the note of a date. In the plain format it must not lie before its message,
// since a small model guesses at the year.
func (c *checker) day(op ledger.Operation, field string, act storage.Act, date string) []storage.Note {
	if date == "" {
		return nil
	}
	if _, err := time.Parse(time.DateOnly, date); err != nil || c.span.format == plainFormat && date < c.clock.Date(op.Source.Time) {
		c.adjust(field, "it is no date, or one before its message")
		return nil
	}
	return []storage.Note{op.Note(act, date)}
}
