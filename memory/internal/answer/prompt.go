package answer

import (
	"cmp"
	"context"
	"slices"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/text/tokens"
	"github.com/lorebot/lorebot/internal/text/when"
	"github.com/lorebot/lorebot/memory/internal/evidence"
	"github.com/lorebot/lorebot/memory/internal/ledger"
	"github.com/lorebot/lorebot/memory/internal/messages"
	"github.com/lorebot/lorebot/memory/internal/recall"
	"github.com/lorebot/lorebot/memory/internal/transcript"
	"github.com/lorebot/lorebot/storage"
)

// The most of a prompt that each part may take. The strategy sets the shares of the
// summaries and the recent messages, and recalled messages take what is left.
const (
	instructionsShare = 0.15
	questionShare     = 0.25
	threadShare       = 0.65
	preferencesShare  = 0.06
	standingShare     = 0.12
	relevantShare     = 0.18
	// focusShare is for the summaries, and again for the entries, of a question that
	// asks for all of a period, a person or a channel.
	focusShare = 0.3
	// Where the model can look things up, all but the question and its thread get
	// sampleShare between them, and the thread gets lookUpThreadShare.
	sampleShare       = 0.28
	lookUpThreadShare = 0.45
)

// The headings of a prompt's parts.
const (
	preferencesHeading = "PREFERENCES"
	standingHeading    = "LEDGER"
	summariesHeading   = "SUMMARIES"
	coverageHeading    = "MEMORY"
	relevantHeading    = "RELATED ENTRIES"
	recalledHeading    = "RECALLED MESSAGES"
	recentHeading      = "RECENT MESSAGES"
	threadHeading      = "THIS THREAD"
	questionHeading    = "QUESTION"
	lookUpsHeading     = "LOOK-UPS"
)

// promptBuilder chooses what one prompt shows of all that was retrieved.
type promptBuilder struct {
	inquiry *inquiry
	found   *retrieved
	request *request
	writer  *evidence.Writer
	room    int
	style   evidence.Style

	preferences, standing, summaries, coverage, relevant, images, question string
	recalled, recent                                                       evidence.Lines
	files                                                                  evidence.Files
}

// build returns the sections of the prompt. What changes least comes first, so that
// providers' prompt caches hit.
func (b *promptBuilder) build(ctx context.Context) ([]section, error) {
	if err := b.choose(); err != nil {
		return nil, err
	}
	sections := []section{
		{preferencesHeading, b.preferences},
		{standingHeading, b.standing},
		{summariesHeading, b.summaries},
		{coverageHeading, b.coverage},
		{relevantHeading, b.relevant},
		{filesHeading, b.writeFiles()},
		{recalledHeading, b.writer.Write(b.recalled)},
		{b.recentHeading(), b.writer.Write(b.recent)},
		{imagesHeading, b.images},
		{questionHeading, b.question},
	}
	if len(b.inquiry.rounds) == 0 {
		return sections, b.writer.Err()
	}
	left := b.room - tokens.Count(lookUpsHeading+"\n")
	for _, s := range sections {
		left -= tokens.Count(s.heading + "\n" + s.lines)
	}
	results, err := b.writeRounds(ctx, left)
	return append(sections, section{lookUpsHeading, results}), cmp.Or(err, b.writer.Err())
}

func (b *promptBuilder) recentHeading() string {
	if b.found.question.Conversation.IsThread() {
		return threadHeading
	}
	return recentHeading
}

// choose fills the parts. The question, its files and its thread have the first claim. Then come
// those that should stay the same from one question to the next, within shares that do
// not depend on the question.
func (b *promptBuilder) choose() (err error) {
	w, found, plan := b.writer, b.found, b.inquiry.answerer.Strategy
	b.question = w.Question(questionHeading, questionShare, found.question.asMessage())
	w.Introduce(found.query.Focus.People.Renamed())
	b.images = b.imageLines()
	w.Section(filesHeading, attachedShare, b.chooseAttached)
	switch {
	case found.hasWholeThread && b.request.looksUp:
		w.Section(threadHeading, lookUpThreadShare, b.chooseThread)
	case found.hasWholeThread:
		w.Section(threadHeading, threadShare, b.chooseThread)
	}
	if b.style == evidence.Detailed && plan.KeepsLedger() {
		w.Section(coverageHeading, 1, func(left *transcript.Budget) { b.coverage, err = b.describeCoverage(left) })
	}
	if b.request.looksUp {
		w.Narrow(transcript.Share(b.room, sampleShare))
	}
	w.Section(preferencesHeading, preferencesShare, func(left *transcript.Budget) { b.preferences = w.Entries(found.preferences, left) })
	w.Section(standingHeading, b.standingShare(), func(left *transcript.Budget) { b.standing = w.Entries(found.standing, left) })
	w.Section(summariesHeading, b.summariesShare(), func(left *transcript.Budget) { b.summaries = w.Summaries(found.summaries, left) })
	if !found.hasWholeThread {
		w.Section(b.recentHeading(), plan.Shares.Recent, b.chooseRecent)
	}
	entriesShare := relevantShare
	if len(found.query.Topic) == 0 {
		entriesShare = focusShare
	}
	w.Section(relevantHeading, entriesShare, func(left *transcript.Budget) { b.relevant = w.Entries(found.matching, left) })

	replacements, failure := b.inquiry.finder.Ledger.Within(found.query.Scope.Contains).Replacements(found.recalled, b.inquiry.answerer.Clock.Today())
	w.Section(filesHeading, passagesShare, b.chooseOtherFiles)
	w.Section(recalledHeading, 1, func(left *transcript.Budget) { b.chooseRecalled(replacements, left) })
	w.Section(filesHeading, 1, b.chooseAttached)
	w.Section(filesHeading, 1, b.chooseOtherFiles)
	return cmp.Or(err, failure)
}

// standingShare is halved where every entry is only quoted, since many of those are chance remarks.
func (b *promptBuilder) standingShare() float64 {
	if slices.ContainsFunc(b.found.standing, func(entry storage.Entry) bool { return entry.Wording().Origin != storage.ByQuoting }) {
		return standingShare
	}
	return standingShare / 2
}

func (b *promptBuilder) summariesShare() float64 {
	shares := b.inquiry.answerer.Strategy.Shares
	switch byModel := slices.ContainsFunc(b.found.summaries, func(s storage.Summary) bool { return s.Origin != storage.ByQuoting }); {
	case !byModel:
		return shares.QuotedSummaries
	case b.found.query.IsOnlyFocus() && b.found.query.Focus.HasPeriod():
		return focusShare
	}
	return shares.Summaries
}

// chooseThread takes the whole thread if it fits. Otherwise it cuts the longest messages
// to a few lines, and then leaves out the oldest replies.
func (b *promptBuilder) chooseThread(left *transcript.Budget) {
	const leastShown = 80 // tokens of one message
	all := slices.Concat(b.found.recent, b.found.parents)
	limit := max(fairLimit(all, *left), min(leastShown, fairLimit(b.sureOfAPlace(), *left)))
	b.takeNewest(all, limit, left)
}

// chooseRecent takes the newest messages that fit. The last few, the thread's
// parent and the message replied to all get a place, long ones cut to make room.
func (b *promptBuilder) chooseRecent(left *transcript.Budget) {
	b.takeNewest(slices.Concat(b.found.recent, b.found.parents), fairLimit(b.sureOfAPlace(), *left), left)
}

func (b *promptBuilder) sureOfAPlace() []storage.Message {
	recent := b.found.recent
	return slices.Concat(b.found.parents, recent[max(len(recent)-b.inquiry.answerer.VerbatimMessages, 0):])
}

// fairLimit returns the most tokens that each of some messages may keep if all are to fit.
func fairLimit(list []storage.Message, room transcript.Budget) int {
	const lineTokens = 12 // for the id, the name and the mark of a cut
	return transcript.FairLimit(messages.Texts(list), max(int(room)-lineTokens*(len(list)+2), len(list)))
}

// takeNewest takes messages from the end of a list until one does not fit.
func (b *promptBuilder) takeNewest(list []storage.Message, limit int, left *transcript.Budget) {
	for _, message := range slices.Backward(list) {
		if _, chosen := b.writer.Shown(message); !chosen && !b.writer.Message(&b.recent, b.writer.ClippedLine(message, limit), left) {
			return
		}
	}
}

// chooseRecalled takes the best of the recalled messages that fit. One that states a
// replaced, withdrawn or lapsed entry is marked as outdated, and brings along the last of its chain.
func (b *promptBuilder) chooseRecalled(replacements map[chat.MessageRef]storage.Entry, left *transcript.Budget) {
	const mostMisses = 8 // after so many that do not fit, the room is as good as full
	// A small model cannot work out "yesterday" from a heading some lines above.
	misses, addsDates := 0, b.style == evidence.Compact && when.IsAsked(transcript.Head(b.found.question.Text))
	for _, message := range b.found.recalled {
		if b.isShown(message) {
			continue
		}
		text := message.Text
		if addsDates {
			text = when.Anchor(text, b.inquiry.answerer.Clock.Local(message.Time))
		}
		excerpt := b.excerpt(text)
		dated := message
		dated.Text = text // Added dates do not make it less than whole.
		line := b.writer.ExcerptLine(dated, excerpt, transcript.Shorten(message.Details, b.excerpt))
		line.Message = message
		if current, ok := replacements[message.Ref()]; ok {
			b.relevant += b.writer.Entries([]storage.Entry{current}, left)
			line.Text = b.outdated(line.Text, current)
		}
		if !b.writer.Message(&b.recalled, line, left) {
			if misses++; misses == mostMisses {
				break
			}
		}
	}
}

// outdated marks the text of a message whose statement no longer holds.
func (b *promptBuilder) outdated(text string, current storage.Entry) string {
	return ledger.OutdatedMark(current.Label(), ledger.EndedAs(current, b.inquiry.answerer.Clock.Today())) + " " + text
}

func (b *promptBuilder) excerpt(text string) string {
	return b.inquiry.finder.Excerpt(text, b.found.query.Terms, recall.ShownLength)
}

// isShown reports whether the prompt holds what a message has for the question. A recent
// one may have been cut before the part that matches, and a thread's parent to its start.
func (b *promptBuilder) isShown(message storage.Message) bool {
	shown, ok := b.writer.Shown(message)
	if !ok || shown.Whole || b.recalled.Has(message) {
		return shown.Whole && ok
	}
	asked, terms := b.found.query.Terms, b.inquiry.finder.Terms
	return asked.Shared(terms.Of(shown.Text)) == asked.Shared(terms.Of(shown.Text, b.excerpt(messages.Content(message))))
}
