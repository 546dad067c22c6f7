// Package service is what Lorebot's commands do, apart from how they are typed
// and printed.
//
// A [Service] is the store, the memory and the bot, wired together as the
// configuration says. Only one process can write to a store, so a command does
// not open one itself. It calls [Connect], and hands the [Client] a [Request].
// If a server holds the store, the request crosses its local socket as JSON;
// otherwise it runs in this process. The same code runs either way.
//
// To add a request, declare its type with a run method, as in requests.go, and
// add it to the list in client.go.
package service

import (
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"

	"github.com/lorebot/lorebot/internal/agent"
	"github.com/lorebot/lorebot/internal/base/audience"
	"github.com/lorebot/lorebot/internal/base/config"
	"github.com/lorebot/lorebot/internal/feature/monitor"
	"github.com/lorebot/lorebot/internal/feature/retention"
	"github.com/lorebot/lorebot/memory"
	"github.com/lorebot/lorebot/storage"
)

// Mode says what a command needs of the store.
type Mode uint8

// The modes.
const (
	Read    Mode = iota // an existing store, beside other readers
	Write               // an existing store, alone
	Create              // as Write, but a missing store is made
	Inspect             // as Read, for a command that shows no chat text
)

// ErrNoStore means that a store is missing, and the mode makes none.
var ErrNoStore = errors.New("no store")

// Service is an open store with all that works on it.
type Service struct {
	config    config.Config
	log       *slog.Logger
	store     *storage.Store
	memory    *memory.Memory
	bot       *agent.Bot
	monitor   *monitor.Monitor
	retention *retention.Enforcer

	confirmations *audience.Confirmations
}

// Open opens the configured store in this process. The logger may be nil.
func Open(c config.Config, mode Mode, log *slog.Logger) (*Service, error) {
	log = cmp.Or(log, slog.New(slog.DiscardHandler))
	options, err := optionsWithFallback(c, log)
	if err != nil {
		return nil, err
	}
	store, err := openStore(c, mode, log)
	if err != nil {
		return nil, err
	}
	confirmations := new(audience.Confirmations)
	options.TrustedAudience = confirmations.Trusted
	mem, err := memory.New(store, options)
	if err != nil {
		return nil, errors.Join(err, store.Close())
	}
	s := &Service{config: c, log: log, store: store, memory: mem, confirmations: confirmations}
	s.monitor = monitor.New(store.Totals, s.health, mem.Counters)
	s.retention = retention.New(store, retentionPolicy(c.Retention), log)
	s.bot = agent.New(store, mem, s.agentOptions())
	return s, nil
}

// Store returns the store, in which a test can watch the progress of a running server.
func (s *Service) Store() *storage.Store { return s.store }

// Close closes the store.
func (s *Service) Close() error {
	_ = s.health() // It marks a store in which damage was seen.
	return s.store.Close()
}

func openStore(c config.Config, mode Mode, log *slog.Logger) (*storage.Store, error) {
	if _, err := os.Stat(c.Storage.Path); mode != Create && errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w at %s; `bot import` or `bot serve` makes one, and storage.path says where", ErrNoStore, c.Storage.Path)
	}
	options := storage.Options{Language: c.Team.Language, ReadOnly: mode == Read || mode == Inspect, Log: log}
	if key := c.Storage.EncryptionKey.Reveal(); key != "" {
		var err error
		if options.Key, err = hex.DecodeString(key); err != nil {
			return nil, errors.New("storage.encryption_key is not 64 hex digits")
		}
	}
	store, err := storage.Open(c.Storage.Path, options)
	if err != nil || mode != Read {
		return store, err
	}
	// A reader cannot finish an erasure, and must not show what that has yet to reach.
	if err := store.FinishErasures(); err != nil {
		return nil, errors.Join(err, store.Close())
	}
	return store, nil
}
