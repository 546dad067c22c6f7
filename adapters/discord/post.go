package discord

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/lorebot/lorebot/chat"
)

// clockSkew is how far this machine's clock may run ahead of Discord's.
const clockSkew = 10 * time.Second

// Post says something to a conversation, once for each key.
func (a *Adapter) Post(ctx context.Context, post chat.Post) error {
	parts := render(post.Reply)
	p, err := a.newPosting(ctx, post, parts[0].Content)
	if err != nil {
		return err
	}
	if len(p.sent) > 0 && p.sent[0].Content != parts[0].Content && p.sent[0].Content != placeholder {
		return nil // It was made in other words, which stand.
	}
	return p.show(ctx, parts)
}

// Remove deletes the messages of a post that was tried before, if it finds any.
func (a *Adapter) Remove(ctx context.Context, post chat.Post) error {
	p, err := a.newPosting(ctx, post, placeholder)
	if err != nil {
		return err
	}
	return p.show(ctx, nil)
}

// IsForum reports whether a channel is a forum or a media channel. A post to one
// fails with [chat.ErrNoAccess], unless it replies to a message there.
func (a *Adapter) IsForum(ctx context.Context, id chat.ChannelID) (bool, error) {
	ch, err := a.view().channel(ctx, id.ID)
	return ch.Type.isForum(), err
}

// posting is a post and the messages that make it up. Each of those replies to
// the one before, which lets a later process find them all.
type posting struct {
	adapter *Adapter
	post    chat.Post
	target  string // the Discord channel
	sent    []message
}

// newPosting takes over the messages of an earlier try, if there was one.
func (a *Adapter) newPosting(ctx context.Context, post chat.Post, opening string) (*posting, error) {
	post.Key = cmp.Or(post.Key, rand.Text())
	p := &posting{adapter: a, post: post, target: targetOf(post.Conversation)}
	if ch, _ := a.view().cache.channel(p.target); ch.Type.isForum() && post.ReplyTo != "" {
		p.target = string(post.ReplyTo) // A forum takes no messages, but each of its own opens a thread.
	}
	if post.TriedSince.IsZero() {
		return p, nil
	}
	return p, p.findEarlier(ctx, opening)
}

// findEarlier searches the history, since Discord forgets a nonce within minutes.
func (p *posting) findEarlier(ctx context.Context, opening string) error {
	botID, err := p.adapter.view().botID(ctx)
	if err != nil {
		return err
	}
	for after := idBefore(p.post.TriedSince.Add(-clockSkew)); ; {
		page, err := p.adapter.messagesAfter(ctx, p.target, after)
		if err != nil || len(page) == 0 {
			return err
		}
		for _, m := range page {
			if m.Author.ID == botID && p.isNextPart(m, opening) {
				p.sent = append(p.sent, m)
			}
		}
		after = page[len(page)-1].ID
	}
}

// isNextPart knows a post by the message that it replies to, or else by its
// first line: history does not show nonces.
func (p *posting) isNextPart(m message, opening string) bool {
	if len(p.sent) > 0 || m.replyTo() != "" {
		return m.replyTo() == p.replyTo()
	}
	found, _, _ := strings.Cut(m.Content, "\n")
	wanted, _, _ := strings.Cut(opening, "\n")
	return found == wanted
}

// replyTo returns what the next message replies to.
func (p *posting) replyTo() string {
	if n := len(p.sent); n > 0 {
		return p.sent[n-1].ID
	}
	return string(p.post.ReplyTo)
}

// show makes the post's messages be these parts, and no more.
func (p *posting) show(ctx context.Context, parts []outgoing) error {
	for i, part := range parts {
		if i == len(p.sent) {
			if err := p.create(ctx, part); err != nil {
				return err
			}
		}
		// A known nonce brings back the earlier message, whatever that says.
		if m := p.sent[i]; m.Content != part.Content || !m.hasButtons(part.Components) {
			if err := p.edit(ctx, i, part, false); err != nil {
				return err
			}
		}
	}
	for _, surplus := range p.sent[len(parts):] {
		if err := p.adapter.rest.do(ctx, request{method: http.MethodDelete, path: p.path() + "/" + surplus.ID}, nil); err != nil {
			return err
		}
	}
	p.sent = p.sent[:len(parts)]
	return nil
}

func (p *posting) path() string { return "/channels/" + p.target + "/messages" }

func (p *posting) create(ctx context.Context, part outgoing) error {
	if p.adapter.unlisted.isClosed(p.target) {
		return fmt.Errorf("post to %s: the person takes no DMs: %w", p.target, chat.ErrNoAccess)
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %d %s", p.target, len(p.sent), p.post.Key))
	part.Nonce, part.EnforceNonce = hex.EncodeToString(sum[:12]), true
	part.Reference.MessageID = p.replyTo()
	var created message
	if err := p.adapter.rest.do(ctx, request{method: http.MethodPost, path: p.path(), body: part}, &created); err != nil {
		if isClosedDM(err) {
			p.adapter.unlisted.noteClosed(p.target)
		}
		return err
	}
	p.sent = append(p.sent, created)
	return nil
}

func (p *posting) edit(ctx context.Context, i int, part outgoing, bestEffort bool) error {
	p.sent[i].Content = "" // A failed edit may have taken effect.
	r := request{method: http.MethodPatch, path: p.path() + "/" + p.sent[i].ID, body: part, bestEffort: bestEffort}
	var edited message
	if err := p.adapter.rest.do(ctx, r, &edited); err != nil {
		return err
	}
	p.sent[i] = edited
	return nil
}
