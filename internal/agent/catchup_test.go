package agent

import (
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/lorebot/lorebot/chat"
)

// showing is a history of one page.
func showing(messages ...chat.MessagePosted) func(chat.HistoryRequest) (chat.HistoryPage, error) {
	return func(request chat.HistoryRequest) (page chat.HistoryPage, _ error) {
		for _, posted := range messages {
			if at := posted.Message.Time; at.After(request.After) && at.Before(request.Before) {
				page.Messages = append(page.Messages, posted)
			}
		}
		return page, nil
	}
}

func TestAbsenceFromHistoryIsDeletionOnlyBeyondDoubt(t *testing.T) {
	type history = func(call int, request chat.HistoryRequest, kept, doubtful chat.MessagePosted) (chat.HistoryPage, error)
	for name, c := range map[string]struct {
		history history
		want    []string
	}{
		"absent twice": {func(_ int, r chat.HistoryRequest, kept, _ chat.MessagePosted) (chat.HistoryPage, error) {
			return showing(kept)(r)
		}, []string{"kept"}},
		"absent once": {func(call int, r chat.HistoryRequest, kept, doubtful chat.MessagePosted) (chat.HistoryPage, error) {
			if call == 1 {
				return showing(kept)(r)
			}
			return showing(kept, doubtful)(r)
		}, []string{"kept", "doubtful"}},
		"refused": {func(int, chat.HistoryRequest, chat.MessagePosted, chat.MessagePosted) (chat.HistoryPage, error) {
			return chat.HistoryPage{}, chat.ErrNoAccess
		}, []string{"kept", "doubtful"}},
		"cut short": {func(_ int, r chat.HistoryRequest, kept, _ chat.MessagePosted) (chat.HistoryPage, error) {
			if r.Cursor != "" {
				return chat.HistoryPage{}, errOutage
			}
			return chat.HistoryPage{Messages: []chat.MessagePosted{kept}, Next: "more"}, nil
		}, []string{"kept", "doubtful"}},
	} {
		t.Run(name, func(t *testing.T) {
			onStub(t, func(s *stub) {
				s.start()
				kept, doubtful, calls := s.message("kept"), s.message("doubtful"), 0
				s.send(kept, doubtful)
				s.setHistory(func(r chat.HistoryRequest) (chat.HistoryPage, error) {
					calls++
					return c.history(calls, r, kept, doubtful)
				})
				s.connect()
				s.pass(time.Minute)
				s.wantLogged(c.want...)
			})
		})
	}
}

func TestAMessageThatArrivesDuringTheRequestIsNotTakenAsDeleted(t *testing.T) {
	onStub(t, func(s *stub) {
		s.start()
		kept, late := s.message("kept"), s.message("late") // by a platform clock that is behind
		proceed := make(chan struct{})
		s.setHistory(func(r chat.HistoryRequest) (chat.HistoryPage, error) { <-proceed; return showing(kept)(r) })
		s.connect()
		s.send(late)
		close(proceed)
		s.pass(time.Minute)
		s.wantLogged("kept", "late")
	})
}

func TestAGapLongerThanTheLookBackIsReadWhole(t *testing.T) {
	onStub(t, func(s *stub) {
		s.start()
		s.stop()
		s.setHistory(showing(s.message("missed")))
		s.pass(10 * 24 * time.Hour)
		s.start()
		s.wantLogged("missed")
	})
}

func TestAnEventLostOnAHealthyConnectionIsFoundInTime(t *testing.T) {
	onStub(t, func(s *stub) {
		s.start()
		s.setHistory(showing(s.message("lost")))
		s.pass(reviewEvery + sweepEvery)
		s.wantLogged("lost")
	})
}

func TestNoHistoryFromBeforeJoiningIsReadWithoutABackfill(t *testing.T) {
	onStub(t, func(s *stub) {
		s.setHistory(showing(s.message("before")))
		s.start()
		s.start()
		s.wantLogged()
	})
}

func TestAMissedMentionWaitsForItsContextButNotForEver(t *testing.T) {
	onStub(t, func(s *stub) {
		s.start()
		mention, slow := s.mention("ready?"), make(chan struct{})
		defer close(slow)
		s.setHistory(func(r chat.HistoryRequest) (chat.HistoryPage, error) {
			if r.Cursor != "" {
				<-slow
				return chat.HistoryPage{}, nil
			}
			return chat.HistoryPage{Messages: []chat.MessagePosted{mention}, Next: "more"}, nil
		})
		s.connect()
		if s.pass(longestHold - time.Second); s.reply(mention) != "" {
			t.Error("answered before the catch-up had ended")
		}
		if s.pass(2 * sweepEvery); s.reply(mention) == "" {
			t.Error("not answered while the catch-up dragged on")
		}
	})
}

func TestABackfillResumesAtItsCursorAndStartsOverIfThatHasExpired(t *testing.T) {
	for expired, want := range map[bool][]string{false: {"", "1", "1", "2"}, true: {"", "1", "1", "", "1", "2"}} {
		onStub(t, func(s *stub) {
			s.options.CatchUp.Backfill = time.Hour
			pages := []chat.MessagePosted{s.message("a"), s.message("b"), s.message("c")}
			var cursors []string
			joined := time.Now()
			s.setHistory(func(r chat.HistoryRequest) (page chat.HistoryPage, _ error) {
				if !r.After.Before(joined) || r.Before.After(joined.Add(clockSkew)) {
					return page, nil // not the backfill
				}
				if cursors = append(cursors, r.Cursor); len(cursors) == 2 || len(cursors) == 3 && expired {
					return page, errOutage
				}
				at, _ := strconv.Atoi(r.Cursor)
				if page.Messages = pages[at : at+1]; at < 2 {
					page.Next = strconv.Itoa(at + 1)
				}
				return page, nil
			})
			s.start()
			s.pass(time.Millisecond)
			s.start()
			s.pass(time.Minute)
			s.wantLogged("a", "b", "c")
			if !slices.Equal(cursors, want) {
				t.Errorf("expired %v: asked for the cursors %q, want %q", expired, cursors, want)
			}
		})
	}
}
