package discord

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/lorebot/lorebot/chat"
)

// A message's text files are read up to this size, and within this time in all.
const (
	textFileLimit   = 16 << 10
	textFileTimeout = 5 * time.Second
)

// read turns a message into Lorebot's form. It reports false for a notice, and
// for a message that shows nothing.
func (a *Adapter) read(ctx context.Context, p place, botID string, m message) (chat.MessagePosted, bool) {
	spoken := []int{ordinaryMessage, replyMessage, commandOutput, contextMenuOutput}
	if !slices.Contains(spoken, m.Type) || m.Flags&(flagEphemeral|flagLoading) != 0 {
		return chat.MessagePosted{}, false
	}
	said := m.header(p, botID)
	reader := textReader{roles: p.guild.Roles, channelName: func(id string) string { return a.channelName(p, id) }}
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

// fetchTextFiles reads the small text files. Any other is known by its name alone.
func (a *Adapter) fetchTextFiles(ctx context.Context, files []attachment) {
	ctx, cancel := context.WithTimeout(ctx, textFileTimeout)
	defer cancel()
	for i, file := range files {
		isText := strings.HasPrefix(file.ContentType, "text/") || strings.HasPrefix(file.ContentType, "application/json")
		if !isText || file.Size > textFileLimit || !a.isOwnHost(file.URL) {
			continue
		}
		var err error
		if files[i].text, err = fetchText(ctx, file.URL); err != nil {
			a.log.Warn("cannot read an attached file", "error", withoutURL(err))
		}
	}
}

// isOwnHost reports whether an address is on Discord's CDN or the API's host.
func (a *Adapter) isOwnHost(address string) bool {
	u, err := url.Parse(address)
	if err != nil {
		return false
	}
	origin := u.Scheme + "://" + u.Host
	return origin == "https://cdn.discordapp.com" || strings.HasPrefix(a.options.APIURL+"/", origin+"/")
}

func fetchText(ctx context.Context, address string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return "", err
	}
	response, err := http.DefaultTransport.RoundTrip(request) // A client would follow redirects to other hosts.
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return "", &apiError{status: response.StatusCode, Message: http.StatusText(response.StatusCode)}
	}
	text, err := io.ReadAll(decodeText(io.LimitReader(response.Body, textFileLimit)))
	if err != nil {
		return "", err
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n"), nil
}

// decodeText reads UTF-8, or what a byte order mark announces.
func decodeText(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
}
