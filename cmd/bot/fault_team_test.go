package main_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/test/fake/chatfake"
)

// kind is what a saying is to the model. Its value is the saying's wording.
type kind string

const (
	remark   kind = "Here is %s."
	question kind = "What is %s?"
	decision kind = "We chose %s."
	promise  kind = "I will paint %s."
	// A proposal is a decision while it has a thumbs-up.
	proposal kind = "Let us try %s."
	upload   kind = "Attached is %s."
)

const thumbsUp chat.Emoji = "👍"

// saying is a message as the platform has it now.
type saying struct {
	in       chat.ConversationID
	id       chat.MessageID
	kind     kind
	text     string
	subject  string // a made-up word that no other message has
	reactors []chat.UserID
	deleted  bool
	// stays keeps a message as it is. Each conversation has one that does, since an
	// empty history is not taken as news of a deletion.
	stays bool
	// owed is set while Slack may yet repeat a message, or an edit of one, that the bot has not stored.
	owed bool
	// thumbOwed is the same for a reaction to it.
	thumbOwed bool
	// noted is set once a decision has been seen in the ledger, where it must stay.
	noted bool
}

func (s *saying) ref() chat.MessageRef { return chat.MessageRef{Channel: s.in.Channel, ID: s.id} }

// fileText is what the file of an upload holds.
func (s *saying) fileText() string { return "The manual" + s.subject + " is short." }

func subjectNumber(n int) string { return fmt.Sprintf("item%05d", n) }

// team talks at random, and remembers all that it has said.
type team struct {
	chatfake.Platform
	random      *rand.Rand
	tally       *tally
	ana, ben    chat.UserID
	general, dm chat.ConversationID
	// conversations are where it talks at random.
	conversations []chat.ConversationID
	said          []*saying
	isAway        bool // events are being lost
	mayNotReact   bool
}

func newTeam(platform chatfake.Platform, random *rand.Rand, counts *tally) *team {
	t := &team{Platform: platform, random: random, tally: counts, ana: platform.AddUser("Ana"), ben: platform.AddUser("Ben")}
	t.general, t.dm = t.AddChannel("general", t.ana, t.ben), t.DM(t.ana)
	t.conversations = []chat.ConversationID{t.general, t.AddPrivateChannel("board", t.ana, t.ben)}
	return t
}

// open starts each conversation.
func (t *team) open() {
	for _, in := range t.conversations {
		t.state(in, remark)
	}
	t.state(t.dm, question)
	t.conversations = append(t.conversations, t.branch())
}

// branch starts a thread in the public channel.
func (t *team) branch() chat.ConversationID {
	thread := t.Thread(t.general, t.state(t.general, remark).id)
	t.state(thread, remark)
	return thread
}

func (t *team) burst() {
	for range 1 + t.random.IntN(4) {
		t.act()
	}
}

func (t *team) act() {
	switch t.random.IntN(16) {
	case 0, 1, 2:
		t.mention()
	case 3:
		t.decide()
	case 4:
		t.say(t.anywhere(), proposal)
	case 5, 6:
		t.edit()
	case 7, 8:
		t.delete()
	case 9, 10, 11:
		t.reactAtRandom()
	case 12:
		switch t.random.IntN(10) {
		case 0:
			t.conversations = append(t.conversations, t.branch())
		case 1, 2, 3, 4:
			t.say(t.anywhere(), upload)
		}
	default:
		t.talk()
	}
}

func (t *team) anywhere() chat.ConversationID {
	return t.conversations[t.random.IntN(len(t.conversations))]
}

func (t *team) talk()           { t.say(t.anywhere(), remark) }
func (t *team) decide() *saying { return t.say(t.anywhere(), decision) }

func (t *team) mention() *saying {
	if t.random.IntN(4) == 0 {
		return t.say(t.dm, question)
	}
	return t.say(t.anywhere(), question)
}

// nextSubject returns that of the next saying.
func (t *team) nextSubject() string { return subjectNumber(len(t.said)) }

func (t *team) say(in chat.ConversationID, kind kind) *saying {
	return t.sayAbout(in, kind, t.nextSubject())
}

func (t *team) sayAbout(in chat.ConversationID, kind kind, subject string) *saying {
	s := &saying{in: in, kind: kind, subject: subject, owed: !t.isAway}
	if s.text = fmt.Sprintf(string(kind), s.subject); kind == upload {
		s.id, _ = t.PostFile(in, t.ana, s.text, s.subject+".txt", []byte(s.fileText()))
	} else {
		s.id = t.Say(in, t.ana, t.markup(s))
	}
	t.said = append(t.said, s)
	t.tally.add(messagesSaid, 1)
	return s
}

// state says something that stays as it is.
func (t *team) state(in chat.ConversationID, kind kind) *saying {
	s := t.say(in, kind)
	s.stays = true
	return s
}

func (t *team) markup(s *saying) string {
	if s.kind == question && s.in != t.dm {
		return t.Mention() + " " + s.text
	}
	return s.text
}

// recent returns one of the latest messages, or nil if that is to stay as it is.
func (t *team) recent() *saying {
	i := len(t.said) - 1 - t.random.IntN(12)
	if i < 0 || t.said[i].stays || t.said[i].deleted || t.said[i].kind == decision {
		return nil
	}
	return t.said[i]
}

// edit may change a message.
func (t *team) edit() {
	const postscript = " Thanks."
	s := t.recent()
	if s == nil || strings.HasSuffix(s.text, postscript) {
		return
	}
	s.text += postscript
	s.owed = s.owed || !t.isAway
	t.Edit(s.in, s.id, t.markup(s))
	t.tally.add(edits, 1)
}

// delete may delete a message.
func (t *team) delete() {
	s := t.recent()
	// Slack gives up on events in their order, so it never repeats a message once it
	// has given up on its deletion.
	if s == nil || s.kind == question || t.isAway && s.owed {
		return
	}
	s.deleted = true
	t.Delete(s.in, s.id)
	t.tally.add(deletions, 1)
}

// reactAtRandom favours the latest proposal, so that its thumbs come and go.
func (t *team) reactAtRandom() {
	s, user := t.recent(), []chat.UserID{t.ana, t.ben}[t.random.IntN(2)]
	if t.random.IntN(2) == 0 {
		for _, earlier := range t.said[max(len(t.said)-20, 0):] {
			if earlier.kind == proposal && !earlier.stays && !earlier.deleted {
				s, user = earlier, t.ben
			}
		}
	}
	if s != nil && s.in != t.dm && !t.mayNotReact {
		t.toggleThumb(s, user)
	}
}

func (t *team) withoutDiscordsReactions(act func()) {
	before := t.mayNotReact
	t.mayNotReact = t.Name() == chat.Discord
	act()
	t.mayNotReact = before
}

func (t *team) toggleThumb(s *saying, user chat.UserID) {
	if at := slices.Index(s.reactors, user); at >= 0 {
		if t.isAway && s.thumbOwed { // as in delete
			return
		}
		s.reactors = slices.Delete(s.reactors, at, at+1)
		t.Unreact(s.in, s.id, user, thumbsUp)
		t.tally.add(reactionsRemoved, 1)
	} else {
		s.reactors, s.thumbOwed = append(s.reactors, user), s.thumbOwed || !t.isAway && t.Name() == chat.Slack
		t.React(s.in, s.id, user, thumbsUp)
		t.tally.add(reactionsAdded, 1)
	}
}
