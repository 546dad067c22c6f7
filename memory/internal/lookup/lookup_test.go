package lookup_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/text/tokens"
	"github.com/lorebot/lorebot/memory/internal/invalid"
	"github.com/lorebot/lorebot/memory/internal/ledger"
	"github.com/lorebot/lorebot/memory/internal/lookup"
	"github.com/lorebot/lorebot/memory/internal/memtest"
	"github.com/lorebot/lorebot/memory/internal/modelcall"
	"github.com/lorebot/lorebot/memory/internal/recall"
	"github.com/lorebot/lorebot/memory/internal/transcript"
	"github.com/lorebot/lorebot/storage"
)

var general, random, board = memtest.General.Main(), memtest.Random.Main(), memtest.Board.Main()

// team looks things up from #general, as Vera. A message's id is "m" and its number.
type team struct {
	*memtest.Team
	t       testing.TB
	asking  chat.MessageRef
	said    map[string]chat.MessageRef
	unsaved []chat.Event
}

func newTeam(tb testing.TB) *team {
	tb.Helper()
	return &team{Team: memtest.NewTeam(tb), t: tb, said: map[string]chat.MessageRef{}}
}

// say posts a line such as "Ana: Morning all." a minute after the last. "Alerts" is an app.
func (tm *team) say(in chat.ConversationID, line string) chat.Message { return tm.quote(in, "", line) }

// quote is say for a line that quotes a message in reply.
func (tm *team) quote(in chat.ConversationID, quoted chat.MessageID, line string) chat.Message {
	name, text, _ := strings.Cut(line, ": ")
	tm.Now = tm.Now.Add(time.Minute)
	message := chat.Message{
		Conversation: in, ID: chat.MessageID(fmt.Sprint("m", len(tm.said)+1)), Author: memtest.Person(name), Time: tm.Now, Text: text, ReplyTo: quoted,
	}
	message.Author.Role = map[string]chat.Role{"Lorebot": chat.Self, "Alerts": chat.Bot}[name]
	if message.Author.Role == chat.Self {
		tm.save()
		tm.Check(tm.Store.RecordAnswer(tm.said[fmt.Sprint("m", len(tm.said))], message, storage.Basis{}))
	} else {
		tm.unsaved = append(tm.unsaved, chat.MessagePosted{Message: message})
	}
	tm.said[string(message.ID)] = message.Ref()
	return message
}

// number posts a line several times, with a count from 1 after it.
func (tm *team) number(in chat.ConversationID, times int, line string) {
	for i := range times {
		tm.say(in, fmt.Sprint(line, " ", i+1))
	}
}

func (tm *team) save() {
	if len(tm.unsaved) > 0 {
		tm.Record(tm.unsaved...)
		tm.unsaved = nil
	}
}

func (tm *team) reader() lookup.Reader {
	tm.save()
	return lookup.Reader{
		Finder: recall.Finder{Store: tm.Store, Ledger: tm.Ledger, Terms: tm.Terms, Clock: tm.Clock},
		Scope:  memtest.Must(tm.Scopes.ForChannel(memtest.General)), Now: tm.Now,
		Asker: memtest.Person("Vera"), Asking: tm.asking, PassageTokens: 100,
		MessageByID: func(id string) (chat.MessageRef, bool) {
			ref, found := tm.said[id]
			return ref, found
		},
	}
}

// run runs a call such as `search {"query":"kiln"}`.
func (tm *team) run(call string) (lookup.Result, error) {
	name, arguments, _ := strings.Cut(call, " ")
	return tm.reader().Run(tm.t.Context(), modelcall.ToolCall{Name: name, Arguments: arguments})
}

func (tm *team) result(call string) lookup.Result {
	tm.t.Helper()
	result, err := tm.run(call)
	if err != nil {
		tm.t.Fatalf("%s: %v", call, err)
	}
	return result
}

// textsOf returns the texts of a result's paged list.
func textsOf(result lookup.Result) (texts []string) {
	if result.PagesEntries {
		return entryTexts(result.Entries)
	}
	for _, message := range result.Messages {
		texts = append(texts, message.Excerpt)
	}
	return texts
}

func entryTexts(entries []storage.Entry) (texts []string) {
	for _, entry := range entries {
		texts = append(texts, entry.Wording().Text)
	}
	return texts
}

// wantLists checks the whole list of each call. Its texts are joined by "|".
func (tm *team) wantLists(wants map[string]string) {
	tm.t.Helper()
	for call, want := range wants {
		result := tm.result(call)
		if got := textsOf(result); strings.Join(got, "|") != want || result.Total != len(got) || result.TotalIsLeast {
			tm.t.Errorf("%s lists %q of %d, want %q", call, got, result.Total, want)
		}
	}
}

func (tm *team) wantStart(call, want string) lookup.Result {
	tm.t.Helper()
	result := tm.result(call)
	if got := strings.Join(textsOf(result), "|") + "|"; !strings.HasPrefix(got, want+"|") {
		tm.t.Errorf("%s lists %q, want it to start with %q", call, got, want)
	}
	return result
}

func newPottery(tb testing.TB) *team {
	tb.Helper()
	tm := newTeam(tb)
	tm.say(general, "Ana: red kiln")
	tm.say(general, "Diana: kiln is red")
	tm.Now = tm.Now.AddDate(0, 0, 1)
	tm.say(random, "Vera: blue kilns")
	tm.say(random, "Alerts: kiln alarm")
	tm.say(board, "Zed: secret red kiln")
	tm.Now = tm.Now.AddDate(0, 0, 1)
	tm.say(general, "Bo [Ops]: red wheel")
	return tm
}

func TestSearchTakesEachOfItsArguments(t *testing.T) {
	newPottery(t).wantLists(map[string]string{
		`search {"query":"kiln","order":"newest"}`:                                           "kiln alarm|blue kilns|kiln is red|red kiln",
		`search {"query":"kiln","order":"Oldest","no_apps":true}`:                            "red kiln|kiln is red|blue kilns",
		`search {"query":"red kiln","all_words":true,"order":"oldest"}`:                      "red kiln|kiln is red",
		`search {"query":"blue kiln","channel":"#Random"}`:                                   "blue kilns|kiln alarm",
		`search {"query":"\"red kiln\""}`:                                                    "red kiln",
		`search {"query":"\"kilns\""}`:                                                       "blue kilns",
		`search {"query":"kiln","person":"ana"}`:                                             "red kiln",
		`search {"query":"kiln","person":"me"}`:                                              "blue kilns",
		`search {"query":"kiln","person":"Alerts (bot)"}`:                                    "kiln alarm",
		`search {"query":"red","person":"Bo Ops"}`:                                           "red wheel",
		`search {"query":"kiln from:diana","person":" "}`:                                    "kiln is red",
		`search {"query":"red","since":"2026-03-03"}`:                                        "red wheel",
		`search {"query":"kiln","since":"yesterday","until":"2026-03-03","order":"oldest"}`:  "blue kilns|kiln alarm",
		`search {"query":"kiln","since":"2026-03-02","until":"2026-03-02","order":"oldest"}`: "red kiln|kiln is red",
		`search {"query":"secret"}`:                                                          "",
	})
}

func TestArgumentsMayBeLooselyTyped(t *testing.T) {
	tm := newPottery(t)
	want := tm.result(`search {"query":"kiln","no_apps":true,"skip":1,"since":"2026"}`)
	for _, arguments := range []string{
		`{"query":" kiln ","no_apps":"true","skip":"1","since":2026}`,
		`{"query":"kiln","no_apps":"True","skip":1.0,"since":"2026","order":"any","all_words":"false","limit":"0"}`,
		`{"query":"kiln","no_apps":true,"skip":1,"since":"2026","channel":"","person":null,"until":0,"order":" ","all_words":"","limit":null}`,
		`{"query":"kiln","no_apps":true,"skip":1,"since":"2026","channel":[],"show":"","id":null,"from_character":0,"limit":5000}`,
		`"{\"query\":\"kiln\",\"no_apps\":true,\"skip\":1,\"since\":\"2026\"}"`,
	} {
		if got := tm.result("search " + arguments); !slices.Equal(textsOf(got), textsOf(want)) || got.Total != 3 || got.Activity != want.Activity {
			t.Errorf("%s lists %q of %d, want %q", arguments, textsOf(got), got.Total, textsOf(want))
		}
	}
	for _, call := range []string{"browse ", "browse null", "browse {}"} {
		tm.wantStart(call, "red wheel")
	}
}

func TestEveryOfferedFieldAndWordIsTaken(t *testing.T) {
	tm := newPottery(t)
	examples := map[string]any{
		"query": "kiln", "id": "m1", "channel": "random", "person": "Ana", "owner": "Ana", "since": "2026-03-01", "until": "2026-03-09",
		"boolean": true, "integer": 1,
	}
	for _, tool := range lookup.Tools() {
		var schema struct {
			Required   []string
			Properties map[string]struct {
				Type string
				Enum []any
			}
		}
		tm.Check(json.Unmarshal(tool.Parameters, &schema))
		for name, property := range schema.Properties {
			values := property.Enum
			if values == nil && property.Type == "string" {
				values = []any{examples[name]}
			} else if values == nil {
				values = []any{examples[property.Type]}
			}
			for _, value := range values {
				arguments := map[string]any{name: value}
				for _, required := range schema.Required {
					arguments[required] = examples[required]
				}
				if call := tool.Name + " " + string(memtest.Must(json.Marshal(arguments))); value == nil || tm.result(call).Activity == "" {
					t.Errorf("%s has no example, or no activity", call)
				}
			}
		}
	}
}

func TestAFaultyCallIsToldWhatToDo(t *testing.T) {
	tm := newPottery(t)
	entry := tm.Add(memtest.General, storage.Decision, "Ana: We fire on Fridays")
	for call, want := range map[string]string{
		`delete {}`:            "Use search, read, browse or entries",
		`search {"query":"kil`: "one whole JSON object",
		`search {"query":"kiln"}{"query":"wheel"}`:           "one whole JSON object",
		`search ["kiln"]`:                                    "one whole JSON object",
		`search {}`:                                          "Give a word",
		`search {"query":"the"}`:                             "Give a word",
		`search {"query":"kiln","author":"Ana"}`:             `search has no field "author". It has: all_words, channel,`,
		`search {"query":["kiln","wheel"]}`:                  "query takes a single value",
		`search {"query":"kiln","skip":"some"}`:              "skip must be a whole number",
		`search {"query":"kiln","skip":1.5}`:                 "skip must be a whole number",
		`search {"query":"kiln","no_apps":"please"}`:         "no_apps must be true or false",
		`search {"query":"kiln","skip":-1}`:                  "skip must be from 0 to 1000",
		`search {"query":"kiln","order":"worst"}`:            "one of: best, newest, oldest",
		`browse {"skip":1001}`:                               "narrow the look-up",
		`browse {"limit":-1}`:                                "limit must be from 1",
		`browse {"show":"gossip"}`:                           "one of: messages, threads, unanswered",
		`browse {"since":"soonish"}`:                         "since: cannot read",
		`browse {"until":"01/02/2026"}`:                      "write it like 2026-02-01",
		`browse {"since":"2026-03-02","until":"2026-03-01"}`: "not be later than until",
		`browse {"person":"Nemo"}`:                           "Try part of the name",
		`browse {"channel":"attic"}`:                         `No channel named "attic"`,
		`entries {"kind":"rumour"}`:                          "one of: constraint, decision,",
		`entries {"status":"stale"}`:                         "one of: dropped, lapsed, overdue,",
		`read {}`:                                            "exactly as it was shown",
		`read {"id":"the kiln"}`:                             "exactly as it was shown",
		fmt.Sprintf(`read {"id":%d}`, entry.ID):              "exactly as it was shown",
		`read {"id":"m1","from_character":8}`:                "from 0 to 7",
		"browse " + strings.Repeat(" ", 2001):                "at most 2000 bytes",
	} {
		_, err := tm.run(call)
		if fault, ok := errors.AsType[invalid.Input](err); !ok || !strings.Contains(string(fault), want) {
			t.Errorf("%.60s gives %v, want %q", call, err, want)
		}
	}
	nobody := tm.reader()
	nobody.Asker = chat.Author{}
	if _, err := nobody.Run(t.Context(), modelcall.ToolCall{Name: "entries", Arguments: `{"owner":"me"}`}); err == nil {
		t.Error(`"me" meant somebody, with no asker`)
	}
}

func TestWhatIsHiddenLooksLikeWhatDoesNotExist(t *testing.T) {
	tm := newPottery(t)
	label := tm.Add(memtest.Board, storage.Decision, "Zed: We sell the kiln").Label()
	for form, names := range map[string][2]string{
		`read {"id":%q}`:                 {"m5", "m99"},
		`read {"id":%q,"skip":1}`:        {label, "D99"},
		`browse {"channel":%q}`:          {"board", "attic"},
		`entries {"channel":%q}`:         {"slack:board", "slack:attic"},
		`browse {"person":%q}`:           {"Zed", "Nemo"},
		`entries {"owner":%q}`:           {"Zed", "Nemo"},
		`search {"query":"red from:%s"}`: {"Zed", "Nemo"},
		`search {"query":"red in:%s"}`:   {"board", "attic"},
		`search {"query":%q}`:            {"sell", "buy"},
	} {
		outcome := func(name string) string {
			result, err := tm.run(fmt.Sprintf(form, name))
			return strings.ReplaceAll(fmt.Sprint(result, err), name, "")
		}
		if hidden, absent := outcome(names[0]), outcome(names[1]); hidden != absent {
			t.Errorf("%s gives %s for %s, but %s for %s", form, hidden, names[0], absent, names[1])
		}
	}
}

func TestFollowingSkipListsEverythingOnce(t *testing.T) {
	tm := newTeam(t)
	for i := range 23 {
		tm.Apply(memtest.Addition(storage.Fact, tm.Say(memtest.Random, fmt.Sprint("Cy: fact ", i))))
	}
	parent := tm.say(general, "Ana: red kiln parent")
	for i := range 20 {
		tm.say(general, fmt.Sprint("Ana: red kiln post ", i))
		tm.say(parent.ReplyThread(), fmt.Sprint("Ben: kiln reply ", i))
		tm.say(parent.ReplyThread(), "Lorebot: red kiln answer")
	}
	tm.asking = tm.say(parent.ReplyThread(), "Vera: red kiln question?").Ref()
	for form, total := range map[string]int{
		`search {"query":"red kiln",%s}`:                  41,
		`search {"query":"kiln","order":"newest",%s}`:     41,
		`search {"query":"red kiln","all_words":true,%s}`: 21,
		`search {"query":"\"red kiln\" post",%s}`:         21,
		// Only the question has all of these words.
		`search {"query":"reply question","order":"newest",%s}`: 20,
		`browse {"channel":"general",%s}`:                       41,
		`browse {"channel":"general","show":"threads",%s}`:      21,
		`browse {"channel":"general","show":"unanswered",%s}`:   20,
		`browse {"person":"Ben","order":"oldest",%s}`:           20,
		`read {"id":"m1",%s}`:                                   21,
		`read {"id":"m30",%s}`:                                  21,
		`read {"id":"m29",%s}`:                                  21,
		`entries {%s}`:                                          23,
		`entries {"until":"today",%s}`:                          23,
	} {
		var paged []string
		for page := 1; len(paged) < total && page <= total; page++ {
			result := tm.result(fmt.Sprintf(form, fmt.Sprintf(`"skip":%d,"limit":%d`, len(paged), 1+page%5)))
			if paged = append(paged, textsOf(result)...); result.Total != total || result.TotalIsLeast {
				t.Fatalf("%s: page %d has a total of %d, want %d", form, page, result.Total, total)
			}
		}
		whole := textsOf(tm.result(fmt.Sprintf(form, `"limit":100`)))
		if diff := cmp.Diff(whole, paged); diff != "" || len(slices.Compact(slices.Sorted(slices.Values(whole)))) != total {
			t.Errorf("%s lists %q, and page by page:\n%s", form, whole, diff)
		}
	}
}

func TestALongMessageIsReadInPassagesThatFit(t *testing.T) {
	for _, text := range []string{strings.Repeat("The kiln is at 東京. ", 90) + "End", strings.Repeat("a\n", 400) + "End"} {
		tm := newTeam(t)
		tm.say(general, "Ana: "+text)
		var passages []string
		for from := 0; len(passages) < 50; {
			result := tm.result(fmt.Sprintf(`read {"id":"[m1]","from_character":%d}`, from))
			passage := strings.Trim(result.Messages[0].Excerpt, "…")
			if size := tokens.Count(transcript.Continued(passage)); size > tm.reader().PassageTokens {
				t.Errorf("a passage takes %d tokens of a prompt", size)
			}
			passages = append(passages, passage)
			_, next, hasMore := strings.Cut(result.Note, "from_character ")
			if !hasMore {
				break
			}
			memtest.Must(fmt.Sscanf(next, "%d.", &from))
		}
		if read := strings.Join(passages, ""); read != text {
			t.Errorf("the passages add up to %q", read)
		}
	}
}

func TestAMessageIsReadWithItsThreadOrTheTalkAroundIt(t *testing.T) {
	tm := newTeam(t)
	tm.number(tm.say(general, "Ana: parent").ReplyThread(), 600, "Ben: r")
	tm.number(general, 10, "Cy: p")
	quoting := tm.quote(general, "m602", "Ana: quoting")

	if result := tm.wantStart(`read {"id":"m1"}`, "parent|r 600|r 599|r 598|r 597|r 596|r 1|r 2"); !result.TotalIsLeast {
		t.Errorf("the thread is said to have exactly %d messages", result.Total)
	}
	if result := tm.wantStart(`read {"id":"m301"}`, "r 300|parent|r 600|r 599|r 598|r 597|r 596|r 301|r 302|r 299"); result.Total != 601 || result.TotalIsLeast {
		t.Errorf("the thread is said to have %d messages", result.Total)
	}
	tm.wantStart(`read {"id":"m606"}`, "p 5|p 6|p 7|p 4|p 8|p 9|p 3")
	tm.wantStart(fmt.Sprintf(`read {"id":%q}`, quoting.ID), "quoting|p 1|p 10|p 9")
}

func TestBrowseTakesEachOfItsArguments(t *testing.T) {
	tm := newPottery(t)
	tm.say(general.Channel.Thread("m1"), "Diana: a reply")
	tm.Record(chat.ChannelDescribed{Channel: chat.Channel{
		ID: memtest.Random, Workspace: "T1", Name: "[fun] random", Audience: chat.Audience{Visibility: chat.Public, MembersOnly: true},
	}})
	tm.wantLists(map[string]string{
		`browse {"channel":"general"}`:                          "a reply|red wheel|kiln is red|red kiln",
		`browse {"channel":"general","show":"threads"}`:         "red wheel|kiln is red|red kiln",
		`browse {"channel":"#fun random","no_apps":true}`:       "blue kilns",
		`browse {"person":"@Diana","order":"oldest"}`:           "kiln is red|a reply",
		`browse {"since":"2026-03-02","until":"2026-03-03"}`:    "red kiln|kiln is red|blue kilns|kiln alarm",
		`browse {"since":"2026-03-04","show":"messages"}`:       "a reply|red wheel",
		`browse {"until":"2026-03-02","order":"best"}`:          "kiln is red|red kiln",
		`browse {"since":"2026-02-01","until":"February 2026"}`: "",
	})
}

func TestUnansweredIsWhatNoOtherPersonRepliedTo(t *testing.T) {
	tm := newTeam(t)
	tm.say(tm.say(general, "Ana: answered?").ReplyThread(), "Ben: yes")
	bumped := tm.say(general, "Ana: bumped?")
	tm.say(bumped.ReplyThread(), "Ana: anyone")
	tm.say(bumped.ReplyThread(), "Alerts: ticket made")
	late := tm.say(general, "Ana: answered late?")
	tm.say(late.ReplyThread(), "Ana: anyone")
	tm.say(late.ReplyThread(), "Ben: me")
	tm.quote(general, tm.say(general, "Ana: quoted by herself?").ID, "Ana: well")
	quoted := tm.say(general, "Ana: quoted next day?")
	tm.say(general, "Cy: a remark")
	tm.say(general, "Alerts: disk full?")
	tm.Now = tm.Now.AddDate(0, 0, 1)
	tm.quote(general, quoted.ID, "Ben: here")
	tm.wantLists(map[string]string{
		`browse {"show":"unanswered"}`:                      "quoted by herself?|bumped?|a remark",
		`browse {"show":"unanswered","until":"2026-03-02"}`: "quoted by herself?|bumped?|a remark",
		`browse {"show":"unanswered","person":"Ana"}`:       "quoted by herself?|bumped?",
		`browse {"show":"unanswered","channel":"random"}`:   "",
	})
}

func TestALongPeriodComesAsEntriesAndTheStartsOfThreads(t *testing.T) {
	tm := newTeam(t)
	tm.Add(memtest.General, storage.Decision, "Ana: We fire on Fridays")
	tm.number(tm.say(general, "Ana: parent").ReplyThread(), 101, "Ben: r")
	tm.number(memtest.Random.Thread("post"), 101, "Cy: forum")
	tm.Now = tm.Now.AddDate(0, 1, 0)
	tm.Add(memtest.General, storage.Decision, "Ana: We glaze in April")

	const march = `"since":"2026-03-01","until":"2026-03-31"`
	result := tm.wantStart(`browse {`+march+`}`, "We fire on Fridays|parent")
	if result.Total != 2 || !slices.Equal(entryTexts(result.Entries), []string{"We fire on Fridays"}) || result.Activity != "Reading March 2026" {
		t.Errorf("March comes as %+v", result)
	}
	tm.wantStart(`browse {"channel":"random",`+march+`}`, "forum 1|forum 2")
	tm.wantStart(`browse {"person":"Ben",`+march+`}`, "r 1|r 2")
}

func TestEntriesAreListedByKindOwnerStatusAndDate(t *testing.T) {
	tm := newTeam(t)
	task := func(in chat.ChannelID, line, owner, due string) storage.Entry {
		op := memtest.Addition(storage.Goal, tm.Say(in, line))
		if owner != "" {
			op.Details = []storage.Note{op.Note(storage.Assigned, owner), op.Note(storage.Scheduled, due)}
		}
		return tm.Apply(op)[0]
	}
	change := func(action ledger.Action, target storage.Entry, line string) {
		op := memtest.Addition(target.Kind, tm.Say(memtest.General, line))
		op.Action, op.Target = action, &target
		tm.Apply(op)
	}
	task(memtest.General, "Ana: order clay", "Vera", "2026-03-05")
	task(memtest.Random, "Vera: sweep up", "Ana", "2026-03-30")
	task(memtest.Board, "Ana: sell up", "Vera", "2026-03-05")
	mend, gas := task(memtest.General, "Vera: mend wheel", "", ""), tm.Add(memtest.General, storage.Decision, "Ana: gas kiln")
	tm.Now = tm.Now.AddDate(0, 0, 8)
	change(ledger.Resolve, mend, "Vera: wheel mended")
	change(ledger.Supersede, gas, "Ana: electric kiln")
	for arguments, want := range map[string]string{
		`{"kind":"goal"}`:                        "mend wheel|order clay|sweep up",
		`{"kind":"Decision","status":"all"}`:     "electric kiln|gas kiln",
		`{"owner":"me"}`:                         "mend wheel|order clay",
		`{"owner":"Vera","status":"standing"}`:   "order clay",
		`{"status":"overdue"}`:                   "order clay",
		`{"status":"resolved"}`:                  "mend wheel",
		`{"status":"replaced"}`:                  "gas kiln",
		`{"channel":"random"}`:                   "sweep up",
		`{"since":"2026-03-10"}`:                 "electric kiln|gas kiln|mend wheel",
		`{"kind":"decision","until":"March 2"}`:  "gas kiln",
		`{"since":"March 3","until":"March 09"}`: "",
	} {
		result := tm.result("entries " + arguments)
		if got := slices.Sorted(slices.Values(textsOf(result))); strings.Join(got, "|") != want || result.Total != len(got) {
			t.Errorf("%s lists %q of %d, want %q", arguments, got, result.Total, want)
		}
	}

	history := tm.wantStart(fmt.Sprintf(`read {"id":%q}`, strings.ToLower(gas.Label())), "gas kiln")
	if got := entryTexts(history.Entries); !slices.Equal(got, []string{"gas kiln", "electric kiln"}) {
		t.Errorf("the history is %q", got)
	}
	found := tm.wantStart(`search {"query":"gas"}`, "gas kiln")
	if found.Messages[0].OutdatedBy.Wording().Text != "electric kiln" || len(found.Entries) != 1 {
		t.Errorf("the replaced decision is found as %+v", found)
	}
}

func TestTheActivitySaysWhatIsRead(t *testing.T) {
	tm := newPottery(t)
	for call, want := range map[string]string{
		`browse {}`: "Reading the latest messages",
		`browse {"channel":"RANDOM","since":"2026-03-01","until":"2026-03-31"}`: "Reading #random, March 2026",
		`browse {"since":"2026-03-01","until":"2026-03-03"}`:                    "Reading 1 Mar 2026 to 3 Mar 2026",
		`browse {"since":"2026-03-03","until":"2026-03-03"}`:                    "Reading 3 Mar 2026",
		`entries {"until":"2026-03-03"}`:                                        "Reading the ledger, up to 3 Mar 2026",
		`search {"query":"<!channel> kiln.example","since":"2026-03-03"}`:       "Searching for “channel kiln example”, since 3 Mar 2026",
		`read {"id":"m3"}`: "Reading a conversation in #random",
	} {
		if got := tm.result(call).Activity; got != want {
			t.Errorf("%s is described as %q, want %q", call, got, want)
		}
	}
}

// FuzzArguments checks that any call gives a message for the model, or a true page from within the scope.
func FuzzArguments(f *testing.F) {
	tm := newPottery(f)
	tm.Add(memtest.Board, storage.Decision, "Zed: We sell the kiln")
	reader, tools := tm.reader(), lookup.Tools()
	for _, arguments := range []string{
		`{"query":"\"red kiln\" in:board from:zed","all_words":"true","order":"newest"}`, `{"id":"m5","from_character":3}`, `{"id":"D1"}`,
		`{"channel":"general","since":"0001","until":"9999","show":"unanswered","skip":1000}`, `{"owner":"@","status":"overdue"}`,
		`{"since":"99999999999999999999y"}`, `{"":[ ],"skip":1e400}`, `"null"`, `{"person":" ( )"}`,
	} {
		for tool := range tools {
			f.Add(uint8(tool), arguments)
		}
	}
	f.Fuzz(func(t *testing.T, tool uint8, arguments string) {
		result, err := reader.Run(t.Context(), modelcall.ToolCall{Name: tools[int(tool)%len(tools)].Name, Arguments: arguments})
		if _, isFault := errors.AsType[invalid.Input](err); err != nil && !isFault {
			t.Fatal(err)
		}
		channels := map[chat.ChannelID]bool{}
		for _, message := range result.Messages {
			channels[message.Conversation.Channel] = true
		}
		for _, entry := range result.Entries {
			channels[entry.Conversation.Channel] = true
		}
		if listed := len(textsOf(result)); channels[memtest.Board] || listed > 0 && result.Skip+listed > result.Total {
			t.Errorf("the result draws on %v, and is %+v", slices.Collect(maps.Keys(channels)), result)
		}
	})
}

func TestAnOwnerIsToldFromANamesakeByTheirId(t *testing.T) {
	tm := newTeam(t)
	tm.SayAll(memtest.General, "Vera: hello", "Vera Holt: hello")
	for text, owner := range map[string]chat.Author{
		"order clay": {ID: memtest.Person("Vera").ID, Name: "Wren"}, "sweep up": {ID: "U9", Name: "Vera"}, "mend wheel": {Name: "Vera Holt"},
	} {
		op := memtest.Addition(storage.Goal, tm.Say(memtest.General, "Ana: "+text))
		op.Details = []storage.Note{op.Note(storage.Assigned, owner.Name)}
		op.Details[0].Owner = owner.ID
		tm.Apply(op)
	}
	if got := textsOf(tm.result(`entries {"owner":"me"}`)); !slices.Equal(got, []string{"order clay"}) {
		t.Errorf("Vera owns %q", got)
	}
}
