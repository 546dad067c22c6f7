// Package schedule runs the operator's cron jobs, such as backups, in the team's time
// zone. It stores nothing, so a run that falls due while the process is down is skipped.
// What must survive a restart keeps its due time in the store, as package periodic does.
//
// The cron library only parses. Its own runner drops or doubles a job when daylight
// saving changes, and after a clock that ran ahead is put right it sleeps until that
// time comes again.
package schedule

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/lorebot/lorebot/internal/agent/worker"
)

// Scheduler runs jobs.
type Scheduler struct {
	jobs []scheduledJob
	log  *slog.Logger
}

// New returns a scheduler, or an error that names the job whose schedule is invalid.
func New(jobs []Job, zone *time.Location, log *slog.Logger) (*Scheduler, error) {
	parsed, err := parseJobs(jobs, zone)
	if err != nil {
		return nil, err
	}
	return &Scheduler{parsed, log}, nil
}

// Run returns once ctx has ended and no job is running.
func (s *Scheduler) Run(ctx context.Context) {
	var running sync.WaitGroup
	for _, job := range s.jobs {
		running.Go(func() {
			job.repeat(ctx, func(err error) { worker.Warn(ctx, s.log, "a scheduled job failed", err, "job", job.Name) })
		})
	}
	running.Wait()
}

// Job is work that is done on a schedule. A run is skipped while the previous one is
// still going, and a failure is logged.
type Job struct {
	Name     string
	Schedule string // in cron syntax, in the team's time zone
	Run      func(context.Context) error
}

// clockCheckEvery is how soon a job notices that the clock has been set.
const clockCheckEvery = time.Minute

// scheduledJob is a job with its schedule parsed.
type scheduledJob struct {
	Job
	schedule cron.Schedule
	now      func() time.Time
}

func parseJobs(jobs []Job, zone *time.Location) (parsed []scheduledJob, err error) {
	for _, job := range jobs {
		schedule, err := cron.ParseStandard(job.Schedule)
		if err != nil {
			return nil, fmt.Errorf("the schedule %q of %s: %w; write one such as \"*/5 * * * *\" or \"@every 5m\"", job.Schedule, job.Name, err)
		}
		const everyHour = 1<<24 - 1
		if spec, ok := schedule.(*cron.SpecSchedule); ok && spec.Hour&everyHour != everyHour {
			schedule = timeOfDay{spec}
		}
		parsed = append(parsed, scheduledJob{job, schedule, func() time.Time { return time.Now().In(zone) }})
	}
	return parsed, nil
}

// repeat runs the job whenever it is due, until ctx ends. Times that pass during a run are skipped.
func (j scheduledJob) repeat(ctx context.Context, report func(error)) {
	for next := j.schedule.Next(j.now()); !next.IsZero(); {
		select {
		case <-ctx.Done():
			return
		case <-time.After(min(next.Sub(j.now()), clockCheckEvery)):
		}
		if now := j.now(); !now.Before(next) {
			report(j.Run(ctx))
			next = j.schedule.Next(j.now())
		} else if sooner := j.schedule.Next(now); sooner.Before(next) { // the clock was set back
			next = sooner
		}
	}
}

// timeOfDay is a schedule for certain hours, which daylight saving neither drops nor
// doubles. A time that the clocks skip comes when they change, and one that they show
// twice comes the first time.
type timeOfDay struct{ spec *cron.SpecSchedule }

// Next implements [cron.Schedule]. It searches wall-clock times as if they were in UTC,
// where each occurs exactly once.
func (s timeOfDay) Next(now time.Time) time.Time {
	_, offset := now.Zone()
	wallClock := now.UTC().Add(time.Duration(offset) * time.Second)
	for {
		if wallClock = s.spec.Next(wallClock); wallClock.IsZero() {
			return wallClock
		}
		if at := firstInstant(wallClock, now.Location()); at.After(now) {
			return at
		}
	}
}

// firstInstant returns the first instant at which a zone's clocks show a wall-clock
// time, or a later one.
func firstInstant(wallClock time.Time, zone *time.Location) time.Time {
	// Try each stretch with one offset from UTC, starting from further back than any offset.
	for from := wallClock.Add(-24 * time.Hour).In(zone); ; {
		_, offset := from.Zone()
		_, end := from.ZoneBounds()
		at := wallClock.Add(-time.Duration(offset) * time.Second).In(zone)
		if !end.After(from) || at.Before(end) {
			return worker.Later(from, at)
		}
		from = end
	}
}
