package memory

import (
	"encoding/json"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/memory/internal/evidence"
	"github.com/lorebot/lorebot/memory/internal/ledger"
	"github.com/lorebot/lorebot/memory/internal/scope"
	"github.com/lorebot/lorebot/storage"
)

// Kind is the section of the ledger that an entry belongs to. It prints as a word.
type Kind = storage.Kind

// Kinds returns every kind, in the order that they are shown.
func Kinds() []Kind { return ledger.Kinds() }

// Heading returns the name of a kind's section, such as "DECISIONS".
func Heading(kind Kind) string { return ledger.Heading(kind) }

// Status says whether an entry is in force.
type Status string

// The statuses.
const (
	Standing  Status = "standing"
	Replaced  Status = "replaced"  // by another entry
	Resolved  Status = "resolved"  // done or fixed
	Dropped   Status = "dropped"   // a goal or a problem that was given up
	Withdrawn Status = "withdrawn" // any other entry that was lifted, with nothing in its place
	Lapsed    Status = "lapsed"    // it held until a day that has come
)

// Source says where something was said. Its text is plain, for the caller to escape.
type Source struct {
	Conversation string `json:"conversation"`
	// Message is empty for what a person entered by command.
	Message chat.MessageID `json:"message,omitempty"`
	// Channel is the channel's name, or empty for a DM.
	Channel string    `json:"channel,omitempty"`
	Author  string    `json:"author"`
	Time    time.Time `json:"time"`
	// Link is empty when the channel's address is not known.
	Link  string `json:"link,omitempty"`
	Quote string `json:"quote,omitempty"`
	// File is set if the source is a passage of that file, which Author only shared.
	// Place is then such as "page 3", or empty, and Described is set if a model wrote
	// the passage, from an image.
	File      string `json:"file,omitempty"`
	Place     string `json:"place,omitempty"`
	Described bool   `json:"described,omitempty"`
}

// PartOfFile names a source that is a passage, such as "lease.pdf, page 3". It is empty for any other.
func (s Source) PartOfFile() string { return evidence.Source(s).PartOfFile() }

// Entry is a ledger entry as people see it. Its text is plain, for the caller to escape.
type Entry struct {
	// ID is its kind's initial and a number, such as "D12". A provisional entry has none.
	ID      string `json:"id,omitempty"`
	Kind    Kind   `json:"-"` // in JSON, Section stands for it
	Section string `json:"section"`
	Text    string `json:"text"`
	Status  Status `json:"status"`
	Source  Source `json:"source"`

	// Reason is empty when none was given. It is shown wherever a decision is.
	Reason       string  `json:"reason,omitempty"`
	ReasonSource *Source `json:"reason_source,omitempty"`
	Owner        string  `json:"owner,omitempty"`
	// OwnerID is empty unless it is known which person the owner is.
	OwnerID chat.UserID `json:"owner_id,omitempty"`
	Due     string      `json:"due,omitempty"` // YYYY-MM-DD
	// Until is the day on which it lapses, as YYYY-MM-DD.
	Until string `json:"until,omitempty"`
	// Outcome says how a goal or a problem was resolved.
	Outcome string `json:"outcome,omitempty"`

	// Reasons has each of the reasons that Reason joins, with the quotes that prove it.
	Reasons    []Reason    `json:"reasons,omitempty"`
	Proposal   *Source     `json:"proposal,omitempty"`
	Agreements []Agreement `json:"agreements,omitempty"`
	// Changes lists what has happened to it since it was stated, oldest first, other than
	// a replacement, a correction or a confirmation.
	Changes []Change `json:"changes,omitempty"`

	ReplacedBy    string    `json:"replaced_by,omitempty"`
	Replaces      []string  `json:"replaces,omitempty"`
	Ended         *Source   `json:"ended,omitempty"` // what replaced, resolved, dropped or withdrew it
	CorrectedBy   *Source   `json:"corrected_by,omitempty"`
	Confirmations []Source  `json:"confirmations,omitempty"`
	Changed       time.Time `json:"changed"`

	Preference  bool `json:"-"`                     // a wish about how Lorebot should answer
	Quoted      bool `json:"quoted,omitempty"`      // found by the built-in engine
	Manual      bool `json:"manual,omitempty"`      // entered by a person
	Provisional bool `json:"provisional,omitempty"` // quoted from talk that is not compacted yet
}

// UnmarshalJSON decodes an entry, and restores its Kind from its Section. A struct that
// embeds Entry inherits this method, and so needs its own to decode its other fields.
func (e *Entry) UnmarshalJSON(data []byte) error {
	type fields Entry // without this method
	if err := json.Unmarshal(data, (*fields)(e)); err != nil {
		return err
	}
	for _, kind := range Kinds() {
		if Heading(kind) == e.Section {
			e.Kind = kind
		}
	}
	return nil
}

// sources returns the means to say where things were said in a scope.
func (m *Memory) sources(within scope.Scope) evidence.Sources {
	return evidence.Sources{Scope: within, Clock: m.clock}
}

// view returns an entry as people see it, without its place in a chain.
func (m *Memory) view(within scope.Scope, entry storage.Entry) Entry {
	entry = entry.Within(within.Contains)
	sourceOf := func(note storage.Note) *Source { return new(Source(m.sources(within).OfNote(entry, note))) }
	statement := ledger.Statement(entry)
	view := Entry{
		ID: entry.Label(), Kind: entry.Kind, Section: Heading(entry.Kind),
		Text: m.addresses.Wording(entry), Status: Status(ledger.StatusOn(entry, m.clock.Today())), Source: *sourceOf(statement),
		Reason: m.addresses.Reason(entry), Changed: m.clock.Local(entry.Touched()),
		Quoted: entry.Wording().Origin == storage.ByQuoting, Manual: statement.Origin == storage.ByPerson, Preference: entry.Preference,
	}
	if reasons := ledger.Notes(entry, storage.Explained); len(reasons) > 0 {
		view.ReasonSource = sourceOf(reasons[0])
	}
	owner, _ := entry.Latest(storage.Assigned)
	due, _ := entry.Latest(storage.Scheduled)
	until, _ := entry.Latest(storage.Limited)
	view.Owner, view.Due, view.Until = owner.Text, due.Text, until.Text
	if owner.Owner != storage.ErasedOwner {
		view.OwnerID = owner.Owner
	}
	if note, ok := entry.Latest(storage.Corrected); ok {
		view.CorrectedBy = sourceOf(note)
	}
	if note, ended := entry.Ending(); ended {
		view.Ended, view.Outcome = sourceOf(note), m.addresses.NoteText(entry, note)
	}
	m.addHistory(&view, entry, sourceOf)
	for _, note := range ledger.Notes(entry, storage.Confirmed) {
		view.Confirmations = append(view.Confirmations, *sourceOf(note))
	}
	return view
}

// views returns entries as people see them, each with what it replaces and what replaced it.
func (m *Memory) views(within scope.Scope, entries ...storage.Entry) (views []Entry, err error) {
	views = make([]Entry, len(entries))
	chains := m.ledger.Within(within.Contains)
	var unidentified []int
	for i, entry := range entries {
		views[i] = m.view(within, entry)
		if owner, assigned := entry.Latest(storage.Assigned); assigned && owner.Owner == "" {
			unidentified = append(unidentified, i)
		}
		if views[i].ReplacedBy, err = chains.ReplacedBy(entry); err != nil {
			return nil, err
		}
		earlier, err := chains.Predecessors(entry)
		if err != nil {
			return nil, err
		}
		for _, predecessor := range earlier {
			views[i].Replaces = append(views[i].Replaces, predecessor.Label())
		}
	}
	return views, m.identifyOwners(within, views, unidentified)
}
