package memory

import (
	"context"
	"fmt"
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

// quotedAnswer answers with the entries and messages that match a question best.
func (m *Memory) quotedAnswer(ctx context.Context, q Question, why string) (Answer, error) {
	f, err := m.gather(ctx, q)
	if err != nil {
		return Answer{}, err
	}
	topic, kinds := m.topicOf(f.inquiry)
	entries, err := m.entriesToQuote(f, topic, kinds)
	if err != nil {
		return Answer{}, err
	}
	messages := m.messagesToQuote(f, topic, entries)
	views, err := m.views(f.scope, entries...)
	if err != nil {
		return Answer{}, err
	}
	hits, err := m.hits(f.scope, messages, topic)
	if err != nil {
		return Answer{}, err
	}

	answer := Answer{Quoted: true, basis: f.askedBasis()}
	var shown, logged []string
	for i, view := range views {
		text := quotedEntry(view)
		shown = append(shown, fmt.Sprintf("- **%s** %s — %s", view.ID, markdown.Escape(text), sourceLink(view.Source)))
		logged = append(logged, view.ID+" "+text)
		answer.Sources = append(answer.Sources, view.Source)
		answer.basis = joinBases(answer.basis, entryMaterial(entries[i]).basis)
	}
	for i, hit := range hits {
		text := "“" + hit.Source.Quote + "”"
		if hit.OutdatedBy != "" {
			text += " (outdated by " + hit.OutdatedBy + ")"
		}
		shown = append(shown, fmt.Sprintf("- %s — %s", markdown.Escape(text), sourceLink(hit.Source)))
		logged = append(logged, text)
		answer.Sources = append(answer.Sources, hit.Source)
		answer.basis.Messages = union(answer.basis.Messages, []storage.Seq{messages[i].Seq})
	}
	if len(shown) == 0 {
		shown = []string{"I have nothing in memory about that."}
		logged = shown
	}
	answer.Markdown = strings.Join(shown, "\n") + "\n\n_" + why + "_"
	answer.Text = strings.Join(logged, "\n")
	return answer, nil
}

// topicOf splits a question into what it is about and the kinds of entry that it
// asks for. A bare follow-up is about what the turns before it were.
func (m *Memory) topicOf(in inquiry) (topic termSet, kinds []Kind) {
	topic, borrowed := maps.Clone(in.terms), maps.Clone(in.borrowed)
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

func (m *Memory) entriesToQuote(f *findings, topic termSet, kinds []Kind) ([]storage.Entry, error) {
	if len(topic) == 0 && len(kinds) > 0 {
		return m.store.Entries(storage.EntryQuery{
			Channel: f.Conversation.Channel, Kinds: kinds, Standing: true, Limit: quotedEntries + quotedMessages,
		})
	}
	best := bestMatches(f.matching, topic, quotedEntries, func(entry storage.Entry) termSet {
		return m.termsOf(entryMaterial(entry).text, statementOf(entry).By.Name)
	})
	// A replaced entry is never quoted without what stands in its place.
	var entries []storage.Entry
	for _, entry := range best {
		current, err := m.withCurrent(entry)
		if err != nil {
			return nil, err
		}
		entries = appendNew(entries, current...)
	}
	return entries, nil
}

func (m *Memory) messagesToQuote(f *findings, topic termSet, entries []storage.Entry) []storage.Message {
	candidates := f.ranked[:min(len(f.ranked), quotedCandidates)]
	if m.options.Strategy != Ledger {
		candidates = f.latest
	}
	candidates = slices.DeleteFunc(slices.Clone(candidates), func(message storage.Message) bool {
		// A question to Lorebot matches the next one well, and answers nothing.
		return isOwn(message) || message.Seq == 0 || message.Addressed && strings.HasSuffix(message.Text, "?")
	})
	best := bestMatches(candidates, topic, quotedMessages+len(entries), func(message storage.Message) termSet {
		return m.termsOf(message.Text, message.Author.Name)
	})
	best = slices.DeleteFunc(best, func(message storage.Message) bool {
		return slices.ContainsFunc(entries, func(entry storage.Entry) bool {
			return entry.Conversation.Channel == message.Conversation.Channel &&
				slices.ContainsFunc(entry.Notes, func(note storage.Note) bool { return note.Source.Message == message.ID })
		})
	})
	return best[:min(len(best), max(quotedMessages-len(entries), 1))]
}

// bestMatches returns the first of the items that hold enough of a topic's terms:
// at least half, or three of a long question's, and nearly as many as the best.
func bestMatches[T any](items []T, topic termSet, limit int, termsOf func(T) termSet) []T {
	counts, most := make([]int, len(items)), 0
	for i, item := range items {
		counts[i] = topic.shared(termsOf(item))
		most = max(most, counts[i])
	}
	enough := max(1, min((len(topic)+1)/2, 3), most*2/3+min(most*2%3, 1))
	var best []T
	for i, item := range items {
		if counts[i] >= enough && len(best) < limit {
			best = append(best, item)
		}
	}
	return best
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
