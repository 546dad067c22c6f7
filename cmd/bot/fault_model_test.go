package main_test

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync"

	"github.com/lorebot/lorebot/internal/test/fake/modelfake"
)

// model is a capable one. It looks a question's subject up, and then names it as its answer.
// It adds an entry for each decision that it is shown, also one that it has been shown before.
type model struct {
	*modelfake.Server
	secrets *secrets
	tally   *tally

	replied  sync.Map // the subjects that it has replied about
	held     sync.Map // for a subject, a channel that the next reply about it waits for
	offers   sync.Map // for a subject, the commands that its answer proposes
	failures sync.Map // for the name of a life, what all its calls get
}

// modelFailures are the ways in which a model is no use at all.
var modelFailures = []modelfake.Reply{
	modelfake.Outage(),
	modelfake.OutOfCredit(),
	modelfake.Failure(http.StatusNotFound, "model_not_found", "no such model"),
	{Text: "It is", Break: true},
	{Status: http.StatusOK, Body: "<html>Bad gateway</html>"},
}

// modelName gives each life of the server a name of its own for the model, so that a
// request which is slow to arrive is not taken for one of the next life.
func modelName(life int) string { return fmt.Sprintf("scripted-%06d", life) }

func newModel(secrets *secrets, counts *tally) *model {
	m := &model{secrets: secrets, tally: counts}
	m.Server = modelfake.New(m.reply, modelfake.Options{})
	return m
}

func (m *model) failIn(life int, failure modelfake.Reply) { m.failures.Store(modelName(life), failure) }

func (m *model) failsIn(life int) bool {
	_, fails := m.failures.Load(modelName(life))
	return fails
}

// hold keeps back the next answer or compaction that is about a subject.
func (m *model) hold(subject string) (release func()) {
	stall := make(chan struct{})
	m.held.Store(subject, stall)
	return func() { close(stall) }
}

func (m *model) hasRepliedAbout(subject string) bool {
	_, ok := m.replied.Load(subject)
	return ok
}

func (m *model) noteReply(reply *modelfake.Reply, subject string) {
	if stall, ok := m.held.LoadAndDelete(subject); ok {
		reply.Stall = stall.(chan struct{})
	}
	m.replied.Store(subject, true)
}

func (m *model) reply(r modelfake.Request) modelfake.Reply {
	if failure, fails := m.failures.Load(r.Model); fails {
		m.tally.add(failedModelCalls, 1)
		return failure.(modelfake.Reply)
	}
	switch {
	case r.Stream:
		return m.answer(r)
	case r.Schema == nil:
		return modelfake.Reply{Text: "Ana chose items."}
	}
	return m.compact(r)
}

var questionLine = regexp.MustCompile(`What is (item\d+)\?`)

func answerTo(subject string) string { return "It is " + subject + "." }

func (m *model) answer(r modelfake.Request) modelfake.Reply {
	m.secrets.inspectPrompt(r)
	_, asked, _ := strings.Cut(r.User, "\nQUESTION\n")
	asked, results, hasLookedUp := strings.Cut(asked, "\nLOOK-UPS\n")
	match := questionLine.FindStringSubmatch(asked)
	if match == nil {
		m.tally.add(silentFollowUps, 1)
		return modelfake.Reply{Text: "NO_REPLY"}
	}
	subject := match[1]
	if !hasLookedUp && len(r.Tools) > 0 {
		return modelfake.Call("search", fmt.Sprintf(`{"query": "%s %s", "order": "newest"}`, subject, secretTopic)).AndCall("entries", `{}`)
	}
	m.tally.add(lookUps, strings.Count("\n"+results, "\n> "))
	reply := modelfake.Reply{Text: answerTo(subject)}
	if commands, ok := m.offers.Load(subject); ok {
		reply.Text += "\nOFFER " + strings.Join(commands.([]string), "\nOFFER ")
	}
	m.noteReply(&reply, subject)
	return reply
}

var statements = regexp.MustCompile(`(?m)^ *(?:\(earlier\) )?\[(\d+)\] .*((We chose|I will paint|Let us try) (\w+)).*(\n *\(reactions: 👍)?`)

func (m *model) compact(r modelfake.Request) (reply modelfake.Reply) {
	var operations, open []string
	for _, match := range statements.FindAllStringSubmatch(r.User, -1) {
		number, quote, verb, subject, hasThumb := match[1], match[2], match[3], match[4], match[5] != ""
		operation := fmt.Sprintf(`{"message": %s, "quote": %q, "op": "add", "text": %q, `, number, quote, subject)
		switch {
		case strings.Contains(match[0], "(earlier)") && verb != "Let us try":
			continue // It is only context. A proposal there is still judged, or it would lose its mark.
		case verb == "We chose":
			operations = append(operations, operation+`"kind": "decision"}`)
		case verb == "I will paint":
			operations = append(operations, operation+`"kind": "goal"}`)
		case hasThumb:
			operations = append(operations, operation+`"kind": "decision", "reaction": "👍"}`)
		default:
			open = append(open, number)
		}
		m.noteReply(&reply, subject)
	}
	reply.Text = fmt.Sprintf(`{"operations": [%s], "open": [%s], "summaries": []}`, strings.Join(operations, ","), strings.Join(open, ","))
	return reply
}
