package slack_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/test/fake/slackfake"
)

// shy is the soft hyphen that keeps Slack from reading a style marker.
const shy = "\u00ad"

func (w *world) post(markdown string) chat.Post {
	return chat.Post{Conversation: id(w.general).Main(), Reply: chat.Reply{Markdown: markdown}, Key: "answer"}
}

func shown(posts []slackfake.Post) (all []string) {
	for _, post := range posts {
		all = append(all, post.Text)
	}
	return all
}

func labels(posts ...slackfake.Post) (all []string) {
	for _, post := range posts {
		for _, button := range post.Buttons {
			all = append(all, button.Label)
		}
	}
	return all
}

// long returns Markdown that takes two messages.
func long() string { return strings.Repeat("A paragraph of the answer.\n\n", 400) }

func TestMarkdownBecomesMrkdwn(t *testing.T) {
	w := newWorld(t, slackfake.Options{})
	for markdown, want := range map[string]string{
		"# Plan\n**bold** _it_ ~~old~~":              "*Plan*\n*bold* _it_ ~old~",
		"- one\n- two\n\n> said":                     "• one\n• two\n\n> said",
		"[a <b> & c](https://a.example/?x=1&y=2|3)":  "<https://a.example/?x=1&amp;y=2%7C3|a &lt;b&gt; &amp; c>",
		"```go\na **b** <c> && d\n```":               "```\na **b** &lt;c&gt; &amp;&amp; d\n```",
		`user_id, \*not bold\*`:                      "user_id, " + shy + "*" + shy + "not bold" + shy + "*" + shy,
		"<!channel> <@U1> @here `<!subteam^S1>`":     "&lt;!channel&gt; &lt;@U1&gt; @here `&lt;!subteam^S1&gt;`",
		"[ping](!channel) [<!here>](https://a.test)": "[ping](!channel) <https://a.test|&lt;!here&gt;>",
		"": "…",
	} {
		check(t, w.adapter.Post(t.Context(), w.post(markdown)))
		posts := w.Posts(w.general)
		got := posts[len(posts)-1]
		equal(t, markdown, got.Markup, want)
		equal(t, markdown+": notified", got.Notified, nil)
		equal(t, markdown+": unfurls", got.Unfurls, false)
	}
}

func TestALongReplyIsSplitWithItsFencesClosedAndItsButtonsLast(t *testing.T) {
	w := newWorld(t, slackfake.Options{})
	var code strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&code, "%d <&> 😀\n", i) // which escaping makes three times as long
	}
	post := w.post("```\n" + code.String() + "```")
	post.Reply.Buttons = []chat.Button{{Label: strings.Repeat("é", 100), Action: "a"}, {Label: "B", Action: "b"}}
	check(t, w.adapter.Post(t.Context(), post))

	posts := w.Posts(w.general)
	equal(t, "messages", len(posts), 3)
	equal(t, "buttons", []int{len(posts[0].Buttons), len(posts[2].Buttons)}, []int{0, 2})
	var rejoined strings.Builder
	for section := range strings.SplitSeq(strings.Join(shown(posts), "\n\n"), "\n\n") {
		lines, opened := strings.CutPrefix(section, "```\n")
		lines, closed := strings.CutSuffix(lines, "```")
		equal(t, "fenced", opened && closed, true)
		rejoined.WriteString(lines)
	}
	equal(t, "code", rejoined.String(), code.String())
}

func TestItemsThatOutgrowAMessageGoOnInTheNext(t *testing.T) {
	for name, test := range map[string]struct {
		count int
		text  string
	}{
		"longer once escaped": {5, strings.Repeat("& ", 590)},
		"too many blocks":     {60, "short"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, slackfake.Options{})
			post := w.post("")
			var want []string
			for i := range test.count {
				want = append(want, fmt.Sprint("Done ", i))
				post.Reply.Items = append(post.Reply.Items, chat.Item{Markdown: "- " + test.text, Button: chat.Button{Label: want[i], Action: "done"}})
			}
			post.Reply.Buttons = []chat.Button{{Label: "Next", Action: "next"}}
			check(t, w.adapter.Post(t.Context(), post))
			posts := w.Posts(w.general)
			equal(t, "is split", len(posts) > 1, true)
			equal(t, "starts with an item", strings.HasPrefix(posts[0].Text, "• "), true)
			equal(t, "buttons", labels(posts...), append(want, "Next"))
		})
	}
}

func TestEachPartIsPostedOnce(t *testing.T) {
	for name, fault := range map[string]slackfake.Fault{
		"rate limited":         {Status: http.StatusTooManyRequests, Times: 10},
		"failed":               {Status: http.StatusInternalServerError, Times: 2},
		"failed after posting": {Status: http.StatusGatewayTimeout, AfterEffect: true, Times: 2},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, slackfake.Options{})
			w.SetPageSize(1)
			w.Fail("chat.postMessage", fault)
			post := w.post(long())
			check(t, w.adapter.Post(t.Context(), post))
			equal(t, "messages", len(w.Posts(w.general)), 2)

			post.TriedSince = time.Now()
			check(t, w.adapter.Post(t.Context(), post))
			equal(t, "messages after another try", len(w.Posts(w.general)), 2)
			post.Key = "another"
			check(t, w.adapter.Post(t.Context(), post))
			equal(t, "messages after another post", len(w.Posts(w.general)), 4)
		})
	}
}

func TestAReplyToADeletedMessageIsFoundInTheChannel(t *testing.T) {
	w := newWorld(t, slackfake.Options{})
	post := w.post("late")
	post.Conversation, post.TriedSince = thread(w.general, "1.000000"), time.Now()
	for range 2 {
		check(t, w.adapter.Post(t.Context(), post))
	}
	equal(t, "posts", shown(w.Posts(w.general)), []string{"late"})
}

func TestADraftStreamsAndThenHoldsTheWholeText(t *testing.T) {
	w := newWorld(t, slackfake.Options{})
	post := w.post("")
	post.Conversation = thread(w.general, w.Say(w.general, w.ada, "why?"))
	draft, err := w.adapter.Begin(t.Context(), post)
	check(t, err)
	equal(t, "sign of life", shown(w.Posts(w.general)), []string{"_Thinking…_"})
	draft.Update("Because <!here> **of")
	eventually(t, "an update", func() bool { return strings.HasPrefix(w.Posts(w.general)[0].Text, "Because") })
	own, err := draft.Finish(t.Context(), long())
	check(t, err)

	posts := w.Posts(w.general)
	equal(t, "paragraphs", strings.Count(strings.Join(shown(posts), ""), "A paragraph"), 400)
	equal(t, "notified", posts[0].Notified, nil)
	equal(t, "id and thread", []string{string(own.ID), posts[1].Thread}, []string{posts[0].TS, string(post.Conversation.Thread)})
	equal(t, "role", own.Author.Role, chat.Self)

	post.TriedSince = own.Time
	draft, err = w.adapter.Begin(t.Context(), post)
	check(t, err)
	_, err = draft.Finish(t.Context(), "Shorter.")
	check(t, err)
	equal(t, "after a second try", shown(w.Posts(w.general)), []string{"Shorter."})
}

func TestASlowUpdateDoesNotOverwriteTheFinalText(t *testing.T) {
	w := newWorld(t, slackfake.Options{})
	draft, err := w.adapter.Begin(t.Context(), w.post(""))
	check(t, err)
	w.Fail("chat.update", slackfake.Fault{Delay: 100 * time.Millisecond})
	draft.Update("half")
	eventually(t, "an update", func() bool { return w.Calls("chat.update") == 1 })
	_, err = draft.Finish(t.Context(), "whole")
	check(t, err)
	post := w.Posts(w.general)[0]
	equal(t, "text", post.Text, "whole")
	equal(t, "updates", post.Updates, 2)
}

func TestADraftWhosePlaceholderWasDeletedIsPostedAnew(t *testing.T) {
	w := newWorld(t, slackfake.Options{})
	draft, err := w.adapter.Begin(t.Context(), w.post(""))
	check(t, err)
	w.Delete(w.general, w.Posts(w.general)[0].TS)
	_, err = draft.Finish(t.Context(), "whole")
	check(t, err)
	equal(t, "posts", shown(w.Posts(w.general)), []string{"whole"})
}
