// Package when reads the dates in English text.
//
// One table of forms ("3 March", "next Friday", "in two weeks") serves five uses:
// [Since] for a command's argument, [CutUpcoming] for a reminder, [Period] for a question,
// [Deadline] and [DueDay] for a goal, and [Anchor] to keep a sentence true after the day it was said.
//
// Every result is in the location of the time passed in. Weeks start on Monday,
// "next Friday" is the Friday of next week, and "last Friday" is the latest one
// before today. Dates such as 01/02/2026 are never guessed at.
package when

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lorebot/lorebot/internal/text/lazyregexp"
)

var (
	length      = lazyregexp.New(`^(?:(?:the )?(?:last|past) )?(` + count + `) ?(m|mins?|minutes?|h|hrs?|hours?|d|days?|w|wks?|weeks?|mo|months?|y|yrs?|years?)(?: ago)?$`)
	numericDate = lazyregexp.New(`^\d{1,2}[/.-]\d{1,2}(?:[/.-]\d{2,4})?$`)
)

// Since returns the moment at which a phrase starts: a length of time back from
// now ("3d", "12 hours"), or a day or longer stretch ("monday", "last week",
// "2026-03-01", "3 March"). A date without its year is the latest such date.
func Since(phrase string, now time.Time) (time.Time, error) {
	from, _, err := bounds(phrase, now)
	return from, err
}

// Until returns the moment at which a phrase that [Since] reads ends. For a day or a
// longer stretch that is the first moment after it.
func Until(phrase string, now time.Time) (time.Time, error) {
	_, to, err := bounds(phrase, now)
	return to, err
}

func bounds(phrase string, now time.Time) (from, to time.Time, err error) {
	text := strings.ToLower(strings.Join(strings.Fields(phrase), " "))
	if m := length.FindStringSubmatch(text); m != nil {
		from = shift(now, -number(m[1]), m[2])
		return from, from, nil
	}
	for layout, length := range map[string]struct{ years, days int }{
		time.RFC3339: {}, "2006-01-02T15:04": {}, "2006-01-02 15:04": {}, "2006/1/2": {days: 1}, "2006": {years: 1},
	} {
		if t, err := time.ParseInLocation(layout, strings.ToUpper(text), now.Location()); err == nil {
			from = t.In(now.Location())
			return from, from.AddDate(length.years, 0, length.days), nil
		}
	}
	if numericDate.MatchString(text) {
		return from, to, fmt.Errorf("%q could have its day or its month first; write it like 2026-02-01 or 1 February", phrase)
	}
	if found := mentions(text, now, past); len(found) == 1 && found[0].start == 0 && found[0].end == len(text) {
		return found[0].from, found[0].to, nil
	}
	return from, to, fmt.Errorf("cannot read %.60q as a time; try yesterday, monday, 3d, 2w, 12h or 2026-03-01", phrase)
}

var (
	openEnded   = lazyregexp.New(`\b(?:since|after) (?:the )?$`)
	shortlyUpTo = lazyregexp.New(`\b(?:week|weekend|days?|night|` + weekday + `) before (?:the )?$`)
	upTo        = lazyregexp.New(`\b(?:before|until|prior to) (?:the )?$`)
)

// Period returns the stretch of time that a question names, from its first
// moment up to but not including to. Several dates give the stretch that spans
// them. "Since May" runs to the end of today, and "before May" starts in 1970.
func Period(question string, now time.Time) (from, to time.Time, ok bool) {
	found := mentions(question, now, past)
	// In "the Friday before 3 May", only the date counts from the calendar.
	if slices.ContainsFunc(found, func(m mention) bool { return !m.relative }) {
		found = slices.DeleteFunc(found, func(m mention) bool { return m.relative })
	}
	found = slices.DeleteFunc(found, mention.recurs)
	if len(found) == 0 {
		return time.Time{}, time.Time{}, false
	}
	first, last := found[0], found[len(found)-1]
	if len(found) > 1 {
		if first.yearless && !last.yearless { // "between March and May 2023"
			first = first.seenFrom(last.from, past)
		}
		return slices.MinFunc([]time.Time{first.from, last.from}, time.Time.Compare),
			slices.MaxFunc([]time.Time{first.to, last.to}, time.Time.Compare), true
	}
	switch tomorrow := dayOf(now).to; {
	case openEnded.MatchString(first.before) && tomorrow.After(first.to):
		return first.from, tomorrow, true
	case shortlyUpTo.MatchString(first.before):
		return addDays(first.from, -7), first.to, true
	case upTo.MatchString(first.before) && first.from.Unix() > 0:
		return time.Unix(0, 0).In(now.Location()), first.from, true
	}
	return first.from, first.to, true
}

// Without returns a question without the words that name times.
func Without(question string, now time.Time) string {
	for _, m := range slices.Backward(mentions(question, now, past)) {
		question = question[:m.start] + question[m.end:]
	}
	return question
}

var (
	dueCue   = lazyregexp.New(`\b(?:by|due|before|until|till|deadline|no later than)\b(?::| is| on| date| of| the)* $`)
	startCue = lazyregexp.New(`\b(?:since|from|after|starting|as of)(?: on| in| the)* $`)
)

// Deadline returns the start of the day that a sentence sets for something to be
// done. For a longer stretch ("next month") that is its last day, and for a
// week its Friday. A day that was over when the sentence was said counts only if
// it is called the deadline.
func Deadline(text string, said time.Time) (day time.Time, ok bool) {
	for _, m := range mentions(text, said, future) {
		due := m.dueDay(said)
		if date := anchoredDay.FindStringSubmatch(text[m.end:]); m.relative && date != nil { // It may have been said earlier.
			if fixed, err := time.ParseInLocation(time.DateOnly, date[1], said.Location()); err == nil {
				due = fixed
			}
		}
		switch {
		case m.recurs() || m.possessive || startCue.MatchString(m.before):
		case dueCue.MatchString(m.before):
			return due, true
		case !ok && m.to.After(said) && m.tense() != past:
			day, ok = due, true
		}
	}
	return day, ok
}

var askingWords = lazyregexp.New(`\b(?:when|dates?|deadlines?|due|how long|(?:what|which|how many) (?:day|week|month|year)s?)\b`)

// IsAsked reports whether a question seems to want a date for its answer.
func IsAsked(question string) bool { return askingWords.MatchString(lowerASCII(question)) }

var (
	anchored    = lazyregexp.New(`^ \((?:week of )?-?\d{4}`)
	anchoredDay = lazyregexp.New(`^ \((\d{4}-\d\d-\d\d)\)`)
)

// Anchor adds the date after each expression that depends on when it was said:
// "ship next Friday" becomes "ship next Friday (2026-03-13)". It leaves alone what
// recurs, what is anchored already, and a weekday that could lie on either side.
func Anchor(text string, said time.Time) string {
	var out strings.Builder
	copied := 0
	for _, m := range mentions(text, said, future) {
		if !m.relative || m.recurs() || anchored.MatchString(text[m.end:]) {
			continue
		}
		tense := m.tense()
		if m.bareWeekday && tense == unknown {
			continue
		}
		// "This Monday" looks back no further than this week.
		if earlier := m.seenFrom(said, past); tense == past && (m.bareWeekday || !earlier.from.Before(around(said, weeks, 0).from)) {
			m = earlier
		}
		fmt.Fprintf(&out, "%s (%s)", text[copied:m.end], m.label())
		copied = m.end
	}
	return out.String() + text[copied:]
}
