package memory_test

import (
	"fmt"
	"io"
	"testing"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/feature/decisionlog"
	"github.com/lorebot/lorebot/memory"
	"github.com/lorebot/lorebot/storage"
)

// chainTeam has decisions that each replace the one before. Only the first 50 mention the launch.
func chainTeam(t tester, length int) *team {
	tm := newTeam(t, memory.Options{})
	var written []chat.Message
	for i := range length {
		written = append(written, tm.write(general.Main(), ana, fmt.Sprintf("Use build%dx for the %s", i, []string{"launch", "release"}[min(i/50, 1)])))
	}
	tm.deliver(written...)
	messages, err := tm.store.Messages(general.Main(), storage.Range{})
	tm.check(err)
	var entries []storage.Entry
	for i, message := range messages {
		note := storage.Note{
			Act: storage.Stated, Origin: storage.ByModel, Text: message.Text, By: ana, At: message.Time,
			Source: storage.Citation{Conversation: general.Main(), Message: message.ID}, Basis: []storage.Seq{message.Seq},
		}
		entries = append(entries, storage.Entry{
			ID: tm.store.NewEntryID(), Kind: storage.Decision, Conversation: general.Main(), Source: message.ID, Notes: []storage.Note{note},
		})
		if note.Act, note.Text, note.Successor = storage.Replaced, "", entries[i].ID; i > 0 {
			entries[i-1].Notes = append(entries[i-1].Notes, note)
		}
	}
	tm.check(tm.store.Commit(storage.Change{Entries: entries}))
	return tm
}

// chainReaders returns all the ways to read a chain.
func chainReaders(tm *team, length int) map[string]func() {
	scope, err := tm.ChannelScope(general)
	tm.check(err)
	return map[string]func(){
		"answer": func() { tm.wantText(tm.prompt("What is for the launch?"), fmt.Sprint("outdated by D", length)) },
		"summary": func() {
			_, err := tm.Overview(general.Main(), memory.DetailFull, time.Time{})
			tm.check(err)
		},
		"why": func() {
			why, err := tm.Why(scope, fmt.Sprint("D", length/2))
			if tm.check(err); len(why.Earlier)+1+len(why.Later) != length {
				tm.t.Errorf("the chain has %d and %d entries", len(why.Earlier), len(why.Later))
			}
		},
		"list and export": func() {
			listing, err := tm.List(scope, memory.ListQuery{})
			tm.check(err)
			log := decisionlog.New(listing)
			tm.check(log.WriteHTML(io.Discard))
			tm.check(log.WriteJSON(io.Discard))
		},
	}
}

// Allocations stand for the entries that are read.
func TestAnAnswerFollowsAChainOnceHoweverMuchOfItIsRecalled(t *testing.T) {
	const length = 600
	readers := chainReaders(chainTeam(t, length), length)
	if answer, why := testing.AllocsPerRun(1, readers["answer"]), testing.AllocsPerRun(1, readers["why"]); answer > 3*why {
		t.Errorf("an answer allocates %.0f times, and reading the whole chain %.0f", answer, why)
	}
}

func BenchmarkAChainOfReplacedDecisions(b *testing.B) {
	for _, length := range []int{1250, 5000} {
		for name, read := range chainReaders(chainTeam(b, length), length) {
			b.Run(fmt.Sprint(name, "/", length), func(b *testing.B) {
				for b.Loop() {
					read()
				}
			})
		}
	}
}
