package discord

import (
	"cmp"
	"sync/atomic"
	"time"

	"github.com/lorebot/lorebot/chat"
)

// This file and wire_message.go hold the parts of Discord's JSON that Lorebot reads.

type channelType int

const (
	textChannel   channelType = 0
	dmChannel     channelType = 1
	voiceChannel  channelType = 2
	groupDM       channelType = 3
	category      channelType = 4
	newsChannel   channelType = 5
	newsThread    channelType = 10
	publicThread  channelType = 11
	privateThread channelType = 12
	stageChannel  channelType = 13
	forumChannel  channelType = 15
	mediaChannel  channelType = 16
)

func (t channelType) isDirect() bool       { return t == dmChannel || t == groupDM }
func (t channelType) isPublicThread() bool { return t == newsThread || t == publicThread }
func (t channelType) isThread() bool       { return t.isPublicThread() || t == privateThread }
func (t channelType) isForum() bool        { return t == forumChannel || t == mediaChannel }
func (t channelType) isVoice() bool        { return t == voiceChannel || t == stageChannel }
func (t channelType) hasThreads() bool     { return t == textChannel || t == newsChannel || t.isForum() }

type channel struct {
	ID            string      `json:"id"`
	Type          channelType `json:"type"`
	GuildID       string      `json:"guild_id"`
	ParentID      string      `json:"parent_id"`
	OwnerID       string      `json:"owner_id"` // who started a thread
	Name          string      `json:"name"`
	NSFW          bool        `json:"nsfw"`
	Flags         int         `json:"flags"`
	Overwrites    []overwrite `json:"permission_overwrites"`
	Recipients    []user      `json:"recipients"`
	LastMessageID string      `json:"last_message_id"`
	Thread        struct {
		Archived   bool      `json:"archived"`
		ArchivedAt time.Time `json:"archive_timestamp"`
		CreatedAt  time.Time `json:"create_timestamp"`
	} `json:"thread_metadata"`
}

// hidden reports whether the channel's name and overwrites are placeholders,
// as they are when the bot cannot see it.
func (c channel) hidden() bool { return c.Flags&(1<<17) != 0 }

type threadList struct {
	GuildID string    `json:"guild_id"`
	Threads []channel `json:"threads"`
	HasMore bool      `json:"has_more"`
}

type overwrite struct {
	ID    string      `json:"id"`
	Allow permissions `json:"allow,string"`
	Deny  permissions `json:"deny,string"`
}

type guild struct {
	ID      string `json:"id"`
	OwnerID string `json:"owner_id"`
	Roles   []role `json:"roles"`

	// These are set only for a guild from the gateway.
	botRoles []string
	activity *atomic.Pointer[activity]
}

type role struct {
	ID          string      `json:"id"`
	Name        string      `json:"name"`
	Permissions permissions `json:"permissions,string"`
	Tags        struct {
		BotID string `json:"bot_id"`
	} `json:"tags"`
}

type user struct {
	ID         string  `json:"id"`
	Username   string  `json:"username"`
	GlobalName string  `json:"global_name"`
	Bot        bool    `json:"bot"`
	Member     *member `json:"member"` // on a mention from the gateway
}

func (u user) name() string {
	if u.Member != nil && u.Member.Nick != "" {
		return u.Member.Nick
	}
	return cmp.Or(u.GlobalName, u.Username)
}

func (u user) author() chat.Author { return chat.Author{ID: chat.UserID(u.ID), Name: u.name()} }

type member struct {
	User  user     `json:"user"`
	Nick  string   `json:"nick"`
	Roles []string `json:"roles"`
}
