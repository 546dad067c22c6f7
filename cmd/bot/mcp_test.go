package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os/exec"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/rogpeppe/go-internal/testscript"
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
