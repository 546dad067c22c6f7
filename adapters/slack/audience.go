package slack

import (
	"context"
	"fmt"

	"github.com/slack-go/slack"

	"github.com/lorebot/lorebot/chat"
)

// Describe returns a channel as it is now, whether or not Lorebot is in it. A
// refusal is [chat.ErrNoAccess].
func (a *Adapter) Describe(ctx context.Context, channel chat.ChannelID) (chat.Channel, error) {
	described, err := a.describe(ctx, channel.ID)
	return described.Channel, inChannel("describe", channel.ID, err)
}

// ListPublic describes all of the workspace's public channels as they are now, in
// a call for each thousand, without checking who is in them.
func (a *Adapter) ListPublic(ctx context.Context) ([]chat.ChannelDescribed, error) {
	channels, err := a.describeList(ctx, a.directory.listPublic)
	if err != nil {
		return nil, fmt.Errorf("list Slack's public channels: %w", err)
	}
	return channels, nil
}

func (a *Adapter) describeList(ctx context.Context, list func(context.Context) ([]slack.Channel, error)) ([]chat.ChannelDescribed, error) {
	self, err := a.directory.identity(ctx)
	if err != nil {
		return nil, err
	}
	listed, err := list(ctx)
	channels := make([]chat.ChannelDescribed, len(listed))
	for i := range listed {
		channels[i] = chat.ChannelDescribed{Channel: self.channel(&listed[i]), MembersUnchecked: !isShared(&listed[i])}
	}
	return channels, err
}

// describe returns as much as it found out, even with an error. What is missing
// has its safe value.
func (a *Adapter) describe(ctx context.Context, id string) (chat.ChannelDescribed, error) {
	return a.describeBy(ctx, id, a.directory.fetchChannel)
}

// channelLookUp is one of the directory's ways to find a channel.
type channelLookUp func(ctx context.Context, id string) (*slack.Channel, error)

func (a *Adapter) describeBy(ctx context.Context, id string, lookUp channelLookUp) (out chat.ChannelDescribed, err error) {
	self, err := a.directory.identity(ctx)
	out.Channel = self.unknownChannel(id)
	if err != nil {
		return out, err
	}
	info, err := lookUp(ctx, id)
	if err != nil {
		return out, err
	}
	out.Channel = self.channel(info)
	out.Channel.Audience.MembersOnly, err = a.membersOnly(ctx, info, self.team)
	out.MembersUnchecked = err != nil
	return out, err
}

// unknownChannel is what can be said of a channel without asking Slack.
func (i identity) unknownChannel(id string) chat.Channel {
	return chat.Channel{ID: channelID(id), Workspace: chat.WorkspaceID(i.team), Links: permalinks(i.url, id)}
}

// channel is what can be said of a channel without knowing who is in it.
func (i identity) channel(info *slack.Channel) chat.Channel {
	out := i.unknownChannel(info.ID)
	out.Name = info.Name
	switch {
	case info.IsIM || info.IsMpIM:
		out.Audience.Visibility = chat.Direct
	case info.IsPrivate:
		out.Audience.Visibility = chat.Private
	default:
		out.Audience.Visibility = chat.Public
	}
	return out
}

// isShared reports whether another workspace's people can read a channel without joining it.
func isShared(info *slack.Channel) bool {
	return info.IsExtShared || info.IsPendingExtShared || !info.IsIM && (info.IsShared || info.IsOrgShared)
}

func (a *Adapter) membersOnly(ctx context.Context, info *slack.Channel, team string) (bool, error) {
	if isShared(info) {
		return false, nil
	}
	members := []string{info.User}
	if !info.IsIM {
		var err error
		members, err = fetchAll(ctx, a.api, func(cursor string) ([]string, string, error) {
			return a.api.GetUsersInConversationContext(ctx, &slack.GetUsersInConversationParameters{
				ChannelID: info.ID, Cursor: cursor, Limit: listPage,
			})
		})
		if err != nil {
			return false, err
		}
	}
	const fewMembers = 10 // more are quicker to find in the list of all users
	if len(members) > fewMembers {
		_ = a.directory.loadUsers(ctx) // without it, they are looked up one by one
	}
	for _, id := range members {
		if member, err := a.directory.user(ctx, id); err != nil || member.isOutsider(team) {
			return false, err
		}
	}
	return len(members) > 0, nil // an empty reply shows nothing
}

// Access says which of the channels a person can read: those that they are in
// and, for a full member, the public ones. A deactivated account reads none.
// Admin covers owners too.
func (a *Adapter) Access(ctx context.Context, person chat.UserID, _ chat.ChannelID, channels []chat.ChannelID) (chat.Access, error) {
	access, err := a.access(ctx, string(person), channels)
	if err != nil {
		return chat.Access{}, fmt.Errorf("find what Slack user %s can read: %w", person, err)
	}
	return access, nil
}

func (a *Adapter) access(ctx context.Context, id string, channels []chat.ChannelID) (access chat.Access, err error) {
	self, err := a.directory.identity(ctx)
	if err != nil {
		return access, err
	}
	account, err := a.api.userInfo(ctx, id)
	if err != nil || account.Deleted {
		return access, err
	}
	// An outsider can be an admin too, of their own workspace.
	full := fromSDK(account).isFullMember(self.team)
	access.Admin = full && (account.IsAdmin || account.IsOwner)
	if len(channels) == 0 {
		return access, nil
	}
	memberships, err := a.directory.memberships(ctx, id)
	if err != nil {
		return access, err
	}
	joined := idSet(memberships)
	var public map[string]bool
	if full {
		if public, err = a.directory.publicChannels(ctx); err != nil {
			return access, err
		}
	}
	for _, channel := range channels {
		if channel.Platform == chat.Slack && (joined[channel.ID] || public[channel.ID]) {
			access.Readable = append(access.Readable, channel)
		}
	}
	return access, nil
}
