package config

import "testing"

func TestTheServersAddressChoosesTheProfile(t *testing.T) {
	for want, hosts := range map[Profile][]string{
		Small: {
			"localhost:11434", "127.0.0.1:8080", "0.0.0.0:8080", "[::1]:8080", "[fd00::1]", "[::ffff:10.0.0.1]", "10.1.2.3",
			"192.168.1.9", "100.100.1.2", "ollama:11434", "host.docker.internal", "Studio.LOCAL.",
		},
		Capable: {"models.example.com", "localhost.example.com", "example.notlocal", "203.0.113.9", "[2001:db8::1]"},
	} {
		for _, host := range hosts {
			if got, _ := ProfileFor("http://" + host + "/v1"); got != want {
				t.Errorf("%s is %s, want %s", host, got, want)
			}
		}
	}
}

func TestAProfileGivesDefaultsAndASettingOutranksThem(t *testing.T) {
	type sizes struct{ context, reply, messages int }
	const hosted, local = "[model]\nname = 'm'\nbase_url = 'https://models.example.com/v1'\n", "[model]\nname = 'm'\nbase_url = 'http://127.0.0.1/v1'\n"
	for name, test := range map[string]struct {
		file        string
		environment []string
		profile     Profile
		reason      string
		sizes       sizes
	}{
		"no model":      {"", nil, Small, "no model is set", sizes{3000, 1000, 50}},
		"hosted":        {hosted, nil, Capable, "the server is not local", sizes{12000, 4000, 300}},
		"local":         {local, nil, Small, "the server is local", sizes{3000, 1000, 50}},
		"left empty":    {hosted + "profile = ''", nil, Capable, "the server is not local", sizes{12000, 4000, 300}},
		"large, local":  {local + "profile = 'Capable'", nil, Capable, "model.profile says so", sizes{12000, 4000, 300}},
		"small, hosted": {hosted, []string{"LOREBOT_MODEL_PROFILE=small"}, Small, "model.profile says so", sizes{3000, 1000, 50}},
		"short prompts": {hosted + "[memory]\ncontext_tokens = 1999", nil, Small, "memory.context_tokens is under 2000", sizes{1999, 1000, 50}},
		"sizes are set": {
			hosted + "reply_tokens = 1000\n[memory]\ncontext_tokens = 3000", []string{"LOREBOT_COMPACTION_MAX_MESSAGES=50"},
			Capable, "the server is not local", sizes{3000, 1000, 50},
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := mustLoad(t, test.file, test.environment...)
			got := sizes{c.Memory.ContextTokens, c.Model.ReplyTokens, c.Compaction.MaxMessages}
			if c.Model.Profile != test.profile || c.Model.ProfileReason != test.reason || got != test.sizes {
				t.Errorf("got %s, since %s, with %+v", c.Model.Profile, c.Model.ProfileReason, got)
			}
		})
	}
}
