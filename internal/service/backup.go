package service

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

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
