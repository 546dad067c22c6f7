package answer

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/memory/internal/messages"
	"github.com/lorebot/lorebot/memory/internal/recall"
	"github.com/lorebot/lorebot/memory/internal/sliceutil"
	"github.com/lorebot/lorebot/storage"
)

const (
	// leastLineTokens is the least that a message worth showing costs.
	leastLineTokens = 5
	mostPreferences = 20
	mostRecalled    = 600
	mostSummaries   = 12
	// mostStanding bounds the standing decisions and constraints, and apart from them the goals.
	mostStanding = 40
)

// retrieved is all that memory holds for a question, before the budget chooses among it.
type retrieved struct {
	question Question
	query    recall.Query
	// asked holds the asking message, if it is in the log.
	asked []storage.Message
	// parents holds the thread's parent and the message replied to, and recent the
	// conversation's newest messages, oldest first.
	parents, recent []storage.Message
	// hasWholeThread is set if recent is all of the thread that asks, or all that could fit.
	hasWholeThread bool
	summaries      []storage.Summary // the most wanted first
	files          retrievedFiles

	// These are empty unless the strategy keeps a ledger.
	preferences, standing, matching []storage.Entry
	recalled                        []storage.Message // best first
}

func (in *inquiry) retrieve(ctx context.Context) (*retrieved, error) {
	a, q := in.answerer, in.question
	within, err := a.Scopes.ForChannel(q.Conversation.Channel)
	if err != nil {
		return nil, err
	}
	r := &retrieved{question: q, hasWholeThread: q.Conversation.IsThread() && a.Strategy.KeepsLedger()}
	asking := recall.Question{Conversation: q.Conversation, Message: q.Message, Asker: q.Asker, Text: q.Text, Time: q.Time}
	if err := a.retrieveRecent(r, asking); err != nil {
		return nil, err
	}
	asking.About = r.pointedAt()
	if r.query, err = in.finder.Analyse(asking, within, slices.Concat(r.parents, r.recent)); err != nil {
		return nil, err
	}
	// Each of these fills its own fields.
	var parts errgroup.Group
	parts.Go(func() (err error) {
		r.summaries, err = a.retrieveSummaries(r.query)
		return err
	})
	if a.Strategy.KeepsLedger() {
		parts.Go(func() error { return a.retrieveStanding(r) })
		parts.Go(func() (err error) {
			r.files.passages, err = in.finder.Passages(ctx, r.query)
			return err
		})
		parts.Go(func() (err error) {
			r.matching, r.recalled, err = in.finder.Recall(ctx, r.query, min(a.Model.Window()/leastLineTokens/2, mostRecalled))
			return err
		})
	}
	if err := parts.Wait(); err != nil {
		return nil, err
	}
	return r, in.retrieveFiles(ctx, r)
}

// pointedAt returns what "this" may mean in the question: its details, and a person's message that it replies to.
func (r *retrieved) pointedAt() string {
	about := storage.SearchText(chat.Message{Details: r.question.Details})
	for _, parent := range r.parents {
		if parent.ID == r.question.ReplyTo && !messages.IsOwn(parent) {
			about = messages.Content(parent) + "\n" + about
		}
	}
	return about
}

// retrieveSummaries finds those of the period that a question names, or else the conversation's own.
func (a *Answerer) retrieveSummaries(q recall.Query) ([]storage.Summary, error) {
	if !a.Strategy.Compacts() {
		return nil, nil
	}
	if a.Strategy.KeepsLedger() && q.Focus.HasPeriod() {
		return a.Finder.Summaries(q.Focus.Filter, mostSummaries)
	}
	summaries, err := a.Store.Summaries(q.Conversation)
	return a.Strategy.Tiers.ByWorth(summaries), err
}

// retrieveRecent finds the messages of the conversation that are shown word for word.
func (a *Answerer) retrieveRecent(r *retrieved, asking recall.Question) (err error) {
	here := asking.Conversation
	if r.asked, err = messages.Find(a.Store, here.Channel, asking.Message); err != nil {
		return err
	}
	for _, asked := range r.asked {
		r.question.Details, r.question.ReplyTo = asked.Details, asked.ReplyTo
	}
	parents := sliceutil.Union([]chat.MessageID{here.Thread}, []chat.MessageID{r.question.ReplyTo})
	if r.parents, err = messages.Find(a.Store, here.Channel, parents...); err != nil {
		return err
	}
	conversation, err := a.Store.Conversation(here)
	if err != nil {
		return err
	}
	count := a.Model.Window() / leastLineTokens
	if !r.hasWholeThread {
		count = a.Strategy.Recent(conversation, len(r.asked), count)
	}
	if count > 0 {
		if r.recent, err = a.Store.Messages(here, storage.Range{Limit: count, Newest: true}); err != nil {
			return err
		}
	}
	r.recent = slices.DeleteFunc(r.recent, asking.Is)
	for _, turn := range r.question.Earlier {
		turn.Conversation = here
		r.recent = append(r.recent, storage.Message{Message: turn})
	}
	return nil
}

// retrieveStanding finds the entries of the asking channel that hold whatever is asked.
func (a *Answerer) retrieveStanding(r *retrieved) (err error) {
	here, today := r.question.Conversation, a.Clock.Today()
	r.preferences, err = a.Store.Entries(storage.EntryQuery{Channel: here.Channel, Standing: true, Today: today, Preferences: true, Limit: mostPreferences})
	if err != nil {
		return err
	}
	r.preferences = slices.DeleteFunc(r.preferences, func(entry storage.Entry) bool {
		return entry.Conversation.IsThread() && entry.Conversation != here
	})
	// Decisions and constraints come before goals, in case there is no room for all.
	for _, kinds := range [][]storage.Kind{{storage.Decision, storage.Constraint}, {storage.Goal}} {
		entries, err := a.Store.Entries(storage.EntryQuery{Channel: here.Channel, Kinds: kinds, Standing: true, Today: today, Limit: mostStanding})
		if err != nil {
			return err
		}
		r.standing = append(r.standing, entries...)
	}
	return nil
}
