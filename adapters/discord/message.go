package discord

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/lorebot/lorebot/chat"
)

// extraLookUpTimeout bounds a request for what a message can be recorded without.
// Other events wait meanwhile.
const extraLookUpTimeout = 3 * time.Second

// read turns a spoken message into Lorebot's form. It fails with errUnreadable
// if the message shows nothing that can be kept.
func (v view) read(ctx context.Context, p place, botID string, m message) (chat.MessagePosted, error) {
	if m.Author.ID == "" || m.isBlank() {
		return chat.MessagePosted{}, errBlank
	}
	if len(m.Forwards) == 1 {
		m.Forwards = []forward{{Message: m.Forwards[0].Message, author: v.authorOfForward(ctx, p, m)}}
	}
	said := m.header(p, botID)
	reader := v.textReader(p)
	if said.Author.Role == chat.Person {
		reader.botID = botID
		repliesToBot := m.Type == replyMessage && m.Quoted != nil && m.Quoted.Author.ID == botID
		said.Addressed = m.Type != pollResult && (p.Type.isDirect() || reader.mentionsBot(m.Content) || repliesToBot)
	} else if v.adapter.isRelayed(ctx, p, m) {
		// They are not answered: nothing shows that they may read what an answer draws on.
		said.Author.Role, m = chat.Person, m.asRelayed()
	}
	said.Text, said.Details = reader.read(m)

	posted := chat.MessagePosted{Message: said}
	switch {
	case said.Addressed:
		posted.AnswerIn = p.conversation()
	case said.Text == "" && said.Details == nil:
		return chat.MessagePosted{}, fmt.Errorf("%w: it shows no text and no file", errUnreadable)
	}
	return posted, nil
}

// header returns all of a message but what it shows.
func (m message) header(p place, botID string) chat.Message {
	author := chat.Author{ID: chat.UserID(m.Author.ID), Name: m.Author.name()}
	switch {
	case m.Author.ID == botID:
		author.Role = chat.Self
	case m.isFromWebhook():
		author = chat.Author{ID: chat.UserID(m.WebhookID).Relayed(m.Author.Username), Name: m.Author.Username, Role: chat.Bot}
	case m.isByApp():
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

// readTarget returns the message that m replies to, or that m's thread is under,
// which may be from before Lorebot joined. It leaves out Lorebot's own, and one that
// asks for an answer: stored this way, a mention that catch-up has yet to find would get none.
func (v view) readTarget(ctx context.Context, p place, botID string, m message) (chat.MessagePosted, bool) {
	if m.Quoted == nil || !m.Quoted.isSpoken() || m.Quoted.Author.ID == botID {
		return chat.MessagePosted{}, false
	}
	target := *m.Quoted
	isHere := m.replyTo() == target.ID && target.ChannelID == p.ID
	isStarter := target.ID == p.ID && p.Type.isPublicThread()
	// A quoted reply comes without its own target, but mentions whom it notified.
	repliesToBot := target.Type == replyMessage && slices.ContainsFunc(target.Mentions, func(u user) bool { return u.ID == botID })
	if !isHere && !isStarter || repliesToBot {
		return chat.MessagePosted{}, false
	}
	ctx, cancel := context.WithTimeout(ctx, extraLookUpTimeout)
	defer cancel()
	v.addNicknames(ctx, p, &target)
	posted, err := v.read(ctx, p, botID, target)
	return posted, err == nil && !posted.Message.Addressed
}

// authorOfForward returns who wrote what m forwards, if everyone who reads here could look that up.
func (v view) authorOfForward(ctx context.Context, here place, m message) chat.Author {
	if _, shown := v.openChannel(here, m.Reference.ChannelID); !shown || m.Reference.MessageID == "" {
		return chat.Author{}
	}
	ctx, cancel := context.WithTimeout(ctx, extraLookUpTimeout)
	defer cancel()
	original, err := v.adapter.fetchMessage(ctx, m.Reference.ChannelID, m.Reference.MessageID)
	if err != nil || len(original.Forwards) > 0 { // Whoever forwarded it before did not write it either.
		return chat.Author{}
	}
	original.Mentions = nil
	v.addNicknames(ctx, here, &original)
	return original.header(here, "").Author
}

// addNicknames gives the people in a message from REST, or a quoted one, the names that the gateway would.
func (v view) addNicknames(ctx context.Context, p place, m *message) {
	if p.GuildID == "" {
		return
	}
	if !m.isFromWebhook() {
		v.addNickname(ctx, p.GuildID, &m.Author)
	}
	m.Mentions = slices.Clone(m.Mentions)
	for i := range m.Mentions {
		v.addNickname(ctx, p.GuildID, &m.Mentions[i])
	}
}

// titleOf returns the title of a public thread. A message of it may save looking up who started it.
func (v view) titleOf(ctx context.Context, p place, botID string, m message) chat.ThreadTitled {
	title := chat.ThreadTitled{Thread: p.conversation(), Title: p.Name, Time: p.Thread.CreatedAt.UTC().Truncate(time.Millisecond)}
	if title.Time.IsZero() { // Threads from before 2022 do not say.
		title.Time = idTime(p.ID)
	}
	if p.OwnerID == "" {
		return title
	}
	if m.Author.ID != p.OwnerID || m.isFromWebhook() && m.ID != p.ID { // A later message may be by another of its names.
		ctx, cancel := context.WithTimeout(ctx, extraLookUpTimeout)
		defer cancel()
		m = message{Author: v.profile(ctx, p.GuildID, p.OwnerID)}
	}
	if title.By = m.header(p, botID).Author; v.adapter.isRelayed(ctx, p, m) {
		title.By.Role = chat.Person
	}
	return title
}

func (v view) textReader(p place) textReader {
	return textReader{roles: p.guild.Roles, zone: v.adapter.options.Location, channelName: func(id string) string {
		ch, _ := v.openChannel(p, id)
		return ch.Name
	}}
}

// openChannel returns a channel or a thread, if everyone who reads here can read it.
func (v view) openChannel(here place, id string) (channel, bool) {
	if id == here.ID {
		return here.channel, true
	}
	ch, _ := v.cache.channel(id)
	parent, _ := v.cache.channel(ch.ParentID)
	there := place{channel: ch, parent: parent, guild: here.guild}
	if ch.GuildID != here.GuildID || there.home().visibility() != chat.Public {
		return channel{}, false
	}
	return ch, true
}
