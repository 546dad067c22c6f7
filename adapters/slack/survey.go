package slack

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/lorebot/lorebot/chat"
)

// A survey asks Slack about channels, beside the event loop. One runs at a time.
//
// After a gap the first lists all of Lorebot's channels, which takes a call for
// each thousand and tells which are public, private or shared. Who is in a channel
// takes a call of its own, so those are checked afterwards, slowly enough to leave
// most of the rate limit to [Adapter.Describe].
type survey struct {
	purpose surveyPurpose
	ids     []string // the channels to ask about, unless it lists them all
	cancel  context.CancelFunc
	// touched holds the channels that events have spoken of since the survey began,
	// which overrules it, and whether Lorebot is still in them.
	touched map[string]bool
}

type surveyPurpose uint8

const (
	listChannels surveyPurpose = iota
	describeChannels
	checkMembers
)

// surveyResult is what a survey found.
type surveyResult struct {
	channels []chat.ChannelDescribed
	failed   []string // the channels to ask about again
	err      error    // the first of its failures
}

// resync starts afresh after a gap. It waits a little for the list, so that in all
// but large workspaces Connected comes before any message.
func (s *session) resync(ctx context.Context, patience <-chan struct{}) error {
	s.relist, s.pause = true, 0
	s.startSurvey(ctx)
	select {
	case result := <-s.surveyed:
		return s.conclude(result)
	case <-patience:
		return nil
	}
}

// resume goes on after a gap whose events Slack will repeat.
func (s *session) resume() {
	event := chat.Connected{Resumed: true}
	for _, id := range slices.Sorted(maps.Keys(s.channels)) {
		event.Channels = append(event.Channels, channelID(id))
	}
	s.emit(event)
}

// startOver is called when a batch could not be stored. It has the channels described
// again, and a new Connected event sent. That starts a catch-up, which finds the lost
// events even if Slack stops resending them.
func (s *session) startOver() {
	s.abandonSurvey()
	clear(s.channels)
	s.relist, s.pause = true, s.backOff.NextBackOff()
}

// abandonSurvey stops the survey under way, if any, and leaves its work to a later one.
func (s *session) abandonSurvey() {
	if s.survey == nil {
		return
	}
	switch abandoned := s.endSurvey(); abandoned.purpose {
	case listChannels:
		s.relist = true
	case describeChannels:
		s.doubt(abandoned.ids...)
	case checkMembers:
		s.unchecked = append(abandoned.ids, s.unchecked...)
	}
}

func (s *session) endSurvey() *survey {
	ended := s.survey
	ended.cancel()
	s.survey, s.surveyed = nil, nil
	return ended
}

// nextSurvey takes the most urgent work, or returns nil.
func (s *session) nextSurvey() *survey {
	if s.relist {
		s.relist = false
		clear(s.doubtful)
		return &survey{purpose: listChannels}
	}
	if ids := slices.Sorted(maps.Keys(s.doubtful)); len(ids) > 0 {
		clear(s.doubtful)
		return &survey{purpose: describeChannels, ids: ids}
	}
	for len(s.unchecked) > 0 {
		id := s.unchecked[0]
		if s.unchecked = s.unchecked[1:]; s.channels[id] != nil {
			return &survey{purpose: checkMembers, ids: []string{id}}
		}
	}
	return nil
}

func (s *session) startSurvey(ctx context.Context) {
	if s.survey != nil || !s.online {
		return
	}
	next := s.nextSurvey()
	if next == nil {
		return
	}
	ctx, next.cancel = context.WithCancel(ctx)
	next.touched = map[string]bool{}
	result, pause := make(chan surveyResult, 1), s.pause
	if next.purpose == checkMembers {
		pause = max(pause, s.memberChecks.Reserve().Delay())
	}
	s.survey, s.surveyed = next, result
	s.workers.Go(func() {
		select {
		case <-time.After(pause):
			result <- s.adapter.carryOut(ctx, next.purpose, next.ids)
		case <-ctx.Done():
		}
	})
}

// carryOut runs outside the session's goroutine, and so is a method of the adapter.
func (a *Adapter) carryOut(ctx context.Context, purpose surveyPurpose, ids []string) (result surveyResult) {
	lookUp := a.directory.fetchChannel
	switch purpose {
	case listChannels:
		result.channels, result.err = a.describeList(ctx, a.directory.ownChannels)
		return result
	case checkMembers:
		result.err = a.directory.loadUsers(ctx) // without it, they are looked up one by one
		lookUp = a.directory.currentChannel
	case describeChannels:
	}
	for _, id := range ids {
		described, err := a.describeBy(ctx, id, lookUp)
		result.channels, result.err = append(result.channels, described), cmp.Or(result.err, err)
		if err != nil && !refused(err, "channel_not_found") {
			result.failed = append(result.failed, id)
		}
	}
	return result
}

// conclude delivers what a survey found, and plans another for what it did not.
// Its error ends the run.
func (s *session) conclude(result surveyResult) error {
	ended := s.endSurvey()
	if refusedToken(result.err) {
		return signInRefused(result.err)
	}
	if result.err != nil {
		s.adapter.log.Warn("cannot find out who reads some channels; `bot doctor` checks the app's scopes", "error", result.err)
	}
	for _, described := range result.channels {
		if _, overruled := ended.touched[described.Channel.ID.ID]; !overruled {
			s.publish(described)
		}
	}
	if ended.purpose == checkMembers {
		s.unchecked = append(s.unchecked, result.failed...) // behind the others, which it must not hold up
	} else {
		s.doubt(result.failed...)
	}
	if ended.purpose == listChannels {
		s.connected(result, ended.touched)
	}
	if s.pause = 0; s.relist || len(result.failed) > 0 {
		s.pause = s.backOff.NextBackOff()
	} else {
		s.backOff.Reset()
	}
	return nil
}

// connected reports the channels that Lorebot is in, and queues the checks of their members.
func (s *session) connected(list surveyResult, touched map[string]bool) {
	joined, queued := map[string]bool{}, map[string]bool{}
	for _, id := range s.unchecked { // these have waited longest, and stay ahead
		queued[id] = true
	}
	for _, described := range list.channels {
		id := described.Channel.ID.ID
		if joined[id] = true; described.MembersUnchecked && !queued[id] {
			s.unchecked = append(s.unchecked, id)
		}
	}
	maps.Copy(joined, touched)

	event := chat.Connected{Complete: list.err == nil}
	for _, id := range slices.Sorted(maps.Keys(joined)) {
		if joined[id] {
			event.Channels = append(event.Channels, channelID(id))
		}
	}
	for id := range s.channels {
		switch {
		case joined[id]:
		case event.Complete:
			delete(s.channels, id)
		default: // it may have changed while the connection was down
			s.publish(chat.ChannelDescribed{Channel: s.self.unknownChannel(id)})
		}
	}
	s.relist = !event.Complete
	s.emit(event)
}
