// Package discordfake is a loopback stand-in for Discord's gateway and REST
// API, built from Discord's documentation, for the real client library to talk to.
//
// It keeps real state and enforces the documented limits. A test plays the
// people, then reads what the bot did:
//
//	s := discordfake.New(discordfake.Options{})
//	defer s.Close()
//	general, ada := s.AddChannel("general"), s.AddUser("Ada")
//	// Start the bot with discordfake.Token and s.URL(), and wait for s.Ready().
//	s.Say(general, ada, s.Mention()+" what did we decide?")
//	posts := s.Posts(general)
//
// Ids are snowflakes. A thread is a channel, so its id goes wherever a
// channel's does. A control panics on an id that the fake never gave out.
// A session that has lost its socket can be resumed for two minutes, and is then
// sent what it missed. Every method is safe for concurrent use.
package discordfake

import (
	"cmp"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync"
	"time"
)

// Token is the only bot token that the fake accepts.
const Token = "fake-discord-token"

// epoch is when snowflakes begin, in Unix milliseconds.
const epoch = 1420070400000

// Options adjusts the fake. The zero value suits most tests.
type Options struct {
	// Heartbeat is the interval that Hello announces. The default is one second.
	Heartbeat time.Duration
	// RateWindow switches rate limits on: each route allows five requests in a
	// window, and there is one identify. Discord's is about five seconds.
	RateWindow time.Duration
	// GlobalRate refuses a request that is the 51st within a second, and counts
	// it as a violation. Responses to interactions are exempt.
	GlobalRate bool
	// CallbackWindow is how long an interaction waits for its callback. The
	// default is Discord's three seconds.
	CallbackWindow time.Duration
	// NonceWindow is how long a nonce is remembered. The default is two minutes.
	NonceWindow time.Duration
	// NoMessageContent leaves the MESSAGE_CONTENT intent off in the portal.
	NoMessageContent bool
	// RevealHidden sends the true name and overwrites of the channels that the
	// bot cannot see, as Discord used to, instead of placeholders.
	RevealHidden bool
	// Intercept, if set, gets each HTTP request first, with the handler that would serve it.
	Intercept func(http.ResponseWriter, *http.Request, http.Handler)
}

// Server is the fake. It embeds its first guild, which the bot is in.
type Server struct {
	*Guild
	options Options
	http    *httptest.Server
	sockets sync.WaitGroup

	mu           sync.Mutex
	counter      int64
	bot          *user
	users        map[string]*user
	guilds       []*Guild
	channels     map[string]*channel
	files        map[string]*file
	cdn          cdnState
	commands     []command
	interactions map[string]*interaction // by token
	ephemeral    []*message
	notified     []string
	violations   []string
	requests     []Request
	gateway      gatewayState
	faults       faultState
}

// object is a JSON object on the wire.
type object = map[string]any

// New starts a fake with one guild and no channel. The caller closes it.
func New(options Options) *Server {
	s := newServer(options)
	s.http = httptest.NewServer(s.routes())
	return s
}

// Serve is like [New], but serves on the given listener, which may be in memory.
// The default heartbeat is Discord's, of about 41 seconds.
//
// In a testing/synctest bubble, first sleep until 2015 or later, when snowflakes
// begin. After stopping the bot, sleep two seconds for discordgo's goroutines to end.
func Serve(listener net.Listener, options Options) *Server {
	if time.Now().UnixMilli() < epoch {
		panic("discordfake: the clock is before 2015, when snowflakes begin; sleep until then first")
	}
	options.Heartbeat = cmp.Or(options.Heartbeat, 41250*time.Millisecond)
	s := newServer(options)
	s.http = &httptest.Server{Listener: listener, Config: &http.Server{Handler: s.routes()}}
	s.http.Start()
	return s
}

func newServer(options Options) *Server {
	options.Heartbeat = cmp.Or(options.Heartbeat, time.Second)
	options.CallbackWindow = cmp.Or(options.CallbackWindow, 3*time.Second)
	options.NonceWindow = cmp.Or(options.NonceWindow, 2*time.Minute)
	s := &Server{
		options:      options,
		users:        map[string]*user{},
		channels:     map[string]*channel{},
		files:        map[string]*file{},
		interactions: map[string]*interaction{},
		gateway:      gatewayState{open: map[*socket]bool{}, sessions: map[string]*session{}, identifiesLeft: dailyIdentifies},
		faults:       faultState{buckets: map[string]*bucket{}},
	}
	s.bot = s.newUser("Lorebot", true)
	s.Guild = s.AddGuild("Test server")
	return s
}

// Close stops the fake, and waits for its sockets to close.
func (s *Server) Close() {
	s.http.Close()
	s.DropSockets()
	s.sockets.Wait()
}

// URL is the value for the api_url setting.
func (s *Server) URL() string { return s.http.URL + "/api/v10/" }

// BotID is the bot's user id, and its application's.
func (s *Server) BotID() string { return s.bot.id }

// Mention is the markup that mentions the bot.
func (s *Server) Mention() string { return "<@" + s.bot.id + ">" }

// Violations lists the bot's requests and frames that broke one of Discord's rules.
func (s *Server) Violations() []string {
	defer s.lock()()
	return slices.Clone(s.violations)
}

// lock takes the one lock and returns its release, for `defer s.lock()()`.
func (s *Server) lock() func() {
	s.mu.Lock()
	return s.mu.Unlock
}

// newID returns a snowflake of the given time. Those of one millisecond ascend.
func (s *Server) newID(at time.Time) string {
	s.counter++
	return strconv.FormatInt((at.UnixMilli()-epoch)<<22|s.counter%(1<<22), 10)
}

func isSnowflake(id string) bool {
	_, err := strconv.ParseUint(id, 10, 63)
	return err == nil
}

// compareIDs orders snowflakes numerically.
func compareIDs(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) }

// timestamp writes a time as Discord does. The zero time is null.
func timestamp(t time.Time) any {
	if t.IsZero() {
		return nil
	}
	return t.UTC().Format("2006-01-02T15:04:05.000000-07:00")
}

// must returns what a test's id stands for.
func must[T any](known map[string]*T, id string) *T {
	found, ok := known[id]
	if !ok {
		panic(fmt.Sprintf("discordfake: no %T has the id %q", found, id))
	}
	return found
}
