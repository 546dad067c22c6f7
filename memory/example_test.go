package memory_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/memory"
	"github.com/lorebot/lorebot/storage"
)

// A message is recorded, and compacted into the ledger. With no model in the
// options, the built-in engine does the work by quoting.
func Example() {
	dir, err := os.MkdirTemp("", "example")
	must(err)
	defer os.RemoveAll(dir)
	store, err := storage.Open(filepath.Join(dir, "lorebot.db"), storage.Options{})
	must(err)
	defer store.Close()
	mem, err := memory.New(store, memory.Options{})
	must(err)

	channel := chat.ChannelID{Platform: chat.Terminal, ID: "team"}
	_, err = store.Record(storage.Live, []chat.Event{chat.MessagePosted{Message: chat.Message{
		Conversation: channel.Main(),
		ID:           "1",
		Author:       chat.Author{ID: "ana", Name: "Ana"},
		Time:         time.Date(2026, time.March, 2, 9, 0, 0, 0, time.UTC),
		Text:         "We decided to use Postgres because we need transactions.",
	}}})
	must(err)
	_, err = mem.Compact(context.Background(), memory.Job{})
	must(err)

	entries, err := mem.Entries(channel, storage.Decision)
	must(err)
	for _, entry := range entries {
		fmt.Printf("%s %s (%s): %s\n", entry.ID, entry.Text, entry.Source.Author, entry.Reason)
	}
	// Output: D1 We decided to use Postgres (Ana): we need transactions
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
