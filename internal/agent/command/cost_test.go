package command

import (
	"strconv"
	"testing"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/agent/person"
	"github.com/lorebot/lorebot/internal/test/fake/platformstub"
	"github.com/lorebot/lorebot/storage"
)

// Work is counted in allocations, of which reading a thread's record takes several.
func TestNoCommandsCostGrowsWithAChannelsThreads(t *testing.T) {
	const threads, moreThreads = 210, 500 // A summary reads the newest 200 messages.
	arguments := map[string][]string{
		"/summary":       {"full", "since 1d"},
		"/memory search": {"locker"},
		"/memory why":    {"G1"},
		"/memory done":   {"G1"},
		"/memory reopen": {"G1"},
	}
	onStub(t, func(s *stub) {
		cfg := s.runner.cfg
		cfg.People = &person.Directory{
			Name: general.Platform, Platform: openWorkspace{}, Store: s.Store, Memory: cfg.Memory, Access: cfg.Access, Location: time.UTC,
		}
		s.runner = New(cfg)
		s.withTask()
		s.Send(s.Message("the locker"))
		s.Pass(30 * 24 * time.Hour) // so that there is no news
		imported := 0
		costsWith := func(count int) map[string]float64 {
			var events []chat.Event
			for ; imported < count; imported++ {
				id := chat.MessageID(strconv.Itoa(1_000_000 + imported))
				events = append(events, chat.MessagePosted{Message: chat.Message{
					Conversation: general.Thread(id + "0"), ID: id, Author: ana, Text: "ok", Time: time.Now().AddDate(0, -2, 0).Add(-time.Duration(imported) * time.Hour),
				}})
			}
			platformstub.Must(s.Store.Record(storage.Imported, events))
			costs := map[string]float64{}
			for _, c := range newCommandTable() {
				for _, argument := range append([]string{""}, arguments[c.name]...) {
					text := c.name + " " + argument
					costs[text] = testing.AllocsPerRun(1, func() { s.command(text) })
				}
			}
			return costs
		}
		before := costsWith(threads)
		for text, cost := range costsWith(threads + moreThreads) {
			if cost-before[text] >= moreThreads {
				t.Errorf("%q allocates %.0f times with %d threads, and %.0f times with %d more", text, before[text], threads, cost, moreThreads)
			}
		}
	})
}
