package main_test

import (
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/lorebot/lorebot/adapters/slack"
	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/test/fake/chatfake"
	"github.com/lorebot/lorebot/internal/test/fake/discordfake"
	"github.com/lorebot/lorebot/internal/test/fake/slackfake"
	"github.com/lorebot/lorebot/storage"
)

// patience is long because it is only ever used up by a test that fails.
const patience = 2 * time.Minute

// faultRun is one workspace, with its store and the server's lives.
type faultRun struct {
	*team
	t       *testing.T
	seed    uint64
	model   *model
	secrets *secrets
	traps   *traps
	// passTime makes the platform forget what it would over a long downtime.
	passTime func()

	dir, path string
	log       *os.File
	server    *exec.Cmd
	logStart  int64 // where the present server's part of the log begins
	life      int   // how many servers have been started
	cycle     int   // how often all the moments have passed

	plans *plans // the channel that has yet to turn private, if any
	clubs []*club
	club  *club // the one whose story is under way, if any
	// owed lists the posts that are due besides answers.
	owed []owedPost
	// excused holds the answers that were quoted while the model failed.
	excused map[chat.MessageID]bool
	// committing is the decision whose compaction the latest kill was aimed at.
	committing *saying
}

func newFaultRun(t *testing.T, name chat.Platform, seed uint64) *faultRun {
	t.Helper()
	counts := newTally()
	run := &faultRun{t: t, seed: seed, dir: t.TempDir(), secrets: newSecrets(counts), excused: map[chat.MessageID]bool{}, passTime: func() {}}
	run.model, run.traps = newModel(run.secrets, counts), &traps{inspect: run.secrets.inspectRequest}

	var platform chatfake.Platform
	if name == chat.Slack {
		platform = chatfake.Slack(slackfake.New(slackfake.Options{
			Manifest: slack.Manifest(slack.Options{}), Intercept: run.traps.intercept,
			Redelivery: []time.Duration{0, 2 * time.Second, 10 * time.Second}, // soon enough to reach a later life
		}))
	} else {
		server := discordfake.New(discordfake.Options{Intercept: run.traps.intercept})
		platform, run.passTime = chatfake.Discord(server), server.ForgetNonces
	}
	run.team = newTeam(platform, rand.New(rand.NewPCG(seed, 0)), counts)
	run.path = filepath.Join(run.dir, "lorebot.db")
	run.log = must(os.Create(filepath.Join(run.dir, "log")))
	t.Cleanup(func() {
		if run.server != nil {
			_ = run.server.Wait() // the test's context has killed it
		}
		run.model.Close()
		run.Close()
		run.log.Close()
	})
	t.Cleanup(func() {
		if t.Failed() {
			run.explain()
		}
	})
	return run
}

// explain shows the bot's last words, for a run that has failed.
func (run *faultRun) explain() {
	var posts []string
	for _, in := range run.everywhere() {
		for _, post := range run.Posts(in) {
			posts = append(posts, fmt.Sprintf("%s in %s: %.200q", post.ID, in, post.Text))
		}
	}
	slices.Sort(posts)
	log := must(os.ReadFile(run.log.Name()))
	run.t.Logf("in life %d; the bot's last posts:\n%s\nand the end of its log:\n%s",
		run.life, strings.Join(posts[max(len(posts)-15, 0):], "\n"), log[max(len(log)-6000, 0):])
}

// bot prepares a command of the real program, which TestMain has put on the path.
func (run *faultRun) bot(args ...string) *exec.Cmd {
	command := exec.CommandContext(run.t.Context(), "bot", args...)
	command.Dir, command.Stderr = run.dir, run.log
	command.Env = append(run.Env(),
		"LOREBOT_MODEL_BASE_URL="+run.model.URL,
		"LOREBOT_MODEL_NAME="+modelName(run.life),
		"LOREBOT_MODEL_PROFILE=capable",
		"LOREBOT_MEMORY_CONTEXT_TOKENS=6000",
		"LOREBOT_ACCESS_ANSWERS_PER_MINUTE=0",
		"LOREBOT_COMPACTION_SCHEDULE=@every 1s",
		"LOREBOT_COMPACTION_IDLE_AFTER=1ms",
		"LOREBOT_COMPACTION_MAX_MESSAGES=10",
		"LOREBOT_MCP_LISTEN=127.0.0.1:0",
		"LOREBOT_MCP_URL=http://localhost/mcp", // only ever shown; the log has the port
		"LOREBOT_MCP_REQUESTS_PER_MINUTE=100000",
		"GOGC=800", // A life is short, and most of its collections would be of a tiny heap.
		"GORACE=atexit_sleep_ms=0 halt_on_error=1",
	)
	return command
}

func (run *faultRun) start() {
	run.life++
	run.secrets.setLife(run.life)
	run.passTime()
	run.logStart = must(run.log.Seek(0, io.SeekCurrent))
	run.server = run.bot("serve")
	run.check(run.server.Start())
}

// awaitLog waits for the present server to log something, and returns the submatches.
func (run *faultRun) awaitLog(pattern *regexp.Regexp) (match []string) {
	run.t.Helper()
	run.await("the log to show "+pattern.String(), func() bool {
		match = pattern.FindStringSubmatch(string(must(io.ReadAll(io.NewSectionReader(run.log, run.logStart, math.MaxInt32)))))
		return match != nil
	})
	return match
}

func (run *faultRun) awaitReady() { run.await("a connection", run.Ready) }

func (run *faultRun) kill() {
	run.tally.add(allKills, 1)
	_ = run.server.Process.Kill() // Wait tells if it had ended already
	_ = run.server.Wait()
	if state := run.server.ProcessState; state.Exited() {
		run.t.Fatalf("the server ended by itself: %v", state)
	}
	run.awaitQuiet()
}

func (run *faultRun) stop() {
	_ = run.server.Process.Signal(syscall.SIGTERM) // as in kill
	if err := run.server.Wait(); err != nil {
		run.t.Fatalf("the server did not stop cleanly: %v", err)
	}
	run.awaitQuiet()
}

func (run *faultRun) awaitQuiet() {
	run.await("the sockets to close", func() bool { return run.OpenSockets() == 0 })
}

// withStore opens a store that no server has open.
func (run *faultRun) withStore(path string, use func(*storage.Store)) {
	store := must(storage.Open(path, storage.Options{}))
	defer store.Close()
	use(store)
}

// pause waits for up to a while. Short waits are as likely as long ones, by order
// of magnitude, since that is how the steps of the server's work differ.
func (run *faultRun) pause(longest time.Duration) {
	time.Sleep(time.Duration(run.random.Int64N(int64(longest))) >> run.random.IntN(7))
}

// awaitModel returns about when the model's reply to a saying arrives.
func (run *faultRun) awaitModel(s *saying) {
	run.t.Helper()
	run.await("a prompt with "+s.text, func() bool { return run.model.hasRepliedAbout(s.subject) })
	run.pause(100 * time.Millisecond)
}

// awaitRecovery waits until the running server has put everything right.
func (run *faultRun) awaitRecovery() {
	backup := filepath.Join(run.dir, "backup.db")
	var found faults
	deadline := time.Now().Add(patience)
	for wait := 100 * time.Millisecond; time.Now().Before(deadline); wait += wait / 4 {
		time.Sleep(wait)
		if found = run.auditPosts(); len(found) > 0 || !run.Ready() {
			continue
		}
		// Only a person's word finishes a rebuild, or reads the backlog.
		_ = run.bot("compact").Run() // the audit finds what it leaves undone
		run.check(run.bot("backup", backup).Run())
		if run.withStore(backup, func(store *storage.Store) { found = run.audit(store) }); len(found) == 0 {
			return
		}
	}
	run.want(found)
}

func (run *faultRun) want(found faults) {
	run.t.Helper()
	if len(found) > 0 {
		run.t.Fatalf("%d faults, among them:\n%s", len(found), strings.Join(found[:min(len(found), 20)], "\n"))
	}
}

func (run *faultRun) check(err error) {
	run.t.Helper()
	if err != nil {
		run.t.Fatal(err)
	}
}

// await looks often at first, since kills are aimed by it, and then less often, to spare the processor.
func (run *faultRun) await(what string, happened func() bool) {
	run.t.Helper()
	for began := time.Now(); !happened(); time.Sleep(time.Millisecond + time.Since(began)/100) {
		if time.Since(began) > patience {
			run.t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
