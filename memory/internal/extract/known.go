package extract

import (
	"slices"
	"strings"

	"github.com/lorebot/lorebot/internal/text/tokens"
	"github.com/lorebot/lorebot/memory/internal/ledger"
	"github.com/lorebot/lorebot/memory/internal/messages"
	"github.com/lorebot/lorebot/memory/internal/teamtime"
	"github.com/lorebot/lorebot/memory/internal/transcript"
	"github.com/lorebot/lorebot/storage"
)

const (
	// knownMatches is how many entries are searched for, to show beside a short span.
	knownMatches = 30
	// knownShare is the most of a prompt that they may take.
	knownShare = 0.22
)

// knownBudget returns the room for entries. It grows with the span, so that a few messages
// do not pay for a long ledger. A change to an entry that is not shown leaves that entry
// standing, so the rich format, which can say more changes, gets more room.
func knownBudget(s *Span, room int) transcript.Budget {
	least, shareOfSaid := 600, knownShare // about fifteen entries
	if s.format == richFormat {
		least, shareOfSaid = 1200, 0.8
	}
	said := 0
	for _, message := range s.Messages() {
		said += tokens.Count(transcript.Head(messages.Content(message)))
	}
	return transcript.Budget(min(transcript.Share(room, knownShare), max(least, transcript.Share(said, shareOfSaid))))
}

// writeKnown lists the entries that the span is most likely to touch: those
// that cite its messages, those that share its words, and the latest.
func (x Entries) writeKnown(s *Span, rebuild *ledger.Rebuild, left transcript.Budget) (string, error) {
	shown := s.WithContext()
	var texts []string
	for _, message := range shown {
		texts = append(texts, transcript.Head(messages.Content(message)))
	}
	citing, err := x.Ledger.Citing(shown...)
	if err != nil {
		return "", err
	}
	matching, err := x.Ledger.SearchRebuilt(rebuild, s.Channel, x.Terms.Of(texts...), max(knownMatches, len(shown)/4))
	if err != nil {
		return "", err
	}
	day := s.firstDay(x.Clock)
	latest, err := x.Ledger.Latest(rebuild, s.Channel, day)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	// An entry that has ended can only be reopened, which is rare, so few of those go before the rest.
	const firstOfAnyStatus = 5
	best := matching[:min(len(matching), firstOfAnyStatus)]
	standing := slices.DeleteFunc(slices.Clone(matching), func(entry storage.Entry) bool { return !rebuild.View(entry).Standing() })
	for _, entry := range slices.Concat(citing, best, standing, latest, matching) {
		if entry = rebuild.View(entry); !s.mayChange(entry) || ledger.Contains(s.Known, entry.ID) {
			continue
		}
		if line := s.entryLine(entry, x.Clock, day); left.Take(line) {
			s.Known = append(s.Known, entry)
			text.WriteString(line)
		}
	}
	if text.Len() == 0 {
		return "", nil
	}
	return "LEDGER\n" + text.String() + "\n", nil
}

func (s *Span) entryLine(entry storage.Entry, clock teamtime.Clock, day string) string {
	if s.format == richFormat {
		return ledger.ShortLine(entry, clock, day)
	}
	return ledger.Line(entry, &s.Speakers, clock, "")
}

// mayChange reports whether an operation can be about an entry. In the rich format, one
// that was resolved or withdrawn can be reopened. One that a person has marked as done still
// stood for the messages before that, which would otherwise add it again.
func (s *Span) mayChange(entry storage.Entry) bool {
	if ending, _ := entry.Ending(); ending.Act == storage.Resolved && ending.Origin == storage.ByPerson && !entry.Dormant() &&
		slices.ContainsFunc(s.Messages(), func(message storage.Message) bool { return message.Time.Before(ending.At) }) {
		return true
	}
	return entry.Standing() || s.format == richFormat && !entry.Dormant() && !entry.Has(storage.Replaced)
}
