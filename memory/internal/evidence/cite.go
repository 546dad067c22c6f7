package evidence

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/text/markdown"
	"github.com/lorebot/lorebot/memory/internal/sliceutil"
	"github.com/lorebot/lorebot/memory/internal/termset"
	"github.com/lorebot/lorebot/storage"
)

// bracketPattern matches a bracket of ids, with any link that the model made up for it.
var bracketPattern = regexp.MustCompile(`(?i) ?\[((?:[mGDCPTF]\d+[,; ]*)+)\](?:\([^()\s]*\))?`)

// bracketsPattern matches a run of brackets. A run is read as one, since an entry
// and its message are the same source.
var bracketsPattern = regexp.MustCompile("(?:" + bracketPattern.String() + ")+")

// citationPattern matches code, which is left as it is, or a run of brackets.
var citationPattern = regexp.MustCompile("(?s)```.*?(?:```|$)|`[^`\n]*`|" + bracketsPattern.String())

// halfCitation matches a citation that is still arriving at the end of a stream.
var halfCitation = regexp.MustCompile(`(?i) ?\[[mGDCPTF\d,; ]*$`)

// Cited is a model's reply with its citations resolved.
type Cited struct {
	// Markdown is safe to show. Each id that was cited has become the number of its source.
	Markdown string
	// Sources has one for each thread that was cited: the first of its messages to be so. Each
	// place in a file has one too.
	Sources []Source
	// Basis is that of the items that were cited.
	Basis storage.Basis

	footnotes []footnote // one for each source
}

// footnote is what one number stands for.
type footnote struct {
	thread chat.ConversationID
	// several is set once it stands for more than one message.
	several bool
}

const (
	// mostMarks is how many numbers one statement shows.
	mostMarks = 3
	// mostDescribed is how many sources the footer describes one by one.
	mostDescribed = 5
)

// Cite resolves the ids in a reply. An id that the set never gave out is dropped,
// and so yields no link. An address is a link only if it is a known one.
//
// It does not check that a source bears the reply out. Shared words would be no test of
// that: "Yes, it is" shares none.
func (s *Set) Cite(reply string, known markdown.Addresses) Cited {
	var cited Cited
	cited.Markdown = markdown.Sanitize(strings.TrimSpace(reply), markdown.Policy{Known: known, Citation: bracketsPattern, Cite: func(brackets string) []int {
		var numbers []int
		for _, id := range termset.Words(bracketPattern.ReplaceAllString(brackets, "$1 ")) {
			item, ok := s.citable[strings.ToLower(id)]
			if cited.Basis = Join(cited.Basis, item.basis); ok && len(numbers) < mostMarks {
				numbers = sliceutil.Union(numbers, []int{cited.number(item)})
			}
		}
		return numbers
	}})
	return cited
}

// number returns the number of an item's source, from 1, and adds the source if it is new.
func (c *Cited) number(item citable) int {
	for i, source := range c.Sources {
		same := source.Conversation == item.source.Conversation && source.Message == item.source.Message && source.Time.Equal(item.source.Time) &&
			source.PartOfFile() == item.source.PartOfFile()
		if note := &c.footnotes[i]; same || item.thread.IsThread() && note.thread == item.thread {
			note.several = note.several || !same
			return i + 1
		}
	}
	c.Sources, c.footnotes = append(c.Sources, item.source), append(c.footnotes, footnote{thread: item.thread})
	return len(c.Sources)
}

// Footer lists the sources, as links built by code.
func (c *Cited) Footer() string {
	switch {
	case len(c.Sources) == 0:
		return ""
	case len(c.Sources) > mostDescribed:
		return "\n\nSources: " + strings.Join(c.numbersByChannel(), " · ")
	}
	links := make([]string, len(c.Sources))
	for i, source := range c.Sources {
		if c.footnotes[i].several {
			source.Author = "Thread"
		}
		links[i] = fmt.Sprintf(`\[%d\] %s`, i+1, source.Markdown())
	}
	return "\n\nSources: " + strings.Join(links, " · ")
}

// numbersByChannel returns, for each channel, its name and the linked numbers of its
// sources. A source without a link gets its date instead. A file is listed like a channel, with its places.
func (c *Cited) numbersByChannel() []string {
	var names, groups []string
	for i, source := range c.Sources {
		name := Source{File: source.File, Described: source.Described}.PartOfFile()
		if name == "" && source.Channel != "" {
			name = "#" + source.Channel
		}
		at := slices.Index(names, name)
		if at < 0 {
			at, names, groups = len(names), append(names, name), append(groups, markdown.Escape(name))
		}
		label := fmt.Sprintf("[%d]", i+1)
		if source.Place != "" {
			label += " " + source.Place
		} else if source.Link == "" {
			label += " " + source.Time.Format(dateLayout)
		}
		groups[at] = strings.TrimSpace(groups[at] + " " + markdown.Link(label, source.Link))
	}
	return groups
}

// WithoutCitations returns a reply without its ids, which mean nothing outside its prompt.
func WithoutCitations(reply string) string {
	return citationPattern.ReplaceAllStringFunc(reply, func(match string) string {
		if strings.HasPrefix(match, "`") {
			return match
		}
		return ""
	})
}

// WithoutHalfCitation returns the start of a reply without a citation that is still arriving.
func WithoutHalfCitation(reply string) string { return halfCitation.ReplaceAllString(reply, "") }
