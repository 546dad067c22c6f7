package slack

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/slack-go/slack"

	"github.com/lorebot/lorebot/chat"
)

var errCannotStartDM = errors.New("the app lacks the scope im:write; " + scopesRemedy)

// Account returns a person as they are now. The error is [chat.ErrNoAccess] only if
// Slack says that the account is deactivated, is a bot's, or does not exist.
func (a *Adapter) Account(ctx context.Context, person chat.UserID) (chat.Account, error) {
	id := string(person)
	found, err := a.api.userInfo(ctx, id)
	if refused(err, "user_not_found") || err == nil && (found.Deleted || !fromSDK(found).isPerson()) {
		err = chat.ErrNoAccess
	}
	if err != nil {
		return chat.Account{}, fmt.Errorf("look up Slack user %s: %w", id, err)
	}
	return chat.Account{Author: chat.Author{ID: person, Name: cmp.Or(fromSDK(found).name(), id)}, Zone: found.TZ}, nil
}

// OpenDM returns Lorebot's DM with a person, which it starts if there is none. An app
// without the scope im:write finds only a DM that exists. A refusal is [chat.ErrNoAccess].
func (a *Adapter) OpenDM(ctx context.Context, person chat.UserID) (chat.ConversationID, error) {
	id, err := a.directory.dm(ctx, string(person))
	if errors.Is(err, errCannotStartDM) || refusedChannel(err) {
		err = fmt.Errorf("%w (%w)", chat.ErrNoAccess, err)
	}
	if err != nil {
		return chat.ConversationID{}, fmt.Errorf("open a DM with Slack user %s: %w", person, err)
	}
	return channelID(id).Main(), nil
}

// dm returns the id of Lorebot's DM with a user. That never changes, so it is cached.
func (d *directory) dm(ctx context.Context, user string) (string, error) {
	if id := d.cachedDM(user); id != "" {
		return id, nil
	}
	opened, err := fetch(ctx, d.api, func() (*slack.Channel, error) {
		channel, _, _, err := d.api.OpenConversationContext(ctx, &slack.OpenConversationParameters{Users: []string{user}, ReturnIM: true})
		return channel, err
	})
	switch {
	case refused(err, "missing_scope"):
		return d.existingDM(ctx, user)
	case err != nil:
		return "", err
	case opened == nil || !opened.IsIM || opened.User != user:
		return "", errors.New("the conversation that Slack opened is not with that user alone")
	}
	d.learnDM(opened)
	return opened.ID, nil
}

// existingDM finds a user's DM in the list of all of Lorebot's, which needs only im:read.
func (d *directory) existingDM(ctx context.Context, user string) (string, error) {
	dms, err := d.conversations(ctx, "", "im")
	if err != nil {
		return "", err
	}
	for i := range dms {
		d.learnDM(&dms[i])
	}
	if id := d.cachedDM(user); id != "" {
		return id, nil
	}
	return "", errCannotStartDM
}

func (d *directory) cachedDM(user string) string {
	defer d.lock()()
	return d.dms[user]
}

func (d *directory) learnDM(dm *slack.Channel) {
	defer d.lock()()
	d.dms[dm.User] = dm.ID
}
