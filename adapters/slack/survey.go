package slack

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/lorebot/lorebot/chat"
)

// survey is what a survey found.
type survey struct {
	listed   bool // it was to list all channels
	complete bool // and could
	channels []chat.Channel
	failed   []string
	err      error // the first of its failures
}

func (s *survey) add(channel chat.Channel, err error) {
	s.channels, s.err = append(s.channels, channel), cmp.Or(s.err, err)
	if err != nil && !refused(err, "channel_not_found") {
		s.failed = append(s.failed, channel.ID.ID)
	}
}

// resync starts afresh on a new connection. It waits a little for the survey, so
// that in all but large workspaces Connected comes before any message.
func (s *session) resync(ctx context.Context, patience <-chan struct{}) error {
	s.stopSurvey()
	s.directory.expire()
	s.relist, s.pause = true, 0
	s.startSurvey(ctx)
	select {
	case result := <-s.surveys:
		return s.conclude(result)
	case <-patience:
		return nil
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

// distrustSurvey has a survey that is under way begin again.
func (s *session) distrustSurvey() {
	if s.surveys != nil {
		s.stopSurvey()
		s.relist = true
	}
}

func (s *session) startSurvey(ctx context.Context) {
	if s.surveys != nil || !s.online || !s.relist && len(s.doubtful) == 0 {
		return
	}
	ctx, s.cancel = context.WithCancel(ctx)
	result, relist, ids, pause := make(chan survey, 1), s.relist, slices.Sorted(maps.Keys(s.doubtful)), s.pause
	s.surveys, s.relist = result, false
	clear(s.doubtful)
	clear(s.touched)
	s.workers.Go(func() {
		select {
		case <-time.After(pause):
			if relist {
				result <- s.surveyAll(ctx, s.self)
			} else {
				result <- s.surveySome(ctx, ids)
			}
		case <-ctx.Done():
		}
	})
}

// surveyAll describes the channels from their list. Asking for each would take a
// minute for every fifty, DMs included.
func (a *Adapter) surveyAll(ctx context.Context, self identity) survey {
	usersErr := a.directory.loadUsers(ctx) // without it, members are looked up one by one
	listed, err := a.directory.memberships(ctx, "")
	result := survey{listed: true, complete: err == nil, err: cmp.Or(err, usersErr)}
	for i := range listed {
		a.directory.learnChannel(&listed[i])
	}
	for i := range listed {
		result.add(a.describeInfo(ctx, self, &listed[i]))
	}
	return result
}

func (a *Adapter) surveySome(ctx context.Context, ids []string) (result survey) {
	for _, id := range ids {
		result.add(a.describe(ctx, id))
	}
	return result
}

// conclude delivers what a survey found, and plans another for what it did not.
// Its error ends the run.
func (s *session) conclude(result survey) error {
	s.stopSurvey()
	if refused(result.err, "invalid_auth", "token_revoked", "token_expired", "account_inactive") {
		return signInRefused(result.err)
	}
	if result.err != nil {
		s.log.Warn("cannot find out who reads some channels; `bot doctor` checks the app's scopes", "error", result.err)
	}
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
	return nil
}

func (s *session) connected(joined map[string]bool, complete bool) {
	maps.Copy(joined, s.touched)
	event := chat.Connected{Complete: complete}
	for _, id := range slices.Sorted(maps.Keys(joined)) {
		if joined[id] {
			event.Channels = append(event.Channels, channelID(id))
		}
	}
	for id := range s.channels {
		switch {
		case joined[id]:
		case complete:
			delete(s.channels, id)
		default: // it may have changed while the connection was down
			s.publish(s.self.unknownChannel(id))
			s.doubtful[id] = true
		}
	}
	s.relist = !complete
	s.emit(event)
}
