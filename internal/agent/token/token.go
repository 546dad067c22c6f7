// Package token issues and checks the bearer tokens with which people's coding agents
// read memory.
//
// A token stands for a person, and carries no rights of its own: the platform is asked at
// each use what that person can read. Only its hash is stored. Logs and the operator's
// commands name it by its [ID].
package token

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/lorebot/lorebot/internal/text/secret"
	"github.com/lorebot/lorebot/storage"
)

// PerPerson is how many tokens one person can hold. One more ends their oldest.
const PerPerson = 5

// These errors are written for a token's holder, and tell nothing else.
var (
	// ErrEnded means that a token has expired or was revoked, or never was one.
	ErrEnded = errors.New("this token is unknown, has expired or was ended; Lorebot's connect command in Slack or Discord gives a new one")
	// ErrUnsure means that the platform could not say what the holder can read.
	ErrUnsure = errors.New("the chat platform cannot say at the moment what you may read; try again later")
)

// Rules say what tokens are good for. With the zero value, none is issued.
type Rules struct {
	// URL is where agents reach the server.
	URL      string
	Lifetime time.Duration
	// PublicOnly keeps tokens to the public ones among their holders' channels.
	PublicOnly bool
}

// Hash is what is stored in a token's place. A token is too random to be guessed, so a
// salt or a slow hash would add nothing.
type Hash = [sha256.Size]byte

// HashOf returns a token's hash.
func HashOf(token secret.String) Hash { return sha256.Sum256([]byte(token.Reveal())) }

// ID returns a short name for a token, which is no secret.
func ID(token storage.AccessToken) string { return hex.EncodeToString(token.Hash[:4]) }

// Find returns the token with a hash if it is still good, or else [ErrEnded].
func Find(store *storage.Store, hash Hash) (storage.AccessToken, error) {
	token, err := store.AccessToken(hash)
	if errors.Is(err, storage.ErrNotFound) || err == nil && HasExpired(token) {
		return storage.AccessToken{}, ErrEnded
	}
	return token, err
}

// HasExpired reports whether a token's time is up.
func HasExpired(token storage.AccessToken) bool { return !time.Now().Before(token.Expires) }

// Revoke deletes the tokens that match, logs why, and returns how many of them were still good.
func Revoke(store *storage.Store, log *slog.Logger, why string, match func(storage.AccessToken) bool) (int, error) {
	// Most calls match nothing, and a write waits for the disk.
	if all, err := store.AccessTokens(); err != nil || !slices.ContainsFunc(all, match) {
		return 0, err
	}
	deleted, err := store.DeleteAccessTokens(match)
	if err != nil {
		return 0, err
	}
	logEnded(log, why, deleted)
	return len(slices.DeleteFunc(deleted, HasExpired)), nil
}

func logEnded(log *slog.Logger, why string, tokens []storage.AccessToken) {
	for _, token := range tokens {
		log.Info("an MCP token has ended", "id", ID(token), "platform", token.Platform, "user", token.User, "why", why)
	}
}
