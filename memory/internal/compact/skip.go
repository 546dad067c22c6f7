package compact

import (
	"slices"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/memory/internal/extract"
	"github.com/lorebot/lorebot/memory/internal/messages"
	"github.com/lorebot/lorebot/storage"
)

// divide parts a conversation's pending messages, given oldest first, into those that a
// mode compacts and those that it skips.
//
// In the auto mode an app's message is compacted only if a person may be responding to it:
// they quote it, or speak within the next few messages. Such a message is among those to
// compact even if it was skipped before they spoke. A thread's parent needs no such care,
// since a prompt shows it with the thread.
func (c Config) divide(mode storage.Mode, pending []storage.Message) (talk, skipped []storage.Message, err error) {
	switch mode {
	case storage.ModeFull:
		return pending, nil, nil
	case storage.ModeSearch:
		return nil, pending, nil
	case storage.ModeAuto:
	}
	var byPeople []storage.Message
	respondedTo := map[chat.MessageID]bool{}
	for i, message := range pending {
		if message.Author.Role != chat.Person {
			continue
		}
		byPeople, respondedTo[message.ReplyTo] = append(byPeople, message), true
		for _, earlier := range pending[max(i-extract.ContextMessages, 0):i] {
			respondedTo[earlier.ID] = true
		}
	}
	for _, message := range pending {
		if isByApp(message) && !respondedTo[message.ID] {
			skipped = append(skipped, message)
		} else {
			talk = append(talk, message)
		}
	}
	earlier, err := c.Store.SkippedBefore(byPeople, extract.ContextMessages)
	// What people said while the channel was only searchable stays skipped.
	if earlier = slices.DeleteFunc(earlier, func(message storage.Message) bool { return !isByApp(message) }); len(earlier) > 0 {
		talk = append(talk, earlier...)
		slices.SortFunc(talk, messages.Compare)
		talk = slices.CompactFunc(talk, func(a, b storage.Message) bool { return a.Seq == b.Seq })
	}
	return talk, skipped, err
}

func isByApp(message storage.Message) bool { return message.Author.Role == chat.Bot }

// skipPending marks as skipped those of a conversation's pending messages that the
// channel's mode does not compact, and returns the others.
func (p *channelPass) skipPending(conversation chat.ConversationID) ([]storage.Message, error) {
	for {
		pending, err := p.pendingIn(conversation)
		if err != nil {
			return nil, err
		}
		more := len(pending) == passMessages
		talk, skipped, err := p.divide(p.mode, pending)
		if err != nil {
			return nil, err
		}
		marked, err := p.Store.Skip(messages.Seqs(skipped))
		if err != nil {
			return nil, err
		}
		if marked > 0 {
			p.run.countMessages(messages.Seqs(skipped))
			p.run.update(func(report *Report) { report.Skipped += marked })
		}
		// Reading on through a long feed lets the few remarks in it share a call.
		if !more || marked < passMessages/2 {
			return talk, nil
		}
	}
}

func (p *channelPass) pendingIn(conversation chat.ConversationID) ([]storage.Message, error) {
	if p.rebuild != nil {
		return p.Store.LeftToRebuild(conversation, passMessages)
	}
	return p.Store.Pending(conversation, storage.PendingQuery{Backlog: p.run.requested, Limit: passMessages})
}
