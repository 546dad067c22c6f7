package when

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/lorebot/lorebot/internal/text/lazyregexp"
)

// The errors of [CutUpcoming].
var (
	ErrNoTime = errors.New("no time is given")
	ErrPassed = errors.New("the time has passed")
)

const (
	// mostTimeWords is the length of "on friday of next week at 3 pm Europe/Berlin", and one more.
	mostTimeWords = 10
	// morning is the hour that a day stands for.
	morning = 9

	clock = `(\d{1,2})(?:[:.](\d\d))? ?([ap])m|(\d{1,2}):(\d\d)|noon|midday`
)

var (
	delay      = lazyregexp.New(`^(?:in )?(` + count + `) ?(m|mins?|minutes?|h|hrs?|hours?|d|days?|w|wks?|weeks?)$`)
	clockFirst = lazyregexp.New(`^(?:at )?(?:` + clock + `)(?:,? (?:on )?|$)`)
	clockLast  = lazyregexp.New(`,? (?:at )?(?:` + clock + `)$`)

	// These match what was meant as a part of the time, and could not be read.
	moreTimeAfter  = lazyregexp.New(`^(?:at \d|\d{1,2}(?:[:.]\d\d)? ?[ap]m\b|\d{1,2}:\d\d)`)
	moreTimeBefore = lazyregexp.New(`\b(?:at \d+|\d+ ?[ap]m|\d+:\d\d|every|each)$`)

	partsOfDay = map[string]int{"afternoon": 14, "eod": 17, "evening": 18, "night": 20, "tonight": 20}
)

// CutUpcoming cuts a time to come off the start of text, or else off its end, and returns
// the rest. The time is a delay ("in 2 hours", "30m"), or a day, a time of day or both
// ("friday", "tomorrow at 3pm", "2026-03-01 09:00"), and may end with the name of a zone.
//
// A day alone means nine in the morning, and a longer stretch its first day. An hour such
// as "at 3" is never guessed at.
func CutUpcoming(text string, now time.Time) (at time.Time, rest string, err error) {
	words := strings.Fields(text)
	for _, fromEnd := range []bool{false, true} {
		for n := min(len(words), mostTimeWords); n > 0; n-- {
			phrase, others := words[:n], words[n:]
			if fromEnd {
				phrase, others = words[len(words)-n:], words[:len(words)-n]
			}
			at, ok := upcoming(phrase, now)
			switch rest := strings.Join(others, " "); {
			case !ok:
			case !fromEnd && moreTimeAfter.MatchString(strings.ToLower(rest)), fromEnd && moreTimeBefore.MatchString(strings.ToLower(rest)):
				return time.Time{}, "", ErrNoTime
			case !at.After(now):
				return time.Time{}, "", ErrPassed
			default:
				return at, rest, nil
			}
		}
	}
	return time.Time{}, "", ErrNoTime
}

// upcoming reads some words that are a time and nothing else.
func upcoming(words []string, now time.Time) (time.Time, bool) {
	words = slices.Clone(words)
	last := len(words) - 1
	words[last] = strings.TrimRight(words[last], ",:.")
	if at, err := time.Parse(time.RFC3339, strings.Join(words, " ")); err == nil {
		return at.In(now.Location()), true
	}
	if name := words[last]; last > 0 && (name == "UTC" || strings.Contains(name, "/")) {
		if zone, err := time.LoadLocation(name); err == nil {
			words, now = words[:last], now.In(zone)
		}
	}
	phrase := strings.ToLower(strings.Join(words, " "))
	if phrase == "" {
		return time.Time{}, false
	}
	if m := delay.FindStringSubmatch(phrase); m != nil && strings.ContainsAny(m[2][:1], "mh") {
		return shift(now, number(m[1]), m[2]), true
	}

	hour, minute := cmp.Or(partsOfDay[phrase[strings.LastIndex(phrase, " ")+1:]], morning), 0
	for _, pattern := range []lazyregexp.Regexp{clockFirst, clockLast} {
		if m := pattern.FindStringSubmatch(phrase); m != nil {
			var valid bool
			if hour, minute, valid = timeOfDay(m); !valid {
				return time.Time{}, false
			}
			phrase = pattern.ReplaceAllStringFunc(phrase, func(string) string { return "" })
			break
		}
	}
	day, repeatsAfter, ok := upcomingDay(strings.TrimPrefix(phrase, "on "), now)
	on := func(days int) time.Time {
		at := time.Date(day.Year(), day.Month(), day.Day()+days, hour, minute, 0, 0, now.Location())
		if at.Hour() == (hour+23)%24 { // the clocks skip that time, and Date has chosen the hour before
			at = at.Add(time.Hour)
		}
		return at
	}
	if at := on(0); at.After(now) {
		return at, ok
	}
	return on(repeatsAfter), ok
}

// timeOfDay reads the groups of the pattern clock.
func timeOfDay(groups []string) (hour, minute int, valid bool) {
	hour, minute = number(cmp.Or(groups[1], groups[4], "12")), number(cmp.Or(groups[2], groups[5], "0"))
	if half := groups[3]; half != "" {
		if hour < 1 || hour > 12 {
			return 0, 0, false
		}
		if hour %= 12; half == "p" {
			hour += 12
		}
	}
	return hour, minute, hour < 24 && minute < 60
}

// upcomingDay reads a phrase that is a day, or is empty for today. If the phrase fits a
// later day as well, repeatsAfter says how many days later.
func upcomingDay(phrase string, now time.Time) (day time.Time, repeatsAfter int, ok bool) {
	if phrase == "" {
		return now, 1, true
	}
	if m := delay.FindStringSubmatch(phrase); m != nil {
		return shift(now, number(m[1]), m[2]), 0, strings.ContainsAny(m[2][:1], "dw")
	}
	found := mentions(phrase, now, future)
	if len(found) != 1 || found[0].start != 0 || found[0].end != len(phrase) || found[0].possessive || found[0].unit == years {
		return now, 0, false
	}
	if found[0].bareWeekday {
		repeatsAfter = 7
	}
	return found[0].from, repeatsAfter, true
}
