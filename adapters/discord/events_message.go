package discord

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lorebot/lorebot/chat"
)

// errUnreadable marks a message event that lacks what it should hold.
var errUnreadable = errors.New("the message is incomplete")

var errBlank = fmt.Errorf("%w: it has no author or no content", errUnreadable)

func (t *translator) messageCreated(ctx context.Context, m message) error {
	defer t.cache.noteMessage(m.ChannelID, m.ID) // By then its channel is cached.
	if m.Author.ID == t.self || !m.isSpoken() && m.Type != threadStarter {
		return nil
	}
	p, err := t.enterWith(ctx, &m)
	if err != nil {
		return err
	}
	if target, ok := t.readTarget(ctx, p, t.self, m); ok {
		t.emit(target)
	}
	if m.Type == threadStarter {
		return nil
	}
	posted, err := t.read(ctx, p, t.self, m)
	if err == nil {
		t.emit(posted)
	}
	return err
}

type updateEvent struct {
	message
	Content *string `json:"content"` // nil in a partial update
}

// messageUpdated passes over updates without an edit time, such as pins, except for
// two: a link's preview has come or gone, or another bot has filled in its deferred response.
func (t *translator) messageUpdated(ctx context.Context, e updateEvent) error {
	m := e.message
	if e.Content != nil {
		m.Content = *e.Content
	}
	isNewText := !m.Edited.IsZero() || m.Type == commandOutput || m.Type == contextMenuOutput
	switch {
	case !isNewText && !strings.Contains(m.Content, "://"), m.Author.ID == t.self, !m.isSpoken():
		return nil
	case e.Content == nil:
		return fmt.Errorf("%w: it has no text field", errUnreadable)
	}
	p, err := t.enterWith(ctx, &m)
	if err != nil {
		return err
	}
	posted, err := t.read(ctx, p, t.self, m)
	if err != nil {
		return err
	}
	if isNewText { // Otherwise it is the message as posted, and may be the first sight of a mention.
		posted.AnswerIn = chat.ConversationID{}
	}
	if said := &posted.Message; m.Flags&flagSuppressEmbeds != 0 && len(m.Embeds) == 0 {
		// Removing a preview sets no edit time, and only a later version can take text out of the log.
		said.Edited = cmp.Or(said.Edited, said.Time).Add(time.Millisecond)
	}
	t.emit(posted)
	return nil
}

// enterWith returns a message's place, after putting out what is news of that. It
// gives the message's author their nickname.
func (t *translator) enterWith(ctx context.Context, m *message) (place, error) {
	if m.Author.ID == "" || m.isBlank() {
		return place{}, errBlank
	}
	if m.Author.Member = m.Member; m.Member != nil {
		t.cache.putProfile(m.GuildID, m.Author)
	}
	p, err := t.enter(ctx, m.GuildID, m.ChannelID, m.Author)
	if err == nil {
		t.describe(p)
		t.title(ctx, p, *m)
	}
	return p, err
}

// title puts out a public thread's title, if that is news. A private thread is a
// channel, whose description has it.
func (t *translator) title(ctx context.Context, p place, m message) {
	if p.Type.isPublicThread() && t.titled[p.ID] != p.Name {
		t.titled[p.ID] = p.Name
		t.emit(t.titleOf(ctx, p, t.self, m))
	}
}

type deletionEvent struct {
	ID        string   `json:"id"`
	IDs       []string `json:"ids"`
	ChannelID string   `json:"channel_id"`
	GuildID   string   `json:"guild_id"`
}

func (t *translator) messagesDeleted(ctx context.Context, e deletionEvent) error {
	home, err := t.homeOf(ctx, e.GuildID, e.ChannelID)
	if err != nil {
		return err
	}
	for _, id := range append(e.IDs, e.ID) {
		if id != "" {
			t.emit(chat.MessageDeleted{Message: chat.MessageRef{Channel: home, ID: chat.MessageID(id)}})
		}
	}
	return nil
}

// homeOf returns the channel under which the messages of a Discord channel or thread are stored.
func (t *translator) homeOf(ctx context.Context, guildID, id string) (chat.ChannelID, error) {
	if guildID == "" {
		return channelID(id), nil
	}
	p, err := t.enter(ctx, guildID, id, user{})
	return p.conversation().Channel, err
}

// enter returns the place where someone did something. The gateway never
// describes a DM or an archived thread, and may describe any channel late.
func (t *translator) enter(ctx context.Context, guildID, id string, who user) (place, error) {
	if guildID == "" {
		t.remember(channel{ID: id, Type: dmChannel, Recipients: []user{who}})
		t.adapter.unlisted.retryDM(id)
	}
	t.cache.locked(func() { delete(t.cache.refused, id) })
	_, cached := t.cache.channel(id)
	p, err := t.locate(ctx, id)
	if err == nil && !cached {
		t.remember(p.channel)
	}
	return p, err
}

func (t *translator) interactionCreated(ctx context.Context, r *responder) {
	if <-r.acknowledged; r.failure != nil {
		// Discord has told the person that it failed, so it must have no effect.
		t.adapter.log.Warn("cannot acknowledge an interaction", "error", r.failure)
		return
	}
	who := r.User
	if r.Member != nil {
		who = r.Member.User
		who.Member = r.Member
	}
	if dm, ok := t.adapter.unlisted.dmWith(who.ID); ok { // They may have opened their DMs for this.
		t.adapter.unlisted.retryDM(dm)
	}
	// Commands also work where the bot cannot see. Nothing is described there.
	r.Channel.ID = r.ChannelID
	conversation := place{channel: r.Channel}.conversation()
	p, err := t.enter(ctx, r.GuildID, r.ChannelID, who)
	if err == nil {
		conversation = p.conversation()
		if p.Type.isDirect() || t.isIn(p) {
			t.describe(p)
		}
	}
	if r.Type == buttonInteraction {
		t.emit(chat.ButtonPressed{Conversation: conversation, User: who.author(), Action: r.Data.CustomID, Responder: r})
		return
	}
	// A command's options hold the same markup as a message.
	text := r.Data.commandText()
	mentions := t.mentionsIn(ctx, p, text, r.Data)
	invoked := chat.CommandInvoked{Conversation: conversation, User: who.author(), Text: t.textReader(p).resolve(text, mentions), Responder: r}
	if at := slices.IndexFunc(mentions, func(u user) bool { return !u.Bot }); at >= 0 {
		invoked.Mentioned = mentions[at].author()
	}
	t.emit(invoked)
}

// mentionsIn returns the users whom a command's text mentions, in order. Discord promises
// to describe only those of user options, so others may have to be asked for.
func (t *translator) mentionsIn(ctx context.Context, p place, text string, d interactionData) (mentions []user) {
	for _, match := range markup.FindAllString(text, -1) {
		kind, id := splitMarkup(match)
		if kind != "@" && kind != "@!" {
			continue
		}
		m, isKnown := d.Resolved.Members[id], false
		if m.User, isKnown = d.Resolved.Users[id]; !isKnown && p.GuildID != "" {
			var err error
			m, err = t.adapter.member(ctx, p.GuildID, id)
			isKnown = err == nil
		}
		if isKnown {
			m.User.Member = &member{Nick: m.Nick}
			mentions = append(mentions, m.User)
		}
	}
	return mentions
}
