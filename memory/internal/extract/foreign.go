package extract

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/memory/internal/ledger"
	"github.com/lorebot/lorebot/memory/internal/messages"
	"github.com/lorebot/lorebot/memory/internal/scope"
	"github.com/lorebot/lorebot/memory/internal/termset"
	"github.com/lorebot/lorebot/memory/internal/transcript"
	"github.com/lorebot/lorebot/storage"
)

// A foreign entry is one of another public channel, which a span may end or confirm. No
// text crosses with that: the entry gets a note without any, and what the model writes
// for the span's own channel may not use the entry's words. So nothing has to be hidden
// or written again, other than the link itself, when an audience changes.

const (
	mostForeign     = 3
	foreignSearched = 20
	// foreignShare is the most that foreign entries take of the room for entries.
	foreignShare = 0.3

	foreignHeading = "LEDGER OF OTHER CHANNELS (only supersede, resolve, withdraw or confirm these, if the messages mean the very same matter; never copy from them)\n"
)

var errForeignEntry = errors.New("can only end or confirm an entry of another channel")

// Relevance says how much of an entry's wording a message has, from 0 to 1. It is 0 if
// that is too little for the message to be about the entry.
func Relevance(wording, message termset.Set) float64 {
	const leastTerms, leastShare = 2, 0.25
	if share := wording.Within(message); wording.Shared(message) >= leastTerms && share >= leastShare {
		return share
	}
	return 0
}

// writeForeign lists the few foreign entries that some message of the span is most about.
func (x Entries) writeForeign(s *Span, linked scope.Scope, left *transcript.Budget) (string, error) {
	s.MayLink = s.format == richFormat && x.Model.Abilities().Capable && len(linked.IDs()) > 1
	if !s.MayLink {
		return "", nil
	}
	entries, err := x.matchingForeign(s, linked)
	room := transcript.Budget(transcript.Share(int(*left), foreignShare))
	if err != nil || !room.Take(foreignHeading) {
		return "", err
	}
	var lines strings.Builder
	for _, entry := range entries {
		label, wording := entry.Label(), transcript.OneLine(entry.Wording().Text)
		channel := transcript.PlainName(linked.Name(entry.Conversation.Channel))
		line := fmt.Sprintf("[%s] %s, %s in #%s: %s\n", label, ledger.KindName(entry.Kind), x.Clock.Date(entry.Time()), channel, wording)
		if len(s.Foreign) < mostForeign && room.Take(line) {
			s.Foreign, s.foreignTexts = append(s.Foreign, entry), append(s.foreignTexts, label, channel, wording)
			lines.WriteString(line)
		}
	}
	if len(s.Foreign) == 0 {
		return "", nil
	}
	section := foreignHeading + lines.String() + "\n"
	*left -= transcript.Cost(section)
	return section, nil
}

// matchingForeign returns the standing foreign entries that are relevant to a span, the most relevant first.
func (x Entries) matchingForeign(s *Span, linked scope.Scope) ([]storage.Entry, error) {
	var texts []string
	var said []termset.Set
	for _, message := range s.WithContext() { // "scrap it" is about whatever its thread is
		text := transcript.Head(messages.Content(message))
		texts, said = append(texts, text), append(said, x.Terms.Of(text))
	}
	found, err := x.Ledger.Search(x.Terms.Of(texts...).Query(1), linked.Without(s.Channel).IDs(), foreignSearched)
	relevance := map[storage.EntryID]float64{}
	for _, entry := range found {
		wording := x.Terms.Of(entry.Wording().Text)
		for _, message := range said {
			relevance[entry.ID] = max(relevance[entry.ID], Relevance(wording, message))
		}
	}
	day := s.firstDay(x.Clock)
	found = slices.DeleteFunc(found, func(entry storage.Entry) bool {
		return relevance[entry.ID] == 0 || entry.Preference || !entry.Standing() || entry.Lapsed(day)
	})
	slices.SortStableFunc(found, func(a, b storage.Entry) int { return cmp.Compare(relevance[b.ID], relevance[a.ID]) })
	return found, err
}

// findForeignTerms notes the terms that the model can have from foreign entries alone: those
// that are neither elsewhere in its prompt nor in any message of the span's channel. Section
// is the part of the span's requests that shows the entries.
func (x Entries) findForeignTerms(s *Span, section string) error {
	if section == "" {
		return nil
	}
	s.foreignTerms = x.Terms.Of(s.foreignTexts...)
	for _, request := range s.Requests() {
		s.foreignTerms.Remove(x.Terms.Of(request.System, strings.Replace(request.User, section, "", 1)))
	}
	for term := range s.foreignTerms {
		hits, err := x.Store.Search(storage.Query{Terms: termset.Set{term: true}.Query(1), Channels: []chat.ChannelID{s.Channel}, Limit: 1})
		if err != nil {
			return err
		}
		if len(hits) > 0 {
			delete(s.foreignTerms, term)
		}
	}
	return nil
}

// repeatsForeign reports whether a text of the model's has a word that only a foreign entry has.
func (s *Span) repeatsForeign(terms termset.Analyzer, text string) bool {
	return len(s.foreignTerms) > 0 && terms.Of(text).Shared(s.foreignTerms) > 0
}

// withoutForeignWords blanks the texts of an operation that repeat a foreign entry, so
// that they give way to quotes.
func (c *checker) withoutForeignWords(p Proposed) Proposed {
	blank := func(field string, text *string) {
		if c.span.repeatsForeign(c.terms, *text) {
			c.adjust(field, "it has words of another channel's entry")
			*text = ""
		}
	}
	blank("text", &p.Text)
	for _, date := range []*string{&p.Due, &p.Until} {
		// Part of a date is the same by chance too often to count.
		if slices.ContainsFunc(c.span.foreignTexts, func(text string) bool { return strings.Contains(text, *date) }) {
			blank("due or until", date)
		}
	}
	p.Reasons = slices.Clone(p.Reasons)
	for i := range p.Reasons {
		blank("reasons", &p.Reasons[i].Text)
	}
	return p
}

// limitToLink leaves of an operation on a foreign entry what may cross to that entry's
// channel. A Supersede keeps its text and details, which are its own entry's.
func (c *checker) limitToLink(op *ledger.Operation) error {
	switch {
	case op.Target == nil || op.Target.Conversation.Channel == c.span.Channel || op.Action == ledger.Supersede:
		return nil
	case !op.Action.MayLink():
		return errForeignEntry
	case op.Text != "" || len(op.Details) > 0:
		c.adjust("details", "no text is added to an entry of another channel")
	}
	op.Text, op.Borrows, op.Details = "", nil, nil
	return nil
}
