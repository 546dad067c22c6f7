package main_test

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"
)

// aim says where in a request a kill is to fall.
type aim int

const (
	afterEffect  aim = iota // The platform has done it, and the bot never hears so.
	beforeEffect            // The platform never does it.
	aroundRecord            // The bot has just heard that it is done.
)

var aimEvents = [...]event{afterEffect: killsAfterAPost, beforeEffect: killsBeforeAPost, aroundRecord: killsAroundARecord}

// trap waits for a request of the bot's that holds some words.
type trap struct {
	words []string
	aim   aim
}

// traps stands between the bot and the platform. It holds the requests that a
// kill is aimed at, so that one kill can hit several.
type traps struct {
	// inspect is shown every request.
	inspect func(request string)

	mu    sync.Mutex
	armed []*trap
}

func (ts *traps) intercept(w http.ResponseWriter, r *http.Request, platform http.Handler) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // the bot was killed
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	text := string(body)
	if r.Header.Get("Content-Type") == "application/x-www-form-urlencoded" {
		text = must(url.QueryUnescape(text))
	}
	text = r.URL.Path + " " + text
	ts.inspect(text)

	met := ts.find(text)
	if met == nil {
		platform.ServeHTTP(w, r)
		return
	}
	response := httptest.NewRecorder()
	if met.aim != beforeEffect {
		platform.ServeHTTP(response, r)
	}
	// A request that meets one of the platform's own faults is tried again.
	if response.Code == http.StatusOK {
		if ts.disarm(met); met.aim != aroundRecord {
			<-r.Context().Done()
			return
		}
	}
	maps.Copy(w.Header(), response.Header())
	w.WriteHeader(response.Code)
	_, _ = response.Body.WriteTo(w) // The bot may be gone.
}

func (ts *traps) find(request string) *trap {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	for _, t := range ts.armed {
		if containsAll(request, t.words) {
			return t
		}
	}
	return nil
}

func (ts *traps) disarm(t *trap) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	ts.armed = slices.DeleteFunc(ts.armed, func(other *trap) bool { return other == t })
}

func (ts *traps) waiting() (words [][]string) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	for _, t := range ts.armed {
		words = append(words, t.words)
	}
	return words
}

// aimAt sets a trap. A life's traps need a conversation each, since a held post may hold up the next one there.
func (run *faultRun) aimAt(words ...string) {
	chosen := aim(run.random.IntN(len(aimEvents)))
	if run.cycle == 0 {
		chosen = afterEffect
	}
	run.tally.add(aimEvents[chosen], 1)
	run.traps.mu.Lock()
	defer run.traps.mu.Unlock()
	run.traps.armed = append(run.traps.armed, &trap{words, chosen})
}

// awaitTraps returns soon after the last trap has sprung.
func (run *faultRun) awaitTraps() {
	run.t.Helper()
	for waiting := run.traps.waiting(); len(waiting) > 0; waiting = run.traps.waiting() {
		run.await(fmt.Sprintf("requests with %q", waiting), func() bool { return len(run.traps.waiting()) < len(waiting) })
	}
	run.pause(10 * time.Millisecond)
}

func containsAll(text string, words []string) bool {
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
}
