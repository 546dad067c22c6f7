package token

import (
	"log/slog"
	"slices"
	"strings"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/text/secret"
	"github.com/lorebot/lorebot/storage"
)

// RevokePasted revokes the tokens that stand in any message among some events, other than in a file.
// Masking keeps them out of the store, but the platform goes on showing them.
func RevokePasted(store *storage.Store, log *slog.Logger, events []chat.Event) error {
	var pasted []Hash
	for _, event := range events {
		if posted, ok := event.(chat.MessagePosted); ok {
			for _, token := range secret.AccessTokensIn(shownText(posted.Message)) {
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

// shownText returns a message's own words, with its forwards and previews.
func shownText(m chat.Message) string {
	if m.Details == nil {
		return m.Text
	}
	texts := []string{m.Text}
	for _, forward := range m.Details.Forwards {
		texts = append(texts, forward.Text)
	}
	for _, preview := range m.Details.Previews {
		texts = append(texts, preview.Address, preview.Title, preview.Description)
	}
	return strings.Join(texts, "\n")
}
