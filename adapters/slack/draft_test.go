package slack_test

import (
	"net/http"
	"slices"
	"strconv"
	"testing"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/agent"
	"github.com/lorebot/lorebot/internal/test/fake/slackfake"
)

func TestADraftIsTakenBackDespiteRateLimits(t *testing.T) {
	w := newWorld(t, slackfake.Options{})
	draft, err := w.adapter.Begin(t.Context(), w.post(""))
	check(t, err)
	for _, step := range []struct{ update, shows string }{{"A secret", "A secret"}, {"", "_Thinking…_"}} {
		if step.update == "" {
			w.Fail("chat.update", slackfake.Fault{Status: http.StatusTooManyRequests, Times: 2})
		}
		draft.Update(step.update)
		eventually(t, step.shows, func() bool { return w.Posts(w.general)[0].Text == step.shows })
	}
	_, err = draft.Finish(t.Context(), "Nothing.")
	check(t, err)
}

func TestADraftEndsWithButtonsUnderItsLastMessage(t *testing.T) {
	w := newWorld(t, slackfake.Options{})
	draft, err := w.adapter.Begin(t.Context(), w.post(""))
	check(t, err)
	_, err = draft.(agent.ButtonDraft).FinishWithButtons(t.Context(), long(), []chat.Button{{Label: "Remind me", Action: "offer 1"}})
	check(t, err)
	posts := w.Posts(w.general)
	equal(t, "messages", len(posts), 2)
	equal(t, "buttons", [][]string{labels(posts[0]), labels(posts[1])}, [][]string{nil, {"Remind me"}})
}

func TestAnUpdateThatFindsNoAllowanceIsSentLater(t *testing.T) {
	w := newWorld(t, slackfake.Options{})
	drafts := make([]chat.Draft, 12) // more than may be updated at once
	for i := range drafts {
		post := w.post("")
		post.Key = strconv.Itoa(i)
		var err error
		drafts[i], err = w.adapter.Begin(t.Context(), post)
		check(t, err)
	}
	for _, draft := range drafts {
		draft.Update("Reading")
	}
	eventually(t, "every update", func() bool {
		return !slices.ContainsFunc(w.Posts(w.general), func(post slackfake.Post) bool { return post.Text != "Reading" })
	})
	for _, draft := range drafts {
		_, err := draft.Finish(t.Context(), "Nothing.")
		check(t, err)
	}
}
