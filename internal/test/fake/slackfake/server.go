// Package slackfake is a Slack workspace on a loopback port: Socket Mode and the
// part of the Web API that Lorebot uses, built from Slack's documentation.
//
// The real client library talks to it through [Server.APIURL]. It keeps users,
// channels and history, and enforces what Slack enforces: token kinds, scopes,
// event subscriptions, sizes, paging, acknowledgements and, on request, rate
// limits. A test plays the people ([Server.Say], [Server.Slash]), reads what the
// bot did ([Server.Posts], [Server.Ephemerals]) and injects faults ([Server.Fail],
// [Server.DropSockets]).
//
//	slack := slackfake.New(slackfake.Options{})
//	defer slack.Close()
//	ana := slack.AddUser(slackfake.User{Name: "Ana"})
//	ops := slack.AddChannel(slackfake.Channel{Name: "ops", Members: []string{ana, slackfake.BotUser}})
//	slack.Say(ops, ana, slackfake.Mention+" which port do we use?")
//
// All methods are safe for concurrent use. Naming a user, channel or message that
// does not exist is a mistake in the test, and panics.
package slackfake

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"sync"
	"time"
)

// The workspace, and the app that is installed in it.
const (
	BotToken  = "xoxb-fake-bot"
	AppToken  = "xapp-fake-app"
	UserToken = "xoxp-fake-person" // only auth.test takes it
	Team      = "T0FAKE"
	TeamURL   = "https://fake.slack.example/"
	BotUser   = "U0LOREBOT"
	Mention   = "<@" + BotUser + ">"
	// WebhookName is the name of the app that posts each message without a user.
	WebhookName = "Relay"

	botID       = "B0LOREBOT"
	webhookID   = "B0WEBHOOK"
	outsideTeam = "T0OUTSIDE"
)

// Options configures a [Server]. The zero value has Slack's own timings, no rate
// limits, and an app that is allowed everything.
type Options struct {
	// Manifest is an app manifest in JSON. When it is given, the app has only the
	// scopes, events, slash commands, shortcuts and Home tab that it names.
	Manifest []byte
	// PingInterval is the time between WebSocket pings; the default is 5 s.
	PingInterval time.Duration
	// AckTimeout is how long an envelope waits for its acknowledgement; the default is 3 s.
	AckTimeout time.Duration
	// Redelivery holds the pause before each retry of an event that was not
	// acknowledged; the default is none, 1 min and 5 min.
	Redelivery []time.Duration
	// RateMinute switches rate limits on, and is the length of the "minute" that
	// they count in: time.Minute for Slack's own, less for a quicker test.
	RateMinute time.Duration
	// Burst is how many calls of a method may come at once; the default is a minute's worth.
	Burst int
	// Listener takes the place of a loopback port.
	Listener net.Listener
	// Intercept, if set, gets each HTTP request first, with the handler that would serve it.
	Intercept func(http.ResponseWriter, *http.Request, http.Handler)
}

// Server is a running fake workspace.
type Server struct {
	options Options
	app     app
	http    *httptest.Server
	workers sync.WaitGroup

	mu         sync.Mutex
	closed     bool
	serial     int
	clock      int64 // the newest timestamp given out, in microseconds
	users      map[string]*User
	channels   map[string]*channel
	files      map[string]*upload
	ephemerals []*Post
	homes      map[string]Post // by user
	responses  map[string]*responseURL
	wire       wire
	faults     faults
}

// object is a JSON object that is only ever written.
type object = map[string]any

// New starts a workspace whose only user is the bot.
func New(options Options) *Server {
	options.PingInterval = cmp.Or(options.PingInterval, 5*time.Second)
	options.AckTimeout = cmp.Or(options.AckTimeout, 3*time.Second)
	if options.Redelivery == nil {
		options.Redelivery = []time.Duration{0, time.Minute, 5 * time.Minute}
	}
	s := &Server{
		options:   options,
		app:       install(options.Manifest),
		users:     map[string]*User{BotUser: {ID: BotUser, Name: "Lorebot", Bot: true}},
		channels:  map[string]*channel{},
		files:     map[string]*upload{},
		homes:     map[string]Post{},
		responses: map[string]*responseURL{},
		wire:      wire{unacked: map[string]*envelope{}, tickets: map[string]bool{}},
		faults:    newFaults(),
	}
	mux := http.NewServeMux()
	mux.HandleFunc("/api/{method}", s.serveAPI)
	mux.HandleFunc("GET /link/{ticket}", s.serveSocket)
	mux.HandleFunc("POST /respond/{id}", s.serveResponseURL)
	mux.HandleFunc("GET /files-pri/{id}", s.serveFile)
	mux.HandleFunc("GET /files-tmb/{id}", s.serveFile)
	var handler http.Handler = mux
	if options.Intercept != nil {
		handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { options.Intercept(w, r, mux) })
	}
	if options.Listener == nil {
		s.http = httptest.NewServer(handler)
		return s
	}
	s.http = &httptest.Server{Listener: options.Listener, Config: &http.Server{Handler: handler}}
	s.http.Start()
	return s
}

// APIURL returns the value for the api_url setting.
func (s *Server) APIURL() string { return s.http.URL + "/api/" }

// Close stops the server and waits for its goroutines.
func (s *Server) Close() {
	s.mu.Lock()
	s.closed = true
	for _, e := range s.wire.unacked {
		e.timer.Stop()
	}
	s.mu.Unlock()
	s.DropSockets()
	s.http.CloseClientConnections()
	s.http.Close()
	s.workers.Wait()
}

// lock locks the server and returns the function that unlocks it.
func (s *Server) lock() func() {
	s.mu.Lock()
	return s.mu.Unlock
}

func (s *Server) newID(prefix string) string {
	s.serial++
	return fmt.Sprintf("%s%07d", prefix, s.serial)
}

// now returns a timestamp later than every one that it returned before.
func (s *Server) now() string {
	s.clock = max(s.clock+1, time.Now().UnixMicro())
	return Timestamp(time.UnixMicro(s.clock))
}

// Timestamp returns a time as Slack writes it.
func Timestamp(t time.Time) string {
	return fmt.Sprintf("%010d.%06d", t.Unix(), t.Nanosecond()/1000)
}

func encode(value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic("slackfake: " + err.Error())
	}
	return data
}
