package document

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"strings"
	"time"
)

// childCommand is the hidden subcommand. It is no interface: parent and child are one binary.
const childCommand = "read-document"

// request opens the child's input, as JSON. The file's bytes follow it directly.
type request struct {
	Format    format
	MediaType string
	Scans     bool
	Limits    Limits
}

// reply is the child's output, as JSON. One of its fields is set.
type reply struct {
	Document   Document
	Image      Image
	Unreadable Unreadable
}

// The exit statuses of a child that has no reply.
const (
	exitFailure = 1
	exitCrash   = 2 // the Go runtime's own, after a panic
	exitMemory  = 3
)

// canBeChild is set by ServeIfChild. A binary that never calls it would, as a child, do
// its usual work over again.
var canBeChild bool

// childSlots bounds the children at any one time, and so their memory. With two, a long
// document does not hold up the image of a question.
var childSlots = make(chan struct{}, 2)

// ServeIfChild does a child's work and exits, if a [Reader] started this process.
// Otherwise it returns at once. Call it first in main, or in TestMain.
func ServeIfChild() {
	if len(os.Args) != 2 || os.Args[1] != childCommand {
		canBeChild = true
		return
	}
	if err := serve(os.Stdin, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, childCommand+":", err)
		os.Exit(exitFailure)
	}
	os.Exit(0)
}

func serve(in io.Reader, out io.Writer) error {
	var job request
	decoder := json.NewDecoder(in)
	if err := decoder.Decode(&job); err != nil {
		return err
	}
	if err := confine(job.Limits); err != nil {
		return err
	}
	data, err := io.ReadAll(io.MultiReader(decoder.Buffered(), in))
	if err != nil {
		return err
	}
	var result reply
	if job.Format == formatImage {
		result.Image, err = readImage(data, job.Limits)
	} else {
		result.Document, err = parse(job, data)
	}
	if err != nil && !errors.As(err, &result.Unreadable) {
		return err
	}
	return json.NewEncoder(out).Encode(result)
}

// confine makes this process end itself past its limits, and has the system enforce them where it can.
func confine(limits Limits) error {
	runtime.GOMAXPROCS(min(2, runtime.GOMAXPROCS(0)))
	debug.SetMemoryLimit(limits.MemoryBytes / 4 * 3)
	time.AfterFunc(2*limits.Time, func() { os.Exit(exitFailure) }) // in case the parent has died
	go func() {
		memory := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
		for {
			if metrics.Read(memory); memory[0].Value.Uint64()-memory[1].Value.Uint64() > uint64(limits.MemoryBytes) {
				os.Exit(exitMemory)
			}
			time.Sleep(10 * time.Millisecond)
		}
	}()
	return setSystemLimits(limits)
}

// runChild has a child do a job.
func runChild(ctx context.Context, job request, data []byte) (reply, error) {
	if !canBeChild {
		return reply{}, errors.New("this program did not call document.ServeIfChild")
	}
	select {
	case childSlots <- struct{}{}:
		defer func() { <-childSlots }()
	case <-ctx.Done():
		return reply{}, ctx.Err()
	}
	limited, stop := context.WithTimeout(ctx, job.Limits.Time)
	defer stop()

	child, err := childProcess(limited, job, data)
	if err != nil {
		return reply{}, err
	}
	var complaint firstBytes
	child.Stderr = &complaint
	out, err := child.StdoutPipe()
	if err == nil {
		err = child.Start()
	}
	var result reply
	if err == nil {
		err = json.NewDecoder(io.LimitReader(out, replyBytes(job.Limits))).Decode(&result)
		if err == nil {
			stop() // there is nothing more to wait for
		}
		_ = out.Close()  // which ends a child that has too much to say
		_ = child.Wait() // its status matters only if there is no reply
	}

	switch status := child.ProcessState.ExitCode(); {
	case err == nil && result.Unreadable != "":
		return reply{}, result.Unreadable
	case err == nil:
		return result, nil
	case ctx.Err() != nil:
		return reply{}, ctx.Err()
	case limited.Err() != nil:
		return reply{}, errTooSlow
	case status == exitMemory, status == exitCrash && complaint.outOfMemory():
		return reply{}, errMemory
	case status == exitCrash:
		return reply{}, errBroken
	case status == exitFailure:
		return reply{}, fmt.Errorf("the child process failed: %q", complaint)
	case child.ProcessState == nil:
		return reply{}, fmt.Errorf("start a child process: %w", err)
	}
	// This includes a child that the kernel killed for want of memory. Its file is reported
	// as one that could not be fetched.
	return reply{}, fmt.Errorf("the child process gave no reply (%v): %w", child.ProcessState, err)
}

func childProcess(ctx context.Context, job request, data []byte) (*exec.Cmd, error) {
	program, err := executable()
	if err != nil {
		return nil, fmt.Errorf("find this program, to start a child process: %w", err)
	}
	head, err := json.Marshal(job)
	if err != nil {
		return nil, err
	}
	child := exec.CommandContext(ctx, program, childCommand)
	child.Args[0] = os.Args[0]
	child.Env = []string{} // nil would pass on ours, with its tokens and keys
	child.Stdin = io.MultiReader(bytes.NewReader(head), bytes.NewReader(data))
	return child, nil
}

// replyBytes bounds a reply. JSON spends up to six bytes on one of text, and four on three of an image.
func replyBytes(limits Limits) int64 {
	return 8*int64(limits.TextBytes) + int64(limits.Scans+1)*MaxImageBytes*3/2
}

// firstBytes keeps the start of what is written to it.
type firstBytes []byte

func (f *firstBytes) Write(p []byte) (int, error) {
	const keep = 300
	*f = append(*f, p[:min(len(p), keep-len(*f))]...)
	return len(p), nil
}

// outOfMemory reports whether these are the Go runtime's last words after the system refused it memory.
func (f *firstBytes) outOfMemory() bool {
	return strings.Contains(string(*f), "out of memory") || strings.Contains(string(*f), "cannot allocate memory")
}
