package storage

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"testing"

	"github.com/lorebot/lorebot/chat"
)

func accessToken(platform chat.Platform, holder chat.Author, issued int) AccessToken {
	return AccessToken{
		Hash: sha256.Sum256(fmt.Append(nil, "fiction ", issued)), Platform: platform, User: holder.ID, Name: holder.Name,
		Issued: minute(issued), Expires: minute(issued + 100),
	}
}

func sampleAccessToken() AccessToken { return accessToken(chat.Slack, ada, 43) }

func TestAnAccessTokenIsFoundByItsHashUntilItIsDeleted(t *testing.T) {
	f := newFixture(t)
	token, other := sampleAccessToken(), accessToken(chat.Slack, ben, 1)
	must(f.AddAccessToken(token, 1))
	must(f.AddAccessToken(other, 1))
	equal(t, "found", must(f.AccessToken(token.Hash)), token)

	equal(t, "deleted", must(f.DeleteAccessTokens(func(t AccessToken) bool { return t.User == ada.ID })), []AccessToken{token})
	if _, err := f.AccessToken(token.Hash); !errors.Is(err, ErrNotFound) {
		t.Errorf("after its deletion: %v", err)
	}
	equal(t, "left", must(f.AccessTokens()), []AccessToken{other})
}

func TestOneAccessTokenTooManyDeletesThatPersonsOldest(t *testing.T) {
	f := newFixture(t)
	tokens := []AccessToken{accessToken(chat.Slack, ben, 1), accessToken(chat.Discord, ada, 2), accessToken(chat.Slack, ada, 3), accessToken(chat.Slack, ada, 4)}
	for _, token := range tokens {
		equal(t, "deleted within the limit", len(must(f.AddAccessToken(token, 2))), 0)
	}
	equal(t, "deleted", must(f.AddAccessToken(sampleAccessToken(), 2)), tokens[2:3])
	equal(t, "left", must(f.AccessTokens()), []AccessToken{tokens[0], tokens[1], tokens[3], sampleAccessToken()})
}

func TestErasingAPersonDeletesTheirAccessTokens(t *testing.T) {
	f := newFixture(t)
	tokens := []AccessToken{accessToken(chat.Slack, ada, 1), accessToken(chat.Slack, ben, 2), accessToken(chat.Discord, ada, 3), accessToken(chat.Slack, ada, 5)}
	for _, token := range tokens {
		must(f.AddAccessToken(token, 2))
	}
	must(f.EraseUser(chat.Slack, ada.ID, minute(4)))
	equal(t, "left", must(f.AccessTokens()), tokens[1:])
}
