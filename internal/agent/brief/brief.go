// Package brief sends those who ask for it a DM, each day or each Monday, with the questions
// that await them, their tasks that are due, and what has changed. Package news decides
// what that is, and package periodic sees that it is sent once.
//
// A brief draws on all that its person can read when it is sent. The store never records
// such a post, so its text does not reach the memory of the DM.
package brief

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/agent/periodic"
	"github.com/lorebot/lorebot/internal/agent/person"
	"github.com/lorebot/lorebot/internal/agent/worker"
	"github.com/lorebot/lorebot/internal/feature/news"
	"github.com/lorebot/lorebot/storage"
)

const (
	// lookBack is the [periodic.Post.LookBack] of a brief. It is short, since the marks of all
	// that a person can read are stored for that long.
	lookBack = 2 * 24 * time.Hour
	// longestWait is how long a brief waits for channels in which it has found nothing to tell.
	longestWait = time.Hour
)

// errCatchingUp means that a brief would tell of a channel whose log may be out of date.
var errCatchingUp = errors.New("a channel is catching up")

// Config is what a [Sender] needs.
type Config struct {
	Platform chat.Platform
	// People is nil on a platform where nobody can ask for a brief.
	People *person.Directory
	Store  *storage.Store
	Log    *slog.Logger

	Post func(context.Context, chat.Post) error
	// Size is how many bytes of Markdown make one message.
	Size int
	// RenameCommands puts the platform's names for the slash commands into Markdown.
	RenameCommands func(markdown string) string
	Connected      func() bool
	// CatchingUp reports whether a channel's log may still lack what happened during a gap.
	CatchingUp func(chat.ChannelID) bool
}

// Sender sends the briefs of one platform.
type Sender struct {
	cfg      Config
	caughtUp worker.Signal
	// isIdle is set while no brief is known to wait for a catch-up.
	isIdle atomic.Bool
	// waits is used by Run alone.
	waits map[chat.UserID]wait
}

// wait is a brief that is due while some of its person's channels are catching up.
type wait struct {
	began    time.Time
	channels []chat.ChannelID
}

// New returns a sender that does nothing until [Sender.Run] is called.
func New(cfg Config) *Sender { return &Sender{cfg: cfg, caughtUp: worker.NewSignal()} }

// CaughtUp says that a channel's history has been read, so that a brief which was
// waiting for that is sent at once.
func (s *Sender) CaughtUp() {
	if !s.isIdle.Load() {
		s.caughtUp.Send()
	}
}

// Run sends each brief when it is due, until ctx ends.
func (s *Sender) Run(ctx context.Context) {
	periodic.Run(ctx, s.caughtUp, func(ctx context.Context) {
		if s.isIdle.Store(false); s.cfg.People == nil || !s.cfg.Connected() {
			return
		}
		agendas, err := s.cfg.Store.Agendas(s.cfg.Platform)
		worker.Warn(ctx, s.cfg.Log, "the briefs could not be read", err, "platform", s.cfg.Platform)
		waits := map[chat.UserID]wait{}
		for _, agenda := range agendas {
			if !periodic.IsDue(agenda.Brief) {
				continue
			}
			w := s.waits[agenda.User]
			if err := s.send(ctx, agenda.User, agenda.Brief, &w); errors.Is(err, errCatchingUp) {
				waits[agenda.User] = w
			} else {
				worker.Warn(ctx, s.cfg.Log, "a brief was not sent", err, "user", agenda.User)
			}
		}
		s.waits = waits
		s.isIdle.Store(len(waits) == 0)
	})
}

// isWaiting reports whether a wait goes on. It asks about one channel that is catching up and
// no more, since each that is asked about goes to the front of the queue.
func (s *Sender) isWaiting(w *wait) bool {
	first := slices.IndexFunc(w.channels, s.cfg.CatchingUp)
	if first < 0 {
		return false
	}
	w.channels = w.channels[first:]
	return time.Since(w.began) < longestWait
}

// send sends a brief that is due, or returns errCatchingUp and keeps in w what it waits for.
func (s *Sender) send(ctx context.Context, user chat.UserID, schedule storage.Digest, w *wait) error {
	if s.isWaiting(w) { // which asks the platform nothing
		return errCatchingUp
	}
	account, err := s.cfg.People.Account(ctx, user)
	if errors.Is(err, person.ErrGone) {
		_, err = Disable(s.cfg.Store, s.cfg.Platform, user)
		return err
	} else if err != nil {
		return err
	}
	post := periodic.Post{
		Name: "brief " + string(user), Schedule: schedule, Zone: periodic.Zone(schedule, account.Zone), LookBack: lookBack,
		Send: func(ctx context.Context, post chat.Post) (err error) {
			if post.Conversation, err = s.cfg.People.DM(ctx, user); errors.Is(err, person.ErrNoDM) {
				return errors.Join(err, chat.ErrNoAccess)
			} else if err != nil {
				return err
			}
			return s.cfg.Post(ctx, post)
		},
		Update: func(update func(*storage.Digest)) error {
			return s.cfg.Store.UpdateAgenda(s.cfg.Platform, user, func(agenda *storage.Agenda) { update(&agenda.Brief) })
		},
	}
	if post.Schedule.OwnZone = account.Zone.String(); post.Schedule.OwnZone != schedule.OwnZone {
		if postponed, err := post.FollowZone(); postponed || err != nil {
			return err
		}
	}
	scope, err := s.cfg.People.Scope(ctx, account)
	if err != nil {
		return err
	}
	if w.began.IsZero() {
		w.began = time.Now()
		for _, channel := range scope.Channels() {
			w.channels = append(w.channels, channel.ID)
		}
		if s.isWaiting(w) {
			return errCatchingUp
		}
	}
	post.Write = func(marks *news.Marks, now time.Time) (string, error) {
		brief, err := news.Reader{Memory: s.cfg.People.Memory, Store: s.cfg.Store}.Brief(scope, account.Author, marks, now, s.cfg.Size)
		if err == nil && slices.ContainsFunc(news.ChannelsIn(brief), s.cfg.CatchingUp) {
			err = errCatchingUp
		}
		return s.cfg.RenameCommands(brief.Markdown()), err
	}
	return post.Make(ctx)
}
