package memory

import (
	"cmp"
	"slices"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/memory/internal/ledger"
	"github.com/lorebot/lorebot/memory/internal/scope"
	"github.com/lorebot/lorebot/storage"
)

// Detail is how much an [Overview] shows.
type Detail uint8

// The levels of detail.
const (
	DetailNormal Detail = iota // the latest entries of each kind that matter now, and recent recaps
	DetailBrief                // the latest few such goals, decisions and constraints
	DetailFull                 // every entry, replaced and resolved ones too, and all recaps
)

// limits says how many entries of each kind a level shows, and how many recaps.
var limits = map[Detail]struct {
	entries map[Kind]int
	recaps  int
}{
	DetailBrief: {entries: map[Kind]int{storage.Goal: 3, storage.Decision: 5, storage.Constraint: 3}},
	DetailNormal: {recaps: 3, entries: map[Kind]int{
		storage.Goal: 10, storage.Decision: 25, storage.Constraint: 15, storage.Problem: 8, storage.TechStack: 8, storage.Fact: 10,
	}},
	DetailFull: {recaps: 40},
}

// Overview is what a conversation remembers. A channel's includes its threads'.
type Overview struct {
	Conversation string    `json:"conversation"`
	Channel      string    `json:"channel,omitempty"`
	Thread       bool      `json:"thread"`
	Since        time.Time `json:"since,omitzero"`
	// Situation is zero for a thread, for a stretch of time, and unless a fresh one is known.
	Situation Situation `json:"situation,omitzero"`
	// Entries are ordered by kind, and then oldest first.
	Entries []Entry `json:"entries"`
	// Elsewhere holds the entries of other channels that were ended or confirmed here.
	Elsewhere []Entry `json:"elsewhere,omitempty"`
	// Omitted counts the entries that only a fuller level shows.
	Omitted     int     `json:"omitted"`
	Recaps      []Recap `json:"recaps"`
	Messages    int     `json:"messages"`
	Uncompacted int     `json:"uncompacted"`
	// Quoting is set when no model is configured.
	Quoting bool `json:"quoting"`
	Paused  bool `json:"paused"`
	// SearchOnly is set when the channel's mode is search, so that nothing new is noted.
	SearchOnly bool `json:"search_only,omitempty"`
}

// Recap is the summary of a run of messages.
type Recap struct {
	// Text is prose, or one quote a line when Quoted is set.
	Text     string    `json:"text"`
	From     time.Time `json:"from"`
	To       time.Time `json:"to"`
	Channel  string    `json:"channel,omitempty"` // its name, in a result that spans channels
	Messages int       `json:"messages"`
	Thread   bool      `json:"thread"`
	Link     string    `json:"link,omitempty"` // to the thread
	Quoted   bool      `json:"quoted,omitempty"`
}

// Overview returns a conversation's memory at once, with no model call. A
// non-zero since narrows it to what changed after that time. Anyone who can read
// the conversation's channel may see it, and the channels that it is linked with.
func (m *Memory) Overview(conversation chat.ConversationID, detail Detail, since time.Time) (Overview, error) {
	within, err := m.scopes.Linked(conversation.Channel)
	if err != nil {
		return Overview{}, err
	}
	return m.overview(within, conversation, detail, since)
}

func (m *Memory) overview(within scope.Scope, conversation chat.ConversationID, detail Detail, since time.Time) (Overview, error) {
	mode, _, err := m.modes.Of(conversation.Channel)
	if err != nil {
		return Overview{}, err
	}
	overview := Overview{
		Conversation: conversation.String(),
		Channel:      within.Name(conversation.Channel),
		Thread:       conversation.IsThread(),
		Quoting:      !m.compacting.HasModel(),
		Paused:       within.Channel(conversation.Channel).Paused,
		SearchOnly:   mode == storage.ModeSearch,
	}
	if !since.IsZero() {
		overview.Since = m.clock.Local(since)
	}
	if overview.Messages, overview.Uncompacted, err = m.countMessages(conversation); err != nil {
		return Overview{}, err
	}
	shows := m.shows(overview.Thread, detail, since)
	entries, total, err := m.overviewEntries(conversation, detail, since, shows)
	if err != nil {
		return Overview{}, err
	}
	links, err := m.linksOf(within, conversation, detail, since)
	if err != nil {
		return Overview{}, err
	}
	if !overview.Thread {
		entries, total = links.correct(entries, total, shows)
	}
	if overview.Elsewhere, err = m.views(within, links.elsewhere...); err != nil {
		return Overview{}, err
	}
	overview.Omitted = max(total-len(entries), 0)
	if overview.Entries, err = m.views(within, entries...); err != nil {
		return Overview{}, err
	}
	if !overview.SearchOnly {
		provisional, omitted, err := m.provisional(within, conversation, detail, since, shows)
		if err != nil {
			return Overview{}, err
		}
		overview.Entries = append(overview.Entries, provisional...)
		overview.Omitted += omitted
	}
	slices.SortStableFunc(overview.Entries, func(a, b Entry) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), a.Source.Time.Compare(b.Source.Time))
	})
	if !overview.Thread && !overview.SearchOnly && since.IsZero() {
		if overview.Situation, err = m.situation(conversation.Channel, overview.Entries, links); err != nil {
			return Overview{}, err
		}
	}
	overview.Recaps, err = m.recaps(within, conversation, detail, since)
	return overview, err
}

// countMessages counts the messages of a thread, or of a channel and its threads, and those of them that are pending.
func (m *Memory) countMessages(id chat.ConversationID) (all, pending int, err error) {
	if id.IsThread() {
		thread, err := m.store.Conversation(id)
		return thread.Messages, thread.Pending, err
	}
	channel, err := m.store.ChannelCounts(id.Channel)
	return channel.Messages, channel.Pending, err
}

// overviewEntries returns the entries that a level shows, and how many there are in all.
func (m *Memory) overviewEntries(conversation chat.ConversationID, detail Detail, since time.Time, shows func(storage.Entry) bool) (entries []storage.Entry, total int, err error) {
	if conversation.IsThread() {
		entries, err = m.ledger.InThread(conversation)
		entries = slices.DeleteFunc(entries, func(entry storage.Entry) bool { return !entry.Touched().After(since) })
		total = len(entries)
		if detail == DetailBrief {
			entries = slices.DeleteFunc(entries, func(entry storage.Entry) bool {
				return !shows(entry) || limits[detail].entries[entry.Kind] == 0
			})
		}
		slices.SortFunc(entries, ledger.Compare)
		return entries, total, err
	}
	all := storage.EntryQuery{Channel: conversation.Channel, Since: since}
	if detail == DetailFull {
		entries, err = m.store.Entries(all)
		total = len(entries)
	} else if total, err = m.store.CountEntries(all); err == nil {
		entries, err = m.latestEntries(all, detail, shows)
	}
	slices.SortFunc(entries, ledger.Compare)
	return entries, total, err
}

// latestEntries returns the latest standing entries of each kind that pass a test. The normal
// level adds the decisions that they replaced or, for a stretch of time, whatever
// ended in it: both are news.
func (m *Memory) latestEntries(query storage.EntryQuery, detail Detail, shows func(storage.Entry) bool) ([]storage.Entry, error) {
	query.Standing = query.Since.IsZero() || detail == DetailBrief
	var entries []storage.Entry
	for kind, limit := range limits[detail].entries {
		query.Kinds, query.Limit = []Kind{kind}, limit
		latest, err := m.latestWhere(query, shows)
		if err != nil {
			return nil, err
		}
		entries = append(entries, latest...)
		for _, entry := range latest {
			if kind != storage.Decision || detail == DetailBrief || !query.Standing {
				break
			}
			earlier, err := m.ledger.Predecessors(entry)
			if err != nil {
				return nil, err
			}
			entries = append(entries, slices.DeleteFunc(earlier, func(entry storage.Entry) bool { return !shows(entry) })...)
		}
	}
	return entries, nil
}

// recaps returns the latest summaries of a conversation and its threads, oldest first.
func (m *Memory) recaps(within scope.Scope, conversation chat.ConversationID, detail Detail, since time.Time) ([]Recap, error) {
	limit := limits[detail].recaps
	if !m.strategy.KeepsLedger() {
		limit = max(limit, 1) // a summary is all that these strategies have
	}
	recaps := []Recap{}
	if limit == 0 {
		return recaps, nil
	}
	summaries, err := m.store.Summaries(conversation)
	if err != nil {
		return nil, err
	}
	keep := limit
	if detail == DetailFull {
		keep += len(summaries)
	}
	if !conversation.IsThread() {
		threads, err := m.store.ThreadSummaries(conversation.Channel, limit)
		if err != nil {
			return nil, err
		}
		summaries = append(summaries, threads...)
	}
	summaries = slices.DeleteFunc(summaries, func(s storage.Summary) bool { return s.Text == "" || !s.To.After(since) })
	slices.SortStableFunc(summaries, func(a, b storage.Summary) int { return a.To.Compare(b.To) })
	for _, summary := range summaries[max(len(summaries)-keep, 0):] {
		recaps = append(recaps, m.recap(within, summary))
	}
	return recaps, nil
}

// recap returns a summary as people see it.
func (m *Memory) recap(within scope.Scope, summary storage.Summary) Recap {
	recap := Recap{
		Text: m.addresses.SummaryText(summary), From: m.clock.Local(summary.From), To: m.clock.Local(summary.To), Messages: summary.Messages,
		Thread: summary.Conversation.IsThread(), Quoted: summary.Origin == storage.ByQuoting,
	}
	if channel := summary.Conversation.Channel; recap.Thread {
		recap.Link = within.Channel(channel).Links.To(channel.Main(), summary.Conversation.Thread)
	}
	return recap
}
