package memory

import (
	"regexp"
	"slices"
	"strings"

	"github.com/lorebot/lorebot/internal/quoting"
	"github.com/lorebot/lorebot/internal/when"
	"github.com/lorebot/lorebot/storage"
)

// word gives a new entry the model's text if the messages bear it out, and
// otherwise the words that were said.
func (m *Memory) word(s *span, op *operation, text string, quoted quotation) error {
	near, then := s.partOf(op.source).all(), m.local(op.source.Time)
	said := slices.Concat(textsOf(near), namesOf(near))
	if op.target != nil {
		said = append(said, op.target.Wording().Text)
	}
	text = oneLine(text)
	if text != "" && !m.grounded(text, said) {
		return errUngrounded
	}
	unfit := text == "" || inventsFigure(text, append(said, then.Format("2006"))) // the prompt gives the year
	switch plain, isPlain := statementAt(*op); {
	case isPlain && (unfit || sameWords(text, plain.Sentence) || m.strays(text, op.source, near)):
		text = plain.Claim // which leaves out a label and a reason
	case unfit:
		text = strings.Join(quoted.sentences(), " ")
	}
	op.text = clip(when.Anchor(oneLine(text), then), longestEntry)
	op.borrows = m.restsOn(op.text, m.termsOf(op.source.Text, op.source.Author.Name), s.materials()).Messages
	return nil
}

// grounded reports whether a text is about what was said. It lets paraphrase
// through, and stops a copied example or a reply about something else.
func (m *Memory) grounded(text string, said []string) bool {
	const leastShare = 0.2
	return m.termsOf(text).within(m.termsOf(said...)) >= leastShare
}

// strays reports whether a text belongs to another message than its source.
func (m *Memory) strays(text string, source storage.Message, near []storage.Message) bool {
	copies := m.copiedBy(text)
	return !m.grounded(text, []string{source.Text}) || !copies(source) && slices.ContainsFunc(near, copies)
}

// copiedBy returns a test for the messages that hold all the words of a text.
func (m *Memory) copiedBy(text string) func(storage.Message) bool {
	terms := m.termsOf(text)
	return func(message storage.Message) bool {
		return terms.within(m.termsOf(message.Text, message.Author.Name)) == 1
	}
}

var (
	// figures matches the numbers in a text, those within identifiers included.
	figures = regexp.MustCompile(`\d+`)
	// isoDate matches the dates that a model is asked to work out.
	isoDate = regexp.MustCompile(`\b\d{4}-\d\d-\d\d\b`)
)

// inventsFigure reports whether a text has a number that nobody said.
func inventsFigure(text string, said []string) bool {
	known := figures.FindAllString(strings.Join(said, " "), -1)
	return slices.ContainsFunc(figures.FindAllString(isoDate.ReplaceAllString(text, ""), -1), func(figure string) bool {
		return !slices.Contains(known, figure)
	})
}

// statementAt returns the built-in engine's reading of the sentence that an operation quotes.
func statementAt(op operation) (quoting.Statement, bool) {
	for _, statement := range quoting.Statements(op.source.Text) {
		if strings.Contains(statement.Sentence, op.quote) || strings.Contains(op.quote, statement.Claim) {
			return statement, true
		}
	}
	return quoting.Statement{}, false
}
