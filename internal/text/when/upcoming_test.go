package when

import (
	"errors"
	"strings"
	"testing"
	"time"
)

func TestCutUpcoming(t *testing.T) {
	zone, err := time.LoadLocation("America/New_York")
	if err != nil {
		t.Fatal(err)
	}
	now := time.Date(2026, time.March, 4, 10, 30, 0, 0, zone) // a Wednesday; clocks go forward on the 8th
	for text, want := range map[string]string{
		"in 2 hours call Bo":                  "Wed 4 Mar 12:30 -05|call Bo",
		"30m tea":                             "Wed 4 Mar 11:00 -05|tea",
		"in an hour: tea":                     "Wed 4 Mar 11:30 -05|tea",
		"3d at 4pm tea":                       "Sat 7 Mar 16:00 -05|tea",
		"in 2 weeks tea":                      "Wed 18 Mar 09:00 -04|tea",
		"Friday 3 things to do":               "Fri 6 Mar 09:00 -05|3 things to do",
		"on Friday at 3:30 PM to call":        "Fri 6 Mar 15:30 -05|to call",
		"friday afternoon call":               "Fri 6 Mar 14:00 -05|call",
		"at noon on friday lunch":             "Fri 6 Mar 12:00 -05|lunch",
		"wednesday tea":                       "Wed 11 Mar 09:00 -04|tea",
		"wednesday 11:00 tea":                 "Wed 4 Mar 11:00 -05|tea",
		"tonight bins":                        "Wed 4 Mar 20:00 -05|bins",
		"12am tea":                            "Thu 5 Mar 00:00 -05|tea",
		"10:00 tea":                           "Thu 5 Mar 10:00 -05|tea",
		"next week plan":                      "Mon 9 Mar 09:00 -04|plan",
		"1 April 08:15 jokes":                 "Wed 1 Apr 08:15 -04|jokes",
		"sunday 02:30 clocks":                 "Sun 8 Mar 03:30 -04|clocks",
		"tomorrow 09:00 Europe/Berlin call":   "Thu 5 Mar 09:00 +01|call",
		"tomorrow docs/readme needs a look":   "Thu 5 Mar 09:00 -05|docs/readme needs a look",
		"2026-03-05T08:00:00Z to call Friday": "Thu 5 Mar 03:00 -05|to call Friday",
		"call Bo tomorrow at 3pm":             "Thu 5 Mar 15:00 -05|call Bo",
		"tomorrow's plan, on Friday.":         "Fri 6 Mar 09:00 -05|tomorrow's plan,",
		"friday":                              "Fri 6 Mar 09:00 -05|",
	} {
		at, rest, err := CutUpcoming(text, now)
		if got := at.Format("Mon 2 Jan 15:04 -07") + "|" + rest; err != nil || got != want {
			t.Errorf("%q gives %s, %v; want %s", text, got, err, want)
		}
	}
	for text, want := range map[string]error{
		"": ErrNoTime, "call Bo": ErrNoTime, "friday at 3 call": ErrNoTime, "friday 25:00 call": ErrNoTime, "friday 13pm call": ErrNoTime,
		"1/2 call": ErrNoTime, "every friday call": ErrNoTime, "30 February call": ErrNoTime, "plan for 2027": ErrNoTime,
		"call every friday": ErrNoTime, ": call": ErrNoTime, "call Bo at 3 tomorrow": ErrNoTime,
		"today call": ErrPassed, "yesterday call": ErrPassed, "2026-03-04 10:30 call": ErrPassed, "0m call": ErrPassed,
	} {
		if at, _, err := CutUpcoming(text, now); !errors.Is(err, want) {
			t.Errorf("%q gives %v, %v; want %v", text, at, err, want)
		}
	}
}

func FuzzCutUpcoming(f *testing.F) {
	f.Add("on Friday at 3:30 PM Europe/Berlin to call")
	f.Add("call Bo in 2 hours")
	now := time.Date(2026, time.March, 4, 10, 30, 0, 0, time.UTC)
	f.Fuzz(func(t *testing.T, text string) {
		at, rest, err := CutUpcoming(text, now)
		if err == nil && (!at.After(now) || !strings.Contains(strings.Join(strings.Fields(text), " "), rest)) {
			t.Errorf("%q gives %v and %q", text, at, rest)
		}
	})
}
