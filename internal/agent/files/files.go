// Package files reads the files that people post on one platform, in the background.
//
// The queue is in the store, which adds to it in the transaction that stores a message. So
// an acknowledgement waits for no file, and a restart loses none. A [Fetcher] has two
// loops, each of which reads one file at a time. One works through the queue. The other
// takes only files that a question is waiting for (question.go), so that neither a
// backlog nor a download that hangs holds an answer up.
package files

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/agent/access"
	"github.com/lorebot/lorebot/internal/agent/worker"
	"github.com/lorebot/lorebot/internal/feature/attachment"
	"github.com/lorebot/lorebot/memory"
	"github.com/lorebot/lorebot/storage"
)

const (
	// describeWithin is the age up to which an image is described. It leaves time for the
	// daily cap to renew, and keeps history from being paid for unasked.
	describeWithin = 48 * time.Hour
	// capPause is how long an image waits when the daily cap is reached.
	capPause = time.Hour
	// mostUnfinished is how often the server may stop during one file. The file may be the
	// cause, as where a container is killed whole when a child runs out of memory.
	mostUnfinished = 3
)

// defaultPauses come between the tries of a file whose failures may pass.
var defaultPauses = []time.Duration{2 * time.Second, time.Minute, 10 * time.Minute, time.Hour, 6 * time.Hour}

// Rules say what is read. With the zero value, only the images of a question are.
type Rules struct {
	Documents, DescribeImages bool
	// MaxBytes is the size of the largest file. Zero is the default of package document.
	MaxBytes int64
	// MaxWait is how long a question waits for files. Zero is 20 seconds.
	MaxWait time.Duration
	// Pauses come between the tries of one file, after which it is given up. Nil is seven hours in all.
	Pauses []time.Duration
}

// Outcome is what came of one try of a file. Its values suit a metric's label.
type Outcome string

// The outcomes.
const (
	Read     Outcome = "read"     // in whole or in part
	Unread   Outcome = "unread"   // it keeps its name and a reason
	Deferred Outcome = "deferred" // it will be tried again
)

// Config is what a [Fetcher] works with.
type Config struct {
	Platform chat.Platform
	Rules    Rules
	Store    *storage.Store
	Memory   *memory.Memory
	Access   *access.Policy
	Log      *slog.Logger
	// Source is nil if the platform has no files to fetch.
	Source attachment.Source
	// Connected reports whether the platform is. Until then the queue waits, and uses up no tries.
	Connected func() bool
	// Tried is told each outcome, once it is stored.
	Tried func(Outcome)
}

// fileKey identifies a file of a message.
type fileKey struct {
	message chat.MessageRef
	file    chat.FileID
}

func keyOf(a storage.Attachment) fileKey { return fileKey{a.Message.Ref(), a.File.ID} }

// Fetcher reads one platform's files. It is safe for concurrent use.
type Fetcher struct {
	cfg Config
	// queued wakes the loop of the queue, and asked that of the questions.
	queued, asked worker.Signal
	// imageSlots bounds how many images of questions are fetched at once.
	imageSlots chan struct{}

	mu      sync.Mutex
	reading map[fileKey]bool
	awaited map[fileKey]int  // by how many questions
	retried map[fileKey]bool // unread files that a question has had tried again
	changed chan struct{}    // closed and replaced after each try
}

// New returns a fetcher that does nothing until it is run.
func New(cfg Config) *Fetcher {
	if cfg.Rules.Pauses == nil {
		cfg.Rules.Pauses = defaultPauses
	}
	return &Fetcher{
		cfg: cfg, queued: worker.NewSignal(), asked: worker.NewSignal(), imageSlots: make(chan struct{}, 2),
		reading: map[fileKey]bool{}, awaited: map[fileKey]int{}, retried: map[fileKey]bool{}, changed: make(chan struct{}),
	}
}

// Wake has the queue looked at, which otherwise happens only when a pause ends. It never blocks.
func (f *Fetcher) Wake() {
	f.queued.Send()
	f.asked.Send()
}

// Run reads files until ctx ends. One that is then under way stays in the queue.
func (f *Fetcher) Run(ctx context.Context) {
	if f.cfg.Source == nil {
		return
	}
	var loops sync.WaitGroup
	loops.Go(func() { f.loop(ctx, f.queued, f.firstQueued) })
	loops.Go(func() { f.loop(ctx, f.asked, f.awaitedFiles) })
	loops.Wait()
}

// loop reads the files that list offers, each time that it is woken.
func (f *Fetcher) loop(ctx context.Context, wake worker.Signal, list func() ([]storage.Attachment, error)) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-wake:
		}
		for ctx.Err() == nil && f.cfg.Connected() {
			file, found, err := f.claim(list)
			if found {
				err = f.try(ctx, file)
				f.release(file)
			}
			worker.Warn(ctx, f.cfg.Log, "the queue of files could not be read or written", err, "platform", f.cfg.Platform)
			if !found || err != nil {
				break
			}
		}
	}
}

// firstQueued returns two files, since the other loop may be reading one.
func (f *Fetcher) firstQueued() ([]storage.Attachment, error) {
	return f.cfg.Store.WaitingFiles(storage.FileQuery{Platform: f.cfg.Platform, DueBy: time.Now(), Limit: 2})
}

// claim takes the first listed file that is not being read. List is called under the lock,
// so that it cannot offer a file whose outcome has just been stored.
func (f *Fetcher) claim(list func() ([]storage.Attachment, error)) (_ storage.Attachment, found bool, _ error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	files, err := list()
	for _, file := range files {
		if err == nil && !f.reading[keyOf(file)] {
			f.reading[keyOf(file)] = true
			return file, true, nil
		}
	}
	return storage.Attachment{}, false, err
}

func (f *Fetcher) release(file storage.Attachment) {
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.reading, keyOf(file))
	close(f.changed)
	f.changed = make(chan struct{})
}

// try reads a file once, and stores what came of it. Its error is the store's.
func (f *Fetcher) try(ctx context.Context, file storage.Attachment) error {
	served, err := f.cfg.Access.Serves(file.Message.Conversation.Channel)
	if err != nil {
		return err
	}
	var outcome storage.FileOutcome
	switch {
	case !served:
		outcome.Reason = "the access settings exclude its channel"
	case file.Unfinished >= mostUnfinished:
		outcome.Reason = "reading it was interrupted too often"
	default:
		if err := f.cfg.Store.BeginFile(file.Message.Ref(), file.File.ID); err != nil {
			return err
		}
		outcome, err = f.readerFor(file).Read(ctx, f.cfg.Source, file.Message.Message, file.File)
	}
	if err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil {
		outcome = f.afterFailure(file, err)
	}
	if err := f.cfg.Store.RecordFile(file.Message.Ref(), file.File.ID, outcome); err != nil {
		return err
	}
	switch {
	case !outcome.NextTry.IsZero():
		time.AfterFunc(time.Until(outcome.NextTry), f.Wake)
		f.cfg.Tried(Deferred)
	case len(outcome.Passages) == 0:
		f.cfg.Tried(Unread)
	default:
		f.cfg.Tried(Read)
	}
	return nil
}

func (f *Fetcher) readerFor(file storage.Attachment) attachment.Reader {
	rules := f.cfg.Rules
	reader := attachment.Reader{Documents: rules.Documents, MaxBytes: rules.MaxBytes}
	if rules.DescribeImages && file.Arrival == storage.Live && time.Since(file.Message.Time) < describeWithin {
		reader.Describer = describer{f.cfg.Memory, f.cfg.Store, keyOf(file)}
	}
	return reader
}

// afterFailure defers a file, or gives it up with a reason.
func (f *Fetcher) afterFailure(file storage.Attachment, err error) storage.FileOutcome {
	log := f.cfg.Log.With("conversation", file.Message.Conversation, "message", file.Message.ID, "file", file.File.ID, "error", err)
	switch reason, final := attachment.Explain(err); {
	case final:
		log.Debug("a file was not read")
		return storage.FileOutcome{Reason: reason}
	case errors.Is(err, memory.ErrDailyCap):
		return storage.FileOutcome{NextTry: time.Now().Add(capPause), Uncounted: true}
	case file.Attempts >= len(f.cfg.Rules.Pauses):
		log.Warn("a file was not read, and is given up", "tries", file.Attempts+1)
		return storage.FileOutcome{Reason: reason}
	}
	pause := f.cfg.Rules.Pauses[file.Attempts]
	log.Info("a file was not read, and will be tried again", "pause", pause)
	return storage.FileOutcome{NextTry: time.Now().Add(pause)}
}

var errDeleted = errors.New("the file was deleted while it was being read")

// describer sends the model no image, and no further page, of a file that has been deleted.
type describer struct {
	attachment.Describer
	store *storage.Store
	file  fileKey
}

func (d describer) DescribeImage(ctx context.Context, channel chat.ChannelID, image chat.Image) (string, error) {
	switch _, found, err := d.store.Attachment(d.file.message, d.file.file); {
	case err != nil:
		return "", err
	case !found:
		return "", errDeleted
	}
	return d.Describer.DescribeImage(ctx, channel, image)
}
