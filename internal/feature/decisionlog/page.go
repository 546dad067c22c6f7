package decisionlog

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html/template"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/lorebot/lorebot/memory"
	"github.com/lorebot/lorebot/storage"
)

var (
	//go:embed page.html
	pageSource string
	//go:embed page.css
	pageStyle string
	//go:embed page.js
	pageScript string
)

// page is what page.html shows.
type page struct {
	Policy   string
	Style    template.CSS
	Script   template.JS
	Tally    string
	Channels []channel
	Months   []cardSection // the decisions
	Tasks    taskList
	Rest     []cardSection // each with its standing entries first
}

// cardSection is the cards under one heading.
type cardSection struct {
	Title string
	Cards []card
}

// Anchor returns the id by which the page links to the section.
func (s cardSection) Anchor() string { return strings.ReplaceAll(strings.ToLower(s.Title), " ", "-") }

// WriteHTML writes a page that needs nothing but itself. Its content security
// policy allows its own style and script, by their hashes, and nothing else.
func (l Log) WriteHTML(w io.Writer) error {
	t, err := template.New("page").Funcs(template.FuncMap{
		"line":      line,
		"clean":     withoutMarkup,
		"withEmoji": withEmoji,
		"channel":   channelOf,
		"day":       func(t time.Time) string { return t.Format(dayLayout) },
		"dueDay":    dueDay,
	}).Parse(pageSource)
	if err != nil {
		return err
	}
	cards := l.cards()
	p := page{
		Policy:   "default-src 'none'; base-uri 'none'; form-action 'none'; style-src " + hashSource(pageStyle) + "; script-src " + hashSource(pageScript),
		Style:    template.CSS(pageStyle),
		Script:   template.JS(pageScript),
		Tally:    l.Tally(),
		Channels: distinguished(channelsOf(l.entries)),
		Months:   byMonth(cardsOfKind(cards, storage.Decision)),
		Tasks:    openTasks(cards),
	}
	for _, s := range l.rest() {
		own := cardsOfKind(cards, s.Entries[0].Kind)
		slices.SortStableFunc(own, func(a, b card) int { return trueFirst(a.Status == memory.Standing, b.Status == memory.Standing) })
		p.Rest = append(p.Rest, cardSection{s.Title, own})
	}
	return t.Execute(w, p)
}

// hashSource hashes inline code as a browser does, which is after it has made all line endings "\n".
func hashSource(code string) string {
	sum := sha256.Sum256([]byte(strings.ReplaceAll(code, "\r\n", "\n")))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// distinguished adds their ids to the names of namesakes.
func distinguished(channels []channel) []channel {
	uses := map[string]int{}
	for _, c := range channels {
		uses[c.Name]++
	}
	for i, c := range channels {
		if uses[c.Name] > 1 {
			channels[i].Name += " (" + line(c.ID) + ")"
		}
	}
	return channels
}

func cardsOfKind(cards []card, kind memory.Kind) []card {
	return slices.DeleteFunc(slices.Clone(cards), func(c card) bool { return c.Kind != kind })
}

func byMonth(cards []card) (months []cardSection) {
	for _, c := range cards {
		if name := c.Source.Time.Format("January 2006"); len(months) == 0 || months[len(months)-1].Title != name {
			months = append(months, cardSection{Title: name})
		}
		last := &months[len(months)-1]
		last.Cards = append(last.Cards, c)
	}
	return months
}
