package unanswered

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/memory/internal/memtest"
	"github.com/lorebot/lorebot/storage"
)

var linePattern = regexp.MustCompile(`^(?:\+(\w+) )?(?:(in|re|react) (\d+) )?([^:]+): ((?s).*)$`)

// ask plays some lines, and returns the numbers of the questions that have no reply after a wait.
// A line is "Ana: text". Before that may come a wait such as "+3h", and then "in 1" for the
// thread of line 1, "re 1" to quote it, or "react 1". "CI" is an app, and "!" addresses Lorebot.
func ask(t *testing.T, putTo chat.Author, wait time.Duration, lines ...string) (numbers []int) {
	t.Helper()
	tm := memtest.NewTeam(t)
	period := Period{Channels: []chat.ChannelID{memtest.General}, From: tm.Now}
	for i, line := range lines {
		parts := linePattern.FindStringSubmatch(line)
		pause, _ := time.ParseDuration(parts[1])
		tm.Now = tm.Now.Add(max(pause, time.Minute))
		message := chat.Message{Conversation: memtest.General.Main(), ID: chat.MessageID(strconv.Itoa(i + 1)), Author: memtest.Person(parts[4]), Time: tm.Now}
		message.Text, message.Addressed = strings.CutPrefix(parts[5], "!")
		target := chat.MessageRef{Channel: memtest.General, ID: chat.MessageID(parts[3])}
		switch parts[2] {
		case "in":
			message.Conversation = memtest.General.Thread(target.ID)
		case "re":
			message.ReplyTo = target.ID
		}
		if parts[4] == "CI" {
			message.Author.Role = chat.Bot
		}
		switch {
		case parts[2] == "react":
			tm.Record(chat.ReactionChanged{Message: target, Emoji: "eyes", User: message.Author.ID, Time: tm.Now})
		case parts[4] == "Lorebot":
			message.Author.Role = chat.Self
			tm.Check(tm.Store.RecordAnswer(chat.MessageRef{Channel: memtest.General, ID: chat.MessageID(strconv.Itoa(i))}, message, storage.Basis{}))
		default:
			tm.Record(chat.MessagePosted{Message: message})
		}
	}
	period.Now = tm.Now.Add(wait)
	for _, question := range memtest.Must(Finder{tm.Store}.Questions(period, putTo)) {
		numbers = append(numbers, memtest.Must(strconv.Atoi(string(question.ID))))
	}
	return numbers
}

type scene struct {
	name  string
	lines []string
	want  []int
}

func check(t *testing.T, putTo chat.Author, scenes []scene) {
	t.Helper()
	for _, s := range scenes {
		if got := ask(t, putTo, replyTime, s.lines...); !slices.Equal(got, s.want) {
			t.Errorf("%s: got %v, want %v", s.name, got, s.want)
		}
	}
	if got := ask(t, putTo, replyTime-time.Minute, scenes[0].lines...); got != nil {
		t.Errorf("a fresh question is listed: %v", got)
	}
}

func TestAQuestionIsListedOnlyWithNoSignOfAnAnswer(t *testing.T) {
	const q = "Ben: who has the key to the shed?"
	check(t, chat.Author{}, []scene{
		{"alone", []string{q}, []int{1}},
		{"no question", []string{"Ben: see https://a.example/?q=1 and run `SELECT ?`\n> why is that so?"}, nil},
		{"a remark", []string{"Ben: lunch?"}, nil},
		{"no spaces", []string{"Ben: 倉庫の鍵は誰が持っていますか？"}, []int{1}},
		{"an app's", []string{"CI: was this build any good?"}, nil},
		{"to Lorebot", []string{"Ben: !who has the key to the shed?"}, nil},
		{"a follow-up", []string{"Ben: !hello there", "in 1 " + q, "in 1 Lorebot: Ana has."}, nil},
		{"in its thread", []string{q, "+5h in 1 Ana: I think Dev took it home"}, nil},
		{"quoted", []string{q, "+5h Cleo: the printer on floor two jams again", "re 1 Ana: I think Dev took it home"}, nil},
		{"only its asker and an app go on", []string{q, "in 1 Ben: I need the ladder", "CI: build passed", "react 1 Ben: "}, []int{1}},
		{"a reaction", []string{q, "react 1 Ana: "}, nil},
		{"right below", []string{q, "Ben: I need the ladder", "Ana: I think Dev took it home"}, nil},
		{"later, in few words", []string{q, "+15h Ana: Dev does"}, nil},
		{"later, in its words", []string{q, "+15h Ana: I left the key under the mat last night"}, nil},
		{"later, and taken up", []string{q, "+15h Ana: I think Dev took it home", "Ben: thanks"}, nil},
		{"further down, by name", []string{q, "+5h Cleo: the printer on floor two jams again", "Ana: @Ben I think Dev took it home"}, nil},
		{"another subject", []string{q, "+5h Cleo: the printer on floor two jams again"}, []int{1}},
		{"a reply to something else", []string{"Dev: morning", q, "re 1 Ana: morning"}, []int{2}},
		{"the next question is answered", []string{q, "Cleo: is the printer working again?", "Dev: yes"}, []int{1}},
		{"a question back", []string{q, "Ana: which of the two sheds?", "Ben: the red one"}, nil},
		{"last in a thread", []string{"Ana: the ladder is in the shed", "in 1 Dev: it is", "in 1 " + q}, []int{3}},
	})
}

func TestAQuestionPutToAPersonAwaitsThatPerson(t *testing.T) {
	const q = "Ben: @Ana do you have the key?"
	check(t, memtest.Person("Ana"), []scene{
		{"a mention", []string{q}, []int{1}},
		{"another person goes on", []string{q, "Cleo: the printer jams again"}, []int{1}},
		{"no question", []string{"Ben: @Ana has the key"}, nil},
		{"no mention", []string{"Ben: does Ana have the key? mail dev@Ana.example or `@Ana`"}, nil},
		{"a longer name", []string{"Ana Lopez: hello", "Ben: @Ana Lopez do you have the key?", "Ben: @Anand and you?"}, nil},
		{"her own", []string{"Ana: @Ana did you lock up?"}, nil},
		{"she wrote below", []string{q, "+5h Ana: back from lunch"}, nil},
		{"she wrote in its thread", []string{q, "in 1 Ana: yes"}, nil},
		{"she wrote before, and in another thread", []string{"Dev: morning", "Ana: morning", q, "in 1 Ana: nice day"}, []int{3}},
		{"a reaction", []string{q, "react 1 Ana: "}, nil},
		{"in a thread", []string{"Dev: the shed is locked", "in 1 " + q, "Ana: lunch is here"}, []int{2}},
		{"a quote of hers", []string{"Ana: I locked up", "Ana: good night", "re 1 Ben: where is the key?", "Dev: is it raining?"}, []int{3}},
		{"under her message", []string{"Ana: I locked up", "in 1 Ben: where is the key?"}, []int{2}},
		{"after her reply", []string{"Ben: who locked up?", "in 1 Ana: I did", "in 1 Ben: where is the key?"}, []int{3}},
		{"under hers, to another", []string{"Ana: I locked up", "in 1 Ben: @Dev where is the key?"}, nil},
		{"under hers, among others", []string{"Ana: I locked up", "in 1 Dev: I have a key", "in 1 Ben: where is it?"}, nil},
	})
	if got := ask(t, memtest.Person("Will"), replyTime, "Ben: @Will do you have the key?"); len(got) != 1 {
		t.Errorf("a name that the index leaves out finds %v", got)
	}
}
