package lookup

import (
	"cmp"
	"slices"

	"github.com/lorebot/lorebot/internal/text/prose"
	"github.com/lorebot/lorebot/memory/internal/recall"
	"github.com/lorebot/lorebot/memory/internal/unanswered"
	"github.com/lorebot/lorebot/storage"
)

const (
	usualBrowsed = 100
	// browsedLength is how much of each message is shown, in characters.
	browsedLength = 300
	// A long period comes with so many summaries and entries at most.
	periodSummaries = 20
	periodEntries   = 30
	// mostChecked is how many messages one call checks for replies.
	mostChecked = 500
)

type browseArguments struct {
	Person string `json:"person"`
	Show   string `json:"show"`
	Order  string `json:"order"`
	NoApps bool   `json:"no_apps,string"`
	place
	paging
}

// lister lists one page of a selection in one of the ways that browse has.
type lister func(recall.Filter, storage.Selection) (Result, error)

func (r Reader) browse(a browseArguments) (Result, error) {
	filter, err := r.narrow(recall.Filter{Scope: r.Scope, NoApps: a.NoApps}, a.place)
	if err != nil {
		return Result{}, err
	}
	if filter.People, err = r.authors(a.Person); err != nil {
		return Result{}, err
	}
	earlier, err := r.beforeQuestion(filter)
	if err != nil {
		return Result{}, err
	}
	selection := earlier.Selection()
	selection.Skip, selection.Limit = a.Skip, a.limit(usualBrowsed)
	// A period is read from its start. Without one, it is the latest that people want.
	usual := storage.NewestFirst
	if a.Since != "" && a.Until != "" {
		usual = storage.OldestFirst
	}
	if selection.Order, err = parseOrder(a.Order, usual); err != nil {
		return Result{}, err
	}
	selection.Order = max(selection.Order, storage.NewestFirst) // with no words, none is best
	list, err := choice("show", a.Show, map[string]lister{
		"": r.listWhatFits, "messages": r.listMessages, "threads": r.listThreads, "unanswered": r.listUnanswered,
	})
	if err != nil {
		return Result{}, err
	}
	result, err := list(filter, selection)
	result.Listed += ", " + orderName(selection.Order)
	result.Activity = "Reading " + cmp.Or(r.describe(filter, a.place), "the latest messages")
	return result, err
}

func (r Reader) list(selection storage.Selection, listed string) (Result, error) {
	page, err := r.Finder.Select(selection)
	if err != nil {
		return Result{}, err
	}
	result, err := r.resultOf(page, selection.Skip, r.start(browsedLength))
	result.Listed = listed
	return result, err
}

func (r Reader) listMessages(_ recall.Filter, selection storage.Selection) (Result, error) {
	return r.list(selection, "messages")
}

func (r Reader) listThreads(_ recall.Filter, selection storage.Selection) (Result, error) {
	selection.NoReplies = true
	return r.list(selection, "messages that are not replies")
}

// listWhatFits lists every message of one person, or of a short period. A long period
// starts with its summaries and entries, and leaves out the replies.
func (r Reader) listWhatFits(filter recall.Filter, selection storage.Selection) (Result, error) {
	all, err := r.listMessages(filter, selection)
	if err != nil || filter.People != nil || all.Total <= usualBrowsed {
		return all, err
	}
	result, err := r.listThreads(filter, selection)
	if result.Total == 0 { // as in a forum, where all is said in threads
		result = all
	}
	if err != nil || selection.Skip > 0 || !filter.HasPeriod() {
		return result, err
	}
	if result.Summaries, err = r.Finder.Summaries(filter, periodSummaries); err != nil {
		return Result{}, err
	}
	entries, err := r.Finder.Store.SelectEntries(storage.EntrySelection{
		Channels: selection.Channels, Since: filter.From, Accept: filter.AcceptsEntry, Limit: periodEntries,
	})
	result.Entries = entries.Entries
	result.Note = "The period is long, so any summaries and entries of it come first. They may not cover all of it."
	return result, err
}

// listUnanswered lists people's messages that nobody else replied to, questions first.
func (r Reader) listUnanswered(_ recall.Filter, selection storage.Selection) (Result, error) {
	skip, limit := selection.Skip, selection.Limit
	selection.NoReplies, selection.Skip, selection.Limit = true, 0, mostChecked
	found, isPartial, err := unanswered.Finder{Store: r.Finder.Store}.Messages(selection, func(message storage.Message) bool { return message.ReplyTo == "" })
	if err != nil {
		return Result{}, err
	}
	var questions, others []storage.Message
	for _, message := range found {
		if prose.HasQuestion(message.Text) {
			questions = append(questions, message)
		} else {
			others = append(others, message)
		}
	}
	page := recall.Page{Messages: slices.Concat(questions, others), Total: len(found), TotalIsLeast: isPartial}
	result, err := r.resultOf(page.Cut(skip, limit), skip, r.start(browsedLength))
	result.Listed = "messages that nobody else replied to, with questions on the first pages"
	result.Note = "People also answer without a thread: read a message to see what followed it."
	if page.TotalIsLeast {
		result.Note += " Only a part of the period was checked: narrow it for the rest."
	}
	return result, err
}
