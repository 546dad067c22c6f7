// Package builtin is the engine that compacts without a model, by quoting.
//
// It finds sentences such as "We decided to use Postgres because it has row locks"
// with the English patterns of package quoting, and turns them into the same ledger
// operations that a model proposes. It judges by texts and times alone, so the same
// entries stand in whatever order the messages arrive. Its summaries are the most
// telling sentences of the messages, word for word.
package builtin

import (
	"slices"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/text/quoting"
	"github.com/lorebot/lorebot/internal/text/when"
	"github.com/lorebot/lorebot/memory/internal/ledger"
	"github.com/lorebot/lorebot/memory/internal/roster"
	"github.com/lorebot/lorebot/memory/internal/teamtime"
	"github.com/lorebot/lorebot/memory/internal/termset"
	"github.com/lorebot/lorebot/memory/internal/transcript"
	"github.com/lorebot/lorebot/storage"
)

var quotedKinds = map[quoting.Kind]storage.Kind{
	quoting.Goal: storage.Goal, quoting.Decision: storage.Decision, quoting.Constraint: storage.Constraint,
	quoting.Problem: storage.Problem, quoting.TechStack: storage.TechStack, quoting.Fact: storage.Fact,
}

// KindOf returns the kind of entry that a statement makes.
func KindOf(statement quoting.Statement) storage.Kind { return quotedKinds[statement.Kind] }

// OwnerOf returns who is to do what a speaker has stated. Only the speaker has an id.
func OwnerOf(statement quoting.Statement, speaker chat.Author) (owner chat.Author, named bool) {
	if !statement.BySpeaker {
		speaker = chat.Author{Name: statement.Owner}
	}
	return speaker, speaker.Name != ""
}

// Engine reads messages into a ledger.
type Engine struct {
	Ledger ledger.Ledger
	Terms  termset.Analyzer
	Clock  teamtime.Clock
}

// Statements returns an addition for each sure statement in a person's message.
func (e Engine) Statements(message storage.Message) []ledger.Operation {
	return e.additions(message, func(statement quoting.Statement) bool { return statement.Sure })
}

// Candidates is like [Engine.Statements], but includes the doubtful ones, for a model to judge.
func (e Engine) Candidates(message storage.Message) []ledger.Operation {
	return e.additions(message, func(quoting.Statement) bool { return true })
}

func (e Engine) additions(message storage.Message, keep func(quoting.Statement) bool) []ledger.Operation {
	if message.Author.Role != chat.Person {
		return nil
	}
	said := e.Clock.Local(message.Time)
	var operations []ledger.Operation
	for _, statement := range quoting.Statements(message.Text) {
		// "Keep it short" is a preference only if it is said to Lorebot.
		if !keep(statement) || statement.Preference && !message.Addressed {
			continue
		}
		op := ledger.Operation{
			Action: ledger.Add, Origin: storage.ByQuoting, Kind: KindOf(statement), Preference: statement.Preference,
			Source: message, Quote: statement.Sentence, Text: when.Anchor(transcript.OneLine(statement.Claim), said),
		}
		if statement.Reason != "" {
			op.Details = append(op.Details, ledger.ReasonNote(op.Origin, message, statement.Reason))
		}
		if op.Kind == storage.Goal {
			if owner, named := OwnerOf(statement, message.Author); named {
				note := op.Note(storage.Assigned, owner.Name)
				note.Owner = owner.ID
				op.Details = append(op.Details, note)
			}
			if day, ok := when.Deadline(statement.Sentence, said); ok {
				op.Details = append(op.Details, op.Note(storage.Scheduled, e.Clock.Date(day)))
			}
		}
		operations = append(operations, op)
	}
	return operations
}

// Read applies all that the engine makes of a message. Before holds the few messages
// that came just before it, oldest first.
func (e Engine) Read(changes *ledger.Changeset, message storage.Message, before []storage.Message) error {
	if message.Author.Role != chat.Person {
		return nil
	}
	if sentence, ok := quoting.Resolution(message.Text); ok {
		if err := e.resolve(changes, message, sentence); err != nil {
			return err
		}
	}
	if reason, ok := quoting.Reason(message.Text); ok {
		if err := addReason(changes, ledger.ReasonNote(storage.ByQuoting, message, reason), before); err != nil {
			return err
		}
	}
	for _, op := range e.Statements(message) {
		for i, note := range op.Details {
			if note.Act == storage.Assigned && note.Owner == "" {
				op.Details[i].Owner = roster.OfSpeakers(append(slices.Clip(before), message)).Identify(note.Text)
			}
		}
		if err := (linker{changes, e.Terms}).add(op); err != nil {
			return err
		}
	}
	return nil
}

// addReason gives a reason to the decision or constraint that was stated last in some messages.
func addReason(changes *ledger.Changeset, reason storage.Note, before []storage.Message) error {
	for _, earlier := range slices.Backward(before) {
		entries, err := changes.StatedBy(earlier)
		if err != nil {
			return err
		}
		for _, entry := range slices.Backward(entries) {
			if !entry.Dormant() && (entry.Kind == storage.Decision || entry.Kind == storage.Constraint) {
				changes.Amend(entry, []storage.Note{reason})
				return nil
			}
		}
	}
	return nil
}

// resolve closes the goal or problem that a sentence is about: one that it
// plainly names, or one of its own thread. There, a problem needs no naming.
func (e Engine) resolve(changes *ledger.Changeset, message storage.Message, sentence string) error {
	conversation, terms := message.Conversation, e.Terms.Of(sentence)
	stored, err := changes.Search(terms, 10)
	if err != nil {
		return err
	}
	if conversation.IsThread() {
		own, err := e.Ledger.InThread(conversation)
		if err != nil {
			return err
		}
		stored = append(stored, own...)
	}
	var best *storage.Entry
	bestScore := 0
	for _, entry := range changes.Select(stored, func(entry *storage.Entry) bool {
		return ledger.IsResolvable(entry.Kind) && !entry.Dormant() && entry.Time().Before(message.Time)
	}) {
		text := entry.Wording().Text
		score := quoting.Names(sentence, text)
		if conversation.IsThread() && (entry.Conversation == conversation || entry.Source == conversation.Thread) {
			score += terms.Shared(e.Terms.Of(text))
			if entry.Kind == storage.Problem {
				score++
			}
		}
		if score > bestScore || score == bestScore && best != nil {
			best, bestScore = entry, score
		}
	}
	if best != nil {
		changes.Resolve(best, ledger.Operation{Origin: storage.ByQuoting, Source: message, Quote: sentence})
	}
	return nil
}
