package command

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/text/markdown"
)

const (
	maxActionBytes = 100
	// pageNumberBytes is the room kept on each page for its number.
	pageNumberBytes = 30
	// confirmWithin is how long a confirmation stays on offer.
	confirmWithin = 10 * time.Minute
)

// verb is what a button does with its command.
type verb string

const (
	turnTo  verb = "page"
	share   verb = "share"
	confirm verb = "confirm"
	cancel  verb = "cancel"
)

// action is what a button carries. It holds all that the button needs, so nothing is
// stored for it and it survives a restart. It grants nothing: whoever presses is
// authorized as if they had typed the command.
type action struct {
	verb    verb
	number  int64       // the page, or when a confirmation was offered, in Unix seconds
	user    chat.UserID // who may confirm
	command string
}

func (a action) String() string {
	return fmt.Sprintf("%s|%d|%s|%s", a.verb, a.number, a.user, a.command)
}

func parseAction(text string) (action, bool) {
	fields := strings.SplitN(text, "|", 4)
	if len(fields) != 4 {
		return action{}, false
	}
	number, err := strconv.ParseInt(fields[1], 10, 64)
	return action{verb(fields[0]), number, chat.UserID(fields[2]), fields[3]}, err == nil
}

func (r *request) button(label string, a action) chat.Button {
	a.command = strings.TrimSpace(r.command.name + " " + r.arguments)
	return chat.Button{Label: label, Action: a.String()}
}

// page returns one page of a result, with its buttons. A result that buttons
// cannot ask for again is returned whole, for the adapter to split.
func (r *request) page(result result, index int) chat.Reply {
	fits := len(r.button("", action{verb: share, number: 9999}).Action) <= maxActionBytes
	if r.inTerminal() || r.command.changes || !fits || !result.itemButtonsFit() {
		return chat.Reply{Markdown: result.whole()}
	}
	if len(result.items) > 0 {
		return r.pageOfItems(result, index)
	}
	reply := chat.Reply{Markdown: result.markdown}
	if pages := markdown.Pages(result.markdown, r.cfg.Adapter.PageSize()-pageNumberBytes); len(pages) > 1 {
		index = min(max(index, 0), len(pages)-1) // memory may have shrunk since the button was made
		reply.Markdown = fmt.Sprintf("%s\n\n*Page %d of %d*", strings.TrimSpace(pages[index]), index+1, len(pages))
		reply.Buttons = r.turningButtons(index, len(pages))
	}
	if r.command.shareable && !result.unshareable && !r.public && r.channel.Audience.Visibility != chat.Direct {
		reply.Buttons = append(reply.Buttons, r.button("Share", action{verb: share}))
	}
	return reply
}

// turningButtons returns the buttons that lead from one of some pages to its neighbours.
func (r *request) turningButtons(index, pages int) (buttons []chat.Button) {
	if index > 0 {
		buttons = append(buttons, r.button("Previous", action{verb: turnTo, number: int64(index - 1)}))
	}
	if index < pages-1 {
		buttons = append(buttons, r.button("Next", action{verb: turnTo, number: int64(index + 1)}))
	}
	return buttons
}

func (r *request) askToConfirm(result result) chat.Reply {
	return chat.Reply{Markdown: result.markdown, Buttons: []chat.Button{
		r.button(result.confirm, action{verb: confirm, number: time.Now().Unix(), user: r.User.ID}),
		r.button("Cancel", action{verb: cancel, user: r.User.ID}),
	}}
}

// Press carries out a button's action. Its error is a failure to respond.
func (rn *Runner) Press(ctx context.Context, c Caller, text string) error {
	a, ok := parseAction(text)
	r := rn.newRequest(c, a.command)
	reply := chat.Reply{Markdown: "That button has expired. Please type the command again."}
	switch {
	case !ok:
	case a.verb == turnTo && !r.command.changes:
		reply = r.reply(ctx, int(a.number))
	case a.verb == overrule:
		reply = rn.overrule(ctx, c, a)
	case (a.verb == markDone || a.verb == undoDone) && !r.inTerminal():
		reply = rn.pressTask(ctx, c, a)
	case a.verb == share && r.command.shareable:
		reply = r.share(ctx)
	case a.user != c.User.ID:
		return c.Responder.Respond(ctx, chat.Reply{Markdown: "That button is for the person who asked."})
	case a.verb == accept || a.verb == decline:
		return rn.settleOffer(ctx, c, a)
	case a.verb == cancel:
		reply.Markdown = "Cancelled. Nothing has changed."
	case a.verb == confirm && time.Since(time.Unix(a.number, 0)) <= confirmWithin:
		r.confirmed = true
		reply = r.reply(ctx, 0)
	}
	return c.Responder.Replace(ctx, reply)
}

// share runs the command again for the conversation's audience, which may be
// allowed less than the caller saw, and posts the result.
func (r *request) share(ctx context.Context) chat.Reply {
	r.public = true
	result, err := r.run(ctx)
	if err != nil {
		return r.explain(ctx, err)
	}
	return r.announce(ctx, r.here(), result.markdown+"\n\n*Shared by "+r.who()+".*", "Shared.")
}
