package behaviour

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/storage"
)

// This file is the oracle of [TestNoViewShowsWhatItsReadersCannotRead]. It knows who may see
// what from the steps that the test took, and asks neither the bot nor the platform.

// reader is a person of the workspace, or their coding agent.
type reader struct {
	id              chat.UserID
	name            string
	isGuest, isGone bool
	dm              *room
	token           string
	// holder is set for a coding agent, which reads with that person's token.
	holder *reader
}

// room is a channel, a DM or a group DM.
type room struct {
	chat.ConversationID
	// name is a mark, or empty for a DM.
	name             string
	isPublic, hasBot bool
	members          []*reader
	// mentions are the messages under which the bot may have posted.
	mentions []chat.MessageID
}

func (r *room) isDM() bool { return r.name == "" }

func (r *room) has(p *reader) bool { return slices.Contains(r.members, p) }

// isOpenTo reports whether the platform shows a person the room. Someone who is gone
// is taken to have kept their DM, since that is the worse case.
func (r *room) isOpenTo(p *reader) bool {
	if p.holder != nil {
		return !r.isDM() && r.isOpenTo(p.holder)
	}
	return r == p.dm || !p.isGone && (r.has(p) || r.isPublic && !p.isGuest)
}

// mayReach reports whether the bot may show a person what was said in the room.
func (r *room) mayReach(p *reader) bool { return r.hasBot && r.isOpenTo(p) }

// saying is a message that has a mark, and the entry that was made of it, if any.
type saying struct {
	mark    string
	room    *room
	author  *reader
	message chat.MessageID

	kind    storage.Kind
	label   string // such as "G4"
	entryID storage.EntryID
	// isLinked is set at both ends of a link, whose status then depends on the reader.
	isLinked, isDeleted bool
}

func (s *saying) isEntry() bool { return s.label != "" }

// isDueTo reports whether a view that covers an entry has to show it to a person.
func (s *saying) isDueTo(p *reader) bool {
	return s.isEntry() && !s.isDeleted && !s.isLinked && !p.isGone && s.room.mayReach(p)
}

// isIn reports whether a text shows an entry, by its words or by its id.
func (s *saying) isIn(text string) bool {
	words := wordsOf(text)
	return words[s.mark] || words[s.label]
}

// oracle holds the workspace as the test has made it.
type oracle struct {
	readers []*reader
	rooms   []*room
	sayings []*saying
	marks   int
}

// markStart begins each mark, and no other word.
const markStart = "zq"

// newMark returns a word that is in no other text, and has no ending that a search would cut.
func (o *oracle) newMark() string {
	o.marks++
	return fmt.Sprintf("%s%c%cx", markStart, 'a'+o.marks/26, 'a'+o.marks%26)
}

func wordsOf(text string) map[string]bool {
	words := map[string]bool{}
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		words[word], words[strings.ToLower(word)] = true, true
	}
	return words
}

// readersOf returns those who see a post in a room.
func (o *oracle) readersOf(r *room) []*reader {
	return where(o.readers, r.isOpenTo)
}

// leaks says what a text shows that one of its readers may not see: a message's words, an
// entry's id, or a room's name or id. It may repeat what was typed to ask for it.
func (o *oracle) leaks(text, typed string, readers ...*reader) (leaks []string) {
	words := wordsOf(text)
	for word := range wordsOf(typed) {
		delete(words, word)
	}
	for _, s := range o.sayings {
		if s.isDeleted && words[s.mark] {
			leaks = append(leaks, s.mark+" was deleted")
		}
	}
	for _, r := range o.rooms {
		secrets := []string{r.name, r.Channel.ID}
		for _, s := range where(o.sayings, func(s *saying) bool { return s.room == r }) {
			secrets = append(secrets, s.mark, s.label)
		}
		shown := where(secrets, func(secret string) bool { return words[secret] })
		for _, p := range readers {
			if len(shown) > 0 && !r.mayReach(p) {
				leaks = append(leaks, fmt.Sprintf("%s may not see %q of %s", p.name, shown, r))
			}
		}
	}
	return leaks
}

func (r *room) String() string { return strings.TrimSpace(r.Channel.ID + " " + r.name) }

// where returns the items that pass a test, in a new slice.
func where[T any](items []T, passes func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !passes(item) })
}
