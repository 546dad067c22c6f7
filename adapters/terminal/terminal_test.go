package terminal_test

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/lorebot/lorebot/adapters/terminal"
	"github.com/lorebot/lorebot/chat"
)

func readAll(ctx context.Context, console *terminal.Console) (lines []string, err error) {
	for {
		line, _, err := console.Read(ctx)
		if err != nil {
			return lines, err
		}
		lines = append(lines, line)
	}
}

func TestLinesReadTheSameHoweverTheyWereSaved(t *testing.T) {
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("café?\r\n/summary\r\n")
	if err != nil {
		t.Fatal(err)
	}
	for _, input := range []string{"café?\n/summary", "\ufeffcafé?\r\n\r\n  /summary \r\n", wide, "café?\n/summary\n/quit\nunread"} {
		lines, err := readAll(t.Context(), terminal.New(strings.NewReader(input), io.Discard, terminal.Options{}))
		if !slices.Equal(lines, []string{"café?", "/summary"}) || !errors.Is(err, io.EOF) {
			t.Errorf("%q gives %q, %v", input, lines, err)
		}
	}
}

func TestAnOverlongLineIsAnError(t *testing.T) {
	_, err := readAll(t.Context(), terminal.New(strings.NewReader(strings.Repeat("x", 2<<20)), io.Discard, terminal.Options{}))
	if err == nil || !strings.Contains(err.Error(), "longer than 1 MiB") {
		t.Errorf("got %v", err)
	}
}

func TestOnlyAPersonIsPrompted(t *testing.T) {
	for interactive, want := range map[bool]string{false: "", true: "> > \n"} {
		var out strings.Builder
		_, err := readAll(t.Context(), terminal.New(strings.NewReader("hello\n"), &out, terminal.Options{Interactive: interactive}))
		if out.String() != want || !errors.Is(err, io.EOF) {
			t.Errorf("interactive %v printed %q, %v", interactive, out.String(), err)
		}
	}
}

func TestAButtonIsPressedByTypingItsLabelNext(t *testing.T) {
	var out strings.Builder
	console := terminal.New(strings.NewReader("ERASE\nerase\n"), &out, terminal.Options{})
	reply := chat.Reply{Markdown: "**Sure?**", Buttons: []chat.Button{{Label: "Erase", Action: "yes"}, {Label: "Cancel", Action: "no"}}}
	if err := console.Respond(t.Context(), reply); err != nil || out.String() != "Sure?\nType \"erase\" or \"cancel\".\n\n" {
		t.Errorf("printed %q, %v", out.String(), err)
	}
	for _, want := range [][2]string{{"", "yes"}, {"erase", ""}} {
		if line, action, err := console.Read(t.Context()); [2]string{line, action} != want || err != nil {
			t.Errorf("read %q, %q, %v; want %q", line, action, err, want)
		}
	}
}

func TestItemsFollowTheTextAndTheirButtonsCanBeTyped(t *testing.T) {
	var out strings.Builder
	console := terminal.New(strings.NewReader("done g1\n"), &out, terminal.Options{})
	reply := chat.Reply{
		Markdown: "**Tasks**",
		Items:    []chat.Item{{Markdown: "- G1 certs", Button: chat.Button{Label: "Done G1", Action: "done:G1"}}, {Markdown: "- G2 docs"}},
		Buttons:  []chat.Button{{Label: "Next", Action: "page:2"}},
	}
	const want = "Tasks\n\n- G1 certs\n- G2 docs\nType \"done g1\" or \"next\".\n\n"
	if err := console.Respond(t.Context(), reply); err != nil || out.String() != want {
		t.Errorf("printed %q, %v", out.String(), err)
	}
	if _, action, err := console.Read(t.Context()); action != "done:G1" {
		t.Errorf("read %q, %v", action, err)
	}
}

func TestACancelledReadReturnsAndLosesNoLine(t *testing.T) {
	in, keyboard := io.Pipe()
	defer keyboard.Close()
	console := terminal.New(in, io.Discard, terminal.Options{})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, _, err := console.Read(ctx); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	if _, err := io.WriteString(keyboard, "hello\n"); err != nil {
		t.Fatal(err)
	}
	if line, _, err := console.Read(t.Context()); line != "hello" {
		t.Errorf("got %q, %v", line, err)
	}
}

func TestAShortFirstLineIsReadWithoutWaitingForMore(t *testing.T) {
	in, keyboard := io.Pipe()
	defer keyboard.Close()
	go keyboard.Write([]byte("?\n")) //nolint:errcheck // the read below shows that it arrived
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
	defer cancel()
	if line, _, err := terminal.New(in, io.Discard, terminal.Options{Interactive: true}).Read(ctx); line != "?" {
		t.Errorf("got %q, %v", line, err)
	}
}

func TestOnlyAPersonAtAKeyboardIsShownLookUps(t *testing.T) {
	for interactive, want := range map[bool]string{true: "Reading [2J#infra…\n", false: ""} {
		var out strings.Builder
		terminal.New(strings.NewReader(""), &out, terminal.Options{Interactive: interactive}).ShowActivity("Reading \x1b[2J#infra")
		if out.String() != want {
			t.Errorf("with Interactive %v, printed %q", interactive, out.String())
		}
	}
}
