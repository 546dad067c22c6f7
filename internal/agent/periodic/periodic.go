// Package periodic makes a post each day or each Monday, once, whenever the process is killed.
//
// A schedule and its progress are in the store. [Post.Make] stores what it is about to
// tell, posts under a key made of the due time, and only then moves that time on. So a
// later try, by any process, makes or finds the same post. However many were missed, one is made.
package periodic

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/agent/worker"
	"github.com/lorebot/lorebot/internal/feature/news"
	"github.com/lorebot/lorebot/storage"
)

// checkEvery is how often schedules are looked at.
const checkEvery = time.Minute

// Run calls check each minute, and at each signal, until ctx ends.
func Run(ctx context.Context, wake worker.Signal, check func(context.Context)) {
	for wake.Wait(ctx, checkEvery) {
		check(ctx)
	}
}

// Post is a post that is due.
type Post struct {
	// Name tells it from the posts of all other schedules.
	Name     string
	Schedule storage.Digest
	Zone     *time.Location
	// LookBack is how far before the last post the next one looks, for entries that reached
	// the ledger late.
	LookBack time.Duration

	// Write returns its Markdown, which is sent only if the marks then have news.
	Write func(marks *news.Marks, now time.Time) (string, error)
	// Send gives a post its conversation, and makes it.
	Send func(context.Context, chat.Post) error
	// Update changes the stored schedule atomically.
	Update func(func(*storage.Digest)) error
}

// Make sends the post if there is news, and schedules the next. After [chat.ErrNoAccess]
// the news waits for that one. After any other error the post is still due.
func (p Post) Make(ctx context.Context) error {
	progress, triedSince := p.Schedule, p.Schedule.Tried
	if triedSince.IsZero() {
		progress.Tried = time.Now()
	}
	progress = repair(progress, progress.Tried)
	marks := news.NewMarks(progress)
	markdown, err := p.Write(marks, progress.Tried.In(p.Zone))
	if err != nil {
		return err
	}
	var refusal error
	if marks.HasNews() {
		if triedSince.IsZero() {
			progress.Telling = marks.All()
		}
		if current, err := p.save(progress); !current {
			return err
		}
		err := p.Send(ctx, chat.Post{Reply: chat.Reply{Markdown: markdown}, Key: fmt.Sprintf("%s %d", p.Name, progress.Next.Unix()), TriedSince: triedSince})
		if refusal = err; err != nil && !errors.Is(err, chat.ErrNoAccess) {
			return err
		}
	}
	next := progress
	next.Next, next.Tried, next.Telling = NextTime(progress, time.Now().In(p.Zone)), time.Time{}, nil
	if refusal == nil && progress.Telling != nil {
		next.Told = progress.Telling
	}
	// Counted from when it was due, so that a clock that jumps ahead skips nothing.
	if refusal == nil && !progress.Next.After(progress.Tried) {
		next.Since = worker.Later(progress.Since, progress.Next.Add(-p.LookBack))
	}
	_, err = p.save(next)
	return errors.Join(refusal, err)
}

// FollowZone is for a post whose due time was worked out in another zone. If its time of
// day is still to come in this one, the post is put off until then.
func (p Post) FollowZone() (postponed bool, err error) {
	const halfDay = 12 * time.Hour
	moved := p.Schedule
	moved.Next = NextTime(moved, p.Schedule.Next.Add(-halfDay).In(p.Zone))
	if !moved.Tried.IsZero() || !moved.Next.After(time.Now()) || moved.Next.Sub(p.Schedule.Next) > halfDay {
		return false, nil
	}
	_, err = p.save(moved)
	return true, err
}

// save stores the progress, unless someone has changed the schedule meanwhile.
func (p Post) save(progress storage.Digest) (current bool, err error) {
	err = p.Update(func(stored *storage.Digest) {
		if current = stored.Next.Equal(p.Schedule.Next); current {
			*stored = progress
		}
	})
	return current && err == nil, err
}
