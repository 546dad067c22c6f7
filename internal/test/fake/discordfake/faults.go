package discordfake

import (
	"cmp"
	"encoding/json"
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
	Code         int           // of the JSON error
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
	recent   []time.Time // of the requests that count towards the global rate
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
		k.detach()
		k.conn.Close()
	})
}

// HalfOpen leaves the present connections open, but sends nothing more on them.
func (s *Server) HalfOpen() { s.eachSocket(func(k *socket) { k.silent = true }) }

// RequestReconnect asks for a routine reconnect, with opcode 7.
func (s *Server) RequestReconnect() {
	s.eachSocket(func(k *socket) {
		k.detach()
		k.send(object{"op": opReconnect})
	})
}

// InvalidateSession ends every session, and sends opcode 9 to those that have a socket.
func (s *Server) InvalidateSession() {
	defer s.lock()()
	clear(s.gateway.sessions)
	for k := range s.gateway.open {
		k.detach()
		k.send(object{"op": opInvalidSession, "d": false})
	}
}

// SetGatewayDown refuses new gateway connections, or accepts them again. REST goes on.
func (s *Server) SetGatewayDown(down bool) {
	defer s.lock()()
	s.gateway.unreachable = down
}

// SetMessageContent switches the MESSAGE_CONTENT intent in the portal. Open
// sessions keep it.
func (s *Server) SetMessageContent(on bool) {
	defer s.lock()()
	s.options.NoMessageContent = !on
}

// Dispatch sends an event whose data is the given JSON object, and changes nothing.
func (s *Server) Dispatch(name, data string) {
	defer s.lock()()
	var decoded object
	if err := json.Unmarshal([]byte(data), &decoded); err != nil {
		panic(fmt.Sprintf("discordfake: Dispatch: %v", err))
	}
	s.dispatch(intentGuilds, name, decoded)
}

// InterruptHandshake greets the next connection with opcode 7 instead of Hello.
func (s *Server) InterruptHandshake() {
	defer s.lock()()
	s.gateway.interruptions++
}

// CloseSockets closes every connection with a close code.
// Codes 4007 and 4009 end its session too.
func (s *Server) CloseSockets(code int) {
	s.eachSocket(func(k *socket) {
		if code == closeInvalidSequence || code == closeSessionTimedOut {
			s.endSession(k)
		}
		k.close(code)
	})
}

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

// ForgetNonces does what the passing of [Options.NonceWindow] would.
func (s *Server) ForgetNonces() {
	defer s.lock()()
	for _, c := range s.channels {
		for _, m := range c.messages {
			m.nonce = ""
		}
	}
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

// limitGlobally returns a 429 if the request is one too many for the last second.
func (s *Server) limitGlobally(header http.Header, r *http.Request) *Fault {
	const perSecond = 50
	if !s.options.GlobalRate || r.PathValue("token") != "" {
		return nil
	}
	f := &s.faults
	f.recent = slices.DeleteFunc(f.recent, func(t time.Time) bool { return time.Since(t) >= time.Second })
	if len(f.recent) < perSecond {
		f.recent = append(f.recent, time.Now())
		return nil
	}
	s.violations = append(s.violations, r.Pattern+": over the global rate")
	header.Set("X-RateLimit-Global", "true")
	return &Fault{Status: http.StatusTooManyRequests, RetryAfter: time.Second - time.Since(f.recent[0])}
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
	body := object{"message": http.StatusText(f.Status), "code": f.Code}
	if f.Status == http.StatusTooManyRequests {
		w.Header().Set("Retry-After", strconv.Itoa(int((f.RetryAfter+time.Second-1)/time.Second)))
		body["retry_after"], body["global"] = f.RetryAfter.Seconds(), w.Header().Get("X-RateLimit-Global") != ""
	}
	if f.HTML {
		http.Error(w, "<html>"+http.StatusText(f.Status)+"</html>", f.Status)
		return
	}
	writeJSON(w, f.Status, body)
}
