package memory

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/lorebot/lorebot/internal/markdown"
	"github.com/lorebot/lorebot/storage"
)

const (
	quotedEntries  = 3
	quotedMessages = 3
	// quotedCandidates is how many recalled messages are weighed for quoting.
	quotedCandidates = 40
)

// askingWords are the words of a question that say what kind of entry it wants,
// not what the entry is about.
var askingWords = map[Kind]string{
	storage.Goal:       "goal plan task todo",
	storage.Decision:   "decide decision choose chose chosen pick agree settle",
	storage.Constraint: "constraint rule restriction",
	storage.Problem:    "problem issue bug blocker",
	storage.TechStack:  "tech stack technology",
}

// talkWords are the words of a question that only ask what was said.
const talkWords = "people anyone say said tell told talk discuss mention happen know remember"

// quotes is an answer of the built-in engine in the making.
type quotes struct {
	Answer
	shown, logged []string
}

func (q *quotes) add(bullet, id, text string, source Source, basis storage.Basis) {
	if id != "" {
		bullet += "**" + id + "** "
	}
	q.shown = append(q.shown, bullet+markdown.Escape(text)+" — "+sourceLink(source))
	q.logged = append(q.logged, strings.TrimSpace(id+" "+text))
	q.Sources, q.basis = append(q.Sources, source), joinBases(q.basis, basis)
}

// quotedAnswer answers with the entries and messages that match a question best.
func (m *Memory) quotedAnswer(ctx context.Context, q Question, why string) (Answer, error) {
	f, err := m.gather(ctx, q)
	if err != nil {
		return Answer{}, err
	}
	topic, kinds := m.topicOf(f.inquiry)
	entries, messages, err := m.chooseQuotes(f, topic, kinds)
	if err != nil {
		return Answer{}, err
	}
	views, err := m.views(f.scope, entries...)
	if err != nil {
		return Answer{}, err
	}
	answer := quotes{Answer: Answer{Quoted: true, basis: askedBasis(f.asked)}}
	for i, view := range views {
		answer.add("- ", view.ID, quotedEntry(view), view.Source, entryMaterial(entries[i]).basis)
	}
	for _, message := range messages {
		if err := m.quoteExchange(&answer, f.scope, message, topic); err != nil {
			return Answer{}, err
		}
	}
	if len(answer.shown) == 0 {
		answer.shown = []string{"I have nothing in memory about that."}
		answer.logged = answer.shown
	}
	answer.Markdown = strings.Join(answer.shown, "\n") + "\n\n_" + why + "_"
	answer.Text = strings.Join(answer.logged, "\n")
	return answer.Answer, nil
}

// quoteExchange quotes a message with its replies beneath it, and nothing twice.
func (m *Memory) quoteExchange(answer *quotes, scope Scope, message storage.Message, topic termSet) error {
	replies, err := m.repliesTo(message)
	if err != nil {
		return err
	}
	exchange := append([]storage.Message{message}, replies...)
	hits, err := m.hits(scope, exchange, topic)
	bullet := "- "
	for i, hit := range hits {
		text := "“" + hit.Source.Quote + "”"
		if hit.OutdatedBy != "" {
			text += " (outdated by " + hit.OutdatedBy + ")"
		}
		if !slices.Contains(answer.logged, text) {
			answer.add(bullet, "", text, hit.Source, messageMaterial(exchange[i], text).basis)
			bullet = "  - "
		}
	}
	return err
}

// topicOf splits a question into what it is about and the kinds of entry that it
// asks for. A bare follow-up is about what the turns before it were.
func (m *Memory) topicOf(in inquiry) (topic termSet, kinds []Kind) {
	topic, borrowed := maps.Clone(in.terms), maps.Clone(in.borrowed)
	for term := range m.termsOf(talkWords) {
		delete(topic, term)
	}
	for _, kind := range Kinds() {
		asking := m.termsOf(askingWords[kind])
		if asking.shared(topic) > 0 {
			kinds = append(kinds, kind)
		}
		for term := range asking {
			delete(topic, term)
			delete(borrowed, term)
		}
	}
	if len(topic) == 0 && len(kinds) == 0 {
		return borrowed, nil
	}
	return topic, kinds
}

// chooseQuotes returns the entries and the messages that hold enough of a topic's
// terms: at least half, or three of a long question's, and nearly as many as the best.
func (m *Memory) chooseQuotes(f *findings, topic termSet, kinds []Kind) ([]storage.Entry, []storage.Message, error) {
	if len(topic) == 0 && len(kinds) > 0 {
		entries, err := m.store.Entries(storage.EntryQuery{
			Channel: f.Conversation.Channel, Kinds: kinds, Standing: true, Limit: quotedEntries + quotedMessages,
		})
		return entries, nil, err
	}
	inEntry := func(entry storage.Entry) int {
		return topic.shared(m.termsOf(entryMaterial(entry).text, statementOf(entry).By.Name))
	}
	inMessage := func(message storage.Message) int { return topic.shared(m.termsOf(message.Text, message.Author.Name)) }
	messages, most := m.quotable(f), 0
	for _, entry := range f.matching {
		most = max(most, inEntry(entry))
	}
	for _, message := range messages {
		most = max(most, inMessage(message))
	}
	enough := max(1, min((len(topic)+1)/2, 3), (2*most+2)/3)

	best := slices.DeleteFunc(slices.Clone(f.matching), func(entry storage.Entry) bool { return inEntry(entry) < enough })
	var entries []storage.Entry
	for _, entry := range best[:min(len(best), quotedEntries)] {
		// A replaced entry is never quoted without what stands in its place.
		current, err := m.withCurrent(entry)
		if err != nil {
			return nil, nil, err
		}
		entries = appendNew(entries, current...)
	}
	messages = slices.DeleteFunc(messages, func(message storage.Message) bool {
		return inMessage(message) < enough || slices.ContainsFunc(entries, func(entry storage.Entry) bool {
			return entry.Conversation.Channel == message.Conversation.Channel &&
				slices.ContainsFunc(entry.Notes, func(note storage.Note) bool { return note.Source.Message == message.ID })
		})
	})
	return entries, messages[:min(len(messages), max(quotedMessages-len(entries), 1))], nil
}

// quotable returns the messages that may be quoted, likeliest first.
func (m *Memory) quotable(f *findings) []storage.Message {
	candidates := f.ranked[:min(len(f.ranked), quotedCandidates)]
	if m.options.Strategy != Ledger {
		candidates = f.latest
	}
	return slices.DeleteFunc(slices.Clone(candidates), func(message storage.Message) bool {
		// A question to Lorebot matches the next one well, and answers nothing.
		return isOwn(message) || message.Seq == 0 || message.Addressed && asks(message)
	})
}

// quotedEntry returns an entry in a sentence or two of plain text.
func quotedEntry(entry Entry) string {
	text := strings.TrimRight(entry.Text, ".") + "."
	if entry.Reason != "" {
		text += " Reason: " + strings.TrimRight(entry.Reason, ".") + "."
	} else if entry.Kind == storage.Decision {
		text += " No reason given."
	}
	if entry.Owner != "" {
		text += " Owner: " + entry.Owner + "."
	}
	if entry.Due != "" && !strings.Contains(text, entry.Due) {
		text += " Due " + entry.Due + "."
	}
	switch entry.Status {
	case Replaced:
		return "(replaced by " + entry.ReplacedBy + ") " + text
	case Resolved:
		return "(resolved) " + text
	default:
		return text
	}
}
