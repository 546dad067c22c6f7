package discord

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/bwmarrin/discordgo"

	"github.com/lorebot/lorebot/chat"
)

// guildsPerPage is the most that Discord lists at once.
const guildsPerPage = 200

var errGuildsInDoubt = errors.New("not every server can be asked now")

// Account returns a person as the first server that has them knows them. Discord gives
// no time zone. The error is [chat.ErrNoAccess] only for an id that is no person's, or when
// every server says that they are no member. During a gap or an outage it is another.
func (a *Adapter) Account(ctx context.Context, person chat.UserID) (chat.Account, error) {
	fail := func(cause error) (chat.Account, error) {
		return chat.Account{}, fmt.Errorf("look up user %s: %w", person, cause)
	}
	if !isSnowflake(string(person)) { // such as a name behind a webhook
		return fail(chat.ErrNoAccess)
	}
	v := a.view()
	guildIDs, doubt := v.guildsToAsk(ctx, string(person))
	for _, guildID := range guildIDs {
		m, err := a.member(ctx, guildID, string(person))
		switch {
		case err == nil && m.User.Bot:
			return fail(chat.ErrNoAccess)
		case err == nil:
			m.User.ID, m.User.Member = string(person), &member{Nick: m.Nick}
			v.cache.putProfile(guildID, m.User)
			return chat.Account{Author: m.User.author()}, nil
		case errors.Is(err, chat.ErrNoAccess): // The bot was refused, which says nothing of the person.
			doubt = errGuildsInDoubt
		case !hasCode(err, discordgo.ErrCodeUnknownMember, discordgo.ErrCodeUnknownUser):
			doubt = err
		}
	}
	return fail(cmp.Or(doubt, chat.ErrNoAccess))
}

// guildsToAsk returns the bot's guilds, starting with those in which a user has been seen.
// Unless doubt is nil, some may be missing or down.
func (v view) guildsToAsk(ctx context.Context, userID string) (ids []string, doubt error) {
	available, unavailable := v.cache.guildIDs()
	if len(available)+len(unavailable) == 0 {
		listed, err := v.adapter.listGuilds(ctx)
		if err == nil || errors.Is(err, chat.ErrNoAccess) {
			err = errGuildsInDoubt
		}
		return listed, err
	}
	if len(unavailable) > 0 {
		doubt = errGuildsInDoubt
	}
	var seen, others []string
	for _, id := range available {
		if known, _ := v.cache.profile(id, userID); known.Username != "" {
			seen = append(seen, id)
		} else {
			others = append(others, id)
		}
	}
	return slices.Concat(seen, others, unavailable), doubt
}

func (a *Adapter) listGuilds(ctx context.Context) (ids []string, err error) {
	for after := "0"; ; after = slices.MaxFunc(ids, compareIDs) {
		page, err := get[[]guild](ctx, a.rest, fmt.Sprintf("/users/@me/guilds?limit=%d&after=%s", guildsPerPage, after))
		for _, g := range page {
			ids = append(ids, g.ID)
		}
		if len(page) < guildsPerPage {
			return ids, err
		}
	}
}
