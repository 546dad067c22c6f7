package discordfake

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Fault makes REST requests fail.
type Fault struct {
	// Method and Path choose the requests. Path is a part of the URL's path,
	// such as "/messages". Empty fields match all.
	Method, Path string
	Status       int           // such as 429, 500 or 502
	Times        int           // the default is once
	RetryAfter   time.Duration // for a 429
	AfterEffect  bool          // the request takes effect, and then fails
	HTML         bool          // the body is a proxy's page instead of JSON
}

// HistoryMode says how a channel answers for its history.
type HistoryMode int

// The history modes.
const (
	NormalHistory  HistoryMode = iota
	EmptyHistory               // no messages, and no error
	RefusedHistory             // 403, Missing Access
)

type faultState struct {
	pending  []*Fault
	pageSize int
	buckets  map[string]*bucket
}

type bucket struct {
	used  int
	reset time.Time
}

// Fail queues a fault for the next requests that match it.
func (s *Server) Fail(f Fault) {
	defer s.lock()()
	f.Times = cmp.Or(f.Times, 1)
	s.faults.pending = append(s.faults.pending, &f)
}

// ClearFaults forgets the faults that [Server.Fail] has queued.
func (s *Server) ClearFaults() {
	defer s.lock()()
	s.faults.pending = nil
}

// SetPageSize caps the pages of history and of archived threads. Zero lifts the cap.
func (s *Server) SetPageSize(n int) {
	defer s.lock()()
	s.faults.pageSize = n
}

// SetHistory says how a channel answers for its history from now on.
func (s *Server) SetHistory(channel string, mode HistoryMode) {
	defer s.lock()()
	must(s.channels, channel).history = mode
}

// DropSockets cuts every gateway connection, without a close frame.
func (s *Server) DropSockets() {
	s.eachSocket(func(k *socket) {
		k.identified = false
		k.conn.Close()
	})
}

// HalfOpen leaves the present connections open, but sends nothing more on them.
func (s *Server) HalfOpen() { s.eachSocket(func(k *socket) { k.silent = true }) }

// RequestReconnect sends opcode 7.
func (s *Server) RequestReconnect() { s.endSessions(object{"op": opReconnect}) }

// InvalidateSession sends opcode 9.
func (s *Server) InvalidateSession() { s.endSessions(object{"op": opInvalidSession, "d": false}) }

func (s *Server) endSessions(payload object) {
	s.eachSocket(func(k *socket) {
		k.identified = false
		k.send(payload)
	})
}

// InterruptHandshake greets the next connection with opcode 7 instead of Hello.
func (s *Server) InterruptHandshake() {
	defer s.lock()()
	s.gateway.interruptions++
}

// CloseSockets closes every connection with a close code.
func (s *Server) CloseSockets(code int) { s.eachSocket(func(k *socket) { k.close(code) }) }

// Refuse closes every connection with a close code, such as 4004 or 4014, and
// answers every later identify with it too.
func (s *Server) Refuse(code int) {
	s.mu.Lock()
	s.gateway.refuseWith = code
	s.mu.Unlock()
	s.CloseSockets(code)
}

// SetIdentifiesLeft sets what remains of the day's 1,000 identifies.
func (s *Server) SetIdentifiesLeft(n int) {
	defer s.lock()()
	s.gateway.identifiesLeft = n
}

// DuplicateEvents sends every event twice, or stops doing so.
func (s *Server) DuplicateEvents(on bool) {
	defer s.lock()()
	s.gateway.duplicate = on
}

// HoldEvents keeps events back until [Server.ReleaseEvents].
func (s *Server) HoldEvents() {
	defer s.lock()()
	s.gateway.holding = true
}

// ReleaseEvents sends the held events: shuffled by random, or if that is nil, last first.
func (s *Server) ReleaseEvents(random *rand.Rand) {
	defer s.lock()()
	held := s.gateway.held
	s.gateway.holding, s.gateway.held = false, nil
	slices.Reverse(held)
	if random != nil {
		random.Shuffle(len(held), func(i, j int) { held[i], held[j] = held[j], held[i] })
	}
	for _, e := range held {
		s.dispatch(e.intent, e.name, e.data)
	}
}

func (s *Server) eachSocket(do func(*socket)) {
	defer s.lock()()
	for k := range s.gateway.open {
		do(k)
	}
}

// takeFault uses up one turn of the first fault that matches the request.
func (s *Server) takeFault(r *http.Request) *Fault {
	for _, f := range s.faults.pending {
		if f.Times > 0 && (f.Method == "" || f.Method == r.Method) && strings.Contains(r.URL.Path, f.Path) {
			f.Times--
			return f
		}
	}
	return nil
}

// limit counts a request against its route, and returns a 429 if it is one too many.
func (s *Server) limit(header http.Header, r *http.Request) *Fault {
	const perWindow = 5
	if s.options.RateWindow == 0 {
		return nil
	}
	key := r.Pattern + r.PathValue("channel") + r.PathValue("guild") + r.PathValue("token")
	b := s.faults.buckets[key]
	if b == nil || time.Now().After(b.reset) {
		b = &bucket{reset: time.Now().Add(s.options.RateWindow)}
		s.faults.buckets[key] = b
	}
	b.used++
	left := time.Until(b.reset) + time.Millisecond
	header.Set("X-RateLimit-Bucket", r.Pattern)
	header.Set("X-RateLimit-Remaining", strconv.Itoa(max(0, perWindow-b.used)))
	header.Set("X-RateLimit-Reset-After", fmt.Sprintf("%.3f", left.Seconds()))
	if b.used > perWindow {
		return &Fault{Status: http.StatusTooManyRequests, RetryAfter: left}
	}
	return nil
}

func (f *Fault) write(w http.ResponseWriter) {
	body := object{"message": http.StatusText(f.Status), "code": 0}
	if f.Status == http.StatusTooManyRequests {
		w.Header().Set("Retry-After", strconv.Itoa(int((f.RetryAfter+time.Second-1)/time.Second)))
		body["retry_after"], body["global"] = f.RetryAfter.Seconds(), false
	}
	if f.HTML {
		http.Error(w, "<html>"+http.StatusText(f.Status)+"</html>", f.Status)
		return
	}
	writeJSON(w, f.Status, body)
}
