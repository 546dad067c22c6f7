package decisionlog

import (
	"bufio"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"runtime"
	"testing"
	"time"
)

// browser is a headless Chromium with one tab, driven over the DevTools protocol.
// It is reached through pipes, and can resolve no host name.
type browser struct {
	t        *testing.T
	commands *os.File
	replies  *bufio.Reader
	session  string
	lastID   int

	requested  []string // the address of everything that the tab has loaded or tried to
	complaints []string // script errors, dialogs, and breaches of the security policy
	loaded     bool
}

type params map[string]any

// findChromium returns the program that $CHROMIUM names. Only without that may the test be skipped.
func findChromium(t *testing.T) string {
	t.Helper()
	if program := os.Getenv("CHROMIUM"); program != "" {
		return program
	}
	program, err := exec.LookPath("chromium")
	if err != nil || runtime.GOOS == "windows" || testing.Short() {
		t.Skip("needs chromium on PATH or in $CHROMIUM, a system that passes pipes to it, and no -short")
	}
	return program
}

func newBrowser(t *testing.T) *browser {
	t.Helper()
	program := findChromium(t)
	theirCommands, commands, err := os.Pipe()
	must(t, err)
	replies, theirReplies, err := os.Pipe()
	must(t, err)
	must(t, replies.SetReadDeadline(time.Now().Add(3*time.Minute)))

	// Chromium's helpers outlive it by a moment, which t.TempDir would hold against the test.
	profile, err := os.MkdirTemp("", "lorebot-chromium-") //nolint:usetesting // see above
	must(t, err)
	chromium := exec.Command(program, "--headless", "--remote-debugging-pipe", "--user-data-dir="+profile,
		"--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update",
		"--disable-sync", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND")
	if os.Geteuid() == 0 {
		chromium.Args = append(chromium.Args, "--no-sandbox") // it refuses to start otherwise
	}
	chromium.ExtraFiles = []*os.File{theirCommands, theirReplies}
	must(t, chromium.Start())
	theirCommands.Close()
	theirReplies.Close()
	t.Cleanup(func() {
		commands.Close() // which makes it quit
		defer time.AfterFunc(20*time.Second, func() { _ = chromium.Process.Kill() }).Stop()
		_ = chromium.Wait()
		replies.Close()
		os.RemoveAll(profile)
	})

	b := &browser{t: t, commands: commands, replies: bufio.NewReader(replies)}
	tab := b.call("Target.createTarget", params{"url": "about:blank"})
	b.session = b.call("Target.attachToTarget", params{"targetId": tab.TargetID, "flatten": true}).SessionID
	for _, domain := range []string{"Page", "Network", "Runtime", "Log"} {
		b.call(domain+".enable", params{})
	}
	return b
}

// result has the fields of every result that the tests read.
type result struct {
	TargetID, SessionID string
	Data                []byte
	Result              struct{ Value any }
	ExceptionDetails    json.RawMessage
}

func (b *browser) call(method string, with params) result {
	b.t.Helper()
	b.lastID++
	command := params{"id": b.lastID, "method": method, "params": with}
	if b.session != "" {
		command["sessionId"] = b.session
	}
	data, err := json.Marshal(command)
	must(b.t, err)
	_, err = b.commands.Write(append(data, 0))
	must(b.t, err)
	for {
		if id, r := b.receive(); id == b.lastID {
			return r
		}
	}
}

// receive reads a reply, or notes an event.
func (b *browser) receive() (id int, r result) {
	b.t.Helper()
	data, err := b.replies.ReadBytes(0)
	must(b.t, err)
	var message struct {
		ID     int
		Method string
		Result result
		Params struct{ Request struct{ URL string } }
		Error  json.RawMessage
	}
	must(b.t, json.Unmarshal(data[:len(data)-1], &message))
	if message.Error != nil || message.Result.ExceptionDetails != nil || message.Method == "Page.javascriptDialogOpening" {
		b.t.Fatalf("chromium: %s", data)
	}
	switch message.Method {
	case "Page.loadEventFired":
		b.loaded = true
	case "Network.requestWillBeSent":
		b.requested = append(b.requested, message.Params.Request.URL)
	case "Runtime.exceptionThrown", "Log.entryAdded":
		b.complaints = append(b.complaints, string(data))
	}
	return message.ID, message.Result
}

func (b *browser) open(address string) {
	b.t.Helper()
	b.load("Page.navigate", params{"url": address})
}

func (b *browser) reload() {
	b.t.Helper()
	b.load("Page.reload", params{})
}

func (b *browser) load(method string, with params) {
	b.t.Helper()
	b.loaded = false
	b.call(method, with)
	for !b.loaded {
		b.receive()
	}
}

func (b *browser) eval(expression string) string {
	b.t.Helper()
	return fmt.Sprint(b.call("Runtime.evaluate", params{"expression": expression, "returnByValue": true, "awaitPromise": true}).Result.Value)
}

// click presses the mouse in the middle of an element.
func (b *browser) click(selector string) {
	b.t.Helper()
	var x, y float64
	_, err := fmt.Sscan(b.eval(fmt.Sprintf(`{
		const element = document.querySelector(%q);
		element.scrollIntoView({block: "center"});
		const box = element.getBoundingClientRect();
		(box.x + box.width/2) + " " + (box.y + box.height/2);
	}`, selector)), &x, &y)
	must(b.t, err)
	for _, event := range []string{"mousePressed", "mouseReleased"} {
		b.call("Input.dispatchMouseEvent", params{"type": event, "x": x, "y": y, "button": "left", "clickCount": 1})
	}
}

// retype types over what the field with the focus holds.
func (b *browser) retype(text string) {
	b.t.Helper()
	b.eval("document.activeElement.select()")
	b.call("Input.insertText", params{"text": text})
}

var keys = map[string]params{
	"Tab":       {"key": "Tab", "windowsVirtualKeyCode": 9},
	"Shift+Tab": {"key": "Tab", "windowsVirtualKeyCode": 9, "modifiers": 8},
	"Enter":     {"key": "Enter", "windowsVirtualKeyCode": 13, "text": "\r"},
}

// press presses and releases one of [keys].
func (b *browser) press(key string) {
	b.t.Helper()
	for _, kind := range []string{"keyDown", "keyUp"} {
		event := params{"type": kind}
		maps.Copy(event, keys[key])
		b.call("Input.dispatchKeyEvent", event)
	}
}

// choose picks from a menu by typing the start of an option.
func (b *browser) choose(selector, start string) {
	b.t.Helper()
	b.eval(fmt.Sprintf("document.querySelector(%q).focus()", selector))
	for _, key := range start {
		b.call("Input.dispatchKeyEvent", params{"type": "char", "text": string(key)})
	}
}

func (b *browser) emulate(width, height int, scheme string) {
	b.t.Helper()
	b.call("Emulation.setDeviceMetricsOverride", params{"width": width, "height": height, "deviceScaleFactor": 1, "mobile": width < 600})
	b.call("Emulation.setEmulatedMedia", params{"features": []params{{"name": "prefers-color-scheme", "value": scheme}}})
}
