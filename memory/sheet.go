package memory

import (
	"cmp"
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

// sheet is an answer's prompt in the making: what is chosen, and the room left.
type sheet struct {
	*Memory
	found    *findings
	room     int
	left     allowance
	speakers *speakers
	costs    map[string]allowance

	question                                   string
	preferences, standing, summaries, relevant []string
	recalled, recent                           []block

	entries  map[storage.EntryID]bool
	messages map[storage.Seq]string // as shown

	// briefing is apart, so that all else can be freed while the model thinks.
	*briefing
}

// briefing is a written prompt, and what it takes to read the reply.
type briefing struct {
	asking    Question
	terms     termSet
	asked     []storage.Message // the asking message, if it is in the log
	prompt    Prompt
	citable   map[string]citable // by id in lower case
	materials []*material
	channels  []chat.ChannelID
}

// citable is something in a prompt that has an id.
type citable struct {
	source Source
	basis  storage.Basis
}

func (m *Memory) newSheet(found *findings, room int) *sheet {
	return &sheet{
		Memory: m, found: found, room: room, left: allowance(room), speakers: newSpeakers(), costs: map[string]allowance{},
		entries: map[storage.EntryID]bool{}, messages: map[storage.Seq]string{},
		briefing: &briefing{asking: found.Question, terms: found.terms, asked: found.asked, citable: map[string]citable{}},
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
		if !slices.ContainsFunc(f.roots, func(root storage.Summary) bool { return root.Origin != storage.ByQuoting }) {
			forSummaries = quotedSummariesShare
		}
	}
	s.spend(preferencesHeading, preferencesShare, func(left *allowance) { s.preferences = s.chooseEntries(f.preferred, left) })
	s.spend(standingHeading, standingShare, func(left *allowance) { s.standing = s.chooseEntries(f.inForce, left) })
	s.spend(summariesHeading, forSummaries, s.chooseSummaries)

	s.question = s.local(f.Time).Format("Mon 2006-01-02 15:04") + "\n" +
		speech(s.speakers.name(f.Asker), f.Text, int(share(s.room, questionShare))) + "\n"
	s.left -= allowance(tokens.Count(questionHeading + "\n" + s.question))

	s.spend(recentHeading, forRecent, s.chooseRecent)
	s.spend(relevantHeading, relevantShare, func(left *allowance) { s.relevant = s.chooseEntries(f.matching, left) })

	outdated, err := s.outdated(f.ranked)
	s.spend(recalledHeading, 1, func(left *allowance) { s.chooseRecalled(outdated, left) })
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
