package slack

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/slack-go/slack"
)

// postResponder answers the press of a button on a message that everyone sees.
type postResponder struct {
	*responder
	pressed *message // as it was at the press
}

// RemoveButtons takes all buttons off the message, and keeps its text. Slack keeps the
// metadata of a message whose update gives none, so the post is still found by its key.
func (r postResponder) RemoveButtons(ctx context.Context) error {
	api, channel := r.adapter.api, r.conversation.Channel.ID
	blocks, err := withoutButtons(r.pressed.Blocks)
	if err == nil {
		content := part{fallback: r.pressed.Text, blocks: blocks}.content()
		err = api.retry(ctx, func() error {
			_, _, _, err := api.UpdateMessageContext(ctx, channel, r.pressed.TS, content)
			return err
		})
	}
	if refused(err, "message_not_found") {
		return nil
	}
	return inChannel("remove buttons in", channel, err)
}

// withoutButtons returns the text of blocks that [render] made.
func withoutButtons(raw json.RawMessage) ([]slack.Block, error) {
	var blocks []struct {
		Text struct {
			Markup string `json:"text"`
		} `json:"text"`
	}
	if err := json.Unmarshal(raw, &blocks); err != nil {
		return nil, err
	}
	var kept []slack.Block
	for _, block := range blocks {
		if block.Text.Markup != "" {
			kept = append(kept, newSection(block.Text.Markup))
		}
	}
	if len(kept) == 0 { // an update without blocks would leave only the fallback
		return nil, errors.New("the press came without its message's text")
	}
	return kept, nil
}
