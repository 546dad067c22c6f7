package lookup

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/text/tokens"
	"github.com/lorebot/lorebot/memory/internal/invalid"
	"github.com/lorebot/lorebot/memory/internal/ledger"
	"github.com/lorebot/lorebot/memory/internal/messages"
	"github.com/lorebot/lorebot/memory/internal/recall"
	"github.com/lorebot/lorebot/memory/internal/transcript"
	"github.com/lorebot/lorebot/storage"
)

const (
	usualThread = 100
	usualAround = 30
	// Of a thread, and of the talk around a message without one, so many messages on either
	// side can be listed. These do not depend on the page, so that the order does not.
	threadReach = 500
	aroundReach = 60
	// endingReplies is how many of a thread's last replies come before all the others.
	endingReplies = 5
	// contextLength is how much of each of the other messages is shown, in characters.
	contextLength = 700
)

type readArguments struct {
	ID            string `json:"id"`
	FromCharacter int    `json:"from_character,string"`
	paging
}

func (r Reader) read(a readArguments) (Result, error) {
	id := strings.Trim(a.ID, "[] ")
	unknown := invalid.Inputf("Nothing with the id %.80q can be read from here. Give the id of a message or an entry exactly as it was shown.", id)
	if result, isFile, err := r.readFile(id, a); isFile || err != nil {
		return result, err
	}
	ref, isMessage := r.MessageByID(id)
	if !isMessage {
		entry, err := r.Finder.Ledger.Find(id, r.Scope.Contains)
		_, isNoID := errors.AsType[invalid.Input](err)
		// A bare number could as well be meant for a message.
		if isNoID || errors.Is(err, ledger.ErrNoEntry) || err == nil && !ledger.HasLabel(entry, id) {
			return Result{}, unknown
		}
		if err != nil {
			return Result{}, err
		}
		return r.readEntry(entry, a.paging)
	}
	if !r.Scope.Contains(ref.Channel) || ref == r.Asking {
		return Result{}, unknown
	}
	found, err := messages.Find(r.Finder.Store, ref.Channel, ref.ID)
	if err != nil {
		return Result{}, err
	}
	if len(found) == 0 || messages.IsOwn(found[0]) {
		return Result{}, unknown
	}
	return r.readMessage(found[0], a)
}

// readMessage lists a message first, and then what goes with it, the most telling first.
func (r Reader) readMessage(message storage.Message, a readArguments) (Result, error) {
	passage, details, note, err := r.passageOf(message, a.FromCharacter)
	if err != nil {
		return Result{}, err
	}
	page, listed, usual := r.pageOf([]storage.Message{message}, false), "messages", 1
	if a.FromCharacter == 0 {
		page, err = r.thread(message)
		listed, usual = "messages of its thread, those at its end and near this one first", usualThread
		if err == nil && page.Total == 1 {
			page, err = r.around(message)
			listed, usual = "messages around it, which has no thread, nearest first", usualAround
		}
	}
	if err != nil {
		return Result{}, err
	}
	result, err := r.resultOf(page.Cut(a.Skip, a.limit(usual)), a.Skip, r.start(contextLength))
	if len(result.Messages) > 0 && result.Messages[0].Seq == message.Seq {
		result.Messages[0].Excerpt, result.Messages[0].ShownDetails, result.Note = passage, details, note
	}
	result.Listed, result.Activity = listed, "Reading a conversation"
	if name := r.Scope.Name(message.Conversation.Channel); name != "" {
		result.Activity += " in #" + name
	}
	if err == nil && a.Skip == 0 && a.FromCharacter == 0 {
		err = r.addFiles(&result, message)
	}
	return result, err
}

// passageOf returns as much of a message, from one character on, as is read at a time. The count
// runs through its own text and then its forwards. If more follows, the note says how to go on.
func (r Reader) passageOf(message storage.Message, from int) (own string, details *chat.Details, note string, err error) {
	characters := []rune(message.Text)
	if message.Details != nil {
		for _, forward := range message.Details.Forwards {
			characters = append(characters, []rune(forward.Text)...)
		}
	}
	if from < 0 || from > 0 && from >= len(characters) {
		return "", nil, "", invalid.Inputf("from_character must be from 0 to %d.", max(len(characters)-1, 0))
	}
	rest, passage := string(characters[from:]), ""
	// Each line costs a mark in a prompt, so a passage of short lines holds less.
	for limit := r.PassageTokens; limit > 0; limit -= max(limit/4, 1) {
		if passage = tokens.Truncate(rest, limit); tokens.Count(transcript.Continued(passage)) <= r.PassageTokens {
			break
		}
	}
	end := from + utf8.RuneCountInString(passage)
	if end < len(characters) {
		note = fmt.Sprintf("The message has %d characters. To go on, read it with from_character %d.", len(characters), end)
	}
	passed := 0
	part := func(text string) string {
		start := passed
		passed += utf8.RuneCountInString(text)
		return between([]rune(text), from-start, end-start)
	}
	own = part(message.Text)
	return own, transcript.Shorten(message.Details, part), note, nil
}

// between returns those of a text's characters that lie between two places, and marks what it leaves out.
func between(characters []rune, from, to int) string {
	from, to = min(max(from, 0), len(characters)), min(max(to, 0), len(characters))
	text := string(characters[from:to])
	if to < len(characters) {
		text += "…"
	}
	if from > 0 {
		text = "…" + text
	}
	return text
}

// pageOf returns the list of some messages, each once, without Lorebot's and the one that asks.
func (r Reader) pageOf(list []storage.Message, hasMore bool) recall.Page {
	list = slices.DeleteFunc(messages.Distinct(list), func(message storage.Message) bool { return message.Ref() == r.Asking })
	return recall.Page{Messages: list, Total: len(list), TotalIsLeast: hasMore}
}

// thread lists a message, the parent of its thread, the last replies, and then the
// others, nearest first.
func (r Reader) thread(message storage.Message) (recall.Page, error) {
	store, id := r.Finder.Store, message.ReplyThread()
	parent, err := messages.Find(store, id.Channel, id.Thread)
	if err != nil {
		return recall.Page{}, err
	}
	ending, err := store.Messages(id, storage.Range{Limit: endingReplies, Newest: true})
	if err != nil {
		return recall.Page{}, err
	}
	slices.Reverse(ending) // in case there is room for only the last
	near, more, err := r.nearest(id, message, threadReach)
	return r.pageOf(slices.Concat([]storage.Message{message}, parent, ending, near), more), err
}

// around lists a message, the one that it quotes, and the nearest.
func (r Reader) around(message storage.Message) (recall.Page, error) {
	quoted, err := messages.Find(r.Finder.Store, message.Conversation.Channel, message.ReplyTo)
	if err != nil {
		return recall.Page{}, err
	}
	near, more, err := r.nearest(message.Conversation, message, aroundReach)
	return r.pageOf(slices.Concat([]storage.Message{message}, quoted, near), more), err
}

// nearest returns up to count messages of a conversation from either side of a message,
// nearest first, and reports whether there may be more. An answer follows its question, so
// two are taken from after it for each one from before.
func (r Reader) nearest(in chat.ConversationID, message storage.Message, count int) (near []storage.Message, more bool, err error) {
	// The bounds are exclusive, and other messages may have the very same time.
	after, err := r.Finder.Store.Messages(in, storage.Range{After: message.Time.Add(-time.Microsecond), Limit: count})
	if err != nil {
		return nil, false, err
	}
	before, err := r.Finder.Store.Messages(in, storage.Range{Before: message.Time, Limit: count, Newest: true})
	more = len(after) == count || len(before) == count
	after = slices.DeleteFunc(after, func(other storage.Message) bool { return other.Seq == message.Seq })
	for len(after)+len(before) > 0 {
		taken := min(2, len(after))
		near, after = append(near, after[:taken]...), after[taken:]
		if last := len(before) - 1; last >= 0 {
			near, before = append(near, before[last]), before[:last]
		}
	}
	return near, more, err
}

// readEntry returns an entry, what replaced it and what it replaced, and lists its sources.
func (r Reader) readEntry(entry storage.Entry, p paging) (Result, error) {
	chains := r.Finder.Ledger.Within(r.Scope.Contains)
	later, err := chains.Later(entry)
	if err != nil {
		return Result{}, err
	}
	earlier, err := chains.Earlier(entry)
	if err != nil {
		return Result{}, err
	}
	var sources []storage.Message
	for _, note := range entry.Notes {
		cited, err := messages.Find(r.Finder.Store, note.Source.Conversation.Channel, note.Source.Message)
		if err != nil {
			return Result{}, err
		}
		sources = append(sources, cited...)
	}
	result, err := r.resultOf(r.pageOf(sources, false).Cut(p.Skip, p.limit(usualAround)), p.Skip, r.start(contextLength))
	slices.Reverse(later) // The one that stands matters most.
	slices.Reverse(earlier)
	result.Entries = slices.Concat([]storage.Entry{entry}, later, earlier)
	result.Listed, result.Activity = "source messages of the entry", "Reading "+entry.Label()
	return result, err
}
