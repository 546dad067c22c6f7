package service

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/lorebot/lorebot/internal/agent"
)

// jobs lists what a server does on a schedule, besides compaction.
func (s *Service) jobs() []agent.Job {
	c := s.config
	jobs := []agent.Job{
		{Name: "backup", Schedule: c.Backup.Schedule, Run: s.scheduledBackup},
		{Name: "vacuum", Schedule: c.Storage.VacuumSchedule, Run: s.store.Vacuum},
	}
	if c.Retention.MaxAge > 0 || len(c.Retention.Channels) > 0 {
		jobs = append(jobs, agent.Job{Name: "retention", Schedule: c.Compaction.Schedule, Run: s.expire})
	}
	if c.Embeddings.Name != "" {
		jobs = append(jobs, agent.Job{Name: "embedding", Schedule: c.Compaction.Schedule, Run: s.embed})
	}
	return slices.DeleteFunc(jobs, func(job agent.Job) bool { return job.Schedule == "" })
}

// embed gives vectors to the messages that have none.
func (s *Service) embed(ctx context.Context) error {
	embedded, err := s.memory.Embed(ctx)
	if embedded > 0 {
		s.log.Info("embedded", "messages", embedded)
	}
	return err
}

// Vacuum rewrites the store's file without the remains of deleted text.
type Vacuum struct{}

// Sizes is the result of [Vacuum], in bytes.
type Sizes struct{ Before, After int64 }

func (Vacuum) run(ctx context.Context, c call) (Sizes, error) {
	before, err := c.store.Totals()
	if err != nil {
		return Sizes{}, err
	}
	if err := c.store.Vacuum(ctx); err != nil {
		return Sizes{}, err
	}
	after, err := c.store.Totals()
	return Sizes{before.FileBytes, after.FileBytes}, err
}

// Backup writes a copy of the store. Path must be absolute, since a server has
// a working directory of its own. The result is the copy's size in bytes.
type Backup struct{ Path string }

func (r Backup) run(ctx context.Context, c call) (int64, error) {
	if err := c.store.Backup(ctx, r.Path); err != nil {
		return 0, err
	}
	file, err := os.Stat(r.Path)
	if err != nil {
		return 0, err
	}
	return file.Size(), nil
}

// backupStamp is the time in a scheduled backup's name: in UTC, so that names
// sort by age, and without the colons that Windows forbids.
const backupStamp = "20060102T150405Z"

// scheduledBackup writes a backup, and only then deletes the oldest ones.
func (s *Service) scheduledBackup(ctx context.Context) error {
	dir, store := s.config.Backup.Dir, filepath.Base(s.config.Storage.Path)
	prefix := strings.TrimSuffix(store, filepath.Ext(store)) + "-"
	latest := prefix + time.Now().UTC().Format(backupStamp) + ".db"
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	if err := s.store.Backup(ctx, filepath.Join(dir, latest)); err != nil {
		return err
	}
	s.log.Info("wrote a backup", "path", filepath.Join(dir, latest))

	files, err := os.ReadDir(dir)
	kept := 1
	for _, file := range slices.Backward(files) {
		stamp, ours := strings.CutPrefix(file.Name(), prefix)
		if _, malformed := time.Parse(backupStamp+".db", stamp); !ours || malformed != nil || file.Name() == latest {
			continue
		}
		if kept++; kept > s.config.Backup.Keep {
			err = errors.Join(err, os.Remove(filepath.Join(dir, file.Name())))
		}
	}
	return err
}

// expire deletes the messages that are past their channel's retention period.
func (s *Service) expire(ctx context.Context) error {
	channels, err := s.store.Channels()
	if err != nil {
		return err
	}
	known, retention, now := newDirectory(channels), s.config.Retention, time.Now()
	for _, channel := range channels {
		if err := ctx.Err(); err != nil {
			return err
		}
		before := known.cutoff(retention, channel.Channel, now)
		if before.IsZero() {
			continue
		}
		expired, err := s.store.Expire(channel.ID, before, retention.KeepEntries)
		if err != nil {
			return err
		}
		if expired > 0 {
			s.log.Info("expired old messages", "channel", channel.ID, "messages", expired)
		}
	}
	return nil
}
