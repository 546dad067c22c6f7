package lookup

import (
	"github.com/lorebot/lorebot/memory/internal/ledger"
	"github.com/lorebot/lorebot/memory/internal/recall"
	"github.com/lorebot/lorebot/memory/internal/roster"
	"github.com/lorebot/lorebot/storage"
)

const usualEntries = 60

type entriesArguments struct {
	Kind   string `json:"kind"`
	Status string `json:"status"`
	Owner  string `json:"owner"`
	place
	paging
}

// status is one of the states by which entries are listed.
type status struct {
	standing bool
	// has tells what the store's index cannot, and is nil if that is all.
	has func(storage.Entry) bool
}

func (r Reader) entries(a entriesArguments) (Result, error) {
	filter, err := r.narrow(recall.Filter{Scope: r.Scope}, a.place)
	if err != nil {
		return Result{}, err
	}
	kinds, err := parseKind(a.Kind)
	if err != nil {
		return Result{}, err
	}
	wanted, err := r.parseStatus(a.Status)
	if err != nil {
		return Result{}, err
	}
	owners, err := r.people(a.Owner)
	if err == nil && owners != nil {
		owners.Roster, err = roster.Load(r.Finder.Store, r.Scope.IDs(), owners.Authors...)
	}
	if err != nil {
		return Result{}, err
	}
	selection := storage.EntrySelection{
		Channels: filter.Scope.IDs(), Kinds: kinds, Standing: wanted.standing, Today: r.today(), Since: filter.From,
		Skip: a.Skip, Limit: a.limit(usualEntries),
	}
	if !filter.To.IsZero() || owners != nil || wanted.has != nil {
		selection.Accept = func(entry storage.Entry) bool {
			return filter.AcceptsEntry(entry) && owners.Own(entry) && (wanted.has == nil || wanted.has(entry))
		}
	}
	page, err := r.Finder.Store.SelectEntries(selection)
	return Result{
		Activity: withDetail("Reading the ledger", ", ", r.describe(filter, a.place)),
		Listed:   "entries, the last changed first",
		Note:     "The ledger misses some things and lacks the newest talk, so search the messages too if it matters.",
		Entries:  page.Entries, PagesEntries: true, Skip: a.Skip, Total: page.Total, TotalIsLeast: page.TotalIsLeast,
	}, err
}

func parseKind(word string) ([]storage.Kind, error) {
	meanings := map[string][]storage.Kind{"": nil}
	for _, kind := range ledger.Kinds() {
		meanings[ledger.KindName(kind)] = []storage.Kind{kind}
	}
	return choice("kind", word, meanings)
}

func (r Reader) parseStatus(word string) (status, error) {
	today := r.today()
	meanings := map[string]status{
		"":         {},
		"standing": {standing: true},
		"overdue":  {standing: true, has: func(entry storage.Entry) bool { return ledger.IsOverdue(entry, today) }},
	}
	for _, ended := range []ledger.Status{ledger.Replaced, ledger.Resolved, ledger.Dropped, ledger.Withdrawn, ledger.Lapsed} {
		meanings[string(ended)] = status{has: func(entry storage.Entry) bool {
			return ledger.StatusOn(entry.Within(r.Scope.Contains), today) == ended // Another channel may have ended it.
		}}
	}
	return choice("status", word, meanings)
}
