package memory

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/tokens"
	"github.com/lorebot/lorebot/storage"
)

const (
	embedBatch = 64
	// A question waits for its vector for embedPatience. After a failure none is
	// asked for during embedRest, so that an outage slows one answer, not all.
	embedPatience = 2 * time.Second
	embedRest     = time.Minute
)

// Embed gives a vector to each message that has none from [Options.Embedder], and
// returns how many it gave. It keeps its place in the store, so what was done
// before a failure, [ErrDailyCap] included, is not done again.
func (m *Memory) Embed(ctx context.Context) (int, error) {
	if m.options.Embedder == nil {
		return 0, nil
	}
	if err := m.embedding.Acquire(ctx, 1); err != nil {
		return 0, err
	}
	defer m.embedding.Release(1)
	model := m.options.Embedder.Name()
	for done := 0; ; {
		batch, err := m.store.Unembedded(model, embedBatch)
		if err != nil || len(batch) == 0 {
			return done, err
		}
		wanted, err := m.worthEmbedding(batch)
		if err != nil {
			return done, err
		}
		vectors, err := m.embedMessages(ctx, wanted)
		if err != nil {
			return done, fmt.Errorf("embed messages: %w", err)
		}
		if err := m.store.AddVectors(model, batch[len(batch)-1].Seq, vectors); err != nil {
			return done, err
		}
		done += len(vectors)
	}
}

// worthEmbedding leaves out Lorebot's own messages, those with nothing to search
// for, and those of channels that it was removed from.
func (m *Memory) worthEmbedding(messages []storage.Message) ([]storage.Message, error) {
	joined, err := m.scopeOf(func(c storage.Channel) bool { return c.Left.IsZero() })
	var wanted []storage.Message
	for _, message := range messages {
		if !isOwn(message) && joined.Contains(message.Conversation.Channel) && len(m.store.Terms(excerptHead(message.Text))) > 0 {
			wanted = append(wanted, message)
		}
	}
	return wanted, err
}

// embedMessages halves a batch that the model refuses, and passes over a message
// that it refuses alone, which would otherwise hold up all behind it.
func (m *Memory) embedMessages(ctx context.Context, messages []storage.Message) ([]storage.Vector, error) {
	if len(messages) == 0 {
		return nil, ctx.Err()
	}
	texts := make([]string, len(messages))
	for i, message := range messages {
		texts[i] = plainName(message.Author.Name) + ": " + excerptHead(message.Text)
	}
	values, err := m.embed(ctx, storage.Embedding, texts)
	if errors.Is(err, ErrRequestRefused) || errors.Is(err, ErrPromptTooLong) {
		if len(messages) == 1 {
			m.log.Warn("the embedding model refused a message, which only its words will find", "conversation", messages[0].Conversation.String())
			return nil, nil
		}
		first, err := m.embedMessages(ctx, messages[:len(messages)/2])
		if err != nil {
			return nil, err
		}
		second, err := m.embedMessages(ctx, messages[len(messages)/2:])
		return append(first, second...), err
	}
	vectors := make([]storage.Vector, len(values))
	for i := range values {
		vectors[i] = storage.Vector{Seq: messages[i].Seq, Values: values[i]}
	}
	return vectors, err
}

// embed makes one call, within the part of the daily cap that a purpose may spend.
func (m *Memory) embed(ctx context.Context, purpose storage.Purpose, texts []string) ([][]float32, error) {
	size := 0
	for _, text := range texts {
		size += tokens.Count(text)
	}
	release, err := m.reserve(purpose, size)
	if err != nil {
		return nil, err
	}
	defer release()
	vectors, cost, err := m.options.Embedder.Embed(ctx, texts)
	if err == nil && len(vectors) != len(texts) {
		err = fmt.Errorf("the embedder gave %d vectors for %d texts", len(vectors), len(texts))
	}
	if err != nil {
		m.meter.failed.Add(1)
		return nil, err
	}
	m.spend(chat.ChannelID{}, storage.Embedding, storage.Usage{Calls: 1, PromptTokens: cmp.Or(cost, size)})
	return vectors, nil
}

// nearest returns the messages closest in meaning to a text, best first. It
// returns none while the embedder is off, failing or slow.
func (m *Memory) nearest(ctx context.Context, text string, q storage.Query) ([]storage.Hit, error) {
	if resting := m.embedderRests.Load(); m.options.Embedder == nil || resting != nil && m.now().Before(*resting) {
		return nil, nil
	}
	patient, cancel := context.WithTimeout(ctx, embedPatience)
	defer cancel()
	vectors, err := m.embed(patient, storage.Answering, []string{excerptHead(text)})
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil {
		m.embedderRests.Store(new(m.now().Add(embedRest)))
		m.log.Warn("the embedding model is not answering, so search goes by words alone for a minute", "error", err)
		return nil, nil
	}
	return m.store.Nearest(m.options.Embedder.Name(), vectors[0], q)
}
