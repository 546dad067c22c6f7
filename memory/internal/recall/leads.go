package recall

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/lorebot/lorebot/storage"
)

// leads is what the searches for a question have found, before any of it is ranked.
type leads struct {
	entries            []storage.Entry
	byWords, byMeaning []storage.Hit
	inFocus            Page
}

// findLeads runs a question's searches side by side. None depends on another's result.
func (f Finder) findLeads(ctx context.Context, q Query, limit int) (found leads, err error) {
	query := storage.Query{
		Terms: q.weighted(), Channels: q.Scope.IDs(), Limit: termHits,
		Accept: func(message storage.Message) bool { return !q.Is(message) },
	}
	var (
		searches errgroup.Group
		selected []storage.Hit
	)
	searches.Go(func() (err error) {
		found.entries, err = f.Entries(q)
		return err
	})
	searches.Go(func() (err error) {
		found.byWords, err = f.Store.Search(query)
		return err
	})
	searches.Go(func() (err error) {
		selected, err = f.searchFocus(q, query.Terms)
		return err
	})
	searches.Go(func() (err error) {
		found.inFocus, err = f.listFocus(q, limit)
		return err
	})
	if len(q.Terms) > 0 { // "And why?" means nothing by itself.
		searches.Go(func() (err error) {
			found.byMeaning, err = f.similar(ctx, q.Text, storage.Query{Channels: query.Channels, Limit: meaningHits, Accept: query.Accept})
			return err
		})
	}
	if err := searches.Wait(); err != nil {
		return leads{}, err
	}
	found.byWords, err = f.addNewestHits(f.addSelectedHits(found.byWords, selected, q), q)
	return found, err
}
