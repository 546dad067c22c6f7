// Release builds Lorebot's release archives and their checksums.
//
// Run it from the top of the repository:
//
//	go run ./cmd/release -version v1.2.3
//
// It writes archives for Linux, macOS and Windows, on amd64 and arm64, and SHA256SUMS,
// to dist/. With -targets linux/amd64 it builds fewer.
//
// The same source and Go version give the same archives, byte for byte.
package main

import (
	"context"
	"crypto/sha256"
	_ "embed"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"strings"
)

const allTargets = "linux/amd64,linux/arm64,darwin/amd64,darwin/arm64,windows/amd64,windows/arm64"

// buildFlags are shared with the Dockerfile and the benchmark. They turn inlining off in the
// libraries that mostly wait for the network, which makes the binary a megabyte smaller.
//
//go:embed build.flags
var buildFlags string

// extras are the files and folders that are packed beside the binary.
var extras = []string{"README.md", "LICENSE", "config.example.toml", "deploy/lorebot.service", "docs"}

func main() {
	version := flag.String("version", "", "the release's version, such as v1.2.3")
	targets := flag.String("targets", allTargets, "the systems to build for")
	out := flag.String("out", "dist", "the folder to write to")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := release(ctx, *version, strings.Split(*targets, ","), *out)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
}

// release builds the module in the working directory for each target.
func release(ctx context.Context, version string, targets []string, out string) error {
	if !regexp.MustCompile(`^v\d[\w.+-]*$`).MatchString(version) {
		return errors.New("give the version, as in -version v1.2.3")
	}
	shared, err := readExtras()
	if err != nil {
		return fmt.Errorf("%w; run this from the top of the repository", err)
	}
	if err := os.MkdirAll(out, 0o755); err != nil {
		return err
	}

	var sums strings.Builder
	for _, target := range targets {
		goos, goarch, ok := strings.Cut(target, "/")
		if !ok {
			return fmt.Errorf("%q is not a target such as linux/amd64", target)
		}
		binary, err := build(ctx, version, goos, goarch)
		if err != nil {
			return fmt.Errorf("build for %s: %w", target, err)
		}
		folder := fmt.Sprintf("lorebot_%s_%s_%s", strings.TrimPrefix(version, "v"), goos, goarch)
		name, archive, err := pack(goos, folder, append([]member{binary}, shared...))
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(out, name), archive, 0o644); err != nil {
			return err
		}
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(archive), name)
		fmt.Println(filepath.Join(out, name))
	}
	return os.WriteFile(filepath.Join(out, "SHA256SUMS"), []byte(sums.String()), 0o644)
}

// readExtras returns the extras, each at the top of the archive.
func readExtras() (members []member, err error) {
	for _, extra := range extras {
		err := fs.WalkDir(os.DirFS("."), extra, func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			data, err := os.ReadFile(name)
			members = append(members, member{filepath.Base(extra) + strings.TrimPrefix(name, extra), 0o644, data})
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return members, nil
}

// build compiles a static, stripped binary. Less padding between functions keeps it under 50 MB.
func build(ctx context.Context, version, goos, goarch string) (member, error) {
	dir, err := os.MkdirTemp("", "lorebot-release-")
	if err != nil {
		return member{}, err
	}
	defer os.RemoveAll(dir)

	name := "bot"
	if goos == "windows" {
		name += ".exe"
	}
	path := filepath.Join(dir, name)
	cmd := exec.CommandContext(ctx, "go", "build")
	cmd.Args = append(cmd.Args, strings.Fields(buildFlags)...)
	cmd.Args = append(cmd.Args, "-ldflags", "-s -w -funcalign=16 -X main.version="+version, "-o", path, "./cmd/bot")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+goos, "GOARCH="+goarch)
	cmd.Stderr = os.Stderr
	if err := cmd.Run(); err != nil {
		return member{}, err
	}
	data, err := os.ReadFile(path)
	return member{name, 0o755, data}, err
}
