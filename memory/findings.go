package memory

import (
	"context"
	"slices"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/storage"
)

// findings is all that memory holds for a question, before the budget chooses among it.
type findings struct {
	inquiry
	// asked holds the asking message, if it is in the log.
	asked []storage.Message
	// anchors are the thread's parent and the message replied to, and latest the
	// conversation's newest messages, oldest first.
	anchors, latest []storage.Message
	roots           []storage.Summary

	preferred, inForce, matching []storage.Entry
	ranked                       []storage.Message
}

func (m *Memory) gather(ctx context.Context, q Question) (*findings, error) {
	scope, err := m.ChannelScope(q.Conversation.Channel)
	if err != nil {
		return nil, err
	}
	f := &findings{}
	if err := m.gatherTalk(f, q); err != nil {
		return nil, err
	}
	f.inquiry = m.inquire(q, scope, f.anchors, f.latest)
	if m.options.Strategy.summarises() {
		if f.roots, err = m.store.Summaries(q.Conversation); err != nil {
			return nil, err
		}
	}
	if m.options.Strategy != Ledger {
		return f, nil
	}
	if err := m.gatherEntries(f); err != nil {
		return nil, err
	}
	f.ranked, err = m.recall(ctx, f.inquiry, f.matching, m.answerer.window()/leastLineTokens/2)
	return f, err
}

// gatherTalk finds the messages that the strategy shows verbatim.
func (m *Memory) gatherTalk(f *findings, q Question) (err error) {
	channel := q.Conversation.Channel
	if f.asked, err = m.lookUp(channel, q.Message); err != nil {
		return err
	}
	anchors := []chat.MessageID{q.Conversation.Thread}
	for _, asked := range f.asked {
		anchors = union(anchors, []chat.MessageID{asked.ReplyTo})
	}
	if f.anchors, err = m.lookUp(channel, anchors...); err != nil {
		return err
	}
	conversation, err := m.store.Conversation(q.Conversation)
	if err != nil {
		return err
	}
	count := m.answerer.window() / leastLineTokens
	switch m.options.Strategy {
	case Full:
	case Window:
		count = m.options.WindowMessages + len(f.asked)
	case Ledger, Tiered:
		count = min(count, max(conversation.Pending-conversation.Backlog, m.options.VerbatimMessages+len(f.asked)))
	default:
		count = min(count, conversation.Pending)
	}
	if count > 0 {
		if f.latest, err = m.store.Messages(q.Conversation, storage.Range{Limit: count, Newest: true}); err != nil {
			return err
		}
	}
	f.latest = slices.DeleteFunc(f.latest, q.isQuestion)
	for _, turn := range q.Earlier {
		turn.Conversation = q.Conversation
		f.latest = append(f.latest, storage.Message{Message: turn})
	}
	return nil
}

func (m *Memory) gatherEntries(f *findings) (err error) {
	const mostPreferences, mostStanding = 20, 40
	channel := f.Conversation.Channel
	f.preferred, err = m.store.Entries(storage.EntryQuery{Channel: channel, Standing: true, Preferences: true, Limit: mostPreferences})
	if err != nil {
		return err
	}
	f.preferred = slices.DeleteFunc(f.preferred, func(entry storage.Entry) bool {
		return entry.Conversation.IsThread() && entry.Conversation != f.Conversation
	})
	// What binds the team comes before what merely describes it.
	for _, kinds := range [][]Kind{{storage.Decision, storage.Constraint}, {storage.Goal}} {
		entries, err := m.store.Entries(storage.EntryQuery{Channel: channel, Kinds: kinds, Standing: true, Limit: mostStanding})
		if err != nil {
			return err
		}
		f.inForce = append(f.inForce, entries...)
	}
	f.matching, err = m.relevantEntries(f.inquiry)
	return err
}
