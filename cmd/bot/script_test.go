package main

import (
	"bytes"
	"encoding/hex"
	"errors"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/lorebot/lorebot/internal/feature/demo"
	"github.com/lorebot/lorebot/internal/feature/document"
	"github.com/lorebot/lorebot/storage"
)

func TestMain(m *testing.M) {
	document.ServeIfChild()
	testscript.Main(m, map[string]func(){"bot": main})
}

// TestScripts runs the scenarios in testdata, which use the real program as a
// person would. Besides testscript's own commands they have those below, and
// those of world_test.go, mcp_test.go and upgrade_test.go.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		Setup:               setUpWorld,
		RequireExplicitExec: true,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"await":     awaitCommand,
			"channel":   channelCommand,
			"connect":   connectCommand,
			"exits":     exitsCommand,
			"get":       getCommand,
			"hangup":    hangupCommand,
			"keeps":     keepsCommand,
			"lock":      lockCommand,
			"mcp":       mcpCommand,
			"mode":      modeCommand,
			"model":     modelCommand,
			"posted":    postedCommand,
			"released":  releasedCommand,
			"remote":    remoteCommand,
			"replace":   replaceCommand,
			"sample":    sampleCommand,
			"say":       sayCommand,
			"terminate": terminateCommand,
			"unhex":     unhexCommand,
			"vanishes":  vanishesCommand,
		},
	})
}

// exits STATUS PROGRAM ARGUMENT... runs a program that must end with a status.
// A failure must be told on standard error, in a last line that names the program.
func exitsCommand(ts *testscript.TestScript, _ bool, args []string) {
	exit, failed := errors.AsType[*exec.ExitError](ts.Exec(args[1], args[2:]...))
	if !failed || strconv.Itoa(exit.ExitCode()) != args[0] {
		ts.Fatalf("ended with %v, want status %s", exit, args[0])
	}
	if !regexp.MustCompile(`(?m)^bot: .*\n\z`).MatchString(ts.ReadFile("stderr")) {
		ts.Fatalf("standard error does not end in a line that explains the failure")
	}
}

// await PATTERN PROGRAM ARGUMENT... runs a program until its output matches.
func awaitCommand(ts *testscript.TestScript, _ bool, args []string) {
	eventually(ts, args[0], func() string {
		_ = ts.Exec(args[1], args[2:]...) // it may fail until then
		return ts.ReadFile("stdout")
	})
}

// unhex FILE SOURCE writes the bytes that another file gives in hexadecimal.
func unhexCommand(ts *testscript.TestScript, _ bool, args []string) {
	data, err := hex.DecodeString(strings.TrimSpace(ts.ReadFile(args[1])))
	ts.Check(errors.Join(err, os.WriteFile(ts.MkAbs(args[0]), data, 0o600)))
}

// vanishes FILE TEXT waits until a file no longer holds a text, or is gone.
func vanishesCommand(ts *testscript.TestScript, _ bool, args []string) {
	eventually(ts, "false", func() string {
		data, _ := os.ReadFile(ts.MkAbs(args[0]))
		return strconv.FormatBool(bytes.Contains(data, []byte(args[1])))
	})
}

func eventually(ts *testscript.TestScript, pattern string, read func() string) {
	wanted := regexp.MustCompile("(?m)" + pattern)
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		text := read()
		if wanted.MatchString(text) {
			return
		}
		if time.Now().After(deadline) {
			ts.Fatalf("never matched %q; the last was:\n%s", pattern, text)
		}
	}
}

// terminate sends SIGTERM to the programs in the background.
func terminateCommand(ts *testscript.TestScript, _ bool, _ []string) {
	for _, command := range ts.BackgroundCmds() {
		ts.Check(command.Process.Signal(syscall.SIGTERM))
	}
}

// sample FOLDER writes the sample team's export.
func sampleCommand(ts *testscript.TestScript, _ bool, args []string) {
	files, _ := demo.Export()
	ts.Check(os.CopyFS(ts.MkAbs(args[0]), files))
}

// lock FILE holds a store open for the rest of the script.
func lockCommand(ts *testscript.TestScript, _ bool, args []string) {
	store, err := storage.Open(ts.MkAbs(args[0]), storage.Options{})
	ts.Check(err)
	ts.Defer(func() { store.Close() })
}

// mode PATH PERMISSIONS checks a file's permissions, in octal.
func modeCommand(ts *testscript.TestScript, _ bool, args []string) {
	info, err := os.Stat(ts.MkAbs(args[0]))
	ts.Check(err)
	if got := strconv.FormatUint(uint64(info.Mode().Perm()), 8); got != args[1] {
		ts.Fatalf("%s has mode %s", args[0], got)
	}
}

// replace FILE OLD NEW changes bytes in a file.
func replaceCommand(ts *testscript.TestScript, _ bool, args []string) {
	data := ts.ReadFile(args[0])
	if !strings.Contains(data, args[1]) {
		ts.Fatalf("%s does not hold %q", args[0], args[1])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.ReplaceAll(data, args[1], args[2])), 0o600))
}

func TestEveryCommandHasHelpWithAnExampleAndAPlaceInTheManual(t *testing.T) {
	manual, err := os.ReadFile("../../docs/cli.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, command := range new(app).root().Commands() {
		var out, log bytes.Buffer
		status := run(t.Context(), []string{command.Name(), "--help"}, nil, &out, &log)
		if status != exitSuccess || log.Len() > 0 || !strings.Contains(out.String(), "Examples:\n  bot "+command.Name()) {
			t.Errorf("bot %s --help ended with %d:\n%s%s", command.Name(), status, &out, &log)
		}
		if !bytes.Contains(manual, []byte("`bot "+command.Name())) {
			t.Errorf("docs/cli.md lacks bot %s", command.Name())
		}
	}
}
