package slack

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strconv"

	"github.com/slack-go/slack"

	"github.com/lorebot/lorebot/chat"
)

const (
	// homeTab names the Home tab in events, and is the type of its view.
	homeTab       = "home"
	maxHomeBlocks = 100
	// maxHomeBytes bounds the blocks' JSON, well below the 250 kB at which Slack refuses a view.
	maxHomeBytes = 200_000
	homeOverflow = "_The rest does not fit on this page._"
)

var errNoReplyOnHome = errors.New("there is no reply to a press on Slack's Home tab")

// ShowHome replaces a person's Home tab with some sections, with a line between each two.
// What exceeds Slack's limits is left off the end, and the page says so.
func (a *Adapter) ShowHome(ctx context.Context, person chat.UserID, sections []chat.Reply) error {
	view, err := json.Marshal(map[string]any{"type": homeTab, "blocks": fitHome(renderHome(sections))})
	if err == nil {
		_, err = call[slack.SlackResponse](ctx, a.api, "views.publish", url.Values{"user_id": {string(person)}, "view": {string(view)}})
	}
	if refused(err, "not_enabled") {
		err = fmt.Errorf("%w; %s", err, scopesRemedy)
	}
	if err != nil {
		return fmt.Errorf("show the Home tab of Slack user %s: %w", person, err)
	}
	return nil
}

func renderHome(replies []chat.Reply) []slack.Block {
	var blocks []slack.Block
	for i, reply := range replies {
		prefix := "section" + strconv.Itoa(i)
		body := sections(reply, prefix, "")
		if len(blocks) > 0 && len(body)+len(reply.Buttons) > 0 {
			blocks = append(blocks, slack.NewDividerBlock())
		}
		for _, section := range body {
			blocks = append(blocks, section)
		}
		if len(reply.Buttons) > 0 {
			blocks = append(blocks, buttonRow(reply.Buttons, blockID(prefix+"buttons", "")))
		}
	}
	if len(blocks) == 0 {
		return []slack.Block{newSection("…")}
	}
	return blocks
}

// fitHome returns as many of the blocks as one view holds.
func fitHome(blocks []slack.Block) []slack.Block {
	size := 0
	for i, block := range blocks {
		encoded, _ := json.Marshal(block) // a block always encodes
		if size += len(encoded); size > maxHomeBytes || i == maxHomeBlocks-1 && len(blocks) > maxHomeBlocks {
			return append(blocks[:i:i], newSection(homeOverflow))
		}
	}
	return blocks
}

// homeOpened ignores the app's other tabs, of which Slack tells by the same event.
func (s *session) homeOpened(r reader, e *event) {
	if e.Tab == homeTab && e.User != "" {
		s.emit(chat.HomeOpened{User: chat.Author{ID: chat.UserID(e.User), Name: cmp.Or(r.user(e.User).name(), e.User)}})
	}
}

// homeResponder goes with a press on the Home tab. Slack gives that neither a
// channel nor a response_url, so the only answer is to show the page again.
type homeResponder struct{}

func (homeResponder) Respond(context.Context, chat.Reply) error { return errNoReplyOnHome }
func (homeResponder) Replace(context.Context, chat.Reply) error { return errNoReplyOnHome }
