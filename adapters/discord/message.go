package discord

import (
	"context"
	"slices"
	"time"

	"github.com/lorebot/lorebot/chat"
)

// read turns a message into Lorebot's form. It reports false for a notice, and
// for a message that shows nothing.
func (a *Adapter) read(ctx context.Context, p place, botID string, m message) (chat.MessagePosted, bool) {
	spoken := []int{ordinaryMessage, replyMessage, commandOutput, contextMenuOutput}
	if !slices.Contains(spoken, m.Type) || m.Flags&(flagEphemeral|flagLoading) != 0 {
		return chat.MessagePosted{}, false
	}
	said := m.header(p, botID)
	reader := a.textReader(p)
	if said.Author.Role == chat.Person {
		reader.botID = botID
	}
	a.fetchTextFiles(ctx, m.Attachments)
	said.Text = reader.read(m.body, said.Author.Role)
	said.Addressed = said.Author.Role == chat.Person &&
		(p.Type.isDirect() || reader.mentionsBot(m.Content) || m.replyTo() != "" && m.Quoted.Author.ID == botID)

	posted := chat.MessagePosted{Message: said}
	if said.Addressed {
		posted.AnswerIn = p.conversation()
	}
	return posted, said.Text != "" || said.Addressed
}

// header returns all of a message but its text.
func (m message) header(p place, botID string) chat.Message {
	author := chat.Author{ID: chat.UserID(m.Author.ID), Name: m.Author.name()}
	switch {
	case m.Author.ID == botID:
		author.Role = chat.Self
	case m.Author.Bot, m.WebhookID != "":
		author.Role = chat.Bot
	}
	return chat.Message{
		Conversation: p.conversationOf(m.ID),
		ID:           chat.MessageID(m.ID),
		Author:       author,
		Time:         m.Time.UTC().Truncate(time.Millisecond),
		Edited:       m.Edited.UTC().Truncate(time.Millisecond),
		ReplyTo:      chat.MessageID(m.replyTo()),
	}
}

func (a *Adapter) textReader(p place) textReader {
	return textReader{roles: p.guild.Roles, channelName: func(id string) string { return a.channelName(p, id) }}
}

// channelName returns the name of a mentioned channel, if everyone who reads
// here is shown it.
func (a *Adapter) channelName(here place, id string) string {
	if id == here.ID {
		return here.Name
	}
	ch, _ := a.cache.channel(id)
	parent, _ := a.cache.channel(ch.ParentID)
	there := place{channel: ch, parent: parent, guild: here.guild}
	if ch.GuildID != here.GuildID || there.home().visibility() != chat.Public {
		return ""
	}
	return ch.Name
}
