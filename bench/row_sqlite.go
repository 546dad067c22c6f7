package main

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

//go:embed sqlite.sql
var sqliteScript string

const (
	sqliteFile = "sqlite.db"
	// turns is how often each side is timed.
	turns = 3
)

func (b *bench) measureAgainstSQLite(ctx context.Context) ([]result, error) {
	s := b.large
	export, err := s.export()
	if err != nil {
		return nil, err
	}
	defer os.Remove(s.path(sqliteFile))
	var (
		ours, theirs []time.Duration
		version      string
	)
	for range turns {
		peer, err := s.rebuild(sqliteFile, func(path string) (err error) {
			version, err = s.indexWithSQLite(ctx, path, export)
			return err
		})
		if err != nil {
			return nil, err
		}
		own, err := s.rebuild(importedFile, func(path string) error { return s.importInto(ctx, path, export) })
		if err != nil {
			return nil, err
		}
		ours, theirs = append(ours, own.elapsed), append(theirs, peer.elapsed)
	}
	slices.Sort(ours)
	slices.Sort(theirs)
	spread := func(times []time.Duration) string {
		return fmt.Sprintf("%s (%s to %s)", brief(times[turns/2]), brief(times[0]), brief(times[turns-1]))
	}
	share := ratio(ours[turns/2], theirs[turns/2])
	return []result{{
		what: "Import, wall time", target: "at most 1.5 times SQLite FTS5's", met: share <= 1.5,
		measured: fmt.Sprintf("%s; SQLite %s, %s; ratio %.2f", spread(ours), version, spread(theirs), share),
	}}, nil
}

// indexWithSQLite returns SQLite's version, once the index is on disk.
func (s *site) indexWithSQLite(ctx context.Context, path, export string) (version string, err error) {
	if path, err = filepath.Abs(path); err != nil {
		return "", err
	}
	peer := exec.CommandContext(ctx, "sqlite3", "-batch", "-bail", "-init", os.DevNull, path)
	peer.Dir, peer.Stdin, peer.Stderr = export, strings.NewReader(sqliteScript), os.Stderr
	printed, err := peer.Output()
	if err != nil {
		return "", fmt.Errorf("run sqlite3, which must be 3.38 or later: %w", err)
	}
	_, version, complete := strings.Cut(strings.TrimSpace(string(printed)), fmt.Sprintf("\n%d|", s.messages))
	if !complete {
		return "", fmt.Errorf("sqlite3 did not store %d messages; it printed %q", s.messages, printed)
	}
	return version, nil
}
