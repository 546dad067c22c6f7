package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/prometheus/procfs"

	"github.com/lorebot/lorebot/internal/test/fake/chatfake"
	"github.com/lorebot/lorebot/internal/test/fake/modelfake"
)

// idleFor is how long a server is left alone before its memory is read.
const idleFor = 10 * time.Second

// measureFootprint builds the binary as a release does, and runs it on an empty
// store, connected to both platforms. It needs Linux, and GNU dd.
func (*bench) measureFootprint(ctx context.Context) ([]result, error) {
	dir, err := os.MkdirTemp("", "lorebot-footprint")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	binary := filepath.Join(dir, "bot")
	flags, err := os.ReadFile("../cmd/release/build.flags")
	if err != nil {
		return nil, err
	}
	build := exec.CommandContext(ctx, "go", "build", "-C", "..")
	build.Args = append(append(build.Args, strings.Fields(string(flags))...), "-ldflags=-s -w -funcalign=16", "-o", binary, "./cmd/bot")
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	if err := build.Run(); err != nil {
		return nil, fmt.Errorf("build the bot: %w", err)
	}
	info, err := os.Stat(binary)
	if err != nil {
		return nil, err
	}
	results := []result{{
		what: "Stripped binary", target: "at most 50 MB", met: info.Size() <= 50e6,
		measured: fmt.Sprintf("%.1f MB", float64(info.Size())/1e6),
	}}
	// Linux maps much more of a file that is in its cache than a program touches.
	for _, state := range []string{"just written", "read from disk"} {
		idle, err := idleStatus(ctx, binary)
		if err != nil {
			return nil, err
		}
		results = append(results, result{
			what: "Idle memory, resident, with the binary " + state, target: "at most 35 MB", met: idle.VmRSS <= 35e6,
			measured: fmt.Sprintf("%.1f MB, of which %.1f MB is mapped from files", float64(idle.VmRSS)/1e6, float64(idle.RssFile)/1e6),
		})
		evict := exec.CommandContext(ctx, "dd", "of="+binary, "oflag=nocache", "conv=notrunc,fdatasync", "count=0")
		if err := evict.Run(); err != nil {
			return nil, fmt.Errorf("drop the binary from the cache: %w", err)
		}
	}
	return results, nil
}

func idleStatus(ctx context.Context, binary string) (_ procfs.ProcStatus, err error) {
	model := modelfake.New(modelfake.Script(modelfake.Reply{}), modelfake.Options{})
	defer model.Close()
	server := exec.CommandContext(ctx, binary, "serve")
	server.Dir = filepath.Dir(binary)
	server.Env = []string{"LOREBOT_MODEL_BASE_URL=" + model.URL, "LOREBOT_MODEL_NAME=fake"}
	var platforms []chatfake.Platform
	for _, newPlatform := range chatfake.All() {
		platform := newPlatform()
		defer platform.Close()
		platforms, server.Env = append(platforms, platform), append(server.Env, platform.Env()...)
	}
	if err := server.Start(); err != nil {
		return procfs.ProcStatus{}, err
	}
	defer func() { err = errors.Join(err, server.Process.Signal(syscall.SIGTERM), server.Wait()) }()
	for _, platform := range platforms {
		if err := await(ctx, "a connection", platform.Ready); err != nil {
			return procfs.ProcStatus{}, err
		}
	}
	time.Sleep(idleFor)
	process, err := procfs.NewProc(server.Process.Pid)
	if err != nil {
		return procfs.ProcStatus{}, err
	}
	return process.NewStatus()
}
