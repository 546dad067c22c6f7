package importer

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/storage"
)

var start = time.Date(2026, time.March, 2, 9, 0, 0, 0, time.UTC)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newStore(t *testing.T) *storage.Store {
	t.Helper()
	store, err := storage.Open(filepath.Join(t.TempDir(), "a.db"), storage.Options{})
	must(t, err)
	t.Cleanup(func() { store.Close() })
	return store
}

func channelID(id string) chat.ChannelID { return chat.ChannelID{Platform: chat.Slack, ID: id} }

func described(id string, workspace chat.WorkspaceID) chat.Event {
	return chat.ChannelDescribed{Channel: chat.Channel{ID: channelID(id), Workspace: workspace, Audience: chat.Audience{Visibility: chat.Public, MembersOnly: true}}}
}

// talk returns a channel of n messages, an hour apart.
func talk(id string, n int, text string) []chat.Event {
	events := []chat.Event{described(id, "T1")}
	for i := range n {
		events = append(events, chat.MessagePosted{Message: chat.Message{
			Conversation: channelID(id).Main(), ID: chat.MessageID(strconv.Itoa(i)),
			Author: chat.Author{ID: "U1"}, Time: start.Add(time.Duration(i) * time.Hour), Text: text,
		}})
	}
	return events
}

func export(events ...chat.Event) Export {
	return Export{Events: func(yield func(chat.Event, error) bool) {
		for _, event := range events {
			if !yield(event, nil) {
				return
			}
		}
	}}
}

func importAll(t *testing.T, store Store, options Options, exports ...Export) Report {
	t.Helper()
	report, err := Import(t.Context(), store, slices.Values(exports), options)
	must(t, err)
	return report
}

func TestAnInterruptedImportIsFinishedByRunningItAgain(t *testing.T) {
	store, history := newStore(t), export(talk("C1", 100, "hello")...)
	ctx, interrupt := context.WithCancel(t.Context())
	first, err := Import(ctx, store, slices.Values([]Export{history}), Options{Batch: 10, Progress: func(int) { interrupt() }})
	totals, _ := store.Totals()
	if !errors.Is(err, context.Canceled) || first.Stored != totals.Messages || first.Stored == 0 || first.Stored == 100 {
		t.Fatalf("reported %d messages and stored %d, with error %v", first.Stored, totals.Messages, err)
	}

	want := Report{Channels: 1, Stored: 100 - first.Stored, Skipped: map[string]int{"messages that were already stored": first.Stored}}
	if diff := cmp.Diff(want, importAll(t, store, Options{}, history)); diff != "" {
		t.Error(diff)
	}
}

// spy notes the size of each batch, and fails if it is given an error.
type spy struct {
	*storage.Store
	sizes []int
	err   error
}

func (s *spy) PrepareRecord(arrival storage.Arrival, events []chat.Event) func() ([]storage.Outcome, error) {
	return func() ([]storage.Outcome, error) {
		if s.sizes = append(s.sizes, len(events)); s.err != nil {
			return nil, s.err
		}
		return s.Record(arrival, events)
	}
}

func TestBatchesAreBoundedByEventsAndByBytes(t *testing.T) {
	for length, want := range map[int][]int{5: {10, 3}, 1000: {5, 4, 4}} {
		store := &spy{Store: newStore(t)}
		importAll(t, store, Options{Batch: 10}, export(talk("C1", 12, strings.Repeat("x", length))...))
		if !slices.Equal(store.sizes, want) {
			t.Errorf("messages of %d bytes came in batches of %v, want %v", length, store.sizes, want)
		}
	}
}

func TestAFailingStoreStopsTheImport(t *testing.T) {
	store := &spy{Store: newStore(t), err: errors.New("disk full")}
	report, err := Import(t.Context(), store, slices.Values([]Export{export(talk("C1", 100, "hello")...)}), Options{Batch: 10})
	if !errors.Is(err, store.err) || report.Stored != 0 || len(store.sizes) != 1 {
		t.Errorf("reported %d messages after %d writes, with error %v", report.Stored, len(store.sizes), err)
	}
}

func TestWhatIsLeftOutIsCountedWithItsReason(t *testing.T) {
	store := newStore(t)
	_, err := store.Record(storage.Live, []chat.Event{chat.MessageDeleted{Message: chat.MessageRef{Channel: channelID("C1"), ID: "9"}}})
	must(t, err)
	var faults []string
	got := importAll(t, store, Options{
		Rule: func(c chat.Channel) Rule {
			return Rule{Excluded: c.ID.ID == "C2", MaxAge: time.Hour, Cutoff: start.Add(3 * time.Hour)}
		},
		Fault: func(err error) { faults = append(faults, err.Error()) },
	},
		only(errors.New("a.json: broken")),
		Export{Events: within("b.zip", only(&chat.Skipped{What: "notices", Count: 2}).Events)},
		export(talk("C2", 4, "hello")...),
		export(talk("C1", 10, "hello")...))

	want := Report{Channels: 1, Stored: 6, TooOld: map[time.Duration]int{time.Hour: 3}, Faults: 1, Skipped: map[string]int{
		"notices": 2,
		"messages in channels that the access settings exclude":   4,
		"messages older than the retention period":                3,
		"messages that were deleted, forgotten or expired before": 1,
	}}
	if diff := cmp.Diff(want, got); diff != "" || !slices.Equal(faults, []string{"a.json: broken"}) {
		t.Errorf("faults %q, report %s", faults, diff)
	}
}

func TestExportsThatNameNoWorkspaceJoinOneOnlyByASharedChannel(t *testing.T) {
	for name, test := range map[string]struct {
		exports []string // the channels of each; L is live, in workspace T1
		want    string   // the channels of each workspace
	}{
		"strangers stay apart":         {[]string{"AB", "CD"}, "[AB CD L]"},
		"a later export of the same":   {[]string{"AB", "CB"}, "[ABC L]"},
		"a channel that is live":       {[]string{"AL"}, "[AL]"},
		"no bridge between two others": {[]string{"A", "ACL"}, "[A C L]"},
	} {
		t.Run(name, func(t *testing.T) {
			store := newStore(t)
			_, err := store.Record(storage.Live, []chat.Event{described("L", "T1")})
			must(t, err)
			var exports []Export
			for _, channels := range test.exports {
				var events []chat.Event
				for _, id := range channels {
					events = append(events, described(string(id), chat.UnnamedWorkspace))
				}
				exports = append(exports, export(events...))
			}
			importAll(t, store, Options{Batch: 1}, exports...)

			channels, err := store.Channels()
			must(t, err)
			slices.SortFunc(channels, func(a, b storage.Channel) int { return strings.Compare(a.ID.ID, b.ID.ID) })
			members := map[chat.WorkspaceID]string{}
			for _, channel := range channels {
				members[channel.Workspace] += channel.ID.ID
			}
			if got := fmt.Sprint(slices.Sorted(maps.Values(members))); got != test.want || members[""] != "" {
				t.Errorf("workspaces %v, want %s", members, test.want)
			}
		})
	}
}

func TestTheReportSaysWhatStillLimitsRecall(t *testing.T) {
	store := newStore(t)
	channel := func(id string, visibility chat.Visibility) chat.Event {
		return chat.ChannelDescribed{Channel: chat.Channel{ID: channelID(id), Workspace: "T1", Audience: chat.Audience{Visibility: visibility}}}
	}
	_, err := store.Record(storage.Live, []chat.Event{channel("LIVE", chat.Public)})
	must(t, err)
	importAll(t, store, Options{}, export(channel("EARLIER", chat.UnknownVisibility), described("VOUCHED", "T1")))
	got := importAll(t, store, Options{}, export(
		channel("UNKNOWN", chat.UnknownVisibility), channel("NO-MEMBERS", chat.Public), channel("DM", chat.Direct),
		channel("LIVE", chat.UnknownVisibility), channel("VOUCHED", chat.UnknownVisibility), described("WHOLE", "T1"),
	))
	if diff := cmp.Diff(Report{Channels: 6, UnknownAudience: 1, Confined: 1}, got); diff != "" {
		t.Error(diff)
	}
}
