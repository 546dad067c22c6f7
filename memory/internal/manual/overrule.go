package manual

import (
	"errors"
	"strings"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/memory/internal/ledger"
	"github.com/lorebot/lorebot/memory/internal/messages"
	"github.com/lorebot/lorebot/memory/internal/transcript"
	"github.com/lorebot/lorebot/storage"
)

// longestProposal bounds the part of a proposal that an entry quotes, in tokens.
const longestProposal = 110

// ErrNotStanding means that an entry has ended or lapsed already.
var ErrNotStanding = errors.New("the entry no longer stands")

// Overrule records a person's word that a proposal has been taken up. It returns
// the id of the new entry, which replaces the one with the typed id.
func (e Editor) Overrule(in chat.ConversationID, by chat.Author, id string, proposal chat.MessageID) (storage.EntryID, error) {
	old, err := e.Ledger.Find(id, only(in.Channel))
	if err != nil {
		return 0, err
	}
	linked, err := e.Scopes.Linked(in.Channel)
	if err != nil {
		return 0, err
	}
	if !ledger.IsBinding(old.Within(linked.Contains), e.Clock.Today()) { // Another channel may have ended it.
		return 0, ErrNotStanding
	}
	logged, err := messages.Find(e.Store, in.Channel, proposal)
	if err != nil {
		return 0, err
	}
	// The notes that quote the proposal go if its message is deleted. This first one
	// is the person's own, and then remains as the entry's wording.
	entry := storage.Entry{ID: e.Store.NewEntryID(), Kind: old.Kind, Conversation: in}
	entry.Notes = []storage.Note{e.note(storage.Stated, by, old.Label()+" no longer holds.")}
	for _, message := range logged {
		entry.Notes = append(entry.Notes, e.quoteProposal(by, message)...)
	}
	replaced := e.note(storage.Replaced, by, "")
	replaced.Successor = entry.ID
	old.Notes = append(old.Notes, replaced)
	return entry.ID, e.Store.Commit(storage.Change{Entries: []storage.Entry{entry, old}})
}

// quoteProposal returns the notes that quote a proposal, name who made it, and give any reason.
func (e Editor) quoteProposal(by chat.Author, proposal storage.Message) []storage.Note {
	claim, reason, argued := strings.Cut(transcript.OneLine(transcript.Clip(proposal.Text, longestProposal)), " because ")
	quoting := func(act storage.Act, text, quote string) storage.Note {
		note := e.note(act, by, text)
		note.Source = storage.Citation{Conversation: proposal.Conversation, Message: proposal.ID, Quote: quote}
		note.Basis = []storage.Seq{proposal.Seq}
		return note
	}
	proposed := quoting(storage.Proposed, "", claim)
	proposed.By, proposed.At = proposal.Author, proposal.Time
	notes := []storage.Note{quoting(storage.Stated, "Agreed: “"+strings.TrimRight(claim, ",;")+"”", claim), proposed}
	if argued {
		notes = append(notes, quoting(storage.Explained, reason, reason))
	}
	return notes
}
