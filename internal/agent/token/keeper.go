package token

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/agent/person"
	"github.com/lorebot/lorebot/internal/agent/worker"
	"github.com/lorebot/lorebot/internal/text/secret"
	"github.com/lorebot/lorebot/memory"
	"github.com/lorebot/lorebot/storage"
)

// sweepEvery is how often the platform is asked whether the holders are still there.
const sweepEvery = 15 * time.Minute

// Config is what a [Keeper] needs.
type Config struct {
	Rules  Rules
	Store  *storage.Store
	People *person.Directory
	Log    *slog.Logger
	// ConfirmPublic has the platform confirm which channels are public.
	ConfirmPublic func(context.Context, chat.Platform)
}

// Keeper looks after the tokens of one platform's people. It is safe for concurrent use.
type Keeper struct {
	cfg  Config
	wake worker.Signal
}

// NewKeeper returns a keeper, which sweeps only while [Keeper.Run] runs.
func NewKeeper(cfg Config) *Keeper { return &Keeper{cfg, worker.NewSignal()} }

// Rules returns the operator's rules.
func (k *Keeper) Rules() Rules { return k.cfg.Rules }

// Issued is a new token.
type Issued struct {
	Token   secret.String
	Expires time.Time
	// EndedOldest is set if the person had as many good tokens as they may.
	EndedOldest bool
}

// Issue gives a person a token, which cannot be looked up afterwards.
func (k *Keeper) Issue(holder person.Account) (Issued, error) {
	token, now := secret.NewAccessToken(), time.Now()
	record := storage.AccessToken{
		Hash: HashOf(token), Platform: k.cfg.People.Name, User: holder.ID, Name: holder.Name,
		Issued: now, Expires: now.Add(k.cfg.Rules.Lifetime),
	}
	if err := k.deleteExpired(); err != nil { // They must not count against the limit.
		return Issued{}, err
	}
	oldest, err := k.cfg.Store.AddAccessToken(record, PerPerson)
	if err != nil {
		return Issued{}, err
	}
	k.cfg.Log.Info("issued an MCP token", "id", ID(record), "platform", record.Platform, "user", record.User, "expires", record.Expires)
	logEnded(k.cfg.Log, "its holder has too many", oldest)
	return Issued{token, record.Expires, len(oldest) > 0}, nil
}

// Scope returns what a token can read now: its holder's channels, without DMs. An agent
// passes what it reads to its own model's provider, which the others in a DM would not expect.
//
// If the holder is gone, it revokes their tokens and returns [ErrEnded]. Any other
// failure is logged, and returned as [ErrUnsure].
func (k *Keeper) Scope(ctx context.Context, token storage.AccessToken) (memory.Scope, error) {
	scope, err := k.scope(ctx, token.User)
	switch {
	case errors.Is(err, person.ErrGone):
		return memory.Scope{}, ErrEnded
	case err != nil:
		worker.Warn(ctx, k.cfg.Log, "what an MCP token may read could not be found out", err, "id", ID(token), "platform", token.Platform)
		return memory.Scope{}, ErrUnsure
	}
	return scope, nil
}

func (k *Keeper) scope(ctx context.Context, user chat.UserID) (memory.Scope, error) {
	holder, err := k.account(ctx, user)
	if err != nil {
		return memory.Scope{}, err
	}
	publicOnly := k.cfg.Rules.PublicOnly
	if publicOnly {
		k.cfg.ConfirmPublic(ctx, k.cfg.People.Name)
	}
	scope, err := k.cfg.People.Scope(ctx, holder)
	if err != nil {
		return memory.Scope{}, err
	}
	if !publicOnly {
		return scope.Narrow(func(c storage.Channel) bool { return c.Audience.Visibility != chat.Direct }), nil
	}
	// A scope calls a channel private until it is confirmed. Leaving such a one out
	// would tell the agent that nothing was decided there.
	stored, err := k.cfg.Store.Channels()
	if err != nil {
		return memory.Scope{}, err
	}
	public := scope.Narrow(isPublic)
	if slices.ContainsFunc(stored, func(c storage.Channel) bool { return isPublic(c) && scope.Contains(c.ID) && !public.Contains(c.ID) }) {
		return memory.Scope{}, errors.New("the platform has yet to confirm which channels are public")
	}
	return public, nil
}

func isPublic(channel storage.Channel) bool { return channel.Audience.Visibility == chat.Public }

// account looks a holder up, and revokes their tokens if they are gone for certain.
func (k *Keeper) account(ctx context.Context, user chat.UserID) (person.Account, error) {
	holder, err := k.cfg.People.Account(ctx, user)
	if errors.Is(err, person.ErrGone) {
		_, failure := k.revokeAll(user, "its holder has left or is shut out")
		worker.Warn(ctx, k.cfg.Log, "the MCP tokens of someone who is gone could not be deleted", failure, "user", user)
	}
	return holder, err
}

// Disconnect revokes a person's tokens at their own request, and returns how many they had.
func (k *Keeper) Disconnect(user chat.UserID) (int, error) {
	return k.revokeAll(user, "its holder disconnected")
}

func (k *Keeper) revokeAll(user chat.UserID, why string) (int, error) {
	return Revoke(k.cfg.Store, k.cfg.Log, why, func(token storage.AccessToken) bool {
		return token.Platform == k.cfg.People.Name && token.User == user
	})
}

func (k *Keeper) deleteExpired() error {
	_, err := Revoke(k.cfg.Store, k.cfg.Log, "it has expired", HasExpired)
	return err
}

// Wake asks for a sweep. It never blocks.
func (k *Keeper) Wake() { k.wake.Send() }

// Run sweeps until ctx ends, so that a token which lies unused while its holder is
// away does not work again when they return.
func (k *Keeper) Run(ctx context.Context) {
	for k.wake.Wait(ctx, sweepEvery) {
		worker.Warn(ctx, k.cfg.Log, "not every holder of an MCP token could be checked", k.sweep(ctx), "platform", k.cfg.People.Name)
	}
}

// sweep deletes the tokens that have expired, and those of people who are gone. Someone
// of whom the platform cannot say keeps theirs.
func (k *Keeper) sweep(ctx context.Context) error {
	if err := k.deleteExpired(); err != nil {
		return err
	}
	tokens, failure := k.cfg.Store.AccessTokens()
	asked := map[chat.UserID]bool{}
	for _, token := range tokens {
		if token.Platform != k.cfg.People.Name || asked[token.User] {
			continue
		}
		asked[token.User] = true
		if _, err := k.account(ctx, token.User); err != nil && !errors.Is(err, person.ErrGone) {
			failure = err
		}
	}
	return failure
}
