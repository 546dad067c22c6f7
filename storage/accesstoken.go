package storage

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/storage/internal/kv"
)

// AccessToken is what is kept of a bearer token with which a program reads as one person.
// The token itself is never stored. It is stored by field name, so fields may be added but not renamed.
type AccessToken struct {
	Hash            [sha256.Size]byte
	Platform        chat.Platform
	User            chat.UserID
	Name            string // the person's, when it was issued
	Issued, Expires time.Time
}

func accessTokenKey(hash [sha256.Size]byte) key { return kv.NewKey().Bytes(hash[:]) }

// AddAccessToken stores a token. If its holder then has more than most, it deletes their
// oldest others, and returns those.
func (s *Store) AddAccessToken(token AccessToken, most int) (deleted []AccessToken, err error) {
	err = s.write(func(t *txn) {
		own := slices.DeleteFunc(t.accessTokens(), func(other AccessToken) bool {
			return other.Platform != token.Platform || other.User != token.User
		})
		deleted = own[:max(len(own)-max(most-1, 0), 0)]
		for _, oldest := range deleted {
			t.in(accessTokensBucket).Delete(accessTokenKey(oldest.Hash))
		}
		kv.Save(t.in(accessTokensBucket), accessTokenKey(token.Hash), token)
	})
	return deleted, err
}

// AccessToken returns the token with a hash, even if it has expired, or [ErrNotFound].
func (s *Store) AccessToken(hash [sha256.Size]byte) (AccessToken, error) {
	token, err := read(s, func(t *txn) AccessToken {
		token, _ := kv.Load[AccessToken](t.in(accessTokensBucket), accessTokenKey(hash))
		return token
	})
	if err == nil && token.User == "" {
		err = fmt.Errorf("access token: %w", ErrNotFound)
	}
	return token, err
}

// AccessTokens returns all the tokens, oldest first.
func (s *Store) AccessTokens() ([]AccessToken, error) { return read(s, (*txn).accessTokens) }

// DeleteAccessTokens deletes the tokens that match, and returns them. The function must not call the store.
func (s *Store) DeleteAccessTokens(match func(AccessToken) bool) (deleted []AccessToken, err error) {
	err = s.write(func(t *txn) { deleted = t.deleteAccessTokens(match) })
	return deleted, err
}

func (t *txn) accessTokens() (tokens []AccessToken) {
	for k, value := range t.in(accessTokensBucket).Scan(nil) {
		tokens = append(tokens, kv.Decode[AccessToken](t.in(accessTokensBucket), k, value))
	}
	slices.SortStableFunc(tokens, func(a, b AccessToken) int { return a.Issued.Compare(b.Issued) })
	return tokens
}

func (t *txn) deleteAccessTokens(match func(AccessToken) bool) (deleted []AccessToken) {
	for _, token := range t.accessTokens() {
		if match(token) {
			t.in(accessTokensBucket).Delete(accessTokenKey(token.Hash))
			deleted = append(deleted, token)
		}
	}
	return deleted
}

// eraseAccessTokens deletes the tokens that a person was given up to a time.
func (t *txn) eraseAccessTokens(id personID, upTo time.Time) {
	t.deleteAccessTokens(func(token AccessToken) bool {
		return personID{token.Platform, token.User} == id && !token.Issued.After(upTo)
	})
}
