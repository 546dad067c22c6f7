package when

import (
	"testing"
	"time"
)

func TestDueDayReadsAWholePhraseOrNothing(t *testing.T) {
	for phrase, want := range map[string]string{
		"today": "2026-03-04", " Tomorrow ": "2026-03-05", "by friday": "2026-03-06", "on monday": "2026-03-09",
		"next week": "2026-03-13", "3d": "2026-03-07", "in two weeks": "2026-03-18", "3 March": "2026-03-03",
		"the end of the month": "2026-03-31", "5 January": "2027-01-05", "2025-12-01": "2025-12-01",
		"": "", "soon": "", "01/02/2026": "", "30 February": "", "not friday": "", "friday or monday": "", "friday maybe": "",
	} {
		if day, ok := DueDay(phrase, wednesday); ok != (want != "") || ok && day.Format(time.DateOnly) != want {
			t.Errorf("DueDay(%q) = %v, %v; want %q", phrase, day, ok, want)
		}
	}
}

func TestADeadlineThatIsAnchoredStaysWhereItIs(t *testing.T) {
	text := Anchor("ship it by tomorrow", wednesday)
	if day, ok := Deadline(text, wednesday.AddDate(0, 0, 9)); !ok || day.Format(time.DateOnly) != "2026-03-05" {
		t.Errorf("%q is later due on %v, %v", text, day, ok)
	}
}
