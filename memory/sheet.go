package memory

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/tokens"
	"github.com/lorebot/lorebot/storage"
)

// The headings of an answer's prompt.
const (
	preferencesHeading = "PREFERENCES"
	standingHeading    = "LEDGER"
	summariesHeading   = "SUMMARIES"
	relevantHeading    = "RELATED ENTRIES"
	recalledHeading    = "RECALLED MESSAGES"
	recentHeading      = "RECENT MESSAGES"
	questionHeading    = "QUESTION"
)

const (
	// idTokens is the cost of a message's id, such as "[m12] ".
	idTokens = 3
	// recalledLength is how much of one recalled message is shown, in characters.
	recalledLength = 900
)

// sheet is an answer's prompt in the making: what is chosen, and the room left.
type sheet struct {
	*Memory
	found    *findings
	room     int
	left     allowance
	speakers *speakers

	question                                   string
	preferences, standing, summaries, relevant []string
	recalled, recent                           []line

	entries  map[storage.EntryID]bool
	messages map[storage.Seq]bool

	// What the prompt ended up holding.
	prompt    Prompt
	citable   map[string]citable // by id in lower case
	materials []*material
	channels  []chat.ChannelID
}

// line is a message as a prompt shows it.
type line struct {
	message storage.Message
	text    string
	whole   bool
}

// citable is something in a prompt that has an id.
type citable struct {
	source Source
	basis  storage.Basis
}

func (m *Memory) newSheet(found *findings, room int) *sheet {
	return &sheet{
		Memory: m, found: found, room: room, left: allowance(room), speakers: newSpeakers(),
		entries: map[storage.EntryID]bool{}, messages: map[storage.Seq]bool{}, citable: map[string]citable{},
	}
}

// spend lets choose spend up to a share of the room on the lines under a heading.
func (s *sheet) spend(heading string, part float64, choose func(*allowance)) {
	most := min(share(s.room, part), s.left)
	left := most
	if !left.take(heading + "\n") {
		return
	}
	forLines := left
	if choose(&left); left < forLines {
		s.left -= most - left
	}
}

// fill chooses what to show. The parts that should stay the same from one
// question to the next are chosen first, within shares that do not depend on it.
func (s *sheet) fill() error {
	f := s.found
	forSummaries, forRecent := classicSummariesShare, 1.0
	if s.options.Strategy == Ledger {
		forSummaries, forRecent = summariesShare, recentShare
	}
	s.spend(preferencesHeading, preferencesShare, func(left *allowance) { s.preferences = s.chooseEntries(f.preferred, left) })
	s.spend(standingHeading, standingShare, func(left *allowance) { s.standing = s.chooseEntries(f.inForce, left) })
	s.spend(summariesHeading, forSummaries, s.chooseSummaries)

	s.question = s.local(f.Time).Format("Mon 2006-01-02 15:04") + "\n" +
		speech(s.speakers.name(f.Asker), f.Text, int(share(s.room, questionShare)))
	s.left -= allowance(tokens.Count(questionHeading + "\n" + s.question))

	s.spend(recentHeading, forRecent, s.chooseRecent)
	s.spend(relevantHeading, relevantShare, func(left *allowance) { s.relevant = s.chooseEntries(f.matching, left) })

	candidates := f.ranked[:min(len(f.ranked), s.room/idTokens/2)]
	outdated, err := s.outdated(candidates)
	s.spend(recalledHeading, 1, func(left *allowance) { s.chooseRecalled(candidates, outdated, left) })
	return err
}

// chooseEntries takes the entries that fit, in the order given, and returns their
// lines oldest first.
func (s *sheet) chooseEntries(entries []storage.Entry, left *allowance) []string {
	var chosen []storage.Entry
	for _, entry := range entries {
		if !s.entries[entry.ID] && left.take(s.lineOf(entry)) {
			s.entries[entry.ID] = true
			chosen = append(chosen, entry)
		}
	}
	slices.SortFunc(chosen, bySaying)
	var lines []string
	for _, entry := range chosen {
		shown := entryMaterial(entry)
		s.show(entry.Conversation.Channel, shown)
		s.citable[strings.ToLower(label(entry))] = citable{s.noteSource(s.found.scope, entry, statementOf(entry)), shown.basis}
		lines = append(lines, s.lineOf(entry))
	}
	return lines
}

func (s *sheet) lineOf(entry storage.Entry) string {
	return s.entryLine(entry, s.speakers, s.place(entry.Conversation.Channel))
}

// place names a channel other than the one asked in.
func (s *sheet) place(channel chat.ChannelID) string {
	if channel == s.found.Conversation.Channel {
		return ""
	}
	return " in #" + plainName(s.found.scope.name(channel))
}

func (s *sheet) show(channel chat.ChannelID, shown *material) {
	s.materials = append(s.materials, shown)
	s.channels = union(s.channels, []chat.ChannelID{channel})
}

// chooseSummaries takes the newest summaries that fit. In tiers, the light ones
// are followed by the heaviest, which cover the most.
func (s *sheet) chooseSummaries(left *allowance) {
	roots := slices.Clone(s.found.roots)
	if s.options.Strategy.tiers() {
		slices.SortStableFunc(roots[:s.lightFrom(roots)], func(a, b storage.Summary) int { return cmp.Compare(a.Level, b.Level) })
	}
	const lineTokens = 24 // for the dates
	limit := max(int(*left)-lineTokens, 1)
	var chosen []storage.Summary
	for _, summary := range slices.Backward(roots) {
		if summary.Text == "" {
			continue
		}
		if !left.take(s.summaryLine(summary, limit)) {
			break
		}
		chosen = append(chosen, summary)
	}
	slices.SortFunc(chosen, func(a, b storage.Summary) int { return cmp.Or(a.From.Compare(b.From), cmp.Compare(a.ID, b.ID)) })
	for _, summary := range chosen {
		s.show(summary.Conversation.Channel, summaryMaterial(summary))
		s.summaries = append(s.summaries, s.summaryLine(summary, limit))
	}
}

// chooseRecent takes the newest messages that fit. The last few, the thread's
// parent and the message replied to all get a place, long ones cut to make room.
func (s *sheet) chooseRecent(left *allowance) {
	latest := s.found.latest
	split := max(len(latest)-s.options.VerbatimMessages, 0)
	sure := slices.Concat(s.found.anchors, latest[split:])
	const lineTokens = 12 // for the id, the name and the mark of a cut
	limit := fairLimit(textsOf(sure), max(int(*left)-lineTokens*(len(sure)+2), len(sure)))

	blocks := map[string]bool{}
	for _, message := range slices.Backward(slices.Concat(latest[:split], sure)) {
		if s.messages[message.Seq] && message.Seq != 0 {
			continue
		}
		text := continued(message.Text)
		shown := clip(text, limit)
		if !s.chooseLine(&s.recent, line{message, shown, shown == text}, blocks, left) {
			break
		}
	}
}

// chooseRecalled takes the best of the recalled messages that fit.
func (s *sheet) chooseRecalled(ranked []storage.Message, outdated map[chat.MessageRef]storage.Entry, left *allowance) {
	const mostMisses = 8 // after so many that do not fit, the room is as good as full
	blocks, misses := map[string]bool{}, 0
	for _, message := range ranked {
		if s.messages[message.Seq] {
			continue
		}
		excerpt := s.excerpt(message.Text, s.found.terms, recalledLength)
		next := line{message, continued(excerpt), excerpt == message.Text}
		if successor, ok := outdated[message.Ref()]; ok {
			s.relevant = append(s.relevant, s.chooseEntries([]storage.Entry{successor}, left)...)
			next.text = fmt.Sprintf("(outdated by %s) %s", label(successor), next.text)
		}
		if !s.chooseLine(&s.recalled, next, blocks, left) {
			if misses++; misses == mostMisses {
				break
			}
		}
	}
}

// chooseLine adds a line to a part if it fits, with the heading of its block if that is new.
func (s *sheet) chooseLine(part *[]line, next line, blocks map[string]bool, left *allowance) bool {
	heading := s.blockHeading(next.message)
	block := next.message.Conversation.String() + heading
	text := "[m1] " + s.speakers.name(next.message.Author) + ": " + next.text + "\n"
	if !blocks[block] {
		text = heading + text
	}
	if !left.take(text) {
		return false
	}
	blocks[block], s.messages[next.message.Seq] = true, true
	*part = append(*part, next)
	return true
}

// blockHeading says where and on which day a run of messages was said.
func (s *sheet) blockHeading(message storage.Message) string {
	heading := s.weekday(message.Time) + s.place(message.Conversation.Channel)
	if message.Conversation.IsThread() && message.Conversation != s.found.Conversation {
		heading += ", a thread"
	}
	return heading + "\n"
}

// transcript writes lines in time order, those of one conversation and day
// together, and gives each its id.
func (s *sheet) transcript(lines []line) string {
	slices.SortStableFunc(lines, func(a, b line) int { return inLogOrder(a.message, b.message) })
	var order []string
	blocks := map[string][]line{}
	for _, next := range lines {
		block := next.message.Conversation.String() + s.blockHeading(next.message)
		if blocks[block] == nil {
			order = append(order, block)
		}
		blocks[block] = append(blocks[block], next)
	}
	var text strings.Builder
	for _, block := range order {
		text.WriteString(s.blockHeading(blocks[block][0].message))
		for _, next := range blocks[block] {
			fmt.Fprintf(&text, "%s%s: %s\n", s.identify(next), s.speakers.name(next.message.Author), next.text)
		}
	}
	return text.String()
}

// identify notes that a message is in the prompt, and returns the id to cite it
// by. Lorebot's own words are no source, and get none.
func (s *sheet) identify(shown line) string {
	message := shown.message
	if message.Seq == 0 {
		return "- "
	}
	seen := messageMaterial(message, shown.text)
	s.show(message.Conversation.Channel, seen)
	if shown.whole {
		s.prompt.Messages = append(s.prompt.Messages, message.Ref())
	}
	if isOwn(message) {
		return "- "
	}
	id := fmt.Sprintf("m%d", len(s.citable)-len(s.entries)+1)
	s.citable[id] = citable{s.messageSource(s.found.scope, message), seen.basis}
	return "[" + id + "] "
}
