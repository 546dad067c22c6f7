package agent

import (
	"context"

	"github.com/lorebot/lorebot/chat"
)

// showHome queues the making of a person's own page, after the action of any button that
// they pressed on it.
func (p *platform) showHome(ctx context.Context, user chat.Author, pressed string) {
	host, ok := p.adapter.(HomeHost)
	if !ok {
		return
	}
	// Each person's page has a queue of its own, so that the last one made is the one that stays.
	queue := chat.ChannelID{Platform: p.name, ID: "home of " + string(user.ID)}.Main()
	p.tasks.add(ctx, queue, func(ctx context.Context) error {
		return host.ShowHome(ctx, user.ID, p.commands.Home(ctx, user, pressed))
	})
}
