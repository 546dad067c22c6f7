package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/base/config"
	"github.com/lorebot/lorebot/internal/feature/importer"
	"github.com/lorebot/lorebot/internal/service"
)

// site is a workspace with the files that are made of it, each when it is first needed.
type site struct {
	workspace
	dir string
	// stride says which channels are compacted: one in so many, from the busiest on.
	stride int
}

func (s *site) path(name string) string {
	return filepath.Join(s.dir, fmt.Sprintf("%d-%d-%s", s.seed, s.messages, name))
}

// ensure returns the path of a file or folder, which it builds if it is missing.
func (s *site) ensure(name string, build func(path string) error) (string, error) {
	if _, err := os.Stat(s.path(name)); err == nil {
		return s.path(name), nil
	}
	_, err := s.rebuild(name, build)
	return s.path(name), err
}

// rebuild builds a file or folder afresh. One that is interrupted never gets its name.
func (s *site) rebuild(name string, build func(path string) error) (cost, error) {
	draft := s.path("draft-" + name)
	if err := errors.Join(os.MkdirAll(s.dir, 0o700), os.RemoveAll(draft), os.RemoveAll(s.path(name))); err != nil {
		return cost{}, err
	}
	spent, err := costOf(func() error { return build(draft) })
	if err != nil {
		return cost{}, err
	}
	log.Printf("made %s in %s (%s of CPU)", filepath.Base(s.path(name)), brief(spent.elapsed), brief(spent.cpu))
	return spent, os.Rename(draft, s.path(name))
}

const importedFile = "imported.db"

func (s *site) export() (string, error) { return s.ensure("export", s.writeExport) }

// imported returns a store in which every message is still to be compacted.
func (s *site) imported(ctx context.Context) (string, error) {
	export, err := s.export()
	if err != nil {
		return "", err
	}
	return s.ensure(importedFile, func(path string) error { return s.importInto(ctx, path, export) })
}

// importInto does what `bot import` does.
func (s *site) importInto(ctx context.Context, path, export string) error {
	return withClient(ctx, settings(path), func(client *service.Client) error {
		options := importer.Options{Files: client.ImportFiles(ctx, false)}
		report, err := client.Import(ctx, importer.Find([]string{export}, chat.ExportOptions{}), options)
		if err == nil && report.Stored != s.messages {
			return fmt.Errorf("the import stored %d of %d messages", report.Stored, s.messages)
		}
		return err
	})
}

// compacted returns a store after `bot compact` with the built-in engine.
func (s *site) compacted(ctx context.Context) (string, error) {
	imported, err := s.imported(ctx)
	if err != nil {
		return "", err
	}
	return s.ensure(fmt.Sprintf("compacted-1-in-%d.db", s.stride), func(path string) error {
		if err := copyFile(path, imported); err != nil {
			return err
		}
		return withClient(ctx, settings(path), func(client *service.Client) error {
			var group errgroup.Group
			group.SetLimit(runtime.GOMAXPROCS(0))
			for channel := 0; channel < channelCount; channel += s.stride {
				group.Go(func() error {
					_, err := service.Call(ctx, client, service.Compact{Conversation: new(channelID(channel).Main())})
					return err
				})
			}
			return group.Wait()
		})
	})
}

// compactedChannel picks one of the compacted channels, the busier the likelier.
func (s *site) compactedChannel(a author) int { return a.anyChannel() / s.stride * s.stride }

// withCopy lends work a copy of a store, which it may change.
func withCopy(ctx context.Context, store func(context.Context) (string, error), work func(path string) error) error {
	original, err := store(ctx)
	if err != nil {
		return err
	}
	path := original + ".copy"
	defer os.Remove(path)
	if err := copyFile(path, original); err != nil {
		return err
	}
	return work(path)
}

// copyFile syncs the copy, or the first commit to it would have all that to write.
func copyFile(to, from string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Sync(), target.Close())
}

// settings returns the defaults, under which nothing is contacted.
func settings(store string) config.Config {
	c := config.Default()
	c.Storage.Path = store
	return c
}

func withClient(ctx context.Context, c config.Config, work func(*service.Client) error) error {
	client, err := service.Connect(ctx, c, service.Create, nil)
	if err != nil {
		return err
	}
	return errors.Join(work(client), client.Close())
}
