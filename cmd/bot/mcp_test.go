package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/lorebot/lorebot/internal/text/secret"
)

// [!] mcp TOOL ARGUMENTS calls a tool with the SDK's client, and prints its text.
// A script's calls all go to one `bot mcp`. The client gives up on any output
// that is not the protocol.
func mcpCommand(ts *testscript.TestScript, shouldFail bool, args []string) {
	w := worldOf(ts)
	if w.mcp == nil {
		server := exec.Command("bot", "mcp")
		server.Dir = ts.MkAbs(".")
		for _, name := range []string{"LOREBOT_SLACK_API_URL", "LOREBOT_DISCORD_API_URL", "LOREBOT_MODEL_BASE_URL", "GORACE", "GOCOVERDIR"} {
			server.Env = append(server.Env, name+"="+ts.Getenv(name))
		}
		var err error
		w.mcp, err = mcp.NewClient(&mcp.Implementation{Name: "script"}, nil).Connect(context.Background(), &mcp.CommandTransport{Command: server}, nil)
		ts.Check(err)
		ts.Defer(func() { w.mcp.Close() })
	}
	result, err := w.mcp.CallTool(context.Background(), &mcp.CallToolParams{Name: args[0], Arguments: json.RawMessage(args[1])})
	ts.Check(err)
	text := result.Content[0].(*mcp.TextContent).Text
	fmt.Fprintln(ts.Stdout(), text)
	if result.IsError != shouldFail {
		ts.Fatalf("unexpected result: %s", text)
	}
}

// hangup closes the client of the mcp command, and waits for `bot mcp` to end well.
func hangupCommand(ts *testscript.TestScript, _ bool, _ []string) { ts.Check(worldOf(ts).mcp.Close()) }

// connect has Ana type /memory connect on Slack, and sets $TOKEN.
func connectCommand(ts *testscript.TestScript, _ bool, _ []string) {
	w := worldOf(ts)
	before := len(w.slack.Ephemerals(w.ana))
	w.slack.Slash(w.ops, w.ana, "/memory connect")
	eventually(ts, "lore_", func() string { return fmt.Sprint(w.slack.Ephemerals(w.ana)[before:]) })
	ts.Setenv("TOKEN", secret.AccessTokensIn(w.slack.Ephemerals(w.ana)[before].Text)[0].Reveal())
}

// remote TOOL calls a tool of the listener with $TOKEN, and prints the status and the body.
func remoteCommand(ts *testscript.TestScript, _ bool, args []string) {
	call := fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q}}`, args[0])
	request, err := http.NewRequest(http.MethodPost, "http://"+ts.Getenv("FREE_ADDRESS")+"/mcp", strings.NewReader(call))
	ts.Check(err)
	request.Header.Set("Authorization", "Bearer "+ts.Getenv("TOKEN"))
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	ts.Check(err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	ts.Check(err)
	fmt.Fprintf(ts.Stdout(), "%d %s\n", response.StatusCode, body)
}
