// Package terminal lets one person talk to Lorebot over a pair of streams: a
// terminal, a pipe or a socket.
//
// Each line is a turn, and is read only once the previous one is answered.
// Replies are printed as plain text. A button is pressed by typing its label.
package terminal

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/text/markdown"
)

const maxLineBytes = 1 << 20

// Options configures a [Console].
type Options struct {
	// Interactive shows a prompt before each line and look-ups as they are made, for a
	// person at a keyboard.
	Interactive bool
}

// Console is one chat's input and output. It is not safe for concurrent use.
type Console struct {
	lines   *bufio.Scanner
	out     io.Writer
	options Options
	buttons []chat.Button // of the last reply
	scanned chan bool     // set while a read is under way
}

// New returns a console that reads lines from in and writes replies to out.
func New(in io.Reader, out io.Writer, options Options) *Console {
	if !options.Interactive { // The look for a byte-order mark would hold up a short first line.
		in = transform.NewReader(in, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
	}
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, maxLineBytes)
	return &Console{lines: lines, out: out, options: options}
}

// Read waits for the next line that is not blank. If the line is the label of
// a button in the last reply, it returns that button's action instead. It
// returns [io.EOF] at the end of the input, or when "/quit" is typed.
func (c *Console) Read(ctx context.Context) (line, action string, err error) {
	for line == "" {
		if line, err = c.readLine(ctx); err != nil {
			return "", "", err
		}
	}
	if line == "/quit" || line == "/exit" {
		return "", "", io.EOF
	}
	offered := c.buttons
	c.buttons = nil
	for _, button := range offered {
		if strings.EqualFold(line, button.Label) {
			return "", button.Action, nil
		}
	}
	return line, "", nil
}

// readLine reads in a goroutine because a read cannot be interrupted. One that
// ctx abandons ends with the input, or is taken up by the next call.
func (c *Console) readLine(ctx context.Context) (string, error) {
	if c.scanned == nil {
		if c.options.Interactive {
			if _, err := io.WriteString(c.out, "> "); err != nil {
				return "", err
			}
		}
		scanned := make(chan bool, 1)
		go func() { scanned <- c.lines.Scan() }()
		c.scanned = scanned
	}
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case ok := <-c.scanned:
		c.scanned = nil
		if !ok {
			return "", c.end()
		}
		return strings.TrimSpace(c.lines.Text()), nil
	}
}

// end says why there are no more lines.
func (c *Console) end() error {
	switch err := c.lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return errors.New("a line is longer than 1 MiB; split it into shorter ones")
	case err != nil:
		return fmt.Errorf("read a line: %w", err)
	}
	if c.options.Interactive {
		fmt.Fprintln(c.out) // leave the prompt's line
	}
	return io.EOF
}

// Respond prints a reply with its items, and what can be typed to press its buttons.
func (c *Console) Respond(_ context.Context, reply chat.Reply) error {
	lines := []string{reply.Markdown, ""}
	c.buttons = nil
	for _, item := range reply.Items {
		lines = append(lines, strings.TrimRight(item.Markdown, "\n"))
		if item.Button != (chat.Button{}) {
			c.buttons = append(c.buttons, item.Button)
		}
	}
	c.buttons = append(c.buttons, reply.Buttons...)
	text := strings.TrimRight(markdown.Plain(strings.TrimRight(strings.Join(lines, "\n"), "\n")), "\n")
	if len(c.buttons) > 0 {
		words := make([]string, len(c.buttons))
		for i, button := range c.buttons {
			words[i] = strconv.Quote(strings.ToLower(button.Label))
		}
		text += "\nType " + strings.Join(words, " or ") + "."
	}
	_, err := io.WriteString(c.out, text+"\n\n")
	return err
}

// ShowActivity prints what is being looked up, if a person is waiting for the reply.
// It is best effort.
func (c *Console) ShowActivity(activity string) {
	if c.options.Interactive {
		fmt.Fprintln(c.out, markdown.Printable(activity)+"…")
	}
}

// Replace is the same as Respond, since what is printed stays printed.
func (c *Console) Replace(ctx context.Context, reply chat.Reply) error {
	return c.Respond(ctx, reply)
}
