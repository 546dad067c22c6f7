package agent

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/agent/access"
	"github.com/lorebot/lorebot/internal/agent/channelinfo"
	"github.com/lorebot/lorebot/internal/agent/command"
	"github.com/lorebot/lorebot/internal/agent/confirm"
	"github.com/lorebot/lorebot/internal/agent/token"
	"github.com/lorebot/lorebot/internal/base/audience"
	"github.com/lorebot/lorebot/memory"
	"github.com/lorebot/lorebot/storage"
)

// Bot is Lorebot's behaviour, the same on every platform.
type Bot struct {
	store    *storage.Store
	memory   *memory.Memory
	options  Options
	log      *slog.Logger
	observer Observer
	access   *access.Policy

	confirmations *audience.Confirmations
	// confirmers holds a *confirm.Confirmer for each chat.Platform that is being served.
	confirmers sync.Map
	// keepers holds a *token.Keeper likewise.
	keepers sync.Map
}

// New returns a bot that does nothing until [Bot.Serve] or [Bot.Chat] is called.
func New(store *storage.Store, mem *memory.Memory, options Options) *Bot {
	options.Location = cmp.Or(options.Location, time.UTC)
	return &Bot{
		store:    store,
		memory:   mem,
		options:  options,
		log:      cmp.Or(options.Logger, slog.New(slog.DiscardHandler)),
		observer: cmp.Or[Observer](options.Observer, unobserved{}),
		access:   access.NewPolicy(options.Access, store),

		confirmations: cmp.Or(options.Confirmations, new(audience.Confirmations)),
	}
}

// Instructions returns what the operator tells the model in a channel. A private
// thread has those of its parent too.
func (b *Bot) Instructions(id chat.ChannelID) string {
	parts := []string{b.options.Instructions}
	channel, err := channelinfo.Get(b.store, id)
	var parent storage.Channel
	if err == nil && channel.Parent.ID != "" {
		parent, err = channelinfo.Get(b.store, channel.Parent)
	}
	if err != nil {
		b.log.Warn("a channel's name could not be read, so only its id selects instructions", "channel", id, "error", err)
	}
	for _, key := range slices.Sorted(maps.Keys(b.options.ChannelInstructions)) {
		if access.Names(key, channel.Channel, parent.Channel) {
			parts = append(parts, b.options.ChannelInstructions[key])
		}
	}
	return strings.TrimSpace(strings.Join(parts, "\n\n"))
}

// Confirm asks a channel's platform, if it is being served, about whatever an answer
// there would rely on and has not been confirmed since the last gap: who is in that
// channel, and which channels are public. It waits a few seconds at most. What is
// unconfirmed by then stays out of every scope.
func (b *Bot) Confirm(ctx context.Context, in chat.ChannelID) {
	b.confirm(ctx, in.Platform, in)
}

// ConfirmPublic is [Bot.Confirm] for a result that is shown in no channel.
func (b *Bot) ConfirmPublic(ctx context.Context, platform chat.Platform) {
	b.confirm(ctx, platform, chat.ChannelID{})
}

func (b *Bot) confirm(ctx context.Context, platform chat.Platform, in chat.ChannelID) {
	if confirmer, ok := b.confirmers.Load(platform); ok {
		confirmer.(*confirm.Confirmer).Confirm(ctx, in)
	}
}

// TokenScope returns what the token with a hash can read now. It fails with
// [token.ErrEnded], or with [token.ErrUnsure] if the holder's platform cannot be asked.
func (b *Bot) TokenScope(ctx context.Context, hash token.Hash) (memory.Scope, error) {
	found, err := token.Find(b.store, hash)
	if err != nil {
		return memory.Scope{}, err
	}
	keeper, ok := b.keepers.Load(found.Platform)
	if !ok {
		return memory.Scope{}, token.ErrUnsure
	}
	return keeper.(*token.Keeper).Scope(ctx, found)
}

// commandConfig returns what commands need both on a platform and in a terminal.
func (b *Bot) commandConfig() command.Config {
	return command.Config{Store: b.store, Memory: b.memory, Access: b.access, Location: b.options.Location, Log: b.log, Confirm: b.Confirm}
}
