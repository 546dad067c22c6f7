package decisionlog

import (
	"slices"

	"github.com/lorebot/lorebot/internal/feature/view"
	"github.com/lorebot/lorebot/memory"
	"github.com/lorebot/lorebot/storage"
)

// card is an entry as the web page shows it.
type card struct {
	entry
	IsOverdue bool
	// Earlier is the chain that led to it, newest first. Only the end of a chain
	// has it, so that the page grows with the ledger and not with its square.
	Earlier []entry
}

// cards returns a card for each entry, newest first.
func (l Log) cards() []card {
	place := map[string]int{}
	for i, e := range l.entries {
		place[e.ID] = i
	}
	cards := make([]card, len(l.entries))
	for i, e := range l.entries {
		e.Agreements = edited(e.Agreements, func(a *memory.Agreement) { a.Reaction = reactionPicture(a.Reaction) })
		cards[i] = card{entry: e, IsOverdue: e.isOpenTask() && e.Due != "" && e.Due < l.today}
		if e.ReplacedBy == "" {
			cards[i].Earlier = l.before(e, place)
		}
	}
	return cards
}

func (e entry) isOpenTask() bool {
	return e.Status == memory.Standing && (e.Kind == storage.Goal || e.Kind == storage.Problem)
}

// before returns all that an entry replaced, directly or not, given each entry's place in the log.
func (l Log) before(e entry, place map[string]int) []entry {
	var earlier []entry
	seen := map[string]bool{e.ID: true}
	for ids := slices.Clone(e.Replaces); len(ids) > 0; ids = ids[1:] {
		if i, ok := place[ids[0]]; ok && !seen[ids[0]] {
			seen[ids[0]] = true
			earlier = append(earlier, l.entries[i])
			ids = append(ids, l.entries[i].Replaces...)
		}
	}
	slices.SortFunc(earlier, func(a, b entry) int { return place[a.ID] - place[b.ID] })
	return earlier
}

// IsReopened reports whether it stands again, after it had ended.
func (c card) IsReopened() bool {
	change, _ := view.LatestStatusChange(c.Entry)
	return c.Status == memory.Standing && change.Kind == memory.ChangeReopened
}

// IsPutOff reports whether it was put off without a new date.
func (c card) IsPutOff() bool { return view.IsPutOff(c.Entry) }

// Particulars returns the details that are short enough to share a line.
func (c card) Particulars() []detail {
	return slices.DeleteFunc(c.Details(), func(d detail) bool { return d.Label == outcomeLabel })
}

// cardEvent is an event in the history of a card's entry.
type cardEvent struct {
	view.Event
	IsElsewhere bool // in another channel than the entry
}

// Highlights returns the events that show while the sources are closed. One keeps its
// quote only if no reason or outcome says what happened.
func (c card) Highlights() []cardEvent {
	events := view.Highlights(c.Entry)
	if c.CorrectedBy != nil {
		events = append(events, view.Event{What: "Corrected", Source: *c.CorrectedBy})
	}
	return c.located(edited(events, func(event *view.Event) {
		if len(event.Reasons) > 0 || c.Outcome != "" || event.Quote == c.Text {
			event.Quote = ""
		}
	}))
}

// Evidence returns all that the entry rests on.
func (c card) Evidence() []cardEvent { return c.located(view.Evidence(c.Entry)) }

func (c card) located(events []view.Event) []cardEvent {
	located := make([]cardEvent, len(events))
	for i, event := range events {
		located[i] = cardEvent{event, view.IsElsewhere(c.Entry, event.Source)}
	}
	return located
}
