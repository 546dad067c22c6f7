package extract

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lorebot/lorebot/internal/text/tokens"
	"github.com/lorebot/lorebot/memory/internal/ledger"
	"github.com/lorebot/lorebot/memory/internal/messages"
	"github.com/lorebot/lorebot/memory/internal/modelcall"
	"github.com/lorebot/lorebot/memory/internal/transcript"
	"github.com/lorebot/lorebot/prompts"
	"github.com/lorebot/lorebot/storage"
)

const (
	// ContextMessages is how many earlier messages show what a part is replying to.
	ContextMessages = 3
	// sharedWords is the length of a summary that is one of several from the same call.
	sharedWords = 30
	// messagesPerWord lengthens the summary of a long part.
	messagesPerWord = 2
	// replyTokensPerPart allows for a part's summary and an operation or two.
	replyTokensPerPart = 100

	// contextShare is the most of a prompt that a part's earlier messages may take.
	contextShare = 0.12
)

// Entries is the [Extractor] of the ledger. One call gives the operations of several
// conversations, and a summary of each.
type Entries struct {
	Config
	Ledger ledger.Ledger
	Aids   Aids
	// FallbackAids take the place of Aids while a fallback model stands in.
	FallbackAids Aids
}

// currentAids returns the aids of the model that is replying at present. They may
// change between a prompt and its reply, which is then read with the aids of its writer.
func (x Entries) currentAids() Aids {
	if x.Model.UsesFallback() {
		return x.FallbackAids
	}
	return x.Aids
}

// Queues joins all batches, so that short threads share a call.
func (Entries) Queues(batches [][]storage.Message) [][]storage.Message {
	return [][]storage.Message{slices.Concat(batches...)}
}

// GrowthTokens allows for the entries that a prompt shows.
func (x Entries) GrowthTokens() int { return transcript.Share(x.Model.Window(), knownShare) }

// NextSpan implements [Extractor].
func (x Entries) NextSpan(queue []storage.Message, pass Pass) (*Span, error) {
	x.Aids = x.currentAids() // for this call only, since x is a copy
	mostParts := cmp.Or(x.Aids.Needs().MostParts, max(x.Model.ReplyTokens()/replyTokensPerPart, 1))
	s := newSpan(queue, x.SpanMessages, mostParts)
	for _, p := range s.Parts {
		if err := x.addContext(p, pass); err != nil {
			return nil, err
		}
	}
	if !x.Model.HasModel() {
		return s, nil
	}
	return s, x.writeRequest(s, pass)
}

func (x Entries) addContext(p *Part, pass Pass) error {
	first := p.Messages[0]
	parent, err := messages.Find(x.Store, first.Conversation.Channel, first.Conversation.Thread)
	if err != nil {
		return err
	}
	around, err := x.Store.Around(p.Messages[:1], ContextMessages)
	if err != nil {
		return err
	}
	earlier := slices.DeleteFunc(around[0], func(other storage.Message) bool { return messages.Compare(other, first) >= 0 })
	if p.Context = slices.Concat(parent, earlier); pass.Withheld != nil {
		p.Context = slices.DeleteFunc(p.Context, pass.Withheld)
	}
	p.OpensThread = len(earlier) == 0 && len(p.Context) == 1
	return nil
}

// writeRequest writes the span's prompt, and drops from the span what does not fit.
func (x Entries) writeRequest(s *Span, pass Pass) error {
	words := lightWords
	if len(s.Parts) > 1 {
		words = sharedWords
	}
	for _, p := range s.Parts {
		words = max(words, len(p.Messages)/messagesPerWord)
	}
	if err := x.addProposals(s, pass); err != nil {
		return err
	}
	if err := x.findRelated(s, pass); err != nil {
		return err
	}
	data := prompts.Data{Forwards: s.hasForwards(), Offers: s.hasOffers(), Words: words, Capable: x.Model.Abilities().Capable, Reactions: len(s.Reactions) > 0, Review: s.isReview}
	system, room, err := x.Model.Instructions(prompts.Compact, data, x.Model.Room())
	if err != nil {
		return err
	}
	s.format = formatOf(system)
	open := x.writeOpen(s, room)
	x.Ledger = x.Ledger.Within(pass.Linked.Contains)
	forEntries := knownBudget(s, room)
	foreign, err := x.writeForeign(s, pass.Linked, &forEntries)
	if err != nil {
		return err
	}
	known, err := x.writeKnown(s, pass.Rebuild, forEntries)
	if err != nil {
		return err
	}
	known += foreign + open + "MESSAGES\n"
	forMessages := room - tokens.Count(known) - transcript.Share(room, x.Aids.Needs().ClosingShare)
	opening := func(p *Part, number int) (string, []storage.Message) {
		text, numbered := s.writeContext(p, transcript.Share(forMessages, contextShare))
		return fmt.Sprintf("Part %d\n", number) + text, numbered
	}
	for i, said := range s.writeWhole(x.Clock, forMessages, opening) {
		user := known + said + "\n"
		closing, leastOperations, err := x.Aids.Closing(s, user, room)
		if err != nil {
			return err
		}
		request := newRequest(system, user+closing, room)
		if request.Schema = s.schema(leastOperations); i == 0 {
			s.Request = request
		} else {
			s.Continuations = append(s.Continuations, request)
		}
	}
	return x.findForeignTerms(s, foreign)
}

// writeContext writes what came before a part, in about limit tokens, and returns the
// messages that it numbers. In the plain format that is only the parent of a thread that
// the part opens: it is the thread's first message, and may be cited.
func (s *Span) writeContext(p *Part, limit int) (string, []storage.Message) {
	if p.OpensThread {
		return fmt.Sprintf("[%d] %s", len(s.Numbered)+1, s.speech(p.Context[0], limit)), p.Context
	}
	var (
		text     strings.Builder
		numbered []storage.Message
	)
	each := transcript.FairLimit(messages.Texts(p.Context), limit)
	for _, message := range p.Context {
		text.WriteString("(earlier) ")
		if s.format == richFormat {
			numbered = append(numbered, message)
			fmt.Fprintf(&text, "[%d] ", len(s.Numbered)+len(numbered))
		}
		text.WriteString(s.speech(message, each))
	}
	return text.String(), numbered
}

// Read implements [Extractor].
func (x Entries) Read(s *Span, text string) (Reply, error) {
	x.Aids = x.currentAids()
	parsed, ok := parseReply(text)
	if !ok {
		return Reply{}, modelcall.ErrUnusableReply
	}
	proposed := slices.DeleteFunc(x.Aids.Repair(parsed.operations), Proposed.Skips)
	checker := x.newChecker(s, proposed)
	operations := checker.checkAll(proposed)
	slices.SortStableFunc(operations, func(a, b ledger.Operation) int { return appliesAt(a).Compare(appliesAt(b)) })

	all := s.Messages()
	covered := len(all)
	if parsed.cutOff {
		// A model writes operations in the order of the messages, so it got no further
		// than the last one that it cites. What follows stays pending.
		covered = 0
		for _, op := range operations {
			covered = max(covered, messages.Index(all, op.Source.Seq)+1)
		}
	}
	if covered == 0 {
		return Reply{}, modelcall.ErrUnusableReply
	}
	for range parsed.malformed {
		checker.refuse(errMalformed)
	}
	reply := Reply{Operations: operations, Parts: s.head(covered), Summaries: map[int]storage.Summary{}}
	for i, p := range reply.Parts {
		text, given := parsed.summaries[i+1]
		if !given || covered < len(all) {
			continue
		}
		if summary, ok := x.checkSummary(s, p, text); ok && !s.repeatsForeign(x.Terms, text) && !x.Aids.RejectsSummary(s, i, text) {
			reply.Summaries[i] = summary
		} else {
			checker.adjust("summary", "it is not about its part, and gives way to quotes")
		}
	}
	reply.Readings = checker.readings(parsed, operations)
	// After a refusal, the model's account may tell of something that the ledger does not hold.
	if s.asksForSituation() && checker.refused == 0 && covered == len(all) {
		if situation, ok := x.checkSituation(s, parsed.situation); ok && !s.repeatsForeign(x.Terms, parsed.situation) {
			reply.Situation = situation
		} else {
			checker.adjust("situation", "it is not about its channel, or has a number that nobody said")
		}
	}
	reply.Refused, reply.Adjusted = checker.refused, checker.adjusted
	return reply, nil
}

// appliesAt returns an operation's place in time among those of its reply: that of its
// message, or of the same reply's statement that it is about, if that is later.
func appliesAt(op ledger.Operation) time.Time {
	if op.Target != nil && op.Target.ID == 0 && op.Target.Time().After(op.Source.Time) {
		return op.Target.Time()
	}
	return op.Source.Time
}
