package discord

import (
	"context"
	"fmt"
	"net/http"

	"github.com/bwmarrin/discordgo"

	"github.com/lorebot/lorebot/chat"
)

// OpenDM returns Lorebot's DM with a person. Discord opens one even with someone who takes
// no DMs: it is then a post there that fails with [chat.ErrNoAccess].
func (a *Adapter) OpenDM(ctx context.Context, person chat.UserID) (chat.ConversationID, error) {
	if id, ok := a.unlisted.dmWith(string(person)); ok {
		return channelID(id).Main(), nil
	}
	if !isSnowflake(string(person)) {
		return chat.ConversationID{}, fmt.Errorf("open a DM with %s: %w", person, chat.ErrNoAccess)
	}
	var dm channel
	err := a.rest.do(ctx, request{method: http.MethodPost, path: "/users/@me/channels", body: map[string]chat.UserID{"recipient_id": person}}, &dm)
	if hasCode(err, discordgo.ErrCodeUnknownUser, discordgo.ErrCodeInvalidRecipients) {
		err = fmt.Errorf("%w: %w", chat.ErrNoAccess, err)
	}
	if err != nil {
		return chat.ConversationID{}, err
	}
	a.unlisted.put(dm)
	return channelID(dm.ID).Main(), nil
}

// isClosedDM reports whether err says that a person takes no DMs from the bot.
func isClosedDM(err error) bool {
	return hasCode(err, discordgo.ErrCodeCannotSendMessagesToThisUser, codeNoMutualGuild)
}
