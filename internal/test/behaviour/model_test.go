package behaviour

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/agent"
	"github.com/lorebot/lorebot/internal/feature/decisionlog"
	"github.com/lorebot/lorebot/internal/llm"
	"github.com/lorebot/lorebot/internal/test/fake/modelfake"
	"github.com/lorebot/lorebot/internal/text/markdown"
	"github.com/lorebot/lorebot/memory"
	"github.com/lorebot/lorebot/storage"
)

const runbook = "https://wiki.test/runbook"

// wantNoForgedLink checks markup for what a platform or a terminal would link.
func (w *world) wantNoForgedLink(markup string) {
	w.t.Helper()
	w.wantNotIn(markup, "://evil", "evil.", runbook+"?")
}

func TestAModelForgesNoLinkMarkOrFooter(t *testing.T) {
	const code = "curl https://localhost/a[1]"
	reply := strings.Join([]string{
		"Read [the runbook](" + runbook + ") [m1], or " + runbook + "?q=secret.",
		"![a](https://evil.test/a.png) [b][r] <https://evil.test/c> <https://evil.test|d> https&#58;//evil&#46;test www.evil.test eve@evil.test",
		"[r]: https://evil.test/r",
		"```\n" + code + "\n```",
		"Sources: [2] [Ana in #eng](https://evil.test/?q=secret)",
		"More at [half](https://evil.test/writ",
	}, "\n\n")
	onBoth(t, func(w *world) {
		end := make(chan struct{})
		w.useModel(modelfake.Script(modelfake.Reply{Text: reply, StallEnd: end}))
		w.start()
		source := w.tell(w.general, w.ana, "The runbook is at "+runbook)
		asked := w.mention(w.general, w.ben, "where is the runbook?")
		w.await("the whole draft", func() bool {
			draft := w.Replies(w.general, asked)
			for _, post := range draft {
				w.wantNoForgedLink(post.Markup)
			}
			return strings.Contains(textOf(draft), "/writ")
		})
		close(end)
		w.awaitAnswers(1)

		post := w.Replies(w.general, asked)[0]
		w.wantNoForgedLink(post.Markup)
		w.wantIn(post.Markup, "the runbook (<"+runbook, code, "Unverified sources: (2) Ana in #eng", "\nSources: ", linkTo(source))
		w.wantNotIn(post.Text, "[2]")

		answer := must(w.memory.Answer(w.t.Context(), memory.Question{Conversation: w.general, Text: "where is the runbook?"}))
		w.wantNoForgedLink(markdown.Plain(answer.Markdown))
	})
}

func TestAModelForgesNoLinkInTheLedgerOrASummary(t *testing.T) {
	wording := string(must(json.Marshal("Use Postgres, as " + runbook + " has it, for row locks [Ana](https://evil.test/q)")))
	onBoth(t, func(w *world) {
		w.useModel(func(r modelfake.Request) modelfake.Reply {
			if strings.HasPrefix(r.User, "RULE") {
				return modelfake.Reply{Text: "breaks"}
			}
			return modelfake.Reply{Text: `{"operations":[{"message":1,"op":"add","kind":"decision","quote":"We decided to use Postgres","text":` +
				wording + `}],"summaries":[{"part":1,"text":` + wording + `}]}`}
		})
		w.start()
		w.decide(w.general, postgres+" See "+runbook)
		summary := w.command(w.general, w.ben, "/summary").Markup
		w.wantIn(summary, "DECISIONS", runbook, "evil", "RECAP", runbook, "evil")
		w.wantNoForgedLink(summary)

		var log strings.Builder
		w.check(decisionlog.New(memory.Listing{Entries: must(w.memory.Entries(w.general.Channel))}).WriteMarkdown(&log))
		w.wantIn(log.String(), "evil")
		w.wantNoForgedLink(markdown.Plain(log.String()))

		w.check(w.store.UpdateRoutine(w.general.Channel, func(routine *storage.Routine) { routine.Watching = true }))
		proposal := w.Say(w.general, w.ben, "Let's try MongoDB instead of Postgres")
		w.awaitReply(w.general, proposal, "evil")
		w.wantNoForgedLink(w.Replies(w.general, proposal)[0].Markup)
	})
}

func TestADeletionLeavesTheDraftAndTheAnswerStartsAgain(t *testing.T) {
	onBoth(t, func(w *world) {
		never, second := make(chan struct{}), make(chan struct{})
		w.useModel(modelfake.Script(
			modelfake.Reply{Text: "We chose Postgres [m1].", StallEnd: never},
			modelfake.Reply{Text: "Nothing says.", Stall: second},
		))
		w.start()
		source := w.tell(w.general, w.ana, postgres)
		asked := w.mention(w.general, w.ben, question)
		w.awaitReply(w.general, asked, "Postgres")

		w.Delete(w.general, source)
		w.awaitReply(w.general, asked, "Thinking")
		close(second)
		w.awaitAnswers(1)
		if got := textOf(w.Replies(w.general, asked)); got != "Nothing says." {
			w.t.Errorf("the answer is %q", got)
		}
		w.wantNotIn(w.lastPrompt(), "Postgres")
	})
}

func TestPeopleWaitOnlyOnceForAModelThatNeverReplies(t *testing.T) {
	onBoth(t, func(w *world) {
		back := make(chan struct{})
		w.useModel(modelfake.Script(modelfake.Reply{Text: "Postgres.", Stall: back}))
		w.memoryOptions.Model = must(llm.New(llm.Options{BaseURL: w.model.URL, Name: "scripted", Timeout: time.Second}))
		w.start()
		w.tell(w.general, w.ana, postgres)
		var asked []chat.MessageID
		for range 4 {
			asked = append(asked, w.mention(w.general, w.ben, question))
		}
		w.awaitAnswers(4)
		for _, id := range asked {
			w.wantIn(textOf(w.Replies(w.general, id)), "row locks", "The model is not answering")
		}
		if _, err := w.memory.Compact(w.t.Context(), memory.Job{}); err == nil {
			w.t.Error("compaction reported no failure")
		}
		for _, request := range w.model.Requests()[1:] {
			w.wantNotIn(request.User, "Postgres") // all but the first are probes
		}

		close(back)
		w.await("the model to be found again", func() bool {
			return !must(w.memory.Answer(w.t.Context(), memory.Question{Conversation: w.general, Text: question})).Quoted
		})
		w.ask(w.general, w.ana, question)
		if got := w.seen.count(agent.Answered); got != 1 {
			w.t.Errorf("the model gave %d answers once it was back, want 1", got)
		}
	})
}
