package unanswered

import (
	"slices"
	"strings"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/text/prose"
	"github.com/lorebot/lorebot/memory/internal/messages"
	"github.com/lorebot/lorebot/memory/internal/termset"
	"github.com/lorebot/lorebot/storage"
)

const (
	// replyTime is how long a reply may take before the lack of one is worth telling.
	replyTime = 2 * time.Hour
	// mostChecked is how many of the newest messages one search looks at.
	mostChecked = 2000
	// mostFollowing is how many of the messages after a question are read for an answer.
	mostFollowing = 50
	// fewWords is the most that a remark such as "lunch?" or "yes, go ahead" has.
	fewWords = 3
)

// Period is where and when to look for questions.
type Period struct {
	Channels  []chat.ChannelID
	From, Now time.Time
}

func (p Period) selection() storage.Selection {
	return storage.Selection{Channels: p.Channels, From: p.From, NoApps: true, Order: storage.NewestFirst, Limit: mostChecked}
}

// hasQuestion reports whether a message asks people something in the period, and has waited long enough.
func (p Period) hasQuestion(message storage.Message) bool {
	return message.Author.Role == chat.Person && !message.Addressed && !message.IsTitle() &&
		!message.Time.Before(p.From) && p.Now.Sub(message.Time) >= replyTime && prose.HasQuestion(message.Text)
}

// Questions returns those that nobody seems to have answered, newest first. Given a person,
// it returns those that await that person's answer.
func (f Finder) Questions(p Period, putTo chat.Author) ([]storage.Message, error) {
	if putTo.ID != "" {
		return f.putTo(putTo, p)
	}
	asked, _, err := f.Messages(p.selection(), func(message storage.Message) bool {
		return p.hasQuestion(message) && !isRemark(message.Text)
	})
	if err != nil {
		return nil, err
	}
	return f.withoutAnswered(asked, f.isAnsweredBelow)
}

// withoutAnswered leaves out the questions that another person reacted to, that Lorebot
// replied to, or that a test finds answered.
func (f Finder) withoutAnswered(questions []storage.Message, isAnswered func(storage.Message) (bool, error)) (open []storage.Message, err error) {
	for _, question := range questions {
		settled := false
		for _, test := range []func(storage.Message) (bool, error){f.Store.HasOthersReaction, f.isFollowUp, isAnswered} {
			if settled, err = test(question); err != nil {
				return nil, err
			} else if settled {
				break
			}
		}
		if !settled {
			open = append(open, question)
		}
	}
	return open, nil
}

// isFollowUp reports whether Lorebot answered a question that did not mention it.
func (f Finder) isFollowUp(question storage.Message) (bool, error) {
	next, err := f.after(question, question.ReplyThread(), 1)
	return len(next) > 0 && messages.IsOwn(next[0]), err
}

// isAnsweredBelow reports whether a question seems to have been answered without a thread or a quote.
func (f Finder) isAnsweredBelow(question storage.Message) (bool, error) {
	below, err := f.after(question, question.Conversation, mostFollowing)
	isOthers := func(message storage.Message) bool { return isOtherPerson(message.Author, question) }
	first := slices.IndexFunc(below, isOthers)
	if first < 0 {
		return false, err
	}
	if slices.ContainsFunc(below, func(message storage.Message) bool {
		return isOthers(message) && (mentions(question, message.Author.Name) || mentions(message, question.Author.Name))
	}) {
		return true, nil
	}
	next := below[first]
	if next.Addressed || next.ReplyTo != "" { // It is meant for someone else.
		return false, nil
	}
	askerGoesOn := first+1 < len(below) && below[first+1].Author.ID == question.Author.ID && below[first+1].Time.Sub(next.Time) < replyTime
	if askerGoesOn || prose.HasQuestion(next.Text) { // A question is a new subject, unless the asker takes it up.
		return askerGoesOn, nil
	}
	terms := termset.Analyzer(f.Store.Terms)
	return next.Time.Sub(question.Time) < replyTime || isRemark(next.Text) || terms.Of(next.Text).Shared(terms.Of(question.Text)) > 0, nil
}

// isRemark reports whether a text is too short to stand without what is around it.
func isRemark(text string) bool {
	const fewBytes = 24 // which tells it for a script without spaces
	return len(strings.Fields(text)) <= fewWords && len(text) <= fewBytes
}

func mentions(message storage.Message, name string) bool {
	return slices.ContainsFunc(prose.Mentions(message.Text), func(tail string) bool { return prose.StartsWithName(tail, name) })
}
