package memory

import (
	"slices"

	"github.com/lorebot/lorebot/storage"
)

// action is what an operation does to the ledger.
type action uint8

const (
	add       action = iota + 1 // a new entry
	confirm                     // the target was said again
	amend                       // the target gets a reason, an owner or a date
	supersede                   // a new entry, on the same matter as the target
	resolve                     // the target is done or fixed
)

// actionNames is how prompts and replies spell the actions.
var actionNames = []string{add: "add", confirm: "confirm", amend: "amend", supersede: "supersede", resolve: "resolve"}

// operation is a change to the ledger that a message bears out.
type operation struct {
	action     action
	origin     storage.Origin
	kind       storage.Kind
	preference bool
	target     *storage.Entry // nil for add; without an id if the same reply states it

	source storage.Message
	quote  string
	// text is a new entry's, and borrows lists the other messages whose words it uses.
	text    string
	borrows []storage.Seq
	// details holds the notes of its reason, owner and due date.
	details []storage.Note
}

// note returns a note that cites the operation's source.
func (op operation) note(act storage.Act, text string) storage.Note {
	return storage.Note{
		Act:    act,
		Origin: op.origin,
		Text:   text,
		By:     op.source.Author,
		At:     op.source.Time,
		Source: storage.Citation{Conversation: op.source.Conversation, Message: op.source.ID, Quote: op.quote},
		Basis:  []storage.Seq{op.source.Seq},
	}
}

// reasonNote returns the note for a reason, which is its own quote.
func reasonNote(origin storage.Origin, source storage.Message, quote string) storage.Note {
	return operation{origin: origin, source: source, quote: quote}.note(storage.Explained, clip(oneLine(quote), longestEntry))
}

func inTimeOrder(operations []operation) []operation {
	slices.SortStableFunc(operations, func(a, b operation) int { return inLogOrder(a.source, b.source) })
	return operations
}
