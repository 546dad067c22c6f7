package service

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/lorebot/lorebot/internal/agent/token"
	"github.com/lorebot/lorebot/storage"
)

// FindToken returns the MCP token with a hash if it is still good, or else [token.ErrEnded].
// It does not ask the platform about the holder: a request with [Public.Token] does.
func (s *Service) FindToken(hash token.Hash) (storage.AccessToken, error) {
	return token.Find(s.store, hash)
}

// Tokens lists the MCP tokens that are still good, oldest first.
type Tokens struct{}

// TokenInfo describes a token, and holds no secret.
type TokenInfo struct {
	ID      string    `json:"id"`
	User    string    `json:"user"` // such as "slack:U0123"
	Name    string    `json:"name"`
	Issued  time.Time `json:"issued"`
	Expires time.Time `json:"expires"`
}

func describeToken(t storage.AccessToken) TokenInfo {
	return TokenInfo{token.ID(t), string(t.Platform) + ":" + string(t.User), t.Name, t.Issued, t.Expires}
}

func (Tokens) run(_ context.Context, c call) ([]TokenInfo, error) {
	stored, err := c.store.AccessTokens()
	tokens := []TokenInfo{}
	for _, t := range slices.DeleteFunc(stored, token.HasExpired) {
		tokens = append(tokens, describeToken(t))
	}
	return tokens, err
}

// RevokeTokens ends the MCP tokens that any of its fields selects, and returns their number.
type RevokeTokens struct {
	ID   string
	User string // an id, with or without its platform
	All  bool
}

func (r RevokeTokens) run(_ context.Context, c call) (int, error) {
	return token.Revoke(c.store, c.log, "the operator revoked it", func(t storage.AccessToken) bool {
		info := describeToken(t)
		return r.All || strings.EqualFold(r.ID, info.ID) || r.User == info.User || r.User == string(t.User)
	})
}
