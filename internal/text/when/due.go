package when

import (
	"strings"
	"time"

	"github.com/lorebot/lorebot/internal/text/lazyregexp"
)

var (
	daysAhead = lazyregexp.New(`^(?:in )?(` + count + `) ?(d|days?|w|wks?|weeks?|mo|months?)$`)
	dueLeadIn = lazyregexp.New(`^(?:(?:by|on|in|the) )*$`)
)

// DueDay is [Deadline] for a phrase that is nothing but a date, such as "friday",
// "by 3 March" or "2w".
func DueDay(phrase string, now time.Time) (day time.Time, ok bool) {
	text := strings.ToLower(strings.Join(strings.Fields(phrase), " "))
	if m := daysAhead.FindStringSubmatch(text); m != nil {
		return dayOf(shift(now, number(m[1]), m[2])).from, true
	}
	found := mentions(text, now, future)
	if len(found) != 1 || found[0].end != len(text) || !dueLeadIn.MatchString(text[:found[0].start]) {
		return time.Time{}, false
	}
	return found[0].dueDay(now), true
}
