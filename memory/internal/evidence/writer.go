package evidence

import (
	"cmp"
	"slices"
	"strings"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/memory/internal/ledger"
	"github.com/lorebot/lorebot/memory/internal/messages"
	"github.com/lorebot/lorebot/memory/internal/sliceutil"
	"github.com/lorebot/lorebot/memory/internal/transcript"
	"github.com/lorebot/lorebot/storage"
)

// Style is how much a prompt spends on marking its messages.
type Style uint8

// The styles.
const (
	// Compact gives days but no times, and joins a person's quick messages under one id.
	Compact Style = iota
	// Detailed gives times too, and an id to every message.
	Detailed
)

// Place is where a prompt's question was asked, and how the prompt is written.
type Place struct {
	// Here is the conversation that asks. Its own items are not labelled with their channel.
	Here    chat.ConversationID
	Sources Sources
	Threads *messages.Threads
	Style   Style
}

// Writer writes items as the lines of one prompt, and adds them to a [Set]. It takes
// an item only if its channel is in the scope and its line fits the budget.
type Writer struct {
	set     *Set
	sources Sources
	threads *messages.Threads
	here    chat.ConversationID
	style   Style
	room    int
	left    transcript.Budget
	err     error

	speakers         transcript.Speakers
	costs, lineCosts map[string]transcript.Budget // of texts that recur
	entries          map[storage.EntryID]bool
	messages         map[storage.Seq]Line // the fullest line of each
	whole            []chat.MessageRef
}

// NewWriter returns a writer for a prompt with some room, in tokens.
func (s *Set) NewWriter(place Place, room int) *Writer {
	return &Writer{
		set: s, sources: place.Sources, threads: place.Threads, here: place.Here, style: place.Style,
		room: room, left: transcript.Budget(room),
		costs: map[string]transcript.Budget{}, lineCosts: map[string]transcript.Budget{},
		entries: map[storage.EntryID]bool{}, messages: map[storage.Seq]Line{},
	}
}

// Err returns the first failure to read a thread. Messages were then left out.
func (w *Writer) Err() error { return w.err }

// Narrow leaves the sections that follow at most some room, of which they take their shares.
func (w *Writer) Narrow(room int) { w.room, w.left = room, min(w.left, transcript.Budget(room)) }

// Section lets fill spend up to a share of the room on the lines under a heading.
// The heading is paid for only if fill spends something.
func (w *Writer) Section(heading string, share float64, fill func(left *transcript.Budget)) {
	most := min(transcript.Budget(transcript.Share(w.room, share)), w.left)
	left := most
	if !left.Take(heading + "\n") {
		return
	}
	forLines := left
	if fill(&left); left < forLines {
		w.left -= most - left
	}
}

// Question returns the lines of a question, cut to a share of the room, and pays for
// them and their heading whether or not they fit.
func (w *Writer) Question(heading string, share float64, question chat.Message) string {
	asking := storage.Message{Message: question}
	lines := w.sources.Clock.Local(question.Time).Format("Mon 2006-01-02 15:04") + "\n" +
		w.speakers.Name(question.Author) + ": " + w.ClippedLine(asking, transcript.Share(w.room, share)).Text
	reply, target := w.replyLine(asking, reminderTokens) // The target is sure of a place among the messages.
	if target == nil || w.set.Admit(w.sources.Scope, target) {
		lines += reply
	}
	lines += "\n\n"
	w.left -= transcript.Cost(heading + "\n" + lines)
	return lines
}

// Introduce has the prompt call some people by these names, whatever others their messages bear.
func (w *Writer) Introduce(people []chat.Author) {
	for _, person := range people {
		w.speakers.Name(person)
	}
}

// Entries takes, in the order given, the entries that fit and are not shown yet. It
// returns their lines oldest first. Each can be cited by its label.
func (w *Writer) Entries(entries []storage.Entry, left *transcript.Budget) string {
	var chosen []storage.Entry
	for _, entry := range entries {
		if !w.entries[entry.ID] && w.sources.Scope.Contains(entry.Conversation.Channel) && left.Take(w.entryLine(entry)) {
			w.entries[entry.ID] = true
			chosen = append(chosen, entry)
		}
	}
	slices.SortFunc(chosen, ledger.Compare)
	var lines strings.Builder
	for _, entry := range chosen {
		lines.WriteString(w.admitEntry(entry))
	}
	return lines.String()
}

// Entry returns the line of one entry of a list, if that fits. For an entry that is
// shown already it is a pointer to that.
func (w *Writer) Entry(entry storage.Entry, left *transcript.Budget) (line string, fits bool) {
	if w.entries[entry.ID] {
		line = "[" + entry.Label() + "] (in full elsewhere)\n"
		return line, left.Take(line)
	}
	if !w.sources.Scope.Contains(entry.Conversation.Channel) || !left.Take(w.entryLine(entry)) {
		return "", false
	}
	w.entries[entry.ID] = true
	return w.admitEntry(entry), true
}

func (w *Writer) admitEntry(entry storage.Entry) (line string) {
	item, stated := OfEntry(entry), ledger.Statement(entry).Source
	w.set.Admit(w.sources.Scope, item)
	for _, note := range entry.Within(w.sources.Scope.Contains).Notes {
		if entry.IsLink(note) { // The line's status may come from there.
			w.set.channels = sliceutil.Union(w.set.channels, []chat.ChannelID{note.Source.Conversation.Channel})
		}
	}
	cited := citable{source: w.sources.OfEntry(entry), basis: item.Basis}
	if stated.Message != "" {
		cited.thread = chat.Message{Conversation: stated.Conversation, ID: stated.Message}.ReplyThread()
	}
	w.set.citable[strings.ToLower(entry.Label())] = cited
	return w.entryLine(entry)
}

func (w *Writer) entryLine(entry storage.Entry) string {
	return ledger.Line(entry.Within(w.sources.Scope.Contains), &w.speakers, w.sources.Clock, w.place(entry.Conversation.Channel))
}

// Summaries takes summaries in the order given, until one does not fit. It returns
// their lines oldest first. A summary cannot be cited.
func (w *Writer) Summaries(summaries []storage.Summary, left *transcript.Budget) string {
	limit := max(int(*left)-transcript.SummaryDatesTokens, 1)
	var chosen []storage.Summary
	for _, summary := range summaries {
		if summary.Text == "" || !w.sources.Scope.Contains(summary.Conversation.Channel) {
			continue
		}
		if !left.Take(w.summaryLine(summary, limit)) {
			break
		}
		chosen = append(chosen, summary)
	}
	slices.SortFunc(chosen, func(a, b storage.Summary) int { return cmp.Or(a.From.Compare(b.From), cmp.Compare(a.ID, b.ID)) })
	var lines strings.Builder
	for _, summary := range chosen {
		w.set.Admit(w.sources.Scope, OfSummary(summary))
		lines.WriteString(w.summaryLine(summary, limit))
	}
	return lines.String()
}

func (w *Writer) summaryLine(summary storage.Summary, limit int) string {
	return transcript.Summary(summary, w.sources.Clock, w.place(summary.Conversation.Channel), limit)
}

// ChannelName returns what a prompt calls a channel of the scope. The prompt then counts
// as drawing on that channel, whose name may be a secret too.
func (w *Writer) ChannelName(channel chat.ChannelID) string {
	w.set.channels = sliceutil.Union(w.set.channels, []chat.ChannelID{channel})
	if name := transcript.PlainName(w.sources.Scope.Name(channel)); name != "" {
		return "#" + name
	}
	return "a direct conversation"
}

// place names a channel other than the one asked in.
func (w *Writer) place(channel chat.ChannelID) string {
	if channel == w.here.Channel {
		return ""
	}
	return " in #" + transcript.PlainName(w.sources.Scope.Name(channel))
}
