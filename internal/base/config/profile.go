package config

import (
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/lorebot/lorebot/internal/base/profile"
)

// Profile says what a model can be trusted with. It gives the defaults of a few
// settings, and decides whether code helps the model to compact.
type Profile string

// The profiles.
const (
	Small   Profile = "small"   // a local model of a few billion parameters
	Capable Profile = "capable" // a hosted model, or a large local one
)

func (p Profile) sizes() profile.Sizes {
	if p == Capable {
		return profile.Capable()
	}
	return profile.Small()
}

// ProfileFor returns the profile of a server for which none is set, and the reason.
func ProfileFor(baseURL string) (_ Profile, reason string) {
	if parsed, err := url.Parse(baseURL); err == nil && isLocal(parsed.Hostname()) {
		return Small, "the server is local"
	}
	return Capable, "the server is not local"
}

// localDomains are reserved for private networks. Docker's name for its host ends in the first.
var localDomains = []string{"internal", "local", "localhost", "home.arpa"}

// sharedAddresses is the range of RFC 6598, which private overlay networks such as Tailscale use.
var sharedAddresses = netip.MustParsePrefix("100.64.0.0/10")

// isLocal reports whether a host is on this machine or a private network, by its form alone.
func isLocal(host string) bool {
	if address, err := netip.ParseAddr(host); err == nil {
		address = address.Unmap()
		return !address.IsGlobalUnicast() || address.IsPrivate() || sharedAddresses.Contains(address)
	}
	host = strings.ToLower(strings.TrimSuffix(host, "."))
	return !strings.Contains(host, ".") ||
		slices.ContainsFunc(localDomains, func(domain string) bool { return strings.HasSuffix(host, "."+domain) })
}

// leastCapableTokens is the smallest prompt in which the instructions of [Capable] leave room for chat text.
const leastCapableTokens = 2000

// promptsSuitCapable reports whether memory.context_tokens is unset, or large enough for [Capable].
func (l *loader) promptsSuitCapable() bool {
	return l.origins["memory.context_tokens"] == "" || l.config.Memory.ContextTokens >= leastCapableTokens
}

// defaultProfile is [ProfileFor], unless the prompts are too short for what that returns.
func (l *loader) defaultProfile(baseURL string) (_ Profile, reason string) {
	byAddress, reason := ProfileFor(baseURL)
	if byAddress == Capable && !l.promptsSuitCapable() {
		return Small, fmt.Sprintf("memory.context_tokens is under %d", leastCapableTokens)
	}
	return byAddress, reason
}

// applyProfile chooses a profile if none is set, and gives its defaults to the settings that are not set.
func (l *loader) applyProfile() {
	model := &l.config.Model
	switch {
	case model.Profile != "":
		model.ProfileReason = "model.profile says so"
	case model.Name == "":
		model.Profile, model.ProfileReason = Small, "no model is set"
	default:
		model.Profile, model.ProfileReason = l.defaultProfile(model.BaseURL)
	}
	setDefault := func(key string, field *int, value int) {
		if l.origins[key] == "" {
			*field = value
		}
	}
	sizes := model.Profile.sizes()
	setDefault("memory.context_tokens", &l.config.Memory.ContextTokens, sizes.ContextTokens)
	setDefault("model.reply_tokens", &model.ReplyTokens, sizes.ReplyTokens)
	setDefault("compaction.max_messages", &l.config.Compaction.MaxMessages, sizes.SpanMessages)
}
