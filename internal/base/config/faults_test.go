package config

import (
	"strings"
	"testing"
)

func wantFault(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.HasPrefix(err.Error(), want) || strings.Contains(err.Error(), "\n") {
		t.Errorf("got  %v\nwant one line that starts %s", err, want)
	}
}

func TestFaultsInTheFile(t *testing.T) {
	for _, test := range []struct{ text, want string }{
		{"[slack]\napp_token = 'xapp-1'\nbot_tokn = 'xoxb-1'", `3: unknown key "slack.bot_tokn"; did you mean "slack.bot_token"?`},
		{"[model]\ncontext_tokens = 1", `2: unknown key "model.context_tokens"; did you mean "memory.context_tokens"?`},
		{"[model]\ncolour = 1", `2: unknown key "model.colour"; remove it`},
		{"\n[Modle]\na = 1\nb = 2", `2: unknown section "Modle"; did you mean "model"?`},
		{"time_zone = 'UTC'", `1: key "time_zone" stands above every [section]; did you mean "team.time_zone"?`},
		{"model = 'gpt'", `1: model is a section; write [model]`},
		{"\nlog = { level = 'loud' }", `2: log.level: "loud" is not a choice; write one of ["debug"`},
		{"compaction.idle_after = '30 min'", `1: compaction.idle_after: "30 min" is not a duration; write`},
		{"compaction.idle_after = 30", `1: compaction.idle_after: the value is not a duration; write`},
		{"retention.max_age = '-1h'", `1: retention.max_age: "-1h" is not a duration`},
		{"retention.max_age = '999999d'", `1: retention.max_age: "999999d" is not a duration`},
		{"[retention.channels]\na = '1d'\nb = 'soon'", `3: retention.channels: for "b", "soon" is not a duration`},
		{"[retention.channels]\n'#a' = '1d'\na = '2d'", `3: retention.channels: for "a", there is also`},
		{"model.timeout = '0'", `1: model.timeout: it cannot be empty, zero or off`},
		{"memory.context_tokens = '3000'", `1: memory.context_tokens: the value is text; write a whole number`},
		{"memory.context_tokens = 3.000", `1: memory.context_tokens: the value is a number with a fraction`},
		{"memory.context_tokens = 999", `1: memory.context_tokens: 999 is too small; write 1000 or more`},
		{"model.answer_reserve = nan", `1: model.answer_reserve: the value is out of range`},
		{"access.direct_messages = 'no'", `1: access.direct_messages: the value is text; write true or false`},
		{"access.deny_users = 'U1'", `1: access.deny_users: the value is text; write a list`},
		{"access.deny_users = ['U1', '@bob']", `1: access.deny_users: "bob" is not a person's id`},
		{"access.allow_users = ['Will']", `1: access.allow_users: "Will" is not a person's id`},
		{"access.admins = ['U1, U2']", `1: access.admins: "U1, U2" is not a person's id`},
		{"access.admins = ['discord:U1']", `1: access.admins: "discord:U1" is not a person's id`},
		{"team.language = 'en'", `1: team.language: "en" is not a choice; write one of ["arabic"`},
		{"backup.schedule = '4am'", `1: backup.schedule: "4am" is not a schedule; write`},
		{"backup.schedule = 'TZ=UTC'", `1: backup.schedule: a schedule cannot have its own time zone`},
		{"backup.schedule = '0 0 30 2 *'", `1: backup.schedule: "0 0 30 2 *" never comes`},
		{"team.time_zone = 'Berlin'", `1: team.time_zone: "Berlin" is not a time zone; write`},
		{"model.base_url = 'localhost:8080'", `1: model.base_url: the value is not a URL; start it with`},
		{"model.base_url = 'http://127.0.0.1/v1/chat/completions'", `1: model.base_url: the URL names one endpoint`},
		{"memory.context_tokens = 1999\nmodel.profile = 'capable'", `1: memory.context_tokens: too small for the profile "capable"; write 2000 or more`},
		{"memory.answer_tokens = 2999", `1: memory.answer_tokens: less than one prompt; set it to memory.context_tokens (3000)`},
		{"model.compaction_name = 'small'", `1: model.compaction_name: no model is used without model.name`},
		{"monitoring.listen = '9090'", `1: monitoring.listen: "9090" is not a host and a port`},
		{"mcp.listen = ':8765'", `1: mcp.listen: off loopback, tokens would cross the network in the clear; set`},
		{"mcp.listen = 'lore.example.com:8765'\nmcp.url = 'https://lore.example.com'", `1: mcp.listen: off loopback`},
		{"mcp.listen = '0.0.0.0:8765'\nmcp.tls_proxy = true", `1: mcp.listen: this does not say where people's agents reach the server; set mcp.url`},
		{"mcp.listen = '127.0.0.1:8765'\nmcp.tls_proxy = true", `1: mcp.listen: this does not say where`},
		{"mcp.listen = '127.0.0.1:0'", `1: mcp.listen: this does not say where`},
		{"mcp.listen = '127.0.0.1:8765'\nmcp.url = 'HTTP://lore.example.com'", `2: mcp.url: agents would send their tokens without TLS`},
		{"[mcp]\nlisten = '[::1]:8765'\nurl = 'http://localhost:8765'\ntls_cert = 'c'\ntls_key = 'k'", `3: mcp.url: agents would send`},
		{"mcp.listen = '127.0.0.1:8765'\nmcp.tls_cert = 'c'", `2: mcp.tls_cert: a certificate needs its key`},
		{"mcp.listen = '127.0.0.1:8765'\nmcp.tls_key = 'k'", `2: mcp.tls_key: a key needs its certificate`},
		{"mcp.url = 'https://lore.example.com/mcp?a=b'", `1: mcp.url: the URL has more than a host, a port and a plain path`},
		{"mcp.url = 'https://lore.example.com/$HOME'", `1: mcp.url: the URL has more`},
		{"mcp.token_lifetime = '0'", `1: mcp.token_lifetime: it cannot be empty, zero or off`},
		{"mcp.requests_per_minute = 0", `1: mcp.requests_per_minute: 0 is too small`},
		{"storage.encryption_key = 'abcd'", `1: storage.encryption_key: the value is not 64 hex digits`},
		{"discord.token = 'Bot abc'", `1: discord.token: the value has a space`},
		{"slack.bot_token = 'xoxb-1'", `1: slack.bot_token: Slack needs two tokens; set slack.app_token`},
		{"slack.app_token = 'xapp-1'", `1: slack.app_token: Slack needs two tokens; set slack.bot_token`},
		{"slack.bot_token = 'xapp-1'\nslack.app_token = 'xoxb-1'", `1: slack.bot_token: the two Slack tokens are swapped`},
		{"slack.summary_command = 'lore'", `1: slack.summary_command: "lore" is not a command`},
		{"slack.summary_command = '/memory'", `1: slack.summary_command: both commands have the same name`},
		{"storage.path = '~/lore.db'", `1: storage.path: only a shell expands`},
		{`storage.path = "C:\Users\me\lore.db"`, `1: key "storage.path": a backslash in double quotes`},
		{`storage.path = "C:\temp\new.db"`, `1: storage.path: a backslash in double quotes`},
		{"[model]\nname = “gpt”", `2: key "name": curly quotes`},
		{"[model]\nname = gpt", `2: key "name": the value is missing or not TOML; put text in quotes`},
		{"[model]\nname = \"gpt\n", `2: key "name": the quotes do not pair up`},
		{"[model]\nname\u00a0= 'a'", `2: the line has a no-break space`},
		{"[model]\nname = 'caf\xe9'", `2: key "name": the file is not in UTF-8`},
		{"[model]\nname: gpt", `2: this is not TOML`},
		{"[model\n", `1: this is not a section heading`},
		{"[model]\nname = 'a'\nname = 'b'", `3: key "name": this key or section appears earlier`},
		{"[model]\n[log]\n[model]", `3: this key or section appears earlier`},
		{strings.Repeat("#\n", maxFileSize), ` larger than 128 KiB`},
		{"access.admins = " + strings.Repeat("[", 10_001) + strings.Repeat("]", 10_001), `1: key "access.admins": the list or table is malformed`},
	} {
		_, err := load(t, test.text)
		wantFault(t, err, "config.toml:"+test.want)
	}
}

func TestFaultsInTheEnvironment(t *testing.T) {
	for environ, want := range map[string]string{
		"LOREBOT_MODEL_NAM=a":                                  `LOREBOT_MODEL_NAM: unknown variable; did you mean "LOREBOT_MODEL_NAME"?`,
		"LOREBOT_MODEL_NAME_FILE=a":                            `LOREBOT_MODEL_NAME_FILE: unknown variable`,
		"LOREBOT_BACKUP_KEEP=many":                             `LOREBOT_BACKUP_KEEP: the value cannot be read; write a whole number`,
		`LOREBOT_ACCESS_DENY_USERS=["U1"]`:                     `LOREBOT_ACCESS_DENY_USERS: a list in the environment has commas alone`,
		"LOREBOT_RETENTION_CHANNELS=a=1d":                      `LOREBOT_RETENTION_CHANNELS: the value cannot be read; write a table`,
		"LOREBOT_SLACK_BOT_TOKEN=xoxb-1":                       `LOREBOT_SLACK_BOT_TOKEN: slack.bot_token: Slack needs two tokens`,
		"LOREBOT_DISCORD_TOKEN_FILE=absent":                    `LOREBOT_DISCORD_TOKEN_FILE: cannot read the file`,
		"LOREBOT_DISCORD_TOKEN_FILE=config.toml":               `LOREBOT_DISCORD_TOKEN_FILE: the file is empty`,
		"LOREBOT_DISCORD_TOKEN_FILE=a LOREBOT_DISCORD_TOKEN=b": `LOREBOT_DISCORD_TOKEN_FILE: LOREBOT_DISCORD_TOKEN is set too`,
	} {
		_, err := load(t, "", strings.Fields(environ)...)
		wantFault(t, err, want)
	}
}

func TestPeopleAreNamedByAnyFormOfTheirID(t *testing.T) {
	c := mustLoad(t, "access.deny_users = ['@U01AB', 'WABCDEFGH', 'slack:U2', 80351110224678912, 'discord:42']")
	equal(t, []string{"U01AB", "WABCDEFGH", "slack:U2", "80351110224678912", "discord:42"}, c.Access.DenyUsers)
}

func TestAllFaultsAreReportedInOrder(t *testing.T) {
	_, err := load(t, "[team]\nzone = 1\n[backup]\nkeep = 0\ndir = ''", "LOREBOT_X=1")
	if err == nil {
		t.Fatal("no error")
	}
	var places []string
	for line := range strings.Lines(err.Error()) {
		place, _, _ := strings.Cut(line, ": ")
		places = append(places, place)
	}
	equal(t, []string{"config.toml:2", "config.toml:4", "config.toml:5", "LOREBOT_X"}, places)
}

func TestNoFaultShowsASecret(t *testing.T) {
	const mark = "73519"
	credential := strings.Repeat(mark, 8)
	for _, s := range newLoader().settings {
		for _, form := range []string{"KEY = X", "KEY = 'X'", `KEY = "X`, "KEY = “X”", "KEY = ['X']", "KEY = {X = 1}", "KEYs = 'X'", "KEY.X = 1", "X", "X = 1", "[X]"} {
			l := newLoader()
			l.applyFile("config.toml", strings.NewReplacer("KEY", s.key, "X", credential).Replace(form))
			l.applyEnvironment([]string{s.variable() + "=" + credential, "LOREBOT_MODEL_API_KEY_FILE=" + credential})
			l.checkTogether()
			for _, fault := range l.faults {
				if strings.Contains(fault.Error(), mark) {
					t.Errorf("%s as %s: %v", s.key, form, fault)
				}
			}
		}
	}
}

func FuzzFile(f *testing.F) {
	f.Add(sample)
	f.Add("[[model]]\n\"a\\nb\".c = { d = [1, { e = 2 }], 'f' = 1979-05-27 }")
	f.Add("[model]\nname = \"\"\"")
	f.Fuzz(func(t *testing.T, text string) {
		l := newLoader()
		l.applyFile("config.toml", text)
		for _, fault := range l.faults {
			if line := fault.Error(); strings.Contains(line, "\n") || strings.HasPrefix(line, "config.toml:0") {
				t.Errorf("not one line with a place: %q", line)
			}
		}
	})
}
