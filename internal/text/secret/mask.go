package secret

import (
	"regexp"
	"slices"
	"strings"
)

// Masked is what [Mask] leaves in place of a credential.
const Masked = "[masked]"

// A shape describes one family of credentials.
type shape struct {
	// hints are strings of which every match contains one, two bytes or longer.
	// Looking for them is far cheaper than running the pattern.
	hints []string
	// pattern may keep text around the credential, in groups named before and after.
	pattern *regexp.Regexp
}

func newShape(pattern string, hints ...string) shape {
	return shape{hints: hints, pattern: regexp.MustCompile(pattern)}
}

// keyStart matches the first line of a private key.
const keyStart = `-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----`

var (
	// A key that was pasted without its last line is masked as far as its base64 goes. One
	// pattern for both would take quadratic time, looking for the end of each open key.
	wholeKey = newShape(keyStart+`(?s:.*?)-----END [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----`, "PRIVATE KEY")
	openKey  = newShape(keyStart+`(?:(?:\s|\\[nr])+[A-Za-z0-9+/=]{16,})+`, "PRIVATE KEY")

	urlPassword = newShape(`(?P<before>://[^\s:/|<>]*:)[^\s/|<>]+(?P<after>@)`, "://")

	// Each of the tokens contains a word of at least tokenLength characters.
	tokens = []shape{
		// Lorebot
		accessToken,
		// Slack
		newShape(`(?:xoxe\.)?(?:xox[abcdeprs]|xapp)-\d[\w-]{15,}`, "xox", "xapp-"),
		newShape(`(?P<before>hooks\.slack\.com/(?:services|workflows|triggers)/)[\w/]{20,}`, "hooks.slack.com/"),
		// Discord. A token starts with the digits of the bot's id, in base64.
		newShape(`(?:[MN][DTjz]|O[DT])[\w-]{21,26}\.[\w-]{6}\.[\w-]{27,}`, "MD", "MT", "Mj", "Mz", "ND", "NT", "Nj", "Nz", "OD", "OT"),
		newShape(`(?P<before>discord(?:app)?\.com/api/(?:v\d+/)?webhooks/)\d+/[\w-]{20,}`, "/webhooks/"),
		// OpenAI, Anthropic and OpenRouter
		newShape(`(?P<before>^|[^A-Za-z0-9])sk-(?:(?:proj|svcacct|admin|ant|or)-[\w-]{20,}|[A-Za-z0-9]{32,})`, "sk-"),
		// GitHub and GitLab
		newShape(`gh[pousr]_[A-Za-z0-9]{36,}|github_pat_\w{22,}`, "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"),
		newShape(`gl(?:pat|ptt|rt|dt)-[\w-]{20,}(?:\.\w{2}\.\w{9})?`, "glpat-", "glptt-", "glrt-", "gldt-"),
		// AWS. A secret key has no prefix, and is known only by its label.
		newShape(`\b(?:AKIA|ASIA)[A-Z0-9]{16}\b`, "AKIA", "ASIA"),
		newShape(`(?P<before>(?i:secret_?access_?key)["']?\s*[=:]\s*["']?)[A-Za-z0-9/+]{40}`, "ccess_key", "CCESS_KEY", "ccessKey"),
		// Google
		newShape(`AIza[\w-]{35}|GOCSPX-[\w-]{28}|ya29\.[\w.-]{20,}[\w-]`, "AIza", "GOCSPX-", "ya29."),
		// Stripe
		newShape(`(?P<before>^|[^A-Za-z0-9])(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{20,}`, "k_live_", "k_test_", "whsec_"),
		// JSON Web Tokens
		newShape(`eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{10,}`, ".eyJ"),
	}
	tokenHints = indexHints(tokens)
)

const tokenLength = 20

// Mask replaces well-known credentials in text with [Masked]: the tokens of
// common services, private keys, webhook URLs and passwords in URLs. It goes by
// their form, so a password in a sentence stays.
//
// Every stored message passes through it, so ordinary text is cleared without
// running a regular expression or allocating.
func Mask(text string) string { return maskTokens(openKey.mask(wholeKey.mask(text))) }

// MaskPart is [Mask] for a part of a longer text, such as a paragraph. It leaves a private
// key that does not end there, so that [MaskParts] can find all of it.
func MaskPart(text string) string { return maskTokens(wholeKey.mask(text)) }

func maskTokens(text string) string {
	if hasUserInURL(text) {
		text = urlPassword.mask(text)
	}
	if hasLongWord(text) && tokenHints.occurIn(text) {
		for _, token := range tokens {
			text = token.mask(text)
		}
	}
	return text
}

// MaskParts is [Mask] for the consecutive parts of one text. A private key is long enough
// to run on from one part into the next, and is masked in both.
func MaskParts(parts []string) []string {
	keys := findKeys(strings.Join(parts, "\n"))
	masked, start := make([]string, len(parts)), 0
	for i, part := range parts {
		var text strings.Builder
		end, copied := start+len(part), 0
		for _, key := range keys {
			if from, to := max(key[0], start), min(key[1], end); from < to {
				text.WriteString(part[copied:from-start] + Masked)
				copied = to - start
			}
		}
		masked[i], start = Mask(text.String()+part[copied:]), end+1
	}
	return masked
}

// findKeys returns where each private key starts and ends. No open one comes before a whole one.
func findKeys(text string) [][]int {
	if !strings.Contains(text, wholeKey.hints[0]) {
		return nil
	}
	keys, rest := wholeKey.pattern.FindAllStringIndex(text, -1), 0
	if len(keys) > 0 {
		rest = keys[len(keys)-1][1]
	}
	for _, key := range openKey.pattern.FindAllStringIndex(text[rest:], -1) {
		keys = append(keys, []int{rest + key[0], rest + key[1]})
	}
	return keys
}

func (s shape) mask(text string) string {
	if !slices.ContainsFunc(s.hints, func(hint string) bool { return strings.Contains(text, hint) }) {
		return text
	}
	return s.pattern.ReplaceAllString(text, "${before}"+Masked+"${after}")
}

// A hintIndex lists hints by their first byte, to look for all in one pass.
type hintIndex [256][]string

func indexHints(shapes []shape) *hintIndex {
	var index hintIndex
	for _, s := range shapes {
		for _, hint := range s.hints {
			index[hint[0]] = append(index[hint[0]], hint)
		}
	}
	return &index
}

func (index *hintIndex) occurIn(text string) bool {
	for i := range len(text) - 1 {
		for _, hint := range index[text[i]] {
			if hint[1] == text[i+1] && strings.HasPrefix(text[i:], hint) {
				return true
			}
		}
	}
	return false
}

// hasUserInURL reports whether some URL in text has an "@" before its path.
func hasUserInURL(text string) bool {
	for {
		var found bool
		if _, text, found = strings.Cut(text, "://"); !found {
			return false
		}
		if end := strings.IndexAny(text, "@/ "); end >= 0 && text[end] == '@' {
			return true
		}
	}
}

// hasLongWord reports whether text has tokenLength visible ASCII characters in
// a row. It reads each window from its end, so one space skips a whole window.
func hasLongWord(text string) bool {
	for start := 0; start+tokenLength <= len(text); {
		i := start + tokenLength - 1
		for i >= start && text[i] > ' ' && text[i] <= '~' {
			i--
		}
		if i < start {
			return true
		}
		start = i + 1
	}
	return false
}
