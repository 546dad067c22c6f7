package main_test

import (
	"flag"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/test/fake/chatfake"
	"github.com/lorebot/lorebot/storage"
)

var (
	kills = flag.Int("kills", len(moments), "how often TestFaults kills the server on each platform")
	seed  = flag.Uint64("seed", 1, "chooses what TestFaults says and breaks in its first workspace; each further one takes the next seed")
)

// killsPerWorkspace keeps the cost of a kill from growing with their number: each start
// reads the day's history again, and each audit the whole store.
const killsPerWorkspace = 50

// TestFaults runs the real `bot serve` while people talk, the platform and the model
// misbehave, and the process is killed again and again. In the end every message, reaction
// and file must be stored once, and every answer, announcement, reminder, digest and brief
// posted once. Nothing may be drawn from a channel for someone who can no longer read it.
//
// The seed fixes what happens and in which order. Where in the server's work each
// kill lands is up to the machine. The long form, which mostly waits, is:
//
//	go test ./cmd/bot -run TestFaults -v -timeout 2h -parallel 6 -kills 1000
func TestFaults(t *testing.T) {
	t.Parallel()
	for _, platform := range []chat.Platform{chat.Slack, chat.Discord} {
		t.Run(string(platform), func(t *testing.T) {
			t.Parallel()
			total := newTally()
			t.Cleanup(func() { t.Logf("%s, in all:\n%s", platform, total) })
			for done, seed := 0, *seed; done < *kills; done, seed = done+killsPerWorkspace, seed+1 {
				t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
					t.Parallel()
					run := newFaultRun(t, platform, seed)
					run.play(min(*kills-done, killsPerWorkspace))
					total.merge(run.tally)
				})
			}
		})
	}
}

// play takes one workspace through some kills, rounded up to the end of a club's story.
func (run *faultRun) play(kills int) {
	// Discord lists no DMs, so the bot has to have seen one to catch up on it.
	run.start()
	run.awaitReady()
	run.open()
	run.await("the first answer", func() bool { return len(run.auditPosts()) == 0 })
	run.stop()

	for i := 0; i < kills || run.club != nil; i++ {
		run.cycle = i / len(moments)
		moments[i%len(moments)](run)
		run.kill()
		run.auditRemains()
		run.whileDown()
	}

	// This server gets no restart to mend what it misses.
	run.start()
	run.awaitReady()
	// On Discord, a reaction that crosses a request for history counts twice until the next catch-up.
	run.withoutDiscordsReactions(func() { run.live(20) })
	run.dropSockets()
	run.toggleThumb(run.said[0], run.ben)
	run.live(5)
	run.Heal()
	run.awaitRecovery()
	run.stop()

	run.makeAllDueAgain()
	run.start()
	run.awaitReady()
	run.awaitRecovery()
	run.stop()
	run.withStore(run.path, func(store *storage.Store) {
		run.want(run.audit(store))
		run.check(store.Verify(run.t.Context()))
		run.countOutcomes(store)
	})
	if kills >= len(moments) {
		run.want(run.tally.missing())
	}
}

// moments start a server, and return when it is to be killed. They come in turn.
var moments = []func(*faultRun){
	(*faultRun).whileRecording,
	(*faultRun).whileStarting,
	(*faultRun).aroundACommit,
	(*faultRun).whileTheModelFails,
	(*faultRun).whileCatchingUp,
	(*faultRun).afterAnEditDuringACall,

	// A club's story.
	(*faultRun).onceAClubHasFormed,
	(*faultRun).atADigestAReceiptADownloadAndAnAnswer,
	(*faultRun).atABriefAndAnAssignment,
	(*faultRun).atAReminderAnOfferAndACompletion,
	(*faultRun).aroundAnAnswer,
}

func (run *faultRun) whileStarting() {
	run.start()
	run.pause(200 * time.Millisecond)
}

func (run *faultRun) whileCatchingUp() {
	run.start()
	run.awaitReady()
	run.pause(300 * time.Millisecond)
}

func (run *faultRun) whileRecording() {
	run.start()
	run.awaitReady()
	run.live(20)
	if run.cycle > 0 { // spares the short form Discord's five seconds between connections
		run.dropSockets()
		run.live(5)
		run.awaitReady()
	}
	run.live(5)
	run.talk()
}

// aroundAnAnswer first ends the club's story. Every other time, the answer never follows its look-ups.
func (run *faultRun) aroundAnAnswer() {
	run.start()
	run.awaitReady()
	run.endClubStory()
	run.live(5)
	if run.cycle%2 == 0 {
		run.model.hold(run.nextSubject())
		run.tally.add(killsBetweenLookUps, 1)
	}
	run.awaitModel(run.mention())
}

func (run *faultRun) aroundACommit() {
	run.start()
	run.awaitReady()
	run.live(10)
	run.committing = run.decide()
	run.awaitModel(run.committing)
}

func (run *faultRun) afterAnEditDuringACall() {
	run.start()
	run.awaitReady()
	release := run.model.hold(run.nextSubject())
	s := run.decide()
	run.awaitModel(s)
	s.kind, s.text = remark, "Here is "+s.subject+", undecided."
	run.Edit(s.in, s.id, s.text)
	run.tally.add(editsDuringACall, 1)
	run.pause(100 * time.Millisecond)
	release()
	run.pause(100 * time.Millisecond)
}

// whileTheModelFails wants an answer all the same, and leaves a rebuild unfinished. The
// audit wants every entry kept, and the decision compacted later.
func (run *faultRun) whileTheModelFails() {
	run.model.failIn(run.life+1, modelFailures[(int(run.seed)+run.cycle)%len(modelFailures)])
	run.start()
	run.awaitReady()
	run.decide()
	s := run.mention()
	if run.bot("compact", "--rebuild").Run() == nil {
		run.t.Fatal("a rebuild succeeded without a model")
	}
	run.tally.add(failedRebuilds, 1)
	run.await("a quoted answer", func() bool { return slices.ContainsFunc(run.Replies(s.in, s.id), isQuotedForAFailure) })
	run.tally.add(quotedInAFailure, 1)
}

// live lets some things happen.
func (run *faultRun) live(steps int) {
	for range steps {
		run.pause(100 * time.Millisecond)
		switch run.random.IntN(20) {
		case 0:
			run.tally.add(duplications, 1)
			run.DuplicateEvents(true)
			run.burst()
			run.DuplicateEvents(false)
		case 1:
			run.tally.add(reorderings, 1)
			// Discord's reactions bear no time, and it sends them in order.
			run.withoutDiscordsReactions(func() { run.ReorderEvents(run.burst) })
		case 2:
			run.FailPosts(run.fault())
		case 3:
			run.FailHistory(run.fault())
		default:
			run.act()
		}
	}
}

// whileDown has people go on talking. Slack repeats some of those events later.
func (run *faultRun) whileDown() {
	run.burst()
	run.isAway = true
	run.WhileAway(run.burst)
	run.isAway = false
	run.changeAudience()
}

func (run *faultRun) dropSockets() {
	run.tally.add(droppedSockets, 1)
	run.DropSockets()
}

func (run *faultRun) fault() chatfake.Fault {
	if run.random.IntN(3) == 0 {
		run.tally.add(rateLimits, 1)
		return chatfake.Fault{Status: http.StatusTooManyRequests, RetryAfter: time.Second}
	}
	run.tally.add(serverErrors, 1)
	return chatfake.Fault{Status: http.StatusInternalServerError, AfterEffect: run.random.IntN(2) == 0}
}
