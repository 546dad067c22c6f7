package recall

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/lorebot/lorebot/memory/internal/messages"
	"github.com/lorebot/lorebot/memory/internal/modelcall"
	"github.com/lorebot/lorebot/memory/internal/scope"
	"github.com/lorebot/lorebot/memory/internal/teamtime"
	"github.com/lorebot/lorebot/memory/internal/transcript"
	"github.com/lorebot/lorebot/storage"
)

const (
	embedBatch = 64
	// A question waits for its vector for embedPatience. After a failure none is
	// asked for during embedRest, so that an outage slows one answer, not all.
	embedPatience = 2 * time.Second
	embedRest     = time.Minute
)

// Vectors matches messages by meaning. A nil one has nothing to do, and finds nothing.
type Vectors struct {
	store    *storage.Store
	embedder modelcall.Embedder
	meter    *modelcall.Meter
	clock    teamtime.Clock
	log      *slog.Logger

	updating  *semaphore.Weighted       // one Update at a time
	restUntil atomic.Pointer[time.Time] // until when questions do without the embedder
}

// NewVectors returns the vectors of a store, or nil if there is no embedder.
func NewVectors(store *storage.Store, embedder modelcall.Embedder, meter *modelcall.Meter, clock teamtime.Clock, log *slog.Logger) *Vectors {
	if embedder == nil {
		return nil
	}
	return &Vectors{store: store, embedder: embedder, meter: meter, clock: clock, log: log, updating: semaphore.NewWeighted(1)}
}

// Update gives a vector to each message that has none, and returns how many it gave.
// It keeps its place in the store, so what was done before a failure is not done again.
func (v *Vectors) Update(ctx context.Context) (int, error) {
	if v == nil {
		return 0, nil
	}
	if err := v.updating.Acquire(ctx, 1); err != nil {
		return 0, err
	}
	defer v.updating.Release(1)
	model := v.embedder.Name()
	for done := 0; ; {
		batch, err := v.store.Unembedded(model, embedBatch)
		if err != nil || len(batch) == 0 {
			return done, err
		}
		wanted, err := v.worthEmbedding(batch)
		if err != nil {
			return done, err
		}
		vectors, err := v.embedMessages(ctx, wanted)
		if err != nil {
			return done, fmt.Errorf("embed messages: %w", err)
		}
		if err := v.store.AddVectors(model, batch[len(batch)-1].Seq, vectors); err != nil {
			return done, err
		}
		done += len(vectors)
	}
}

// worthEmbedding leaves out Lorebot's own messages, those with nothing to search
// for, and those of channels that it was removed from.
func (v *Vectors) worthEmbedding(batch []storage.Message) ([]storage.Message, error) {
	joined, err := scope.Resolver{Store: v.store}.Where(func(c storage.Channel) bool { return c.Left.IsZero() })
	var wanted []storage.Message
	for _, message := range batch {
		if !messages.IsOwn(message) && joined.Contains(message.Conversation.Channel) && len(v.store.Terms(transcript.Head(messages.Content(message)))) > 0 {
			wanted = append(wanted, message)
		}
	}
	return wanted, err
}

// embedMessages halves a batch that the model refuses, and passes over a message
// that it refuses alone, which would otherwise hold up all behind it.
func (v *Vectors) embedMessages(ctx context.Context, batch []storage.Message) ([]storage.Vector, error) {
	if len(batch) == 0 {
		return nil, ctx.Err()
	}
	texts := make([]string, len(batch))
	for i, message := range batch {
		texts[i] = transcript.PlainName(cmp.Or(message.Part.Name, message.Author.Name)) + ": " + transcript.Head(messages.Content(message))
	}
	values, err := v.meter.Embed(ctx, v.embedder, storage.Embedding, texts)
	if errors.Is(err, modelcall.ErrRequestRefused) || errors.Is(err, modelcall.ErrPromptTooLong) {
		if len(batch) == 1 {
			v.log.Warn("the embedding model refused a message, which only its words will find", "conversation", batch[0].Conversation.String())
			return nil, nil
		}
		first, err := v.embedMessages(ctx, batch[:len(batch)/2])
		if err != nil {
			return nil, err
		}
		second, err := v.embedMessages(ctx, batch[len(batch)/2:])
		return append(first, second...), err
	}
	vectors := make([]storage.Vector, len(values))
	for i := range values {
		vectors[i] = storage.Vector{Seq: batch[i].Seq, Values: values[i]}
	}
	return vectors, err
}

// similar returns the messages closest in meaning to a text, best first. It returns
// none while the embedder is failing or slow.
func (f Finder) similar(ctx context.Context, text string, q storage.Query) ([]storage.Hit, error) {
	if f.Vectors == nil {
		return nil, nil
	}
	vector := f.vectorOf(ctx, text)
	if vector == nil {
		return nil, ctx.Err()
	}
	return f.Store.Nearest(f.Vectors.embedder.Name(), vector, q)
}

// queryVectors holds the vectors of the texts that were searched for.
type queryVectors struct {
	mu     sync.Mutex // held while a text is embedded, so that another search for it waits
	byText map[string][]float32
}

// vectorOf is [Vectors.embedQuery], done once for each text if the finder keeps vectors.
func (f Finder) vectorOf(ctx context.Context, text string) []float32 {
	if f.embedded == nil {
		return f.Vectors.embedQuery(ctx, text)
	}
	f.embedded.mu.Lock()
	defer f.embedded.mu.Unlock()
	if _, known := f.embedded.byText[text]; !known {
		f.embedded.byText[text] = f.Vectors.embedQuery(ctx, text)
	}
	return f.embedded.byText[text]
}

// embedQuery returns the vector of a text, or nil if the embedder is failing or slow.
func (v *Vectors) embedQuery(ctx context.Context, text string) []float32 {
	if until := v.restUntil.Load(); until != nil && v.clock.Now().Before(*until) {
		return nil
	}
	patient, cancel := context.WithTimeout(ctx, embedPatience)
	defer cancel()
	vectors, err := v.meter.Embed(patient, v.embedder, storage.Answering, []string{transcript.Head(text)})
	if ctx.Err() != nil {
		return nil
	}
	if err != nil {
		v.restUntil.Store(new(v.clock.Now().Add(embedRest)))
		v.log.Warn("the embedding model is not answering, so search goes by words alone for a minute", "error", err)
		return nil
	}
	return vectors[0]
}
