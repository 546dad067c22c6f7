package periodic

import (
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/lorebot/lorebot/internal/test/fake/platformstub"
	"github.com/lorebot/lorebot/storage"
)

func TestEachDayHasOnePostWhateverItsClocksDo(t *testing.T) {
	for _, name := range []string{"Europe/Berlin", "America/New_York", "America/Santiago", "America/Havana", "Australia/Lord_Howe"} {
		zone := platformstub.Must(time.LoadLocation(name))
		for _, hour := range []int{0, 1, 2, 9, 23} {
			now := time.Date(2025, time.December, 31, 23, 59, 0, 0, zone)
			for day := 1; day <= 365; day++ {
				now = NextTime(storage.Digest{Hour: hour, Minute: 30}, now)
				if now.YearDay() != day || now.Hour() < hour-1 || now.Hour() > hour+1 {
					t.Fatalf("%s at %d:30: digest %d is due at %s", name, hour, day, now)
				}
			}
		}
	}
}
