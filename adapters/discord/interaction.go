package discord

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/bwmarrin/discordgo"

	"github.com/lorebot/lorebot/chat"
)

const (
	commandInteraction = 2
	buttonInteraction  = 3

	deferResponse = 5
	deferUpdate   = 6

	// callbackWindow is how long Discord waits for an acknowledgement.
	callbackWindow = 3 * time.Second
	// recentInteractions is how many ids are kept to tell a repeated event by.
	recentInteractions = 256

	// originalMessage is the path of a command's response, or of the message whose button was pressed.
	originalMessage = "/messages/@original"
)

type interaction struct {
	ID            string          `json:"id"`
	ApplicationID string          `json:"application_id"`
	Token         string          `json:"token"`
	Type          int             `json:"type"`
	GuildID       string          `json:"guild_id"`
	ChannelID     string          `json:"channel_id"`
	Channel       channel         `json:"channel"`
	Member        *member         `json:"member"` // in a guild
	User          user            `json:"user"`   // in a DM
	Data          interactionData `json:"data"`
	Pressed       struct {
		Flags int `json:"flags"`
	} `json:"message"`
}

type callback struct {
	Type int `json:"type"`
	Data struct {
		Flags int `json:"flags"`
	} `json:"data,omitzero"`
}

// responder answers one interaction, to its author alone.
type responder struct {
	interaction
	rest *restClient

	acknowledged chan struct{}
	failure      error // of the acknowledgement

	mu      sync.Mutex
	loading bool // a deferred response waits to be filled
}

// acknowledge defers the response to an interaction without waiting for its
// turn in the queue. It returns nil for one that is repeated or not Lorebot's.
func (c *connection) acknowledge(data json.RawMessage) *responder {
	r := &responder{rest: c.adapter.rest, acknowledged: make(chan struct{})}
	if err := json.Unmarshal(data, &r.interaction); err != nil {
		c.adapter.log.Warn("unreadable interaction", "error", err)
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ctx.Err() != nil || slices.Contains(c.recent, r.ID) || r.Type != commandInteraction && r.Type != buttonInteraction {
		return nil
	}
	c.recent = append(c.recent[max(0, len(c.recent)-recentInteractions):], r.ID)
	c.acknowledgements.Go(func() {
		defer close(r.acknowledged)
		ctx, cancel := context.WithTimeout(context.WithoutCancel(c.ctx), callbackWindow)
		defer cancel()
		r.failure = r.deferResponse(ctx)
	})
	return r
}

func (r *responder) deferResponse(ctx context.Context) error {
	answer := callback{Type: deferUpdate}
	if r.Type == commandInteraction {
		answer.Type, answer.Data.Flags = deferResponse, flagEphemeral // It cannot be made private later.
		r.loading = true
	}
	path := "/interactions/" + r.ID + "/" + r.Token + "/callback"
	err := r.rest.do(ctx, request{method: http.MethodPost, path: path, body: answer, secret: r.Token}, nil)
	if hasCode(err, discordgo.ErrCodeInteractionHasAlreadyBeenAcknowledged) { // by a try whose answer was lost
		return nil
	}
	return err
}

func (r *responder) Respond(ctx context.Context, reply chat.Reply) error {
	return r.send(ctx, reply, false)
}

func (r *responder) Replace(ctx context.Context, reply chat.Reply) error {
	return r.send(ctx, reply, r.Pressed.Flags&flagEphemeral != 0)
}

// RemoveButtons takes the buttons off the message on which one was pressed, and keeps its
// text. After a command it does nothing.
func (r *responder) RemoveButtons(ctx context.Context) error {
	if r.Type != buttonInteraction {
		return nil
	}
	edit := struct {
		Components      [0]row     `json:"components"`
		AllowedMentions noMentions `json:"allowed_mentions"`
	}{}
	return r.rest.do(ctx, request{method: http.MethodPatch, path: r.webhookPath() + originalMessage, body: edit, secret: r.Token}, nil)
}

func (r *responder) webhookPath() string { return "/webhooks/" + r.ApplicationID + "/" + r.Token }

func (r *responder) send(ctx context.Context, reply chat.Reply, replace bool) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, part := range render(reply) {
		call := request{method: http.MethodPost, path: r.webhookPath(), secret: r.Token}
		if replace || r.loading {
			call.method, call.path = http.MethodPatch, call.path+originalMessage
		} else {
			part.Flags |= flagEphemeral
		}
		call.body = part
		if err := r.rest.do(ctx, call, nil); err != nil {
			return err
		}
		replace, r.loading = false, false
	}
	return nil
}
