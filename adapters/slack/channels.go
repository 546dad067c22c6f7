package slack

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v5"
	"golang.org/x/time/rate"

	"github.com/lorebot/lorebot/chat"
)

// tracker keeps the descriptions of Lorebot's channels true.
//
// An event that may narrow an audience takes effect in its own batch, with the
// safe description if Slack is too slow to give the true one. All else is left to
// a survey, which runs beside the event loop so that no acknowledgement waits
// for it. What an event says while a survey is under way overrules the survey.
type tracker struct {
	channels     map[string]*chat.Channel // as last delivered, but see forgetPublic
	trackedSince map[string]time.Time     // when each was first delivered

	// The work that awaits a survey, the most urgent first.
	relist    bool            // list all channels, and end in Connected
	doubtful  map[string]bool // describe these anew
	unchecked []string        // check who is in these

	survey       *survey // nil while none is under way
	surveyed     chan surveyResult
	memberChecks *rate.Limiter
	backOff      *backoff.ExponentialBackOff
	pause        time.Duration // before the next survey
}

func newTracker(b *backoff.ExponentialBackOff) tracker {
	return tracker{
		channels: map[string]*chat.Channel{}, trackedSince: map[string]time.Time{}, doubtful: map[string]bool{}, backOff: b,
		memberChecks: rate.NewLimiter(rate.Every(2*time.Second), 20), // Slack allows 100 a minute
	}
}

// doubt has a survey describe channels anew.
func (t *tracker) doubt(ids ...string) {
	for _, id := range ids {
		t.doubtful[id] = true
	}
}

// forgetPublic begins a gap, in which any channel may turn private. Otherwise
// [session.narrow] could repeat an old description, which would pass for a new one.
func (t *tracker) forgetPublic() {
	for _, channel := range t.channels {
		if channel.Audience.Visibility == chat.Public {
			channel.Audience.Visibility = chat.Private
		}
	}
}

// touch notes that an event has spoken of a channel.
func (t *tracker) touch(id string, joined bool) {
	if t.survey != nil {
		t.survey.touched[id] = joined
	}
}

func (s *session) publish(described chat.ChannelDescribed) {
	channel := &described.Channel
	if known := s.channels[channel.ID.ID]; known != nil {
		channel.Name = cmp.Or(channel.Name, known.Name)
	} else {
		s.trackedSince[channel.ID.ID] = time.Now()
	}
	s.channels[channel.ID.ID] = channel
	s.emit(described)
}

// introduce describes a channel before its first message.
func (s *session) introduce(ctx context.Context, id string) {
	if s.channels[id] == nil {
		s.redescribe(ctx, id)
	}
}

func (s *session) redescribe(ctx context.Context, id string) {
	if s.channels[id] != nil {
		s.adapter.directory.forgetChannel(id)
	}
	described, err := s.adapter.describe(ctx, id)
	s.touch(id, !refusedChannel(err))
	if err != nil {
		s.doubt(id)
	}
	s.publish(described)
}

func (s *session) untrack(id string) {
	s.adapter.directory.forgetChannel(id)
	s.touch(id, false)
	delete(s.channels, id)
	delete(s.doubtful, id)
}

// narrow says at once that a channel may have an outsider, and has a survey check.
func (s *session) narrow(id string) {
	channel := *s.channels[id]
	channel.Audience.MembersOnly = false
	s.touch(id, true)
	s.doubt(id)
	s.publish(chat.ChannelDescribed{Channel: channel})
}

func (s *session) memberJoined(ctx context.Context, id, member string) {
	if member == s.self.user {
		s.redescribe(ctx, id)
		s.emit(chat.ChannelJoined{Channel: channelID(id)})
		return
	}
	s.introduce(ctx, id)
	if u, err := s.adapter.directory.user(ctx, member); err != nil || u.isOutsider(s.self.team) {
		s.narrow(id)
	}
}

func (s *session) memberLeft(id, member string) {
	if member == s.self.user {
		s.untrack(id)
		s.emit(chat.ChannelLeft{Channel: channelID(id)})
	} else if u, _ := s.adapter.directory.cachedUser(member); s.channels[id] != nil && u.isOutsider(s.self.team) {
		s.doubt(id)
	}
}

// userChanged checks someone's channels when they become or stop being an outsider.
// If Slack does not say in time which those are, it may be any.
func (s *session) userChanged(ctx context.Context, before, after user) {
	outsider := after.isOutsider(s.self.team)
	if outsider == before.isOutsider(s.self.team) || before.ID == "" {
		return
	}
	s.abandonSurvey() // it may have counted the user already
	memberships, err := s.adapter.directory.memberships(ctx, after.ID)
	theirs := idSet(memberships)
	for id := range s.channels {
		switch {
		case err == nil && !theirs[id] && !after.Deleted: // a deactivated account is listed nowhere
		case outsider:
			s.narrow(id)
		case !s.channels[id].Audience.MembersOnly && !slices.Contains(s.unchecked, id):
			s.unchecked = append(s.unchecked, id)
		}
	}
}

// sharingChanged may concern a channel that Lorebot is not in, or one that only
// the survey under way knows of.
func (s *session) sharingChanged(ctx context.Context, id string) {
	if s.channels[id] != nil {
		s.redescribe(ctx, id)
	} else {
		s.abandonSurvey()
	}
}

func (s *session) moved(ctx context.Context, from, to string) {
	s.untrack(from)
	s.emit(chat.ChannelMoved{From: channelID(from), To: channelID(to)})
	s.redescribe(ctx, to)
}
