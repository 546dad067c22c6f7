package files

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/agent/access"
	"github.com/lorebot/lorebot/memory"
	"github.com/lorebot/lorebot/storage"
)

// These tests run on a fake clock, with short plain text, which needs no child process.

var general = chat.ChannelID{Platform: chat.Slack, ID: "C1"}.Main()

// rig is a fetcher whose platform serves a file according to its name.
type rig struct {
	*Fetcher
	t      *testing.T
	store  *storage.Store
	posted int

	mu     sync.Mutex
	opened []string
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// run runs a test beside a fetcher of documents, which change may configure otherwise.
func run(t *testing.T, change func(*Config), test func(*rig)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		r := &rig{t: t, store: must(storage.Open(filepath.Join(t.TempDir(), "lorebot.db"), storage.Options{}))}
		defer r.store.Close()
		cfg := Config{
			Platform: chat.Slack, Rules: Rules{Documents: true, MaxBytes: 100}, Store: r.store, Source: r,
			Memory: must(memory.New(r.store, memory.Options{})), Access: access.NewPolicy(access.Rules{}, r.store),
			Log: slog.New(slog.DiscardHandler), Connected: func() bool { return true }, Tried: func(Outcome) {},
		}
		if change != nil {
			change(&cfg)
		}
		r.Fetcher = New(cfg)
		ctx, cancel := context.WithCancel(t.Context())
		var running sync.WaitGroup
		running.Go(func() { r.Run(ctx) })
		defer running.Wait()
		defer cancel()
		test(r)
	})
}

func (r *rig) OpenFile(ctx context.Context, _ chat.Message, file chat.File) (io.ReadCloser, error) {
	r.mu.Lock()
	r.opened = append(r.opened, file.Name)
	r.mu.Unlock()
	switch file.Name {
	case "hangs":
		<-ctx.Done()
		return nil, ctx.Err()
	case "fails":
		return nil, errors.New("status 500")
	case "gone":
		return nil, fmt.Errorf("look it up: %w", chat.ErrNoAccess)
	case "lies":
		return io.NopCloser(strings.NewReader(strings.Repeat("long ", 50))), nil
	}
	return io.NopCloser(strings.NewReader("some words")), nil
}

func (r *rig) message() chat.Message {
	r.posted++
	return chat.Message{Conversation: general, ID: chat.MessageID(fmt.Sprint(r.posted)), Author: chat.Author{ID: "U1", Name: "Ana"}, Time: time.Now(), Text: "here"}
}

// post stores a message with a file, and returns once the fetcher has done what it can for now.
func (r *rig) post(file chat.File, arrival storage.Arrival, age time.Duration) chat.Message {
	m := r.message()
	file.ID, m.Time = chat.FileID("F"+m.ID), m.Time.Add(-age)
	m.Details = &chat.Details{Files: []chat.File{file}}
	must(r.store.Record(arrival, []chat.Event{chat.MessagePosted{Message: m}}))
	r.Wake()
	synctest.Wait()
	return m
}

func (r *rig) want(m chat.Message, state storage.FileState, reason string, opens int) {
	r.t.Helper()
	synctest.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	if got := must(r.store.Attachments(m.Ref()))[0]; got.State != state || got.Reason != reason || len(r.opened) != opens {
		r.t.Errorf("%s is in state %d because %q, after opening %q; want %d, %q and %d opens", got.File.Name, got.State, got.Reason, r.opened, state, reason, opens)
	}
}

// seeing is a model that takes images. These tests never get as far as calling it.
type seeing struct{ memory.ImageModel }

func describing(options memory.Options) func(*Config) {
	return func(c *Config) {
		options.Model = seeing{}
		c.Rules.DescribeImages, c.Memory = true, must(memory.New(c.Store, options))
	}
}

func TestWhatCannotBeReadIsGivenUpWithAReason(t *testing.T) {
	const notDescribed = "it is an image, and no description was made"
	picture := chat.File{Name: "a", MediaType: "image/png"}
	for name, test := range map[string]struct {
		file    chat.File
		change  func(*Config)
		arrival storage.Arrival
		age     time.Duration
		reason  string
		opens   int
	}{
		"said to be large":  {file: chat.File{Name: "a", Size: 101}, reason: "it is larger than 100 bytes"},
		"found to be large": {file: chat.File{Name: "lies", Size: 5}, reason: "it is larger than 100 bytes", opens: 1},
		"refused":           {file: chat.File{Name: "gone"}, reason: "I may not fetch it", opens: 1},
		"always failing":    {file: chat.File{Name: "fails"}, reason: "it could not be fetched", opens: 6},
		"always hanging":    {file: chat.File{Name: "hangs"}, reason: "it could not be fetched", opens: 6},
		"a video":           {file: chat.File{Name: "a.mp4", MediaType: "video/mp4"}, reason: "this kind of file is not supported"},
		"documents are off": {change: func(c *Config) { c.Rules.Documents = false }, reason: "reading documents is turned off"},
		"a denied channel": {
			change: func(c *Config) { c.Access = access.NewPolicy(access.Rules{DenyChannels: []string{"C1"}}, c.Store) },
			reason: "the access settings exclude its channel",
		},
		"an image":          {file: picture, reason: notDescribed},
		"an old image":      {file: picture, change: describing(memory.Options{}), age: 3 * 24 * time.Hour, reason: notDescribed},
		"an imported image": {file: picture, change: describing(memory.Options{}), arrival: storage.Imported, reason: notDescribed},
		"no model that sees": {
			file: picture, change: func(c *Config) { c.Rules.DescribeImages = true }, reason: "the model cannot see images",
		},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, test.change, func(r *rig) {
				m := r.post(test.file, test.arrival, test.age)
				time.Sleep(24 * time.Hour)
				r.want(m, storage.FileUnread, test.reason, test.opens)
			})
		})
	}
}

func TestAnImageWaitsUnfetchedForTheDailyCapButNotForEver(t *testing.T) {
	run(t, describing(memory.Options{DailyTokens: 1000}), func(r *rig) {
		m := r.post(chat.File{Name: "a.png"}, storage.Live, 0)
		time.Sleep(describeWithin - time.Minute)
		r.want(m, storage.FileWaiting, "", 0)
		time.Sleep(capPause)
		r.want(m, storage.FileUnread, "it is an image, and no description was made", 0)
	})
}

func TestNoTryIsSpentWhileThePlatformIsDisconnected(t *testing.T) {
	run(t, func(c *Config) { c.Connected = func() bool { return false } }, func(r *rig) {
		r.want(r.post(chat.File{Name: "a"}, storage.Live, 0), storage.FileWaiting, "", 0)
	})
}

func TestAQuestionsFileGoesFirstAndIsAwaitedOnlyBriefly(t *testing.T) {
	run(t, nil, func(r *rig) {
		r.post(chat.File{Name: "hangs"}, storage.Live, time.Hour)
		old := r.post(chat.File{Name: "old"}, storage.Live, time.Hour)
		fresh := r.post(chat.File{Name: "fresh"}, storage.Live, 0)
		waited := func() time.Duration {
			began := time.Now()
			r.Prepare(r.t.Context(), r.message())
			return time.Since(began)
		}
		if got := waited(); got != 0 {
			t.Errorf("the question waited %s behind an old file", got)
		}
		r.want(fresh, storage.FileRead, "", 2)
		r.want(old, storage.FileWaiting, "", 2)

		r.post(chat.File{Name: "hangs"}, storage.Live, 0)
		if got := waited(); got != defaultMaxWait {
			t.Errorf("the question waited %s for a file that hangs", got)
		}
	})
}

func TestAReplyHasAnUnreadFileTriedOnceMore(t *testing.T) {
	run(t, nil, func(r *rig) {
		m := r.post(chat.File{Name: "gone"}, storage.Live, time.Hour)
		for range 3 {
			question := r.message()
			question.ReplyTo = m.ID
			r.Prepare(r.t.Context(), question)
		}
		r.want(m, storage.FileUnread, "I may not fetch it", 2)
	})
}

func TestAFileDuringWhichTheServerKeepsStoppingIsGivenUp(t *testing.T) {
	run(t, func(c *Config) { c.Connected = func() bool { return false } }, func(r *rig) {
		m := r.post(chat.File{Name: "hangs"}, storage.Live, 0)
		cfg := r.cfg
		cfg.Connected = func() bool { return true }
		serveBriefly := func() {
			ctx, stop := context.WithTimeout(r.t.Context(), time.Second)
			defer stop()
			restarted := New(cfg)
			restarted.Wake()
			restarted.Run(ctx)
		}
		for range 10 {
			serveBriefly()
		}
		r.want(m, storage.FileUnread, "reading it was interrupted too often", 3)

		must(0, r.retryOnce(fileKey{m.Ref(), m.Details.Files[0].ID}))
		serveBriefly()
		r.want(m, storage.FileWaiting, "", 4)
	})
}
