package memory_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/memory"
	"github.com/lorebot/lorebot/storage"
)

// The people and their talk in these tests are fiction.
var (
	ana = chat.Author{ID: "U1", Name: "Ana"}
	ben = chat.Author{ID: "U2", Name: "Ben"}

	general = chat.ChannelID{Platform: chat.Slack, ID: "C1"}
	monday  = time.Date(2026, time.March, 2, 9, 0, 0, 0, time.UTC)
)

// tester is what testing.T and rapid.T share.
type tester interface {
	Helper()
	Cleanup(func())
	Context() context.Context
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
}

// team is a memory over a real store, with a clock that each message moves on.
type team struct {
	*memory.Memory
	t       tester
	path    string
	store   *storage.Store
	options memory.Options
	now     time.Time
	written int
}

func newTeam(t tester, options memory.Options) *team {
	t.Helper()
	dir, err := os.MkdirTemp("", "memory")
	if err != nil {
		t.Fatalf("%v", err)
	}
	tm := &team{t: t, path: filepath.Join(dir, "lorebot.db"), options: options, now: monday}
	tm.options.Now = func() time.Time { return tm.now }
	tm.open()
	t.Cleanup(func() {
		tm.check(tm.store.Close())
		tm.check(os.RemoveAll(dir))
	})
	tm.describe(general, "general", chat.Audience{Visibility: chat.Public, MembersOnly: true})
	return tm
}

func (tm *team) check(err error) {
	tm.t.Helper()
	if err != nil {
		tm.t.Fatalf("%v", err)
	}
}

func (tm *team) open() {
	var err error
	tm.store, err = storage.Open(tm.path, storage.Options{})
	tm.check(err)
	tm.Memory, err = memory.New(tm.store, tm.options)
	tm.check(err)
}

func (tm *team) restart() {
	tm.check(tm.store.Close())
	tm.open()
}

func (tm *team) record(events ...chat.Event) {
	tm.t.Helper()
	_, err := tm.store.Record(storage.Live, events)
	tm.check(err)
}

func (tm *team) describe(id chat.ChannelID, name string, audience chat.Audience) {
	tm.record(chat.ChannelDescribed{Channel: chat.Channel{
		ID: id, Workspace: "T1", Name: name, Audience: audience,
		Links: chat.Links{Message: "https://chat.test/" + id.ID + "/{message}", Reply: "https://chat.test/" + id.ID + "/{thread}/{message}"},
	}})
}

// write returns the next message without delivering it.
func (tm *team) write(in chat.ConversationID, by chat.Author, text string) chat.Message {
	tm.written++
	tm.now = tm.now.Add(time.Minute)
	return chat.Message{Conversation: in, ID: chat.MessageID(fmt.Sprintf("%06d", tm.written)), Author: by, Time: tm.now, Text: text}
}

func (tm *team) deliver(messages ...chat.Message) {
	tm.t.Helper()
	events := make([]chat.Event, len(messages))
	for i, message := range messages {
		events[i] = chat.MessagePosted{Message: message}
	}
	tm.record(events...)
}

func (tm *team) sayIn(in chat.ConversationID, by chat.Author, text string) chat.Message {
	tm.t.Helper()
	message := tm.write(in, by, text)
	tm.deliver(message)
	return message
}

func (tm *team) say(by chat.Author, text string) chat.Message {
	tm.t.Helper()
	return tm.sayIn(general.Main(), by, text)
}

// chatter adds talk that states nothing.
func (tm *team) chatter(in chat.ConversationID, count int) {
	topics := []string{"lunch", "weather", "football", "traffic", "coffee", "holidays", "gardening"}
	messages := make([]chat.Message, count)
	for i := range messages {
		text := fmt.Sprintf("chatting idly about %s and %s again, remark %d", topics[i%7], topics[(i+tm.written)%5], tm.written)
		messages[i] = tm.write(in, []chat.Author{ana, ben}[i%2], text)
	}
	tm.deliver(messages...)
}

func (tm *team) edit(message chat.Message, text string) chat.Message {
	tm.now = tm.now.Add(time.Second)
	message.Text, message.Edited = text, tm.now
	tm.deliver(message)
	return message
}

func (tm *team) remove(message chat.Message) { tm.record(chat.MessageDeleted{Message: message.Ref()}) }

func (tm *team) compact() memory.Report {
	tm.t.Helper()
	report, err := tm.Compact(tm.t.Context(), memory.Job{})
	tm.check(err)
	return report
}

func (tm *team) pending() int {
	totals, err := tm.store.Totals()
	tm.check(err)
	return totals.Pending
}

func (tm *team) ledger(kinds ...memory.Kind) []memory.Entry {
	entries, err := tm.Entries(general, kinds...)
	tm.check(err)
	return entries
}

// entry returns the one entry whose text holds some words.
func (tm *team) entry(words string) memory.Entry {
	tm.t.Helper()
	found := slices.DeleteFunc(tm.ledger(), func(entry memory.Entry) bool { return !strings.Contains(entry.Text, words) })
	if len(found) != 1 {
		tm.t.Fatalf("%d entries hold %q, want 1; the ledger is %q", len(found), words, tm.outline())
	}
	return found[0]
}

// outline returns each entry's status and text.
func (tm *team) outline() []string {
	var lines []string
	for _, entry := range tm.ledger() {
		lines = append(lines, string(entry.Status)+": "+entry.Text)
	}
	return lines
}

func (tm *team) wantLedger(want ...string) {
	tm.t.Helper()
	if got := tm.outline(); !slices.Equal(got, want) {
		tm.t.Fatalf("the ledger is\n%q, want\n%q", got, want)
	}
}

func (tm *team) promptIn(in chat.ConversationID, question string) memory.Prompt {
	tm.t.Helper()
	prompt, err := tm.Prompt(tm.t.Context(), memory.Question{Conversation: in, Asker: ben, Text: question})
	tm.check(err)
	return prompt
}

func (tm *team) prompt(question string) string {
	tm.t.Helper()
	return tm.promptIn(general.Main(), question).User
}

// ask mentions Lorebot and records its answer, as the agent does.
func (tm *team) ask(in chat.ConversationID, question string) memory.Answer {
	tm.t.Helper()
	asking := tm.write(in, ben, question)
	asking.Addressed = true
	tm.record(chat.MessagePosted{Message: asking, AnswerIn: in})
	answer, err := tm.Answer(tm.t.Context(), memory.Question{Conversation: in, Message: asking.ID, Asker: ben, Text: question})
	tm.check(err)
	tm.check(tm.RecordAnswer(asking.Ref(), tm.write(in, chat.Author{ID: "B0", Name: "Lorebot"}, ""), answer))
	return answer
}

// everything returns all that a member of a conversation can get out of memory
// about some words, apart from the words of the question itself.
func (tm *team) everything(in chat.ConversationID, words string) string {
	tm.t.Helper()
	prompt := tm.promptIn(in, words).User
	overview, err := tm.Overview(in, memory.DetailFull, time.Time{})
	tm.check(err)
	scope, err := tm.ChannelScope(in.Channel)
	tm.check(err)
	results, err := tm.Search(tm.t.Context(), scope, words, 100)
	tm.check(err)
	return prompt[:strings.LastIndex(prompt, "QUESTION\n")] + asJSON(overview) + asJSON(results)
}

func (tm *team) wantText(text string, parts ...string) {
	tm.t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			tm.t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func (tm *team) wantNoText(text string, parts ...string) {
	tm.t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			tm.t.Errorf("%q should not be in:\n%s", part, text)
		}
	}
}
