package extract

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/memory/internal/messages"
	"github.com/lorebot/lorebot/memory/internal/teamtime"
	"github.com/lorebot/lorebot/memory/internal/transcript"
	"github.com/lorebot/lorebot/storage"
)

const (
	// detailsTokens is the most that is shown of a message's forwards, previews and files' names.
	detailsTokens = 600
	// targetTokens is how much is shown of a reply's target, if the prompt lacks it otherwise.
	targetTokens = 100
)

// related is what a span's messages point to: their threads' titles and their replies' targets.
type related struct {
	clock teamtime.Clock
	byID  map[chat.MessageID]storage.Message
	// shown holds those that the prompt has for that reason alone.
	shown []storage.Message
}

// findRelated reads what the span's messages point to. It comes before any of them is written.
func (c Config) findRelated(s *Span, pass Pass) error {
	var ids []chat.MessageID
	for _, p := range s.Parts {
		if thread := p.Conversation(); thread.IsThread() {
			ids = append(ids, storage.TitleID(thread))
		}
		for _, message := range p.Messages {
			ids = append(ids, messages.TargetID(message))
		}
	}
	found, err := messages.Find(c.Store, s.Channel, ids...)
	s.related = related{clock: c.Clock, byID: map[chat.MessageID]storage.Message{}}
	for _, message := range slices.DeleteFunc(found, pass.withholds) {
		s.related.byID[message.ID] = message
	}
	return err
}

// details returns the lines of a message's details, each after a line break, in about limit tokens at most.
func (s *Span) details(message storage.Message, limit int) string {
	return transcript.Clip(transcript.Details(message.Details, s.related.clock), min(limit, detailsTokens))
}

// withTitle returns an opening that ends with the title of the part's thread, if it has one.
func (s *Span) withTitle(open opening) opening {
	return func(p *Part, number int) (string, []storage.Message) {
		text, numbered := open(p, number)
		if title, titled := s.related.byID[storage.TitleID(p.Conversation())]; titled {
			text += strings.TrimPrefix(s.details(title, detailsTokens), "\n") + "\n"
			s.related.shown = append(s.related.shown, title)
		}
		return text, numbered
	}
}

// replyLine returns the line that says what a message replies to, or "". Next holds the messages
// that are about to be numbered, the reply last. If the line quotes the target, that is returned too,
// and in the rich format it is to have the number after them.
func (s *Span) replyLine(reply storage.Message, next []storage.Message, limit int) (line string, quoted []storage.Message) {
	id := messages.TargetID(reply)
	if id == "" {
		return "", nil
	}
	target, found := s.related.byID[id]
	if !found || !messages.MayShowTarget(reply, target) {
		return transcript.ReplyToUnknown[1:] + "\n", nil
	}
	numbered, name, start := slices.Concat(s.Numbered, next), s.Speakers.Name(target.Author), ""
	at := messages.Index(numbered, target.Seq)
	if at < 0 {
		start, quoted = transcript.Clip(transcript.Body(target, s.related.clock), min(limit, targetTokens)), []storage.Message{target}
		if s.format == richFormat {
			at = len(numbered)
		}
	}
	if at >= 0 {
		name = fmt.Sprintf("[%d] %s", at+1, name)
	}
	return transcript.ReplyTo(name, start)[1:] + "\n", quoted
}

// noteQuoted records the targets that a line of [Span.replyLine] has put in the prompt.
func (s *Span) noteQuoted(targets []storage.Message) {
	if s.related.shown = append(s.related.shown, targets...); s.format == richFormat {
		s.Numbered = append(s.Numbered, targets...)
	}
}

// hasForwards reports whether any message that the span may show has a forward.
func (s *Span) hasForwards() bool {
	for _, message := range s.related.byID {
		if messages.HasForwards(message) {
			return true
		}
	}
	return slices.ContainsFunc(s.WithContext(), messages.HasForwards)
}

// hasOffers reports whether Lorebot proposed a command in the span, or just before it.
func (s *Span) hasOffers() bool { return slices.ContainsFunc(s.WithContext(), messages.HasOffer) }
