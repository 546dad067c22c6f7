package memory

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/quoting"
	"github.com/lorebot/lorebot/internal/when"
	"github.com/lorebot/lorebot/storage"
)

// longestEntry bounds an entry's text, and its reason's, in tokens.
const longestEntry = 100

// Why an operation is refused. These are logged, so they hold no chat text.
var (
	errUnknownAction  = errors.New("unknown operation")
	errUnknownKind    = errors.New("unknown kind")
	errOutsideSpan    = errors.New("cites a message outside the span")
	errQuoteNotFound  = errors.New("its quote is in no message of a person")
	errUnknownEntry   = errors.New("names an entry that was not shown")
	errNotAStatement  = errors.New("quotes a question or a proposal")
	errUngrounded     = errors.New("its text is not about the messages")
	errNothingToAmend = errors.New("amends nothing that the messages say")
	errTranscribed    = errors.New("comes in a reply that copies out the talk")
	errCannotResolve  = errors.New("resolves what is not an earlier goal or problem")
)

var proposedKinds = map[string]storage.Kind{
	"goal": storage.Goal, "decision": storage.Decision, "constraint": storage.Constraint, "problem": storage.Problem,
	"tech": storage.TechStack, "tech_stack": storage.TechStack, "fact": storage.Fact, "preference": storage.Fact,
}

// check returns the proposed operations that the span's messages bear out, and
// counts the others.
func (m *Memory) check(s *span, proposed []proposedOperation) (valid []operation, refused int) {
	// An operation may be about one that was said earlier, in a part that comes later.
	slices.SortStableFunc(proposed, func(a, b proposedOperation) int {
		first, _ := s.cited(a)
		second, _ := s.cited(b)
		return inLogOrder(first, second)
	})
	transcribing := m.transcribes(proposed)
	for _, p := range proposed {
		op, err := m.checkOperation(s, p)
		if err == nil && transcribing && !isSeconded(op) {
			err = errTranscribed
		}
		if err != nil {
			m.log.Debug("operation refused", "channel", s.channel.String(), "why", err)
			refused++
			continue
		}
		valid = append(valid, op)
		if op.text != "" {
			s.stated = append(s.stated, op)
		}
	}
	return valid, refused
}

// transcribes reports whether a reply has stopped choosing. A small model can fall
// into copying out each message in turn, which shows in entries like "So" and "Okay".
func (m *Memory) transcribes(proposed []proposedOperation) bool {
	const mostFillers = 2
	fillers := 0
	for _, p := range proposed {
		if strings.EqualFold(p.Op, actionNames[add]) && p.Text != "" && len(m.termsOf(p.Text)) == 0 {
			fillers++
		}
	}
	return fillers > mostFillers
}

// isSeconded reports whether the built-in engine, too, finds something in what an operation quotes.
func isSeconded(op operation) bool {
	_, states := statementAt(op)
	_, resolves := quoting.Resolution(op.source.Text)
	return states || resolves && op.action == resolve
}

func (m *Memory) checkOperation(s *span, p proposedOperation) (operation, error) {
	act := slices.Index(actionNames, strings.ToLower(p.Op))
	if act < int(add) {
		return operation{}, errUnknownAction
	}
	cited, ok := s.cited(p)
	if !ok {
		return operation{}, errOutsideSpan
	}
	quoted, ok := findQuote(strings.TrimPrefix(p.Quote, s.speakers.name(cited.Author)+":"), s.nearest(cited))
	if !ok || isOwn(cited) {
		return operation{}, errQuoteNotFound
	}
	kind := strings.ToLower(p.Kind)
	op := operation{
		action: action(act), kind: proposedKinds[kind], preference: kind == "preference",
		origin: storage.ByModel, source: quoted.message, quote: quoted.text(),
	}
	if err := m.aim(s, &op, p); err != nil {
		return operation{}, err
	}
	if op.kind == 0 {
		return operation{}, errUnknownKind
	}
	var agreement []storage.Seq
	if !settles(quoted, op) {
		if agreement = s.agreement(op); agreement == nil {
			return operation{}, errNotAStatement
		}
	}
	if op.action == add || op.action == supersede {
		if err := m.word(s, &op, p.Text, quoted); err != nil {
			return operation{}, err
		}
		op.borrows = union(op.borrows, agreement)
	}
	op.details = m.checkDetails(s, op, p, quoted)
	if op.action == amend && len(op.details) == 0 {
		return operation{}, errNothingToAmend
	}
	return op, nil
}

// cited returns the message that an operation names by its number.
func (s *span) cited(p proposedOperation) (storage.Message, bool) {
	if p.Message < 1 || int(p.Message) > len(s.numbered) {
		return storage.Message{}, false
	}
	return s.numbered[p.Message-1], true
}

// settles reports whether the quoted sentences can bear an operation. A problem
// is often put as a question, and so are a task and a preference; nothing else is.
func settles(quoted quotation, op operation) bool {
	if op.action != resolve && (isOpenable(op.kind) || op.preference) {
		return true
	}
	return slices.ContainsFunc(quoted.sentences(), func(sentence string) bool {
		if op.kind == storage.Decision && op.action != amend {
			return !quoting.Floats(sentence)
		}
		return !strings.HasSuffix(sentence, "?") && !strings.HasSuffix(sentence, "？")
	})
}

// agreement returns the message that turns a proposal into a decision, if there
// is one: the first that someone else sent after it, when that assents.
func (s *span) agreement(op operation) []storage.Seq {
	if op.kind != storage.Decision {
		return nil
	}
	for _, reply := range s.partOf(op.source).messages {
		if inLogOrder(reply, op.source) <= 0 || reply.Author.ID == op.source.Author.ID || reply.Author.Role != chat.Person {
			continue
		}
		if quoting.Assents(reply.Text) {
			return []storage.Seq{reply.Seq}
		}
		break
	}
	return nil
}

// checkDetails returns the reason, owner and due date that the messages bear out.
func (m *Memory) checkDetails(s *span, op operation, p proposedOperation, quoted quotation) []storage.Note {
	var details []storage.Note
	plain, _ := statementAt(op)
	if reason, ok := m.findReason(s, op, plain, p.Reason); ok {
		details = append(details, reasonNote(op.origin, reason.message, reason.text()))
	}
	if !isOpenable(op.kind) {
		return details
	}
	owner := plainName(cmp.Or(plain.Owner, p.Owner))
	if plain.BySpeaker {
		owner = plainName(s.speakers.name(op.source.Author))
	}
	if _, named := findQuote(owner, []storage.Message{op.source}); named {
		details = append(details, op.note(storage.Assigned, owner))
	} else if owner != "" && strings.HasPrefix(plainName(s.speakers.name(op.source.Author)), owner) {
		details = append(details, op.note(storage.Assigned, op.source.Author.Name))
	}
	said := m.local(op.source.Time)
	// Code is better at calendars than a model is, where it can read the language.
	if day, ok := when.Deadline(strings.Join(quoted.sentences(), " "), said); ok {
		details = append(details, op.note(storage.Scheduled, m.date(day)))
	} else if day, err := time.ParseInLocation(time.DateOnly, p.Due, said.Location()); err == nil && day.After(said) {
		details = append(details, op.note(storage.Scheduled, p.Due))
	}
	return details
}

// findReason finds a reason's words in the operation's conversation. A reason is
// always a quote, so none can be invented. The statement's own "because" comes first.
func (m *Memory) findReason(s *span, op operation, plain quoting.Statement, reason string) (quotation, bool) {
	if plain.Reason != "" {
		return findQuote(plain.Reason, []storage.Message{op.source})
	}
	near := s.nearest(op.source)
	if words := wordsOf(reason); len(words) == 1 && isSpaced(words[0]) {
		near = near[:1] // one word may turn up anywhere by chance
	}
	found, ok := findQuote(reason, near)
	return found, ok && m.termsOf(reason).within(m.termsOf(op.text)) < 1
}

// partOf returns the part that shows a numbered message: for a thread's parent,
// its thread.
func (s *span) partOf(message storage.Message) *part {
	var found *part
	for _, p := range s.parts {
		if p.opens && p.lead[0].Seq == message.Seq {
			return p
		}
		if slices.ContainsFunc(p.messages, func(other storage.Message) bool { return other.Seq == message.Seq }) {
			found = p
		}
	}
	return found
}

// nearest returns a message and then the others that may be cited in its part,
// nearest first. Small models often get a number wrong by one or two.
func (s *span) nearest(message storage.Message) []storage.Message {
	p := s.partOf(message)
	near := slices.Clone(p.messages)
	if p.opens {
		near = append(near, p.lead[0])
	}
	distance := func(other storage.Message) time.Duration {
		if other.Seq == message.Seq {
			return -1
		}
		return other.Time.Sub(message.Time).Abs()
	}
	slices.SortStableFunc(near, func(a, b storage.Message) int { return cmp.Compare(distance(a), distance(b)) })
	return near
}
