package service

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/feature/view"
)

// Freshness asks how far the store's knowledge of which channels are public can be
// relied on. It confirms nothing, and so belongs after the request that it is about.
type Freshness struct{}

// Staleness is the result of [Freshness]. It is zero if a server has confirmed all.
type Staleness struct {
	// Unconfirmed says which platforms a server has not heard from since a gap.
	// Their public channels are left out of every result meanwhile.
	Unconfirmed string
	// Age says how old the knowledge is of the platforms that no server is serving.
	Age string
}

func (s Staleness) String() string { return strings.TrimSpace(s.Unconfirmed + " " + s.Age) }

func (Freshness) run(_ context.Context, c call) (Staleness, error) {
	return c.staleness(func(channel chat.Channel) bool { return c.confirmations.Trusted(channel).Visibility != chat.Public })
}

// staleness says how old the knowledge of audiences is. IsLeftOut reports whether a
// public channel is missing from the result because its audience is not confirmed.
func (c call) staleness(isLeftOut func(chat.Channel) bool) (Staleness, error) {
	channels, err := c.store.Channels()
	if err != nil {
		return Staleness{}, err
	}
	public, unconfirmed := map[chat.Platform]bool{}, map[chat.Platform]int{}
	for _, channel := range channels {
		if channel.Audience.Visibility != chat.Public || !channel.Left.IsZero() {
			continue
		}
		public[channel.ID.Platform] = true
		if isLeftOut(channel.Channel) {
			unconfirmed[channel.ID.Platform]++
		}
	}
	var doubts, ages []string
	for _, platform := range slices.Sorted(maps.Keys(public)) {
		if n := unconfirmed[platform]; n > 0 {
			doubts = append(doubts, fmt.Sprintf("The server has yet to hear from %s who can read %s, which may no longer be public.",
				platform, view.Count(n, "channel", "channels")))
		} else if served, _ := c.confirmations.Served(platform); !served {
			confirmed, err := c.store.AudiencesConfirmed(platform)
			if err != nil {
				return Staleness{}, err
			}
			ages = append(ages, describeAge(platform, confirmed.In(c.config.Team.TimeZone)))
		}
	}
	return Staleness{strings.Join(doubts, " "), strings.Join(ages, " ")}, nil
}

func describeAge(platform chat.Platform, confirmed time.Time) string {
	known := "dates from an import or an earlier run"
	if !confirmed.IsZero() {
		known = confirmed.Format("dates from 2 Jan 2006 at 15:04 MST")
	}
	return fmt.Sprintf("No server is connected to %s, so the list of its public channels %s. A channel made private since still counts as public.",
		platform, known)
}

// confirmPublic has a running server confirm the public channels of every platform.
func (s *Service) confirmPublic(ctx context.Context) {
	for platform := range s.monitor.Connections() {
		s.bot.ConfirmPublic(ctx, platform)
	}
}
