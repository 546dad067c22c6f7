package news

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/test/story"
	"github.com/lorebot/lorebot/memory"
	"github.com/lorebot/lorebot/storage"
)

var headingsAndIDs = regexp.MustCompile("(?m)^\\*\\*([A-Z][A-Za-z ]+|\\\\#\\w+)\\*\\*$|^### (\\\\#\\w+)|^- `(\\w+)`|^- “(\\S+)|^- \\*and (\\d+)")

// outline returns a text's headings and ids, the first word of each question, and each count of the rest.
func outline(text string) string {
	var parts []string
	for _, match := range headingsAndIDs.FindAllStringSubmatch(text, -1) {
		parts = append(parts, strings.ReplaceAll(strings.Join(match[1:], ""), `\`, ""))
	}
	return strings.Join(parts, " ")
}

func person(name string) chat.Author { return chat.Author{ID: chat.UserID("U" + name), Name: name} }

// subscriber is told the club's news on a schedule.
type subscriber struct {
	*story.Club
	t        *testing.T
	progress storage.Digest
	write    func(Reader, *Marks) (string, error)
}

func harbourDigest(t *testing.T, progress storage.Digest) *subscriber {
	s := &subscriber{Club: story.New(t), t: t, progress: progress}
	s.write = func(r Reader, marks *Marks) (string, error) {
		digest, err := r.Digest(story.Harbour, marks, s.Now)
		return digest.Markdown(), err
	}
	return s
}

func briefOf(t *testing.T, name string, since time.Time, size int) *subscriber {
	s := &subscriber{Club: story.New(t), t: t, progress: storage.Digest{Since: since}}
	s.write = func(r Reader, marks *Marks) (string, error) {
		brief, err := r.Brief(s.Public(), person(name), marks, s.Now, size)
		return brief.Markdown(), err
	}
	return s
}

// tell returns the post of a day, or "" if there is no news. It notes what was told.
func (s *subscriber) tell(day int) string {
	s.Now = story.March(day)
	marks := NewMarks(s.progress)
	text, err := s.write(Reader{s.Memory, s.Store}, marks)
	if s.Check(err); !marks.HasNews() {
		return ""
	}
	s.progress.Told = marks.All()
	return text
}

func (s *subscriber) want(day int, wantOutline string, parts ...string) string {
	s.t.Helper()
	text := s.tell(day)
	if got := outline(text); got != wantOutline {
		s.t.Errorf("day %d has %q, want %q:\n%s", day, got, wantOutline, text)
	}
	story.WantText(s.t, text, parts...)
	return text
}

func TestADigestTellsEachChangeOnce(t *testing.T) {
	s := harbourDigest(t, storage.Digest{Since: story.March(1)})
	s.want(7, "NEW DECISIONS D1 NEW CONSTRAINTS C4 REPLACED D5 WITHDRAWN OR DROPPED C6 G9 D8 RESOLVED P3 REOPENED P10 NEW GOALS G2 NEW FACTS F7",
		"Proposed by Ana", "Nobody came", "Outcome: A fuse had blown", "Put off")
	s.want(9, "")
	s.want(10, "LAPSED C4 OPEN PROBLEMS P10", "Until 10 Mar 2026")
	s.want(11, "")
	s.Play(story.Harbour, `{"message":<Ben takes>,"quote":"Ben takes","op":"amend","entry":"P10","owner":"Ben"},
		{"message":<after all>,"quote":"after all","op":"reopen","entry":"D8"}`, "Ana: Ben takes the roof", "Ana: we open on Sundays after all")
	s.want(13, "REOPENED D8 CHANGED P10", "(new owner)", "Owner: Ben")
	s.want(14, "")
}

func TestADigestSaysWhatAChangedFactWas(t *testing.T) {
	s := harbourDigest(t, storage.Digest{Since: story.March(11)})
	s.Play(story.Harbour, `{"message":<300>,"quote":"is 300","op":"add","kind":"constraint","text":"The limit is 300"},
		{"message":<Tidebook>,"quote":"Tidebook","op":"add","kind":"tech","text":"Bookings run on Tidebook"},
		{"message":<weekly>,"quote":"weekly","op":"reword","entry":"F7","text":"The gate code changes weekly"}`,
		"Ana: the limit is 300", "Ana: bookings run on Tidebook", "Dev: the gate code changes weekly, I meant")
	s.want(13, "NEW CONSTRAINTS C12 CHANGED F7 OPEN PROBLEMS P10 NEW FACTS T13", "Was: The gate code changes monthly")

	s.Play(story.Harbour, `{"message":<400>,"quote":"is 400","op":"supersede","entry":"C12","kind":"constraint","text":"The limit is 400"}`, "Ana: the limit is 400")
	s.Play(story.Harbour, `{"message":<500>,"quote":"is 500","op":"supersede","entry":"C14","kind":"constraint","text":"The limit is 500"}`, "Ana: the limit is 500")
	s.Now = s.Now.Add(time.Hour)
	_, err := s.Correct(story.Harbour.Main(), person("Ben"), "T13", "Bookings run on Moorly")
	s.Check(err)
	s.want(14, "CHANGED T13 C15 OPEN PROBLEMS P10", "Was: Bookings run on Tidebook", "Was: `C14` The limit is 400\n  - Was: `C12` The limit is 300")
	s.want(15, "")
}

func TestADigestOfFormat1KeepsItsMarksAndBringsNoOldGoalsOrFacts(t *testing.T) {
	s := harbourDigest(t, storage.Digest{Since: story.March(1), Widened: story.March(11), Told: []string{"D1 made", "P10 open"}})
	s.want(12, "REPLACED D5 OPEN PROBLEMS P10")
	s.Play(story.Harbour, `{"message":<paint>,"quote":"paint the hut","op":"add","kind":"goal","text":"Paint the hut"}`, "Ana: we must paint the hut")
	s.want(13, "NEW GOALS G12 OPEN PROBLEMS P10")
}

func TestADigestTellsOfEachQuestionOnce(t *testing.T) {
	s := harbourDigest(t, storage.Digest{Since: story.March(11)})
	for i := range mostQuestions + 1 {
		s.Say(story.Harbour, fmt.Sprintf("Ben: Q%d who has the key to the shed?", i))
	}
	s.Say(story.Council, "Cleo: who takes the minutes this week?")
	s.want(12, "")
	s.want(13, "OPEN PROBLEMS P10 NO REPLY YET Q5 Q4 Q3 Q2 Q1")
	s.want(14, "OPEN PROBLEMS P10 NO REPLY YET Q0")
	s.want(15, "")
}

func TestADigestShowsALinkOnceAndOnlyWhileBothChannelsArePublic(t *testing.T) {
	s := harbourDigest(t, storage.Digest{})
	if text := s.tell(7); strings.Count(text, "north jetty — [Cleo in #council") != 1 {
		t.Errorf("the digest is:\n%s", text)
	}
	s.Describe(story.Council, chat.Private)
	s.progress = storage.Digest{}
	text := s.tell(7)
	story.WantText(t, text, "`D5` Send")
	story.WantNoText(t, text, story.Telltales(story.Council)...)
}

func summary(club *story.Club, scope memory.Scope, reader string, since int) string {
	news, err := Reader{club.Memory, club.Store}.Summary(scope, person(reader), story.March(since), club.Now)
	club.Check(err)
	return news.Markdown()
}

func TestASummaryHasTheMostImportantFirst(t *testing.T) {
	club := story.New(t)
	for _, c := range []struct {
		reader string
		since  int
		want   string
	}{
		{"Nobody", 1, "#harbour C6 D8 D1 P10 G9 4 #council D11"},
		{"Nobody", 3, "#harbour C6 D8 P10 G9 G2 1 #council D11"},
		{"Dev", 3, "#harbour C6 D8 P10 P3 G9 1 #council D11"}, // who reported the pump
		{"Ana", 11, ""},
	} {
		if text := summary(club, club.Public(), c.reader, c.since); outline(text) != c.want {
			t.Errorf("%s gets %q, want %q:\n%s", c.reader, outline(text), c.want, text)
		}
	}
	story.WantText(t, summary(club, club.Public(), "Ana", 1), "since Sunday 1 Mar 2026, 12:00", "*(changed decision)* Send the newsletter with Inkwell",
		"Why: Inkwell is free", "Was: `D5` Send the newsletter with Quillpost", "https://chat.test/CC/", "Why withdrawn: Nobody came")
}

func TestASummaryShowsNothingOfAChannelOutsideItsScope(t *testing.T) {
	club := story.New(t)
	for _, hidden := range []chat.ChannelID{story.Harbour, story.Council} {
		story.WantNoText(t, summary(club, club.Public(hidden), "Ben", 1), story.Telltales(hidden)...)
	}
	if text := summary(club, club.Public(story.Council), "Ben", 6); strings.Contains(text, "D5") || strings.Contains(text, "C6") {
		t.Errorf("a hidden link makes news:\n%s", text)
	}
}

func TestASummarySaysWhenMuchTalkIsNotInTheNotes(t *testing.T) {
	club := story.New(t)
	club.Say(story.Harbour, "Ana: morning")
	story.WantText(t, summary(club, club.Public(), "Ben", 11), "Nothing", "1 message is not in my notes yet")
	story.WantNoText(t, summary(club, club.Public(), "Ben", 1), "notes yet")
	for range muchTalk {
		club.Say(story.Council, "Cleo: hello")
	}
	story.WantText(t, summary(club, club.Public(), "Ben", 1), "21 messages are not")
	story.WantNoText(t, summary(club, club.Public(story.Council), "Ben", 1), "notes yet")
}

func TestABriefTellsEachThingOnceAndNotOnesOwnDoing(t *testing.T) {
	s := briefOf(t, "Ben", story.March(11), 4000)
	s.Play(story.Harbour, `{"message":<buy rope>,"quote":"buy rope","op":"add","kind":"goal","text":"Buy rope","owner":"Ben","due":"2026-03-17"},
		{"message":<blue>,"quote":"hut blue","op":"add","kind":"decision","text":"Paint the hut blue"},
		{"message":<the buoy>,"quote":"fix the buoy","op":"add","kind":"goal","text":"Fix the buoy","owner":"Ben","due":"2026-03-13"}`,
		"Ben: we paint the hut blue", "Ana: Ben, buy rope by the 17th", "Ana: Ben, fix the buoy by the 13th", "Ana: @Ben do you have the key?")
	s.want(13, "Waiting for your reply @Ben Your tasks G14 #harbour G13", "in #harbour", "Due today")
	s.want(14, "Your tasks G14", "Overdue")
	s.want(15, "")
	s.want(16, "")
	s.want(17, "Your tasks G14 G13", "Overdue", "Due today")
}

func TestABriefFitsOneMessageAndKeepsTheQuestionsThatItHasNoRoomFor(t *testing.T) {
	const size = 550
	s := briefOf(t, "Fay", story.March(1), size)
	for i := range 3 {
		s.Say(story.Harbour, fmt.Sprintf("Ana: Q%d @Fay do you have the key to the shed?", i))
	}
	if text := s.want(13, "Waiting for your reply Q2 Q1 #harbour C6", "9 more changes"); len(text) > size {
		t.Errorf("it has %d bytes", len(text))
	}
	s.want(14, "Waiting for your reply Q0")
}
