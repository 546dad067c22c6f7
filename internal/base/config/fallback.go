package config

import "cmp"

// FallbackContextTokens returns the size of the fallback model's prompts.
func (c Config) FallbackContextTokens() int {
	if c.FallbackModel.Profile == Small && c.Model.Profile != Small {
		return min(c.Memory.ContextTokens, Small.sizes().ContextTokens)
	}
	return c.Memory.ContextTokens
}

// applyFallbackProfile gives the fallback model a profile of its own, and its default cap on a reply.
func (l *loader) applyFallbackProfile() {
	if model := &l.config.FallbackModel; model.Name != "" {
		model.ProfileReason = "fallback_model.profile says so"
		if model.Profile == "" {
			model.Profile, model.ProfileReason = l.defaultProfile(model.BaseURL)
		}
		model.ReplyTokens = cmp.Or(model.ReplyTokens, model.Profile.sizes().ReplyTokens)
	}
}

// checkFallback finds the settings that a fallback model lacks.
func (l *loader) checkFallback(fault func(key, message string)) {
	switch fallback := l.config.FallbackModel; {
	case fallback.Name == "" && fallback.CompactionName != "":
		fault("fallback_model.compaction_name", "no fallback is used without fallback_model.name; set that too")
	case fallback.Name == "" && fallback.BaseURL != "":
		fault("fallback_model.base_url", "no fallback is used without fallback_model.name; set that too")
	case fallback.Name == "":
	case l.config.Model.Name == "":
		fault("fallback_model.name", "there is no model to stand in for; set model.name")
	case fallback.BaseURL == "":
		fault("fallback_model.name", "a fallback takes nothing from [model]; set fallback_model.base_url, and api_key if it needs one")
	}
}
