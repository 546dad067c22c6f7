package slack

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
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

// survey is what a survey found.
type survey struct {
	listed   bool // it was to list all channels
	complete bool // and could
	channels []chat.Channel
	failed   []string
}

func newTracker(b *backoff.ExponentialBackOff) tracker {
	return tracker{channels: map[string]*chat.Channel{}, doubtful: map[string]bool{}, touched: map[string]bool{}, backOff: b}
}

// resync starts afresh on a new connection. It waits a little for the survey, so
// that in all but large workspaces Connected comes before any message.
func (s *session) resync(ctx context.Context, patience <-chan struct{}) {
	s.stopSurvey()
	s.directory.expire()
	s.relist, s.pause = true, 0
	s.startSurvey(ctx)
	select {
	case result := <-s.surveys:
		s.conclude(result)
	case <-patience:
	}
}

// startOver follows a batch that was not stored. Its descriptions are owed again,
// and a new Connected prompts a catch-up on what Slack may give up repeating.
func (s *session) startOver() {
	s.stopSurvey()
	clear(s.channels)
	s.relist, s.pause = true, s.backOff.NextBackOff()
}

func (s *session) stopSurvey() {
	if s.surveys != nil {
		s.cancel()
		s.surveys = nil
	}
}

func (s *session) startSurvey(ctx context.Context) {
	if s.surveys != nil || !s.online || !s.relist && len(s.doubtful) == 0 {
		return
	}
	ctx, s.cancel = context.WithCancel(ctx)
	result, relist, ids, pause := make(chan survey, 1), s.relist, maps.Clone(s.doubtful), s.pause
	s.surveys, s.relist = result, false
	clear(s.doubtful)
	clear(s.touched)
	s.workers.Go(func() {
		select {
		case <-time.After(pause):
			result <- s.survey(ctx, relist, ids)
		case <-ctx.Done():
		}
	})
}

func (a *Adapter) survey(ctx context.Context, relist bool, ids map[string]bool) survey {
	result := survey{listed: relist}
	var problems []error
	if relist {
		usersErr := a.directory.loadUsers(ctx) // without it, members are looked up one by one
		var err error
		ids, err = a.directory.memberships(ctx, "")
		result.complete, problems = err == nil, append(problems, usersErr, err)
	}
	for _, id := range slices.Sorted(maps.Keys(ids)) {
		channel, err := a.describe(ctx, id)
		result.channels, problems = append(result.channels, channel), append(problems, err)
		if err != nil && !refused(err, "channel_not_found") {
			result.failed = append(result.failed, id)
		}
	}
	if err := cmp.Or(problems...); err != nil && ctx.Err() == nil {
		a.log.Warn("cannot find out who reads some channels; `bot doctor` checks the app's scopes", "error", err)
	}
	return result
}

// conclude delivers what a survey found, and plans another for what it did not.
func (s *session) conclude(result survey) {
	s.stopSurvey()
	joined := map[string]bool{}
	for _, channel := range result.channels {
		joined[channel.ID.ID] = true
		if _, overruled := s.touched[channel.ID.ID]; !overruled {
			s.publish(channel)
		}
	}
	for _, id := range result.failed {
		s.doubtful[id] = true
	}
	if result.listed {
		s.connected(joined, result.complete)
	}
	if s.pause = 0; s.relist || len(result.failed) > 0 {
		s.pause = s.backOff.NextBackOff()
	} else {
		s.backOff.Reset()
	}
}

func (s *session) connected(joined map[string]bool, complete bool) {
	maps.Copy(joined, s.touched)
	event := chat.Connected{Complete: complete}
	for _, id := range slices.Sorted(maps.Keys(joined)) {
		if joined[id] {
			event.Channels = append(event.Channels, channelID(id))
		}
	}
	for id, channel := range s.channels {
		switch {
		case joined[id]:
		case complete:
			delete(s.channels, id)
		default: // it may have changed while the connection was down
			s.publish(chat.Channel{ID: channel.ID, Workspace: channel.Workspace, Links: channel.Links})
			s.doubtful[id] = true
		}
	}
	s.relist = !complete
	s.emit(event)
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
	s.touched[id] = !errors.Is(inChannel("describe", id, err), chat.ErrNoAccess)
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
	if s.surveys != nil { // it may have counted the user already
		s.stopSurvey()
		s.relist = true
	}
	for id, channel := range s.channels {
		if outsider {
			s.narrow(id)
		} else if !channel.Audience.MembersOnly {
			s.doubtful[id] = true
		}
	}
}

func (s *session) moved(ctx context.Context, from, to string) {
	s.untrack(from)
	s.emit(chat.ChannelMoved{From: channelID(from), To: channelID(to)})
	s.redescribe(ctx, to)
}
