package storage

import (
	"bytes"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/lorebot/lorebot/chat"
)

// TestMain makes the properties repeatable and quick. Flags override both.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "25", "rapid.steps": "60", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	m.Run()
}

// Each version of a message holds a marker of its own, and each derived text repeats
// the markers of all that it rests on. So a marker that outlives its version, anywhere,
// is a leak.
var markerPattern = regexp.MustCompile(`zq\d+qz`)

var modelConversations = []chat.ConversationID{general.Main(), general.Thread("1"), ops.Main(), ops.Thread("2")}

var modelTimes = rapid.Map(rapid.IntRange(0, 13), minute)

// model is what the log should hold, in plain maps.
type model struct {
	*fixture
	options Options
	present map[chat.MessageRef]chat.Message
	gone    map[chat.MessageRef]bool
	cutoffs map[string]time.Time // by conversation or user
	// expired holds the messages that entries may go on quoting.
	expired map[chat.MessageRef]chat.Message
	serial  int
	modelFiles
}

func TestRandomOperationsKeepIndexesTrueAndForgetDeletedText(t *testing.T) {
	for name, options := range map[string]Options{"plain": {}, "encrypted": {Key: testKey}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path := filepath.Join(t.TempDir(), "lorebot.db")
			rapid.Check(t, func(t *rapid.T) {
				m := &model{
					fixture: &fixture{t: t},
					options: options,
					present: map[chat.MessageRef]chat.Message{},
					gone:    map[chat.MessageRef]bool{},
					cutoffs: map[string]time.Time{},
					expired: map[chat.MessageRef]chat.Message{},

					modelFiles: modelFiles{readings: map[attachmentID]string{}, deletedFiles: map[chat.FileID]bool{}},
				}
				m.open(path, options)
				defer os.Remove(path)
				defer func() { m.Close() }()
				m.live(described(general, chat.Public), described(ops, chat.Public))
				t.Repeat(map[string]func(*rapid.T){
					"": m.check, "record": m.record, "record more": m.record, "compact": m.compact, "compact more": m.compact,
					"fold": m.fold, "answer": m.ask, "correct": m.correct, "rebuild": m.rebuild, "rare": m.rare,
					"read files": m.readFiles, "delete a file": m.deleteFile,
				})
				m.vacuum(t)
			})
		})
	}
}

func (m *model) next() int {
	m.serial++
	return m.serial
}

func (m *model) record(t *rapid.T) {
	var events []chat.Event
	for range rapid.IntRange(1, 8).Draw(t, "events") {
		n := rapid.IntRange(1, 60).Draw(t, "message")
		channel := rapid.IntRange(0, 1).Draw(t, "channel")
		message := said(modelConversations[2*channel+n%2], n, fmt.Sprintf("release zq%dqz release", m.next()))
		message.Time = minute(n / 5) // Several share a time.
		message.Author = []chat.Author{ben, ada, deployBot, ben, ada, adaRenamed}[n%6]
		message.Details = drawFiles(t)
		switch rapid.IntRange(0, 9).Draw(t, "event") {
		case 9:
			events = append(events, deleted(message))
			m.remove(message.Ref())
			continue
		case 8, 7:
			message.Edited = minute(100 + rapid.IntRange(0, 3).Draw(t, "version"))
		}
		events = append(events, posted(message))
		m.post(m.withoutDeleted(message))
		m.dropDetached()
	}
	must(m.Record(rapid.SampledFrom([]Arrival{Live, Imported}).Draw(t, "arrival"), events))
}

func (m *model) post(message chat.Message) {
	ref := message.Ref()
	if old, found := m.present[ref]; found {
		if message.Edited.After(old.Edited) {
			m.present[ref] = message
		}
		return
	}
	if old, found := m.expired[ref]; found && message.Edited.After(old.Edited) {
		delete(m.expired, ref)
	}
	for _, name := range []string{message.Conversation.String(), ref.Channel.String(), string(message.Author.ID)} {
		if message.Time.Before(m.cutoffs[name]) {
			return
		}
	}
	if !m.gone[ref] {
		m.present[ref] = message
	}
}

func (m *model) remove(ref chat.MessageRef) {
	delete(m.present, ref)
	delete(m.expired, ref)
	m.gone[ref] = true
}

func (m *model) raiseCutoff(name string, to time.Time) {
	if to.After(m.cutoffs[name]) {
		m.cutoffs[name] = to
	}
}

func (m *model) removeAll(matches func(chat.Message) bool) {
	for _, messages := range []map[chat.MessageRef]chat.Message{m.present, m.expired} {
		for ref, message := range messages {
			if matches(message) {
				m.remove(ref)
			}
		}
	}
}

// repeating returns a text with the markers of the given ones, each once.
func repeating(texts ...string) string {
	return strings.Join(distinct(markerPattern.FindAllString(strings.Join(texts, " "), -1)), " ")
}

func entryText(e Entry) string {
	return repeating(convert(e.Notes, func(n Note) string { return n.Text })...)
}

func (m *model) compact(t *rapid.T) {
	in := rapid.SampledFrom(modelConversations).Draw(t, "conversation")
	span := must(m.LeftToRebuild(in, rapid.IntRange(1, 4).Draw(t, "span")))
	if len(span) == 0 {
		return
	}
	summary := summaryOf(repeating(texts(span)...), span...)
	var change Change
	source, context := span[0], span[len(span)-1]
	if source.Author.Role != chat.Self && context.Author.Role != chat.Self {
		entry := m.newEntry(source, noteFrom(context, Explained, context.Text))
		entry.Notes[1].Text += source.Text
		entry.Notes[1].Basis = seqs(context, source)
		change.Entries = append(change.Entries, entry)
		if standing := must(m.Entries(EntryQuery{Channel: in.Channel, Standing: true})); len(standing) > 0 {
			earlier := rapid.SampledFrom(standing).Draw(t, "earlier")
			notes := []Note{replacedBy(source, entry.ID), noteFrom(source, Assigned, source.Text)}
			earlier.Notes = append(earlier.Notes, rapid.SampledFrom(notes).Draw(t, "note"))
			change.Entries = append(change.Entries, earlier)
			summary.Basis.Entries = []EntryID{earlier.ID}
			summary.Text = repeating(summary.Text, entryText(earlier))
		}
	}
	change.Summaries = []Summary{summary}
	succeeds(t, m.Commit(change))
}

// rebuild starts a rebuild or drops what it has replaced. The steps between are compact's.
func (m *model) rebuild(t *rapid.T) {
	channel := rapid.SampledFrom(modelConversations).Draw(t, "conversation").Channel
	if slices.Contains(must(m.Rebuilding()), channel) && rapid.IntRange(0, 3).Draw(t, "start again") > 0 {
		succeeds(t, m.DropOutdated(channel))
		return
	}
	before := must(m.Totals())
	succeeds(t, m.StartRebuild(channel))
	after := must(m.Totals())
	after.FileBytes = before.FileBytes
	equal(t, "totals once a rebuild has started", after, before)
	succeeds(t, m.AddUsage("2026-03-02", channel, Compacting, Usage{Calls: 1})) // from now on, requeueing is bounded
}

func (m *model) fold(t *rapid.T) {
	if roots := must(m.Summaries(rapid.SampledFrom(modelConversations).Draw(t, "conversation"))); len(roots) > 1 {
		m.summarise(foldOf(repeating(roots[0].Text, roots[1].Text), roots[:2]...))
	}
}

func (m *model) ask(t *rapid.T) {
	from := rapid.SampledFrom(modelConversations).Draw(t, "from")
	answer := said(rapid.SampledFrom(modelConversations).Draw(t, "in"), 1000+m.next(), "")
	answer.Author = lorebot
	var basis Basis
	switch rapid.IntRange(0, 2).Draw(t, "basis") {
	case 0:
		messages := must(m.Messages(from, Range{Limit: 2, Newest: true}))
		for _, message := range messages {
			messages = append(messages, m.passages(message.Message)...)
		}
		basis.Messages, answer.Text = seqs(messages...), repeating(texts(messages)...)
	case 1:
		for _, summary := range must(m.Summaries(from)) {
			basis.Summaries, answer.Text = []SummaryID{summary.ID}, summary.Text
		}
	default:
		for _, entry := range must(m.Entries(EntryQuery{Channel: from.Channel, Limit: 1})) {
			basis.Entries, answer.Text = []EntryID{entry.ID}, entryText(entry)
		}
	}
	succeeds(t, m.RecordAnswer(chat.MessageRef{}, answer, basis))
}

func (m *model) correct(t *rapid.T) {
	entries := must(m.Entries(EntryQuery{Channel: rapid.SampledFrom(modelConversations).Draw(t, "conversation").Channel}))
	if len(entries) == 0 {
		return
	}
	id := rapid.SampledFrom(entries).Draw(t, "entry").ID
	if rapid.Bool().Draw(t, "forget") {
		m.revise(id, func(e *Entry) { e.Forgotten = true })
	} else {
		m.annotate(id, personsNote(Corrected, "a better wording"))
	}
}

func (m *model) rare(t *rapid.T) {
	in := rapid.SampledFrom(modelConversations).Draw(t, "conversation")
	at := minute(rapid.IntRange(0, 6).Draw(t, "minute"))
	switch rapid.SampledFrom([]string{"expire", "underive", "user", "reopen", "conversation", "audience", "vacuum", "move", "language", "encrypt"}).Draw(t, "operation") {
	case "expire":
		m.expire(in.Channel, at, rapid.Bool().Draw(t, "keep"))
	case "underive":
		succeeds(t, m.Underive(in.Channel))
	case "user":
		must(m.EraseUser(chat.Slack, ben.ID, at))
		m.raiseCutoff(string(ben.ID), at.Add(1))
		m.removeAll(func(message chat.Message) bool { return message.Author == ben && !message.Time.After(at) })
	case "conversation":
		must(m.EraseConversation(in, at))
		m.raiseCutoff(in.String(), at.Add(1))
		m.removeAll(func(message chat.Message) bool {
			return message.Conversation == in || message.Conversation.Channel.Main() == in
		})
	case "audience":
		m.live(described(in.Channel, rapid.SampledFrom([]chat.Visibility{chat.Public, chat.Private}).Draw(t, "visibility")))
	case "move":
		m.live(chat.ChannelMoved{From: in.Channel, To: nowhere})
		m.checkLookUps(t, modelTimes, "release")
		m.live(chat.ChannelMoved{From: nowhere, To: in.Channel})
	case "language":
		m.options.Language = rapid.SampledFrom([]string{"english", "french"}).Draw(t, "language")
		m.reopen(m.options)
	case "encrypt":
		m.options.Key = testKey
		m.reopen(m.options)
	case "reopen":
		m.reopen(m.options)
	default:
		m.vacuum(t)
	}
}

func (m *model) expire(channel chat.ChannelID, before time.Time, keep bool) {
	must(m.Expire(channel, before, keep))
	m.raiseCutoff(channel.String(), before)
	isExpired := func(ref chat.MessageRef, message chat.Message) bool {
		return ref.Channel == channel && message.Time.Before(before)
	}
	for ref, message := range m.present {
		if isExpired(ref, message) {
			m.expired[ref] = message
			delete(m.present, ref)
		}
	}
	if !keep {
		maps.DeleteFunc(m.expired, isExpired)
	}
}

func (m *model) vacuum(t *rapid.T) {
	succeeds(t, m.Vacuum(t.Context()))
	m.db.DisableSync()
	file := must(os.ReadFile(m.path))
	if m.options.Key != nil {
		equal(t, "the encrypted file holds text", bytes.Contains(file, []byte("release")), false)
	}
	m.forbidDeleted(t, "the file", string(file))
}

func (m *model) forbidDeleted(t *rapid.T, where, text string) {
	allowed := fmt.Sprint(m.present, m.expired, m.textOfFiles())
	for _, marker := range distinct(markerPattern.FindAllString(text, -1)) {
		if !strings.Contains(allowed, marker) {
			t.Fatalf("%s still holds %s", where, marker)
		}
	}
}

func (m *model) check(t *rapid.T) {
	audit(t, m.Store)
	m.checkFiles(t)
	m.checkLookUps(t, modelTimes, "release", "zq3qz")
	m.batchBudget = 2 * deleteCost // so that erasures take several batches
	var everything strings.Builder
	for _, in := range modelConversations {
		var got, want []chat.Message
		for _, message := range must(m.Messages(in, Range{})) {
			everything.WriteString(message.Text)
			if message.Author.Role != chat.Self {
				got = append(got, message.Message)
			}
		}
		for _, message := range m.present {
			if message.Conversation == in {
				want = append(want, message)
			}
		}
		// Time grows with the id, so the id alone gives the order.
		slices.SortFunc(want, func(a, b chat.Message) int { return compareIDs(a.ID, b.ID) })
		if !slices.Equal(got, want) {
			equal(t, in.String(), got, want)
		}
		fmt.Fprint(&everything, m.rootTexts(in), must(m.Entries(EntryQuery{Channel: in.Channel, Only: &in})))
	}
	found := m.find(m.query("release", general, ops))
	equal(t, "hits", len(found), len(m.present))
	m.forbidDeleted(t, "a result", everything.String()+strings.Join(found, " "))
}
