package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	"github.com/lorebot/lorebot/storage"
)

func (b *bench) measureSize(ctx context.Context) (results []result, err error) {
	const target = "at most 4 times the text"
	key := make([]byte, 32)
	rand.Read(key)
	whole := &site{b.small.workspace, b.small.dir, 1}
	if b.large.stride == 1 {
		whole = b.large
	}
	for _, file := range []struct {
		name, target string
		of           workspace
		store        func(context.Context) (string, error)
		key          []byte
	}{
		{"imported", target, b.large.workspace, b.large.imported, nil},
		{"imported and encrypted", "", b.large.workspace, b.large.imported, key},
		{grouped(whole.messages) + " messages, all compacted", target, whole.workspace, whole.compacted, nil},
	} {
		var totals storage.Totals
		err := withCopy(ctx, file.store, func(path string) (err error) {
			totals, err = vacuum(ctx, path, file.key)
			return err
		})
		if err != nil {
			return nil, err
		}
		size, text := float64(totals.FileBytes), float64(file.of.textBytes())
		results = append(results, result{
			what: "File after a vacuum, " + file.name, target: file.target, met: size <= 4*text,
			measured: fmt.Sprintf("%.0f MB, %.2f times the %.0f MB of text; %s entries, %s summaries",
				size/1e6, size/text, text/1e6, grouped(totals.Entries), grouped(totals.Summaries)),
		})
	}
	return results, nil
}

func vacuum(ctx context.Context, path string, key []byte) (storage.Totals, error) {
	store, err := storage.Open(path, storage.Options{Key: key})
	if err != nil {
		return storage.Totals{}, err
	}
	vacuumErr := store.Vacuum(ctx)
	totals, err := store.Totals()
	return totals, errors.Join(vacuumErr, err, store.Close())
}
