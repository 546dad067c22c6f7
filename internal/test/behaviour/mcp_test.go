package behaviour

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/agent/token"
	"github.com/lorebot/lorebot/internal/base/config"
	"github.com/lorebot/lorebot/internal/feature/mcpserver"
	"github.com/lorebot/lorebot/internal/service"
	"github.com/lorebot/lorebot/internal/text/secret"
)

const zeppelin = "We decided to sell the zeppelin because it leaks."

// mcpWorld runs the bot as `bot serve` does, with the listener for coding agents. Its
// store has a decision in #general, and one in the private #board, where Ben is not.
type mcpWorld struct {
	*world
	board      chat.ConversationID
	boardEntry string

	config  config.Config
	service *service.Service
}

func onBothWithMCP(t *testing.T, test func(*mcpWorld)) {
	t.Helper()
	onBoth(t, func(w *world) {
		m := &mcpWorld{world: w, board: w.AddPrivateChannel("board", w.ana), config: config.Default()}
		m.config.Storage.Path = w.path
		w.start()
		w.decide(w.general, postgres)
		m.boardEntry = w.decide(m.board, zeppelin)
		test(m)
	})
}

// serve starts the server anew, on a new port.
func (w *mcpWorld) serve() {
	w.t.Helper()
	w.stop()
	log := slog.New(slog.NewTextHandler(w.log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	l := must(net.Listen("tcp", "127.0.0.1:0"))
	w.config.MCP.Listen = l.Addr().String()
	w.service = must(service.Open(w.config, service.Write, log))
	w.store = w.service.Store()
	connections := strings.Count(w.log.String(), "msg=connected")

	ctx, cancel := context.WithCancel(context.Background())
	s, adapter, served := w.service, w.Adapter(log), make(chan error)
	team := mcpserver.TeamServer{Service: s, Config: w.config, Version: "test", Log: log}
	go func() { served <- s.Serve(ctx, adapter) }()
	go func() { served <- team.Serve(ctx, l) }()
	w.stop = sync.OnceFunc(func() {
		cancel()
		w.check(<-served)
		w.check(<-served)
		w.check(s.Close())
		w.await("the sockets to close", func() bool { return w.OpenSockets() == 0 })
		if len(secret.AccessTokensIn(w.log.String()+string(must(os.ReadFile(w.path))))) > 0 {
			w.t.Error("a token is in the log or in the store")
		}
	})
	w.await("a connection", func() bool { return strings.Count(w.log.String(), "msg=connected") > connections && w.Ready() })
}

func (w *mcpWorld) connect(user chat.UserID) string {
	w.t.Helper()
	reply := w.command(w.general, user, "/memory connect").Text
	found := secret.AccessTokensIn(reply)
	if len(found) == 0 {
		w.t.Fatalf("no token in: %s", reply)
	}
	return found[0].Reveal()
}

func (w *mcpWorld) tokens() []service.TokenInfo {
	return must(service.Call(w.t.Context(), w.service.Client(), service.Tokens{}))
}

// bearer is an HTTP transport that sends a token.
type bearer string

func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(b))
	r.Close = true
	return http.DefaultTransport.RoundTrip(r)
}

// agentWith connects the SDK's client, and returns a way to call its tools. A failed call's text starts with "error: ".
func (w *mcpWorld) agentWith(bearerToken string) func(tool, arguments string) string {
	w.t.Helper()
	transport := &mcp.StreamableClientTransport{Endpoint: w.config.MCP.Endpoint(), HTTPClient: &http.Client{Transport: bearer(bearerToken)}}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(w.t.Context(), transport, nil)
	w.check(err)
	w.t.Cleanup(func() { session.Close() })
	return func(tool, arguments string) string {
		w.t.Helper()
		result, err := session.CallTool(w.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
		w.check(err)
		text := result.Content[0].(*mcp.TextContent).Text
		if result.IsError {
			return "error: " + text
		}
		return text
	}
}

// wantStatus sends a ping, which the server answers without asking the platform.
func (w *mcpWorld) wantStatus(bearerToken string, want int) {
	w.t.Helper()
	request := must(http.NewRequestWithContext(w.t.Context(), http.MethodPost, w.config.MCP.Endpoint(), strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"ping"}`)))
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	response, err := bearer(bearerToken).RoundTrip(request)
	w.check(err)
	defer response.Body.Close()
	if response.StatusCode != want {
		w.t.Errorf("got %s, want %d: %s", response.Status, want, must(io.ReadAll(response.Body)))
	}
}

// everything returns what all the tools show when they are asked as widely as they can be.
func everything(call func(tool, arguments string) string) string {
	return call("summary", `{}`) + call("decisions", `{}`) + call("entries", `{}`) + call("browse", `{}`) +
		call("search", `{"query":"decided"}`) + call("why", `{"query":"sell"}`)
}

func TestConnectShowsOnlyTheAskerWhatToPaste(t *testing.T) {
	onBothWithMCP(t, func(w *mcpWorld) {
		w.wantIn(w.command(w.general, w.ana, "/memory connect").Text, "has to set `mcp.listen`")
		w.serve()
		reply := w.command(w.general, w.ana, "/memory connect")
		url, header := w.config.MCP.Endpoint(), "Bearer "+secret.AccessTokensIn(reply.Text)[0].Reveal()
		w.wantIn(reply.Text, w.tokens()[0].Expires.UTC().Format("Jan 2006"), "private ones too, but no DMs",
			`claude mcp add --transport http --scope user lorebot "`+url+`" --header "Authorization: `+header+`"`, "Cursor", "VS Code", "/memory disconnect")
		snippets := regexp.MustCompile(`(?m)\{.*\}`).FindAllString(reply.Text, -1)
		for i, section := range []string{"mcpServers", "servers"} {
			var file map[string]map[string]struct {
				URL     string
				Headers map[string]string
			}
			w.check(json.Unmarshal([]byte(snippets[i]), &file))
			if server := file[section]["lorebot"]; server.URL != url || server.Headers["Authorization"] != header {
				w.t.Errorf("the lines for %s are %s", section, snippets[i])
			}
		}
		if len(reply.Buttons) > 0 {
			w.t.Errorf("a token comes with the buttons %q", reply.Buttons)
		}

		dm := w.DM(w.ana)
		w.wantIn(w.typed(dm, w.ana, "/memory connect").Text, "Use the slash command")
		if typed := w.typed(w.general, w.ana, "/memory connect").Text; w.Name() == chat.Slack {
			w.wantIn(typed, "Bearer lore_") // Slack can answer a mention to its author alone.
		} else {
			w.wantIn(typed, "Use the slash command")
		}
		w.wantNotIn(textOf(w.Posts(w.general))+textOf(w.Posts(dm))+textOf(w.Private(w.ben)), "lore_")
	})
}

func TestATokenReadsWhatItsHolderCanAtEachCall(t *testing.T) {
	onBothWithMCP(t, func(w *mcpWorld) {
		w.tell(w.DM(w.ana), w.ana, "I decided to learn the theremin.")
		inBoard := chat.MessageRef{Channel: w.board.Channel, ID: w.tell(w.board, w.ana, "The hangar goes too.")}
		w.config.MCP.Channels = []string{"board"} // which is for `bot mcp` alone
		w.config.MCP.RequestsPerMinute = 1000
		w.serve()
		ana, ben := w.agentWith(w.connect(w.ana)), w.agentWith(w.connect(w.ben))
		read := fmt.Sprintf(`{"id":"%s/%s"}`, inBoard.Channel, inBoard.ID)
		w.wantIn(everything(ana)+ana("read", read), "zeppelin", "Postgres", "hangar")
		w.wantNotIn(everything(ana), "theremin", "error: ", "audience_note")
		w.wantIn(everything(ben), "Postgres")
		w.wantNotIn(everything(ben)+ben("read", read), "zeppelin", "board", "hangar", "theremin")

		// What is out of reach gets the same answer as what does not exist.
		for _, probe := range [][4]string{
			{"summary", `{"channel":%q}`, "board", "bored"},
			{"decisions", `{"channel":%q}`, "board", "bored"},
			{"browse", `{"channel":%q}`, "board", "bored"},
			{"why", `{"id":%q}`, w.boardEntry, "D99"},
			{"read", `{"id":%q}`, w.boardEntry, "D99"},
		} {
			tool, form, hidden, missing := probe[0], probe[1], probe[2], probe[3]
			got, want := ben(tool, fmt.Sprintf(form, hidden)), strings.ReplaceAll(ben(tool, fmt.Sprintf(form, missing)), missing, hidden)
			if got != want || !strings.HasPrefix(got, "error: ") || strings.Contains(got, "went wrong") {
				w.t.Errorf("%s of %s gave\n%s, want\n%s", tool, hidden, got, want)
			}
		}

		w.Leave(w.board, w.ana)
		w.Join(w.board, w.ben)
		w.wantNotIn(everything(ana)+ana("read", read), "zeppelin", "board", "hangar")
		w.wantIn(everything(ben), "zeppelin")
	})
}

func TestAGuestsTokenReadsOnlyTheirChannels(t *testing.T) {
	onBothWithMCP(t, func(w *mcpWorld) {
		guest := w.AddGuest("Gus", w.board)
		w.serve()
		guests := secret.AccessTokensIn(w.command(w.board, guest, "/memory connect").Text)[0].Reveal()
		shown := everything(w.agentWith(guests))
		w.wantIn(shown, "zeppelin")
		w.wantNotIn(shown, "Postgres", "general")

		w.config.MCP.PublicOnly = true
		w.serve()
		w.wantNotIn(everything(w.agentWith(guests)), "zeppelin", "Postgres", "general")
	})
}

func TestTheOperatorCanKeepTokensToPublicChannels(t *testing.T) {
	onBothWithMCP(t, func(w *mcpWorld) {
		w.serve()
		anas := w.connect(w.ana)
		w.config.MCP.PublicOnly = true
		w.serve()
		w.wantIn(w.command(w.general, w.ana, "/memory connect").Text, "the public channels that you can read")
		shown := everything(w.agentWith(anas))
		w.wantIn(shown, "Postgres")
		w.wantNotIn(shown, "zeppelin", "board")

		w.whileStopped(func() { w.MakePrivate(w.general) })
		w.serve()
		w.wantNotIn(everything(w.agentWith(anas)), "Postgres", "general")
	})
}

func TestATokenEndsWhenItsHolderLeavesOrIsShutOut(t *testing.T) {
	onBothWithMCP(t, func(w *mcpWorld) {
		cleo, dev := w.AddUser("Cleo"), w.AddUser("Dev")
		w.serve()
		anas, bens, bensOther, cleos, devs := w.connect(w.ana), w.connect(w.ben), w.connect(w.ben), w.connect(cleo), w.connect(dev)
		ben := w.agentWith(bens)
		w.RemoveUser(w.ben)
		w.wantIn(ben("decisions", `{}`), "error: "+token.ErrEnded.Error())
		w.wantStatus(bens, http.StatusUnauthorized)
		w.wantStatus(bensOther, http.StatusUnauthorized)

		// These two make no call while they are away.
		w.whileStopped(func() { w.RemoveUser(cleo) })
		w.config.Access.DenyUsers = []string{string(dev)}
		w.serve()
		w.await("a sweep", func() bool { return len(w.tokens()) == 1 })
		w.wantIn(w.command(w.general, dev, "/memory connect").Text, "not set up to serve you")
		w.config.Access.DenyUsers = nil
		w.serve()
		w.wantStatus(cleos, http.StatusUnauthorized)
		w.wantStatus(devs, http.StatusUnauthorized)
		w.wantIn(w.agentWith(anas)("decisions", `{}`), "Postgres")
	})
}

func TestAnOutageFailsCallsAndEndsNoToken(t *testing.T) {
	onBothWithMCP(t, func(w *mcpWorld) {
		w.serve()
		anas := w.connect(w.ana)
		w.FailAccounts()
		w.serve()
		w.await("a sweep to fail", func() bool { return strings.Contains(w.log.String(), "not every holder") })
		ana := w.agentWith(anas)
		if got := ana("decisions", `{}`); got != "error: "+token.ErrUnsure.Error() {
			w.t.Errorf("got %s", got)
		}
		w.Heal()
		w.wantIn(ana("decisions", `{}`), "zeppelin")
	})
}

func TestATokenEndsOnRequestOrWhenItIsPasted(t *testing.T) {
	onBothWithMCP(t, func(w *mcpWorld) {
		w.serve()
		bens := w.connect(w.ben)
		for way, end := range map[string]func(anas string){
			"disconnect": func(string) { w.wantIn(w.command(w.general, w.ana, "/memory disconnect").Text, "ended 1 token") },
			"forget me":  func(string) { w.press(w.command(w.general, w.ana, "/memory forget me"), w.ana, "Erase") },
			"the operator": func(string) {
				must(service.Call(w.t.Context(), w.service.Client(), service.RevokeTokens{ID: w.tokens()[1].ID}))
			},
			"a preview": func(anas string) {
				w.Unfurl(w.general, w.Say(w.general, w.ben, "see https://paste.test/1"), "Bearer "+anas)
				w.await("the token to end", func() bool { return len(w.tokens()) == 1 })
			},
			"a paste": func(anas string) {
				w.Say(w.general, w.ben, "is `Bearer "+anas+"` the okapi token?")
				w.await("the token to end", func() bool { return len(w.tokens()) == 1 })
			},
		} {
			w.t.Log(way)
			anas := w.connect(w.ana)
			w.wantStatus(anas, http.StatusOK)
			end(anas)
			w.wantStatus(anas, http.StatusUnauthorized)
		}
		w.wantIn(w.command(w.general, w.ana, "/memory disconnect").Text, "You have no token")
		w.wantIn(w.agentWith(bens)("search", `{"query":"okapi"}`), "Bearer [masked]")
	})
}

func TestTokensExpireAndAreFew(t *testing.T) {
	onBothWithMCP(t, func(w *mcpWorld) {
		w.serve()
		oldest := w.connect(w.ana)
		for range token.PerPerson - 1 {
			w.connect(w.ana)
		}
		w.wantStatus(oldest, http.StatusOK)
		w.wantIn(w.command(w.general, w.ana, "/memory connect").Text, "ended your oldest")
		w.wantStatus(oldest, http.StatusUnauthorized)

		w.config.MCP.TokenLifetime = time.Nanosecond
		w.serve()
		w.wantStatus(w.connect(w.ben), http.StatusUnauthorized)
		if held := w.tokens(); len(held) != token.PerPerson {
			w.t.Errorf("the operator sees %+v", held)
		}
	})
}
