package config

import (
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

var sameZone = cmp.Comparer(func(a, b *time.Location) bool { return a.String() == b.String() })

func read(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func write(t *testing.T, name, text string) {
	t.Helper()
	if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

// load reads text as config.toml, in a working directory of its own.
func load(t *testing.T, text string, environ ...string) (Config, error) {
	t.Helper()
	t.Chdir(t.TempDir())
	write(t, "config.toml", text)
	return Load("", environ)
}

func mustLoad(t *testing.T, text string, environ ...string) Config {
	t.Helper()
	c, err := load(t, text, environ...)
	if err != nil {
		t.Fatal(err)
	}
	c.File = ""
	return c
}

func equal(t *testing.T, want, got any) {
	t.Helper()
	if diff := cmp.Diff(want, got, sameZone); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func TestExampleHoldsTheDefaults(t *testing.T) {
	equal(t, Default(), mustLoad(t, read(t, "../../../config.example.toml")))
}

func TestExampleAndManualNameEveryKey(t *testing.T) {
	example := keyLines(regexp.MustCompile(`(?m)^# (\w+ = )`).ReplaceAllString(read(t, "../../../config.example.toml"), "$1"))
	var keys, documented []string
	for _, s := range newLoader().settings {
		keys = append(keys, s.key)
		if example[s.key] == 0 {
			t.Errorf("config.example.toml lacks %s", s.key)
		}
	}
	// A row's first cell names one key, or several with commas.
	for _, row := range regexp.MustCompile("(?m)^\\| `(.+?)` \\|").FindAllStringSubmatch(read(t, "../../../docs/configuration.md"), -1) {
		documented = append(documented, strings.Split(row[1], "`, `")...)
	}
	slices.Sort(keys)
	slices.Sort(documented)
	equal(t, keys, documented)
}

func TestEachKeySetsTheFieldOfItsName(t *testing.T) {
	samples := []string{
		"1234", "0.5", "false", "true", "5m", "@daily", "Asia/Tokyo", "http://127.0.0.1", "/lore", "127.0.0.1:1",
		"max_tokens", "capable", "full", "warn", "json", "french", `{a="1d"}`, `{a="search"}`, strings.Repeat("ab", 32),
	}
	changedBy := func(i int, sample string) (fields []string) {
		l := newLoader()
		if l.settings[i].set(value{data: variable(sample)}) != nil {
			return nil
		}
		for section, got := range reflect.ValueOf(l.config).Fields() {
			if got.Kind() != reflect.Struct {
				continue
			}
			for field, v := range got.Fields() {
				before := reflect.ValueOf(fixedDefaults()).FieldByName(section.Name).FieldByName(field.Name)
				if !reflect.DeepEqual(v.Interface(), before.Interface()) {
					fields = append(fields, strings.ToLower(section.Name+"."+field.Name))
				}
			}
		}
		return fields
	}
	for i, s := range newLoader().settings {
		var changed []string
		for _, sample := range samples {
			changed = append(changed, changedBy(i, sample)...)
		}
		equal(t, []string{strings.ReplaceAll(s.key, "_", "")}, slices.Compact(changed))
	}
}

const sample = `# Équipe
[team]
time_zone = "Asia/Tokyo"
[storage]
path = 'données du bot/lore.db'
[retention]
max_age = "1d12h"
erase_after_removal = 0
channels = { "#random" = "90d" }
[model]
base_url = "http://127.0.0.1:8080/v1/"
temperature = 0
[access]
deny_channels = ["#hr", 1100000000000000001]
[instructions]
default = """
Be brief.
Be kind.
"""
[slack]
api_url = "http://127.0.0.1:8081/api"
[log]
level = "DEBUG"
`

func TestFileInEveryEncoding(t *testing.T) {
	want := Default()
	want.Team.TimeZone = time.FixedZone("Asia/Tokyo", 0)
	want.Storage.Path = filepath.Join("données du bot", "lore.db")
	want.Retention = Retention{MaxAge: 36 * time.Hour, KeepEntries: true, Channels: map[string]time.Duration{"random": 90 * day}}
	want.Model.BaseURL, want.Model.Temperature = "http://127.0.0.1:8080/v1", new(0.0)
	want.Access.DenyChannels = []string{"hr", "1100000000000000001"}
	want.Instructions.Default = "Be brief.\nBe kind."
	want.Slack.APIURL = "http://127.0.0.1:8081/api/"
	want.Log.Level = slog.LevelDebug

	windows := strings.ReplaceAll(sample, "\n", "\r\n")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{"clean": sample, "CRLF": windows, "BOM": "\ufeff" + windows, "UTF-16": utf16} {
		t.Run(name, func(t *testing.T) { equal(t, want, mustLoad(t, text)) })
	}
}

func TestEnvironmentOverridesFile(t *testing.T) {
	keyFile := filepath.Join(t.TempDir(), "key")
	write(t, keyFile, "\ufefffrom-file\r\n")
	c := mustLoad(t, "[model]\nname = 'file'\napi_key = 'file'\nreply_tokens = 5\n[access]\nadmins = ['U0']",
		"PATH=/bin",
		"LOREBOT_MODEL_NAME=a=b",
		"LOREBOT_MODEL_REPLY_TOKENS=",
		"LOREBOT_MODEL_API_KEY_FILE="+keyFile,
		"LOREBOT_ACCESS_ADMINS=U1, U2,",
		"LOREBOT_STORAGE_VACUUM_SCHEDULE=off",
		`LOREBOT_INSTRUCTIONS_CHANNELS={ help = "Short, please." }`)

	want := Default()
	want.Model.Name, want.Model.APIKey, want.Model.ReplyTokens = "a=b", "from-file", 5
	want.Model.Profile, want.Model.ProfileReason = ProfileFor(want.Model.BaseURL)
	want.Memory.ContextTokens, want.Compaction.MaxMessages = 12000, 300
	want.Access.Admins = []string{"U1", "U2"}
	want.Storage.VacuumSchedule = ""
	want.Instructions.Channels = map[string]string{"help": "Short, please."}
	equal(t, want, c)
}

func TestPathsStartFromWhereTheyAreWritten(t *testing.T) {
	dir := t.TempDir()
	file := filepath.Join(dir, "bot.toml")
	write(t, file, "[memory]\nprompts_dir = 'prompts'")
	c, err := Load(file, []string{"LOREBOT_BACKUP_DIR=copies"})
	if err != nil {
		t.Fatal(err)
	}
	equal(t, []string{file, filepath.Join(dir, "prompts"), filepath.Join(dir, "lorebot.db"), "copies"},
		[]string{c.File, c.Memory.PromptsDir, c.Storage.Path, c.Backup.Dir})
}

func TestOnlyANamedFileMustExist(t *testing.T) {
	t.Chdir(t.TempDir())
	c, err := Load("", nil)
	if err != nil {
		t.Fatal(err)
	}
	equal(t, Default(), c)
	if _, err := Load("config.toml", nil); err == nil || !strings.Contains(err.Error(), "bot init") {
		t.Errorf("got %v, want a remedy", err)
	}
}

func TestModelKeyGoesToNoOtherServer(t *testing.T) {
	const text = "[model]\nbase_url = 'http://127.0.0.1:1'\napi_key = 'key'\n[embeddings]\nname = 'small'\n"
	equal(t, Embeddings{"small", "http://127.0.0.1:1", "key"}, mustLoad(t, text).Embeddings)
	equal(t, Embeddings{"small", "http://127.0.0.1:2", ""}, mustLoad(t, text+"base_url = 'http://127.0.0.1:2'").Embeddings)
}
