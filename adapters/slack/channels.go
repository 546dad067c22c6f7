package slack

import (
	"cmp"
	"context"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/lorebot/lorebot/chat"
)

// tracker keeps the descriptions of Lorebot's channels true.
//
// An event that may narrow an audience takes effect in its own batch, with the
// safe description if Slack is too slow to give the true one. All else is left to
// a survey, which runs beside the event loop so that no acknowledgement waits
// for it. What an event says while a survey is under way overrules the survey.
type tracker struct {
	channels map[string]*chat.Channel // as last delivered
	doubtful map[string]bool          // to be described by the next survey
	relist   bool                     // the next survey covers all channels, and ends in Connected

	surveys chan survey // nil while none is under way
	cancel  context.CancelFunc
	touched map[string]bool // channels with events since the survey began: is Lorebot still in them?
	backOff *backoff.ExponentialBackOff
	pause   time.Duration // before the next survey
}

func newTracker(b *backoff.ExponentialBackOff) tracker {
	return tracker{channels: map[string]*chat.Channel{}, doubtful: map[string]bool{}, touched: map[string]bool{}, backOff: b}
}

func (s *session) publish(channel chat.Channel) {
	if known := s.channels[channel.ID.ID]; known != nil {
		channel.Name = cmp.Or(channel.Name, known.Name)
	}
	s.channels[channel.ID.ID] = &channel
	s.emit(chat.ChannelDescribed{Channel: channel})
}

// introduce describes a channel before its first message.
func (s *session) introduce(ctx context.Context, id string) {
	if s.channels[id] == nil {
		s.redescribe(ctx, id)
	}
}

func (s *session) redescribe(ctx context.Context, id string) {
	if s.channels[id] != nil {
		s.directory.forgetChannel(id)
	}
	channel, err := s.describe(ctx, id)
	s.touched[id] = !refusedChannel(err)
	if err != nil {
		s.doubtful[id] = true
	}
	s.publish(channel)
}

func (s *session) untrack(id string) {
	s.directory.forgetChannel(id)
	s.touched[id] = false
	delete(s.channels, id)
	delete(s.doubtful, id)
}

// narrow says at once that a channel may have an outsider, and has a survey check.
func (s *session) narrow(id string) {
	s.touched[id], s.doubtful[id] = true, true
	if channel := *s.channels[id]; channel.Audience.MembersOnly {
		channel.Audience.MembersOnly = false
		s.publish(channel)
	}
}

func (s *session) memberJoined(ctx context.Context, id, member string) {
	if member == s.self.user {
		s.redescribe(ctx, id)
		s.emit(chat.ChannelJoined{Channel: channelID(id)})
		return
	}
	s.introduce(ctx, id)
	if u, err := s.directory.user(ctx, member); err != nil || u.isOutsider(s.self.team) {
		s.narrow(id)
	}
}

func (s *session) memberLeft(id, member string) {
	if member == s.self.user {
		s.untrack(id)
		s.emit(chat.ChannelLeft{Channel: channelID(id)})
	} else if u, _ := s.directory.cachedUser(member); s.channels[id] != nil && u.isOutsider(s.self.team) {
		s.doubtful[id] = true
	}
}

// userChanged checks every channel when someone becomes or stops being an
// outsider. That is rare enough not to keep all channels' members for.
func (s *session) userChanged(before, after user) {
	outsider := after.isOutsider(s.self.team)
	if outsider == before.isOutsider(s.self.team) || before.ID == "" {
		return
	}
	s.distrustSurvey() // it may have counted the user already
	for id, channel := range s.channels {
		if outsider {
			s.narrow(id)
		} else if !channel.Audience.MembersOnly {
			s.doubtful[id] = true
		}
	}
}

// sharingChanged may concern a channel that Lorebot is not in, or one that only
// the survey under way knows of.
func (s *session) sharingChanged(ctx context.Context, id string) {
	if s.channels[id] != nil {
		s.redescribe(ctx, id)
	} else {
		s.distrustSurvey()
	}
}

func (s *session) moved(ctx context.Context, from, to string) {
	s.untrack(from)
	s.emit(chat.ChannelMoved{From: channelID(from), To: channelID(to)})
	s.redescribe(ctx, to)
}
