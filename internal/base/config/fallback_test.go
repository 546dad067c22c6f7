package config

import (
	"strings"
	"testing"
)

const hostedModel = "[model]\nname = 'm'\napi_key = 'first'\nbase_url = 'https://models.example.com/v1'\n"

func TestAFallbackTakesNothingFromTheFirstModel(t *testing.T) {
	c := mustLoad(t, hostedModel+"temperature = 1\n[fallback_model]\nname = 'local'\nbase_url = 'http://127.0.0.1/v1'")
	want := Default().FallbackModel
	want.Name, want.BaseURL, want.Profile, want.ReplyTokens = "local", "http://127.0.0.1/v1", Small, 1000
	want.ProfileReason = "the server is local"
	equal(t, want, c.FallbackModel)
	equal(t, 3000, c.FallbackContextTokens())
}

func TestAHalfConfiguredFallbackIsAFault(t *testing.T) {
	for file, want := range map[string]string{
		hostedModel + "[fallback_model]\nname = 'f'":                       "set fallback_model.base_url",
		hostedModel + "[fallback_model]\nbase_url = 'http://127.0.0.1/v1'": "without fallback_model.name",
		hostedModel + "[fallback_model]\ncompaction_name = 'f'":            "without fallback_model.name",
		"[fallback_model]\nname = 'f'\nbase_url = 'http://127.0.0.1/v1'":   "set model.name",
	} {
		if _, err := load(t, file); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a fault that says %q", err, want)
		}
	}
}
