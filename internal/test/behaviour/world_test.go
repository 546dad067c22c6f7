package behaviour

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/agent"
	"github.com/lorebot/lorebot/internal/base/audience"
	"github.com/lorebot/lorebot/internal/feature/document"
	"github.com/lorebot/lorebot/internal/llm"
	"github.com/lorebot/lorebot/internal/test/fake/chatfake"
	"github.com/lorebot/lorebot/internal/test/fake/modelfake"
	"github.com/lorebot/lorebot/memory"
	"github.com/lorebot/lorebot/storage"
)

// patience is long because it is only ever used up by a test that fails.
var patience = flag.Duration("patience", 30*time.Second, "how long to wait for anything, such as a real model's answer")

// TestMain looks for leaks for longer than goleak would, since discordgo sleeps
// for a second on its way out.
func TestMain(m *testing.M) {
	document.ServeIfChild()
	code := m.Run()
	leaked := goleak.Find()
	for deadline := time.Now().Add(*patience); leaked != nil && time.Now().Before(deadline); {
		leaked = goleak.Find()
	}
	if leaked != nil {
		fmt.Fprintln(os.Stderr, leaked)
		code = 1
	}
	os.Exit(code)
}

// world is a workspace with two people and a channel, and a bot that can be
// configured, started and stopped.
type world struct {
	chatfake.Platform
	t        *testing.T
	ana, ben chat.UserID
	general  chat.ConversationID

	options       agent.Options
	memoryOptions memory.Options
	model         *modelfake.Server

	path   string
	store  *storage.Store
	memory *memory.Memory
	seen   *observer
	log    *logBuffer
	stop   func() // the bot, if it is running
}

// onBoth runs a test on each platform.
func onBoth(t *testing.T, test func(*world)) {
	t.Helper()
	t.Parallel()
	for name, newPlatform := range chatfake.All() {
		t.Run(string(name), func(t *testing.T) {
			t.Parallel()
			test(newWorld(t, newPlatform()))
		})
	}
}

func newWorld(t *testing.T, platform chatfake.Platform) *world {
	t.Helper()
	w := &world{Platform: platform, t: t, path: filepath.Join(t.TempDir(), "lorebot.db"), log: new(logBuffer), stop: func() {}}
	w.ana, w.ben = w.AddUser("Ana"), w.AddUser("Ben")
	w.general = w.AddChannel("general", w.ana, w.ben)
	w.options.CatchUp = agent.CatchUp{Backfill: 30 * 24 * time.Hour, LookBack: 24 * time.Hour, StaleAfter: time.Hour}
	t.Cleanup(func() {
		w.stop()
		if offences := w.Offences(); len(offences) > 0 {
			t.Errorf("the bot did what it never should: %q", offences)
		}
		w.Close()
		if w.model != nil {
			w.model.Close()
		}
		if t.Failed() {
			t.Logf("the bot's log:\n%s", w.log)
		}
	})
	return w
}

// useModel gives the bot a scripted model in place of the built-in engine.
func (w *world) useModel(handler modelfake.Handler) {
	w.model = modelfake.New(handler, modelfake.Options{})
	w.memoryOptions.Model = must(llm.New(llm.Options{BaseURL: w.model.URL, Name: "scripted"}))
}

func says(text string) modelfake.Handler { return modelfake.Script(modelfake.Reply{Text: text}) }

// slowOnGlaciers holds back the answer to any prompt about glaciers until release is called.
func slowOnGlaciers(text string) (handler modelfake.Handler, release func()) {
	stall := make(chan struct{})
	return func(r modelfake.Request) modelfake.Reply {
		if strings.Contains(r.User, "glacier") {
			return modelfake.Reply{Text: text, Stall: stall}
		}
		return modelfake.Reply{Text: text}
	}, func() { close(stall) }
}

// launch starts the bot as a new process would, beside any other adapters.
func (w *world) launch(others ...agent.Adapter) {
	w.t.Helper()
	log := slog.New(slog.NewTextHandler(w.log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	w.seen = &observer{outcomes: map[agent.Outcome]int{}, up: map[chat.Platform]bool{}}
	w.options.Logger, w.options.Observer, w.memoryOptions.Logger = log, w.seen, log
	w.options.Confirmations = new(audience.Confirmations)
	w.memoryOptions.TrustedAudience = w.options.Confirmations.Trusted
	w.store = must(storage.Open(w.path, storage.Options{}))
	w.memory = must(memory.New(w.store, w.memoryOptions))

	ctx, cancel := context.WithCancel(context.Background())
	served := make(chan error)
	bot, adapter := agent.New(w.store, w.memory, w.options), w.Adapter(log)
	go func() { served <- bot.Serve(ctx, append(others, adapter)...) }()
	w.stop = sync.OnceFunc(func() {
		cancel()
		w.check(<-served)
		w.check(w.store.Close())
		w.await("the sockets to close", func() bool { return w.OpenSockets() == 0 })
	})
}

// start launches the bot and waits until it has caught up everywhere.
func (w *world) start() {
	w.t.Helper()
	began := time.Now()
	w.launch()
	w.awaitConnected()
	w.awaitCaughtUp(began)
}

func (w *world) restart() {
	w.t.Helper()
	w.stop()
	w.start()
}

// whileStopped has things happen that the bot gets no event for.
func (w *world) whileStopped(act func()) {
	w.t.Helper()
	w.stop()
	w.WhileAway(act)
}

func (w *world) awaitConnected() {
	w.t.Helper()
	w.await("a connection", func() bool { return w.seen.isUp(w.Name()) && w.Ready() })
}

func (w *world) awaitCaughtUp(since time.Time) {
	w.t.Helper()
	w.await("the bot to catch up", func() bool {
		return !slices.ContainsFunc(must(w.store.Channels()), func(channel storage.Channel) bool {
			routine := must(w.store.Routine(channel.ID))
			denied := channel.Audience.Visibility == chat.UnknownVisibility
			// Joining sets CaughtUp too, before any history is read.
			caughtUp := routine.CaughtUp.After(since) && routine.CaughtUp.After(routine.Joined)
			return !denied && channel.Left.IsZero() && !routine.Joined.IsZero() && (!routine.Backfilled || !caughtUp)
		})
	})
}

func (w *world) await(what string, happened func() bool) {
	w.t.Helper()
	for deadline := time.Now().Add(*patience); !happened(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			w.t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func (w *world) check(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// observer counts what the bot reports.
type observer struct {
	mu       sync.Mutex
	recorded int
	outcomes map[agent.Outcome]int
	up       map[chat.Platform]bool
	connects int
}

func (o *observer) Recorded(_ chat.Platform, messages int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.recorded += messages
}

func (*observer) Dropped(chat.Platform, agent.DropReason) {}

func (*observer) TriedFile(chat.Platform, agent.FileOutcome) {}

func (o *observer) Replied(_ chat.Platform, outcome agent.Outcome, _ time.Duration) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.outcomes[outcome]++
}

func (o *observer) Connection(platform chat.Platform, up bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if up && !o.up[platform] {
		o.connects++ // counted only after being reported down
	}
	o.up[platform] = up
}

func (o *observer) isUp(platform chat.Platform) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.up[platform]
}

func (o *observer) counts() (recorded, connects int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.recorded, o.connects
}

func (o *observer) count(outcomes ...agent.Outcome) (n int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, outcome := range outcomes {
		n += o.outcomes[outcome]
	}
	return n
}

type logBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *logBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *logBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

func numbered(format string, n int) []string {
	lines := make([]string, n)
	for i := range lines {
		lines[i] = fmt.Sprintf(format, i+1)
	}
	return lines
}
