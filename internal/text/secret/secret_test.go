package secret_test

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/lorebot/lorebot/internal/text/secret"
)

func TestStringShowsItselfOnlyWhenRevealed(t *testing.T) {
	var holder struct{ Key secret.String }
	if err := json.Unmarshal([]byte(`{"Key": "hunter2"}`), &holder); err != nil || holder.Key.Reveal() != "hunter2" {
		t.Fatalf("decoded %q, %v", holder.Key.Reveal(), err)
	}
	encoded, err := json.Marshal(holder)
	if err != nil {
		t.Fatal(err)
	}
	var log strings.Builder
	slog.New(slog.NewTextHandler(&log, nil)).Info("", "key", holder.Key, "holder", holder)
	slog.New(slog.NewJSONHandler(&log, nil)).Info("", "key", holder.Key, "holder", holder)

	outputs := []string{string(encoded), log.String()}
	for _, verb := range []string{"%s", "%v", "%+v", "%#v", "%q", "%x", "%d"} {
		outputs = append(outputs, fmt.Sprintf(verb, holder.Key), fmt.Sprintf(verb, &holder))
	}
	for _, output := range outputs {
		if strings.Contains(output, "hunter2") || !strings.Contains(output, "[redacted]") {
			t.Errorf("got %s", output)
		}
	}
}

// filler stands for the random part of a credential. Credentials are put
// together at run time, so that secret scanners find none in this file.
func filler(n int) string { return strings.Repeat("aB3", n)[:n] }

func TestMask(t *testing.T) {
	const begin, end = "-----BEGIN RSA PRIVATE" + " KEY-----\n", "\n-----END RSA PRIVATE" + " KEY-----"
	for name, test := range map[string]struct{ before, credential, after string }{
		"Lorebot":         {"Bearer%20", secret.NewAccessToken().Reveal(), ""},
		"Slack bot":       {"", "xox" + "b-1234567890-1234567890-" + filler(24), ""},
		"Slack app":       {"", "xap" + "p-1-A012-345-" + filler(64), ""},
		"Slack webhook":   {"https://hooks.slack.com/services/", "T0123/B0123/" + filler(24), ""},
		"Discord":         {"", "MT" + filler(24) + "." + filler(6) + "." + filler(38), ""},
		"Discord webhook": {"https://discord.com/api/webhooks/", "1234567890/" + filler(68), ""},
		"OpenAI":          {"", "sk-" + filler(48), ""},
		"OpenAI project":  {"", "sk-" + "proj-" + filler(40) + "_-" + filler(40), ""},
		"Anthropic":       {"", "sk-" + "ant-api03-" + filler(95), ""},
		"GitHub":          {"", "gh" + "p_" + filler(36), ""},
		"GitHub PAT":      {"", "github" + "_pat_" + filler(22) + "_" + filler(59), ""},
		"GitLab":          {"", "gl" + "pat-" + filler(20), ""},
		"AWS id":          {"", "AK" + "IA" + strings.ToUpper(filler(16)), ""},
		"AWS secret":      {"aws_secret_access_key = ", filler(19) + "/+" + filler(19), ""},
		"Google":          {"", "AI" + "za" + filler(35), ""},
		"Stripe":          {"", "sk_" + "live_" + filler(24), ""},
		"JWT":             {"", "ey" + "J" + filler(20) + ".eyJ" + filler(40) + "." + filler(43), ""},
		"PEM":             {"", begin + filler(64) + "\n" + filler(7) + end, ""},
		"PEM cut short":   {"", begin + filler(64) + "\n" + filler(30), ""},
		"URL":             {"postgres://app:", "p@ss:w0rd", "@db.example/app"},
		"URL, no user":    {"redis://:", "pw", "@db"},
	} {
		for _, around := range []string{"%s", "use %s, ok?", "KEY=%s\n", "`%s`", "密钥%s。", "%[1]s and %[1]s"} {
			text := fmt.Sprintf(around, test.before+test.credential+test.after)
			want := fmt.Sprintf(around, test.before+secret.Masked+test.after)
			if got := secret.Mask(text); got != want {
				t.Errorf("%s: got %q, want %q", name, got, want)
			}
			if got := secret.Mask(want); got != want {
				t.Errorf("%s: masking again gave %q", name, got)
			}
		}
	}
}

var ordinary = []string{
	"",
	"We decided to keep Postgres for the ledger, because the team already runs it and backups are solved.",
	"@dana see https://git.example/team/app/commit/3f786850e387550fdab836ed7e6dc881de23001b before Friday",
	"the task-" + filler(40) + " and sk-learn-is-a-library-for-machine-learning-in-python",
	"The bot token starts with xoxb- and the other with xapp-, see config.example.toml",
	"ssh://git@git.example:22/app, http://db.example:8080/u/@dana and <http://db.example:80|a@b.example>",
	"-----BEGIN PUBLIC KEY-----\n" + filler(64) + "\n-----END PUBLIC KEY-----",
	"ASIAPACIFICREGIONALSALESTEAM 550e8400-e29b-41d4-a716-446655440000",
}

func TestMaskLeavesOrdinaryText(t *testing.T) {
	for _, text := range ordinary {
		if got := secret.Mask(text); got != text {
			t.Errorf("got %q, want %q", got, text)
		}
	}
}

func BenchmarkMask(b *testing.B) {
	for name, text := range map[string]string{"prose": ordinary[1], "link and mention": ordinary[2]} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				secret.Mask(text)
			}
		})
	}
}

func TestAccessTokensAreFoundInText(t *testing.T) {
	first, second := secret.NewAccessToken(), secret.NewAccessToken()
	found := secret.AccessTokensIn(`explore_data {"Authorization": "Bearer ` + first.Reveal() + `"} lore_TOKEN _` + second.Reveal() + "_")
	if first == second || len(found) != 2 || found[0] != first || found[1] != second {
		t.Errorf("found %d tokens, or not the two that were made", len(found))
	}
}
