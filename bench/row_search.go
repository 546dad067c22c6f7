package main

import (
	"context"
	"fmt"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/storage"
)

const searchLimit = 200

// search looks for any of some words, in one channel or in all.
type search struct {
	words    string
	channels []chat.ChannelID
}

func (b *bench) measureSearch(ctx context.Context) (results []result, err error) {
	path, err := b.large.imported(ctx)
	if err != nil {
		return nil, err
	}
	store, err := storage.Open(path, storage.Options{ReadOnly: true})
	if err != nil {
		return nil, err
	}
	defer store.Close()
	peer, err := b.large.openBleve(ctx)
	if err != nil {
		return nil, err
	}
	defer peer.Close()

	for _, scope := range []struct {
		name string
		wide bool
	}{{"the workspace", true}, {"one channel", false}} {
		ours, ourHits, err := b.timeSearches(ctx, scope.wide, func(s search) (int, error) { return searchStore(store, s) })
		if err != nil {
			return nil, err
		}
		theirs, theirHits, err := b.timeSearches(ctx, scope.wide, func(s search) (int, error) { return searchBleve(peer, s) })
		if err != nil {
			return nil, err
		}
		results = append(results, result{
			what: fmt.Sprintf("Search of %s, top %d", scope.name, searchLimit), target: "median and p99 no slower than Bleve's",
			measured: fmt.Sprintf("%s, %d hits; Bleve %s, %d hits", ours, ourHits, theirs, theirHits),
			met:      ours.median <= theirs.median && ours.p99 <= theirs.p99,
		})
	}
	return results, nil
}

// timeSearches gives every engine the same searches. It also returns the mean number
// of hits, which shows whether they did the same work.
func (b *bench) timeSearches(ctx context.Context, wide bool, engine func(search) (int, error)) (latency, int, error) {
	all := make([]chat.ChannelID, channelCount)
	for channel := range all {
		all[channel] = channelID(channel)
	}
	var times latency
	var total int
	for range 2 { // The first round maps the file's pages, which a running server has done.
		a := b.large.author(queryStream)
		total = 0
		var err error
		times, err = sample(ctx, b.samples, timed(func() error {
			channel := a.anyChannel()
			s := search{a.keywords(channel), all}
			if !wide {
				s.channels = all[channel : channel+1]
			}
			hits, err := engine(s)
			total += hits
			return err
		}))
		if err != nil {
			return latency{}, 0, err
		}
	}
	return times, total / b.samples, nil
}

func searchStore(store *storage.Store, s search) (int, error) {
	query := storage.Query{Channels: s.channels, Limit: searchLimit}
	for _, term := range store.Terms(s.words) {
		query.Terms = append(query.Terms, storage.Term{Text: term, Weight: 1})
	}
	hits, err := store.Search(query)
	return len(hits), err
}
