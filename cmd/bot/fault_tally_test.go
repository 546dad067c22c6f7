package main_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
)

// event is something that the report counts. Its value is its line there.
type event string

// What was done to the bot.
const (
	messagesSaid       event = "messages"
	edits              event = "edits"
	editsDuringACall   event = "decisions edited away during their model call"
	deletions          event = "deletions"
	reactionsAdded     event = "reactions added"
	reactionsRemoved   event = "reactions removed"
	droppedSockets     event = "faults: dropped sockets"
	duplications       event = "faults: bursts of doubled events"
	reorderings        event = "faults: bursts of reordered events"
	rateLimits         event = "faults: rate limits"
	serverErrors       event = "faults: server errors"
	failedModelCalls   event = "faults: failed model calls"
	failedRebuilds     event = "faults: failed rebuilds"
	turnedPrivate      event = "audience: channels that turned private"
	leftAChannel       event = "audience: people who left a private channel"
	leftTheWorkspace   event = "audience: people who left the workspace"
	askedWhileCutOff   event = "audience: questions to a server that was cut off"
	recallsWhilePublic event = "audience: prompts that drew on a channel while it was public"
)

// What the kills hit.
const (
	allKills               event = "kills"
	killsWithAnOpenMention event = "kills with a mention or a command open"
	killsBetweenLookUps    event = "kills between a look-up and its answer"
	killsBeforeCommit      event = "kills just before a compaction's commit"
	killsAfterCommit       event = "kills just after a compaction's commit"
	killsBeforeAPost       event = "requests cut off before they took effect"
	killsAfterAPost        event = "requests cut off after they took effect"
	killsAroundARecord     event = "requests answered just before a kill"
)

// What the bot did. Those that start with "once" were each found exactly once.
const (
	answers         event = "once: answers"
	quotedAnswers   event = "once: answers that were quoted"
	decisionsNoted  event = "once: decisions"
	proposalsAgreed event = "once: decisions made by a thumbs-up"
	filesRead       event = "once: files read"
	announcements   event = "once: announcements of a change"
	greetings       event = "once: greetings in a new channel"
	receipts        event = "once: replies to a typed command"
	offersAccepted  event = "once: offers accepted across a kill"
	remindersSent   event = "once: reminders"
	digestsPosted   event = "once: digests"
	briefsSent      event = "once: briefs"

	filesGivenUp     event = "files left unread, as three kills in a row hit their reading"
	quotedInAFailure event = "mentions that were seen to be quoted while the model failed"
	lookUps          event = "look-ups that came back to the model"
	silentFollowUps  event = "follow-ups that needed no reply"
	tokenReads       event = "MCP: reads of a private channel, with a token from before a kill"
	tokenReadsDenied event = "MCP: reads without it, after leaving it"
	tokensEnded      event = "MCP: tokens refused, after leaving the workspace"
)

// certain lists what happens in every cycle of the moments. Without it an audit would prove nothing.
var certain = []event{
	editsDuringACall, reactionsAdded, droppedSockets, failedModelCalls, failedRebuilds,
	turnedPrivate, leftAChannel, leftTheWorkspace, askedWhileCutOff, recallsWhilePublic,
	killsWithAnOpenMention, killsBetweenLookUps, killsAfterAPost,
	answers, quotedInAFailure, decisionsNoted, proposalsAgreed, filesRead, announcements, receipts, offersAccepted,
	remindersSent, digestsPosted, briefsSent, lookUps, tokenReads, tokenReadsDenied, tokensEnded,
}

// tally counts events. It is safe for concurrent use.
type tally struct {
	mu     sync.Mutex
	counts map[event]int
}

func newTally() *tally { return &tally{counts: map[event]int{}} }

func (t *tally) add(e event, n int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.counts[e] += n
}

func (t *tally) all() map[event]int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return maps.Clone(t.counts)
}

func (t *tally) merge(other *tally) {
	for e, n := range other.all() {
		t.add(e, n)
	}
}

func (t *tally) missing() (f faults) {
	for _, e := range certain {
		if t.all()[e] == 0 {
			f.add("the run had none of %q", e)
		}
	}
	return f
}

func (t *tally) String() string {
	var report strings.Builder
	counts := t.all()
	for _, e := range slices.Sorted(maps.Keys(counts)) {
		fmt.Fprintf(&report, "%7d %s\n", counts[e], e)
	}
	return report.String()
}
