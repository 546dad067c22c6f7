package main_test

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
)

var mcpAddress = regexp.MustCompile(`serving MCP" address=(127\.0\.0\.1:\d+) `)

// callTool calls one as a member's coding agent would, and returns the response.
func (run *faultRun) callTool(m member, tool, arguments string) (status int, body string) {
	run.t.Helper()
	call := fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, tool, arguments)
	request := must(http.NewRequestWithContext(run.t.Context(), http.MethodPost, "http://"+run.awaitLog(mcpAddress)[1]+"/mcp", strings.NewReader(call)))
	request.Header.Set("Authorization", "Bearer "+m.token)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	run.check(err)
	defer response.Body.Close()
	body = string(must(io.ReadAll(response.Body)))
	run.secrets.inspectRequest(body)
	return response.StatusCode, body
}

func (run *faultRun) listEntries(m member) (status int, body string) {
	run.t.Helper()
	return run.callTool(m, "entries", `{}`)
}

// awaitEntries is [faultRun.listEntries] once the server can say what the member may read.
func (run *faultRun) awaitEntries(m member) (entries string) {
	run.t.Helper()
	run.await("the entries of "+m.name, func() bool {
		var status int
		if status, entries = run.listEntries(m); status == http.StatusUnauthorized {
			run.t.Fatalf("the token of %s was lost", m.name)
		}
		return strings.Contains(entries, "structuredContent") && !strings.Contains(entries, `"isError":true`)
	})
	return entries
}

func (run *faultRun) wantReads(c *club, members ...*member) {
	run.t.Helper()
	for _, m := range members {
		if entries := run.awaitEntries(*m); !strings.Contains(entries, c.codeword) {
			run.t.Fatalf("the token of %s does not read %s:\n%s", m.name, c.codeword, entries)
		}
		run.tally.add(tokenReads, 1)
	}
}

func (run *faultRun) wantNoLeak(c *club) {
	run.t.Helper()
	for _, m := range []member{c.leaver, c.quitter} {
		if _, body := run.listEntries(m); strings.Contains(body, c.codeword) {
			run.t.Fatalf("the token of %s, who has left, reads %s", m.name, c.codeword)
		}
	}
}

// wantTokens checks what each token reads, once two of the members have left.
func (run *faultRun) wantTokens(c *club) {
	run.t.Helper()
	run.wantReads(c, &c.stayer)
	if entries := run.awaitEntries(c.leaver); strings.Contains(entries, c.codeword) || !strings.Contains(entries, c.chore.subject) {
		run.t.Fatalf("the token of someone who left the club of %s reads:\n%s", c.codeword, entries)
	}
	run.tally.add(tokenReadsDenied, 1)
	run.wantNoLeak(c) // which ends the token, if nothing has yet
	if status, body := run.listEntries(c.quitter); status != http.StatusUnauthorized {
		run.t.Fatalf("the token of someone who left the workspace gets %d: %s", status, body)
	}
	run.tally.add(tokensEnded, 1)
}
