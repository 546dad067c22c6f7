package token

import (
	"log/slog"
	"slices"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/text/secret"
	"github.com/lorebot/lorebot/storage"
)

// RevokePasted revokes the tokens that stand in the text of any message among some events.
// Masking keeps them out of the store, but the platform goes on showing them.
func RevokePasted(store *storage.Store, log *slog.Logger, events []chat.Event) error {
	var pasted []Hash
	for _, event := range events {
		if posted, ok := event.(chat.MessagePosted); ok {
			for _, token := range secret.AccessTokensIn(posted.Message.Text) {
				pasted = append(pasted, HashOf(token))
			}
		}
	}
	if len(pasted) == 0 {
		return nil
	}
	_, err := Revoke(store, log, "it was pasted into chat", func(token storage.AccessToken) bool { return slices.Contains(pasted, token.Hash) })
	return err
}
