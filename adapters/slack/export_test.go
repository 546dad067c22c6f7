package slack_test

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/lorebot/lorebot/adapters/slack"
	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/test/fake/slackfake"
)

const day = "general/2026-03-02.json"

// files holds an export's files by their paths.
type files map[string]string

// fs returns the files, with lists of two users and one channel unless they have their own.
func (f files) fs() fstest.MapFS {
	system := fstest.MapFS{
		"users.json": {Data: []byte(`[{"id":"U1","team_id":"T1","name":"ada","real_name":"Ada L","profile":{"display_name":"Ada"}},
			{"id":"U2","team_id":"T1","name":"bo","profile":{"display_name":""}}]`)},
		"channels.json": {Data: []byte(`[{"id":"C1","name":"general","members":["U1","U2"]}]`)},
	}
	for name, content := range f {
		system[name] = &fstest.MapFile{Data: []byte(content)}
	}
	return system
}

// row returns a message whose fields come last, and so replace the defaults.
func row(second int, fields string) string {
	return fmt.Sprintf(`{"type":"message","ts":"%d.000100","user":"U1",%s}`, 1772442000+second, fields)
}

func rows(all ...string) string { return "[" + strings.Join(all, ",\n") + "]" }

type imported struct {
	Channels, Deleted []chat.Event
	Messages          []chat.MessagePosted
	Skipped, Faults   []string
}

func read(system fs.FS, options chat.ExportOptions) (got imported) {
	for event, err := range slack.ReadExport(system, options) {
		switch e := event.(type) {
		case chat.ChannelDescribed:
			got.Channels = append(got.Channels, e)
		case chat.MessagePosted:
			got.Messages = append(got.Messages, e)
		case chat.MessageDeleted, chat.FileDeleted:
			got.Deleted = append(got.Deleted, e)
		default:
			if _, skipped := errors.AsType[*chat.Skipped](err); skipped {
				got.Skipped = append(got.Skipped, err.Error())
			} else {
				got.Faults = append(got.Faults, err.Error())
			}
		}
	}
	return got
}

func (f files) read() imported { return read(f.fs(), chat.ExportOptions{}) }

func TestImportedAndLiveCopiesAreOneMessage(t *testing.T) {
	w := newWorld(t, slackfake.Options{})
	parent := w.Say(w.general, w.ada, "hi <@"+w.ada+">")
	reply := w.Reply(w.general, parent, w.ada, slackfake.Mention+" why?")
	got := read(files{
		"users.json": fmt.Sprintf(`[{"id":%q,"team_id":%[3]q,"real_name":"Ada"},{"id":%[2]q,"team_id":%[3]q,"real_name":"Lorebot","is_bot":true}]`,
			w.ada, slackfake.BotUser, slackfake.Team),
		"channels.json": fmt.Sprintf(`[{"id":%q,"name":"general","members":[%q]}]`, w.general, w.ada),
		day: fmt.Sprintf(`[{"ts":%[1]q,"thread_ts":%[1]q,"user":%[3]q,"text":"hi <@%[3]s>"},{"ts":%[2]q,"thread_ts":%[1]q,"user":%[3]q,"text":"%[4]s why?"}]`,
			parent, reply, w.ada, slackfake.Mention),
	}.fs(), chat.ExportOptions{LinkBase: slackfake.TeamURL})

	live := w.history(chat.HistoryRequest{Conversation: id(w.general).Main()}).Messages
	live = append(live, w.history(chat.HistoryRequest{Conversation: thread(w.general, parent)}).Messages...)
	live[1].AnswerIn = chat.ConversationID{} // an import answers nothing
	equal(t, "messages", got.Messages, live)
	channel, err := w.adapter.Describe(t.Context(), id(w.general))
	check(t, err)
	equal(t, "channels", got.Channels, []chat.Event{chat.ChannelDescribed{Channel: channel}})
}

func TestExportRows(t *testing.T) {
	got := files{day: rows(
		row(1, `"text":"<@U2> <@U9|cy> <#C1|> &amp;","blocks":null`),
		row(2, `"user":"U2","blocks":[{"type":"rich_text","elements":[{"type":"rich_text_section","elements":[{"type":"text","text":"blocks"}]}]}]`),
		row(3, `"user":"U9","user_profile":{"real_name":"Cy"},"text":"outsider"`),
		row(4, `"user":"USLACKBOT","text":"reminder"`),
		row(5, `"user":"","subtype":"bot_message","bot_id":"B1","username":"CI","attachments":[{"ts":1,"text":"a"},{"ts":1.5,"text":"b"},{"ts":"1","text":"c"}]`),
		row(6, `"user":"","subtype":"bot_message","bot_id":"B1","attachments":[{"title":"odd","fields":[{"title":"n","value":3}]}]`),
		row(7, `"subtype":"file_share","username":"<@U1|ada>","file":{"name":"old.pdf"},"text":"<https://files.example/a?t=xoxe-1-2|a> <https://files.example/b?x=1&amp;t=xoxe-3>"`),
		row(8, `"files":[{"mode":"hidden_by_limit"},{"mode":"tombstone"},{"name":"a.txt","mimetype":"text/plain","url_private":"https://files.example/?t=xoxe-4"}]`),
		row(9, `"subtype":"channel_join","text":"joined"`),
		row(10, `"subtype":"invented_next_year","text":"?"`),
		row(11, `"text":""`),
		row(12, `"subtype":"file_comment","user":"","text":"<@U2> commented","comment":{"user":"U2","comment":"Use v2"},"file":{"name":"old.pdf"}`),
		row(13, `"subtype":"file_share","text":"<@U1> uploaded a file","file":{"name":"a.pdf","initial_comment":{"user":"U1","comment":"Signed"}}`),
		row(14, `"subtype":"invented_next_year","client_msg_id":"1","text":"typed"`),
		row(15, `"files":[{"mode":"hidden_by_limit"}]`),
		`{"text":"no ts"}`, `""`, `null`,
	)}.read()
	var said []string
	for _, posted := range got.Messages {
		m := posted.Message
		said = append(said, fmt.Sprintf("%s%s: %s", m.Author.Name, []string{"", " (bot)"}[m.Author.Role], m.Text))
	}
	equal(t, "messages", said, []string{
		"Ada: @bo @cy #general &", "bo: blocks", "Cy: outsider", "Slackbot (bot): reminder", "CI (bot): a\nb\nc", "Unnamed app (bot): odd\nn:",
		"Ada: a (https://files.example/a) https://files.example/b?x=1", "Ada: ", "bo: Use v2", "Ada: Signed", "Ada: typed",
	})
	equal(t, "skipped", got.Skipped, []string{
		"skipped 1 join, topic and other notices", "skipped 1 messages with only a file that was deleted, or that the workspace's plan hides",
		`skipped 1 rows of the unknown kind "invented_next_year"`, "skipped 4 rows without a timestamp or without content",
	})
	equal(t, "faults", got.Faults, nil)
}

func TestExportThreadsEditsAndDeletions(t *testing.T) {
	const parent, gone = "1772442001.000100", "1772442004.000100"
	got := files{
		"general/2026-03-01.json": rows(row(3, `"text":"filed a day early","thread_ts":"`+parent+`"`)),
		day: rows(
			row(2, `"subtype":"thread_broadcast","text":"broadcast","thread_ts":"`+parent+`","root":{"text":"parent"}`),
			row(1, `"text":"parent","edited":{"ts":"1772442060.000000"}`),
			row(4, `"subtype":"tombstone","hidden":true,"text":"This message was deleted."`),
			row(5, `"text":"survivor","files":[{"id":"F1","mode":"tombstone"},{"id":"F2","mode":"hidden_by_limit"}],"thread_ts":"`+gone+`"`),
			row(6, `"text":"orphan","thread_ts":"1.000000"`),
			row(7, `"subtype":"message_deleted","deleted_ts":"2.000000"`),
			row(9, `"subtype":"message_changed","message":`+row(8, `"text":"logged edit","edited":{"ts":"1772442009.000000"}`)),
		),
	}.read()
	var said []string
	for _, posted := range got.Messages {
		said = append(said, string(posted.Message.Conversation.Thread)+" "+posted.Message.Text)
	}
	equal(t, "messages", said, []string{" parent", parent + " broadcast", parent + " filed a day early", gone + " survivor", "1.000000 orphan", " logged edit"})
	equal(t, "edited", got.Messages[0].Message.Edited, time.Unix(1772442060, 0))
	equal(t, "deleted", got.Deleted, []chat.Event{deleted("C1", gone), chat.FileDeleted{Platform: chat.Slack, File: "F1"}, deleted("C1", "2.000000")})
}

func TestExportLayouts(t *testing.T) {
	hello := rows(row(1, `"text":"hello"`))
	export := files{
		"channels.json": `[{"id":"C1","name":"general"},{"id":"C2","name":"no-folder"}]`,
		"groups.json":   "null", "dms.json": "[]", "lists.json": `[""]`, "integration_logs.json": "{",
		day: hello, "general/canvas_in_the_conversation.json": hello, "general/._2026-03-02.json": "\x00",
		"FC:F1:Notes/2026-03-02.json": hello, "__avatars/U1/a.png": "PNG",
	}
	got := export.read()
	equal(t, "texts", texts(got.Messages), []string{"hello"})
	equal(t, "channels", len(got.Channels), 2)
	equal(t, "skipped", got.Skipped, []string{"skipped 1 private channels and DMs, which are imported only on request"})
	equal(t, "faults", got.Faults, nil)

	organisation := export.fs()
	organisation["org_users.json"] = organisation["users.json"]
	delete(organisation, "users.json")
	equal(t, "with an organisation's users", read(organisation, chat.ExportOptions{}), got)
	equal(t, "is an export", []bool{slack.IsExport(organisation), slack.IsExport(fstest.MapFS{day: {}})}, []bool{true, false})
}

func TestFoldersThatNoListNamesAreImported(t *testing.T) {
	export := files{"channels.json": `[{"id":"C1","name":"general","members":["U1"],"previous_names":["town"]}]`}
	for i, name := range []string{"town/2026-03-01.json", day, "gone/2026-03-02.json", "D01234567/2026-03-02.json", "mpdm-a/2026-03-02.json", "FC:F1:Notes/2026-03-02.json"} {
		export[name] = rows(row(i, `"text":"`+name[:2]+`"`))
	}
	got := read(export.fs(), chat.ExportOptions{LinkBase: slackfake.TeamURL})
	equal(t, "channels", outline(got.Channels), []string{"public general", "unknown gone +outsiders"})
	equal(t, "texts", texts(got.Messages), []string{"to", "ge", "go"})
	equal(t, "a renamed channel's old folder", got.Messages[0].Message.Conversation, id("C1").Main())
	equal(t, "the made-up id, which stores hold, and no links", got.Channels[1].(chat.ChannelDescribed).Channel,
		chat.Channel{ID: id("folder-35bdc2c55605"), Workspace: "T1", Name: "gone"})
	equal(t, "skipped", got.Skipped, []string{"skipped 3 private channels and DMs, which are imported only on request"})

	equal(t, "vouched for, and with private ones", outline(read(export.fs(), chat.ExportOptions{Public: true, Private: true}).Channels),
		[]string{"public general", "direct +outsiders", "private FC:F1:Notes +outsiders", "public gone +outsiders", "direct mpdm-a +outsiders"})

	export["groups.json"] = "[{"
	equal(t, "beside a broken list", texts(read(export.fs(), chat.ExportOptions{Public: true}).Messages), []string{"ge"})
}

func TestAGarbledFolderKeepsItsChannel(t *testing.T) {
	for folder, want := range map[string][]string{
		"dise├▒o":  {"public diseño", "public 雑談"},
		"disen╠âo": {"public diseño", "public 雑談"},
		"diseÃ±o":  {"public diseño", "public 雑談"},
		"a√±o":     {"public diseño", "public 雑談"},
		"開発":       {"public diseño", "public 雑談", "public 開発 +outsiders"},
	} {
		got := read(files{
			"channels.json":             `[{"id":"C1","name":"diseño","members":["U1"],"previous_names":["año"]},{"id":"C2","name":"雑談","members":["U1"]}]`,
			folder + "/2026-03-02.json": rows(row(1, `"text":"hello"`)),
		}.fs(), chat.ExportOptions{Public: true})
		equal(t, folder+": channels", outline(got.Channels), want)
		equal(t, folder+": texts", texts(got.Messages), []string{"hello"})
	}
}

func TestAGarbledFolderOfAPrivateChannelNeverTurnsPublic(t *testing.T) {
	for _, folder := range []string{"n├│mina", "n#U00f3mina", "n__mina"} {
		got := read(files{
			"channels.json": `[]`, "groups.json": `[{"id":"C2","name":"nómina"}]`, folder + "/2026-03-02.json": rows(row(1, `"text":"psst"`)),
		}.fs(), chat.ExportOptions{Public: true})
		equal(t, folder, texts(got.Messages), nil)
	}
}

func TestExportAudiences(t *testing.T) {
	export := files{
		"users.json": `[{"id":"U1","team_id":"T1"},{"id":"U2","team_id":"T1","is_restricted":true},{"id":"U3","team_id":"T0"}]`,
		"channels.json": `[{"id":"C1","name":"general","members":["U1"]},{"id":"C2","name":"guest","members":["U2"]},
			{"id":"C3","name":"partner","members":["U3"]},{"id":"C4","name":"shared","members":["U1"],"is_ext_shared":true},
			{"id":"C5","name":"unsaid"},{"id":"C6","name":"flagged","is_private":true},{"id":"C7","name":"turned"}]`,
		"groups.json": `[{"id":"C7","name":"turned"}]`, "mpims.json": `[{"id":"G1","name":"mpdm-a"}]`, "dms.json": `[{"id":"D1","members":["U1"]}]`,
		day: rows(row(1, `"text":"see <#C7>"`)),
	}
	for _, folder := range []string{"flagged", "turned", "mpdm-a", "D1"} {
		export[folder+"/2026-03-02.json"] = rows(row(1, `"text":"psst"`))
	}
	public := []string{"public general", "public guest +outsiders", "public partner +outsiders", "public shared +outsiders", "public unsaid +outsiders"}
	got := read(export.fs(), chat.ExportOptions{Public: true, Workspace: "T9"})
	equal(t, "channels", outline(got.Channels), public)
	equal(t, "workspace", got.Channels[0].(chat.ChannelDescribed).Channel.Workspace, "T1")
	equal(t, "texts", texts(got.Messages), []string{"see #private-channel"})
	equal(t, "skipped", got.Skipped, []string{"skipped 4 private channels and DMs, which are imported only on request"})

	got = read(export.fs(), chat.ExportOptions{Private: true})
	equal(t, "channels on request", outline(got.Channels),
		slices.Concat(public, []string{"private flagged +outsiders", "private turned +outsiders", "direct mpdm-a +outsiders", "direct"}))
	equal(t, "messages on request", len(got.Messages), 5)
}

func TestExportAsEditorsSaveIt(t *testing.T) {
	clean := files{day: rows(row(1, `"text":"café 😀"`), row(2, `"text":"two"`))}
	for name, charset := range map[string]encoding.Encoding{
		"UTF-8 with a BOM": unicode.UTF8BOM,
		"UTF-16":           unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
	} {
		system := clean.fs()
		for _, file := range system {
			saved, err := charset.NewEncoder().String(strings.ReplaceAll(string(file.Data), "\n", "\r\n"))
			check(t, err)
			file.Data = []byte(saved)
		}
		equal(t, name, read(system, chat.ExportOptions{}), clean.read())
	}
}

func TestABrokenFileIsNamedWithItsPlaceAndTheRestIsRead(t *testing.T) {
	first, last := row(1, `"text":"first"`), row(3, `"text":"last"`)
	for name, test := range map[string]struct {
		file, fault string
		texts       []string
	}{
		"a bad timestamp": {rows(first, row(2, `"ts":"noon","text":"x"`), last), `row 2, near line 2: "noon" is not a Slack timestamp`, []string{"first", "last"}},
		"a wrong type":    {rows(first, row(2, `"thread_ts":1.5`), last), `row 2, near line 2: unexpected number in the field "thread_ts"`, []string{"first", "last"}},
		"bad syntax":      {rows(first, "{,}", last), "row 2, near line 2: invalid character ','", []string{"first"}},
		"joined files":    {rows(first) + rows(last), "row 2, near line 1: more follows", []string{"first"}},
		"no array":        {first, "row 1, near line 1: not a JSON array", nil},
		"empty":           {"", "row 1, near line 1: the file is cut short", nil},
		"endless nesting": {rows(first, strings.Repeat("[", 20_000)), "row 2, near line 2: invalid character '[' exceeded max depth", []string{"first"}},
	} {
		got := files{day: test.file, "general/2026-03-03.json": rows(row(9, `"text":"next day"`))}.read()
		equal(t, name+": texts", texts(got.Messages), append(test.texts, "next day"))
		equal(t, name+": faults", len(got.Faults), 1)
		failsWith(t, errors.New(strings.Join(got.Faults, "")), day+": "+test.fault)
	}
}

func TestAListingThatCannotBeReadIsNotTakenForPublic(t *testing.T) {
	got := files{"channels.json": `[{"id":"C1","name":"general","is_private":"true"}]`, day: rows(row(1, `"text":"psst"`))}.read()
	equal(t, "channels, messages, faults", []int{len(got.Channels), len(got.Messages), len(got.Faults)}, []int{0, 0, 1})
}

func TestACutAnywhereKeepsWhatPrecedesIt(t *testing.T) {
	first := row(1, `"text":"one"`)
	file := rows(first, row(2, `"text":"two"`))
	for cut := range len(file) {
		got := files{day: file[:cut]}.read()
		if len(got.Faults) != 1 || !strings.Contains(got.Faults[0], "cut short") || strings.Contains(file[:cut], first) != (len(got.Messages) > 0) {
			t.Fatalf("%q gave %+v", file[:cut], got)
		}
	}
}

// inflated says that each of its day files holds a terabyte.
type inflated struct{ fs.FS }

type inflatedFile struct {
	fs.File
	fs.FileInfo
}

func (f inflatedFile) Stat() (fs.FileInfo, error) { return f, nil }
func (inflatedFile) Size() int64                  { return 1 << 40 }

func (i inflated) Open(name string) (fs.File, error) {
	file, err := i.FS.Open(name)
	if name == day {
		file = inflatedFile{File: file}
	}
	return file, err
}

func TestAFilePastTheLimitIsRefusedUnread(t *testing.T) {
	got := read(inflated{files{day: rows(row(1, `"text":"one"`))}.fs()}, chat.ExportOptions{})
	equal(t, "messages", got.Messages, nil)
	equal(t, "faults", got.Faults, []string{day + " is larger than the limit of 512 MiB; export a shorter period"})
}

func TestBlocksAreReadToALimitedDepth(t *testing.T) {
	got := files{day: rows(row(1, `"blocks":`+strings.Repeat(`[{"text":"x","elements":`, 100)+"null"+strings.Repeat("}]", 100)))}.read()
	equal(t, "levels", strings.Count(got.Messages[0].Message.Text, "x"), 32)
}

func FuzzReadExport(f *testing.F) {
	f.Add(`[{"id":"C1","name":"general"}]`, rows(
		row(1, `"text":"<@U1> <#C1|>","thread_ts":"1.5","edited":{"ts":"2"},"files":[{"id":"F","mimetype":"text/"}]`),
		row(2, `"blocks":[{"type":"table","rows":[[{"type":"link","url":"a:b"}]]}],"attachments":[{"is_share":true,"fields":[{}]}]`)))
	f.Add(`[{"id":"general","is_private":true},""]`, `[{"subtype":"message_changed","ts":"3","message":{"ts":"1","text":"a"},"previous_message":{}},{"subtype":"tombstone","ts":"1"}]`)
	f.Fuzz(func(t *testing.T, channels, messages string) {
		described := map[chat.ChannelID]bool{}
		for event, err := range slack.ReadExport(files{"channels.json": channels, day: messages}.fs(), chat.ExportOptions{}) {
			switch e := event.(type) {
			case chat.ChannelDescribed:
				if described[e.Channel.ID] || e.Channel.Audience.Visibility > chat.Public {
					t.Errorf("described %+v", e.Channel)
				}
				described[e.Channel.ID] = true
			case chat.MessagePosted:
				m := e.Message
				if !described[m.Conversation.Channel] || m.ID == "" || m.Text == "" && m.Details == nil || m.Time.UnixNano() < 0 || m.Conversation.Thread == m.ID {
					t.Errorf("posted %+v", m)
				}
			case nil:
				if _, skipped := errors.AsType[*chat.Skipped](err); !skipped && !strings.Contains(err.Error(), ".json: row ") {
					t.Errorf("a fault without its place: %v", err)
				}
			}
		}
	})
}

func BenchmarkReadExport(b *testing.B) {
	all := make([]string, 1000)
	for i := range all {
		all[i] = row(i, `"text":"We will use Postgres, <@U2>, because the reports need joins."`)
	}
	system := files{day: rows(all...)}.fs()
	b.SetBytes(int64(len(system[day].Data)))
	for b.Loop() {
		read(system, chat.ExportOptions{})
	}
}

func TestCommandsInAnExportAreSkipped(t *testing.T) {
	got := files{
		"users.json": `[{"id":"U1"},{"id":"U7","real_name":"Lorebot","is_bot":true}]`,
		day: rows(
			row(1, `"text":"<@U7> summary"`),
			row(2, `"text":"<@U7>: /memory remember We decided to use Go"`),
			row(3, `"text":"summary"`),
		),
	}.read()
	equal(t, "skipped", got.Skipped, []string{"skipped 2 commands to Lorebot"})
	equal(t, "messages", len(got.Messages), 1)
}
