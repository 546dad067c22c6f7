package storage

import (
	"reflect"
	"testing"

	"github.com/lorebot/lorebot/storage/internal/kv"
)

// readsQuickly reports whether a value is read by hand, and checks that reflection then gives the same.
func readsQuickly[R any](t *testing.T, value []byte, read func(*R, []byte) bool) bool {
	t.Helper()
	var quick, general R
	if !read(&quick, value) {
		return false
	}
	succeeds(t, kv.Unmarshal(value, &general))
	if !reflect.DeepEqual(quick, general) {
		t.Errorf("%x is read as %+v, and should be %+v", value, quick, general)
	}
	return true
}

func anyReadsQuickly(t *testing.T, value []byte) bool {
	t.Helper()
	return readsQuickly(t, value, (*messageRecord).readQuickly) || readsQuickly(t, value, (*conversationRecord).readQuickly) ||
		readsQuickly(t, value, (*entryRecord).readQuickly) || readsQuickly(t, value, (*passageRecord).readQuickly)
}

func usualRecords() [][]byte {
	author := authorRecord{ID: "U1", Name: "Zoë", Role: 1}
	return [][]byte{
		must(kv.Marshal(messageRecord{
			Conversation: 70_000, PackedID: packID("1.5"), Author: author, Time: 1 << 60, Edited: 300, Text: "a \xff", ReplyTo: "7", Extra: extraRecord{Addressed: true},
		})),
		must(kv.Marshal(messageRecord{PackedID: packID("2"), Extra: extraRecord{Details: detailsRecord{
			Files: []attachedFile{{}, {ID: "F1", Name: "a.txt", MediaType: "text/plain", Size: 1 << 40, Text: "b"}},
		}}})),
		must(kv.Marshal(passageRecord{Conversation: 2, Message: packID("1.5"), File: "F1", Number: 300, Place: "page 1", Text: "a"})),
		must(kv.Marshal(conversationRecord{
			Channel: 2, Thread: "1", Cutoff: 3, Last: 4, Counts: countsRecord{Messages: 5, Bytes: 600, Pending: 7, Backlog: 8, PendingBytes: 9},
		})),
		must(kv.Marshal(entryRecord{Kind: Decision, Conversation: 2, Source: "3", Revision: 4, Notes: []noteRecord{{}, {
			Act: Replaced, Origin: ByPerson, Text: "a", Successor: 5, By: author, At: 6, Conversation: 7, Message: "8", Quote: "b", Basis: []Seq{9, 1000}, Owner: "U2",
		}}})),
	}
}

func TestUsualRecordsAreReadQuicklyAndDamagedOnesNoDifferently(t *testing.T) {
	for _, value := range usualRecords() {
		equal(t, "read quickly", anyReadsQuickly(t, value), true)
		for i, sound := range value {
			equal(t, "read though cut short", anyReadsQuickly(t, value[:i]), false)
			for b := range 256 {
				value[i] = byte(b)
				anyReadsQuickly(t, value)
			}
			value[i] = sound
		}
	}
}

func FuzzQuickReads(f *testing.F) {
	for _, value := range usualRecords() {
		f.Add(value)
	}
	f.Fuzz(func(t *testing.T, value []byte) { anyReadsQuickly(t, value) })
}
