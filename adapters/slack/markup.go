package slack

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/lorebot/lorebot/chat"
)

var (
	// token matches Slack's <target> and <target|label>. Apps leave other angle
	// brackets unescaped in their blocks, as in List<String>, and those are text.
	token = regexp.MustCompile(`<(?:[@#!]|[a-zA-Z][a-zA-Z0-9+.-]*:)[^<>\s|:][^<>\s|]*(?:\|[^<>]*)?>`)
	// fileToken matches the credential that exports append to file addresses.
	fileToken = regexp.MustCompile(`[?&]t=xox[a-z]-[\w-]+`)

	escaper   = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	unescaper = strings.NewReplacer("&lt;", "<", "&gt;", ">", "&amp;", "&")
)

// plain resolves Slack's markup. Entities are decoded last, so that text which
// someone typed never becomes a token.
func (r reader) plain(markup string) string {
	if strings.Contains(markup, "<") {
		if r.addressed {
			markup = r.withoutMention(markup)
		}
		markup = token.ReplaceAllStringFunc(markup, r.resolve)
	}
	if strings.Contains(markup, "&") {
		markup = unescaper.Replace(markup)
	}
	if strings.Contains(markup, "t=xox") {
		markup = fileToken.ReplaceAllString(markup, "")
	}
	return markup
}

func (r reader) resolve(token string) string {
	target, label, _ := strings.Cut(token[1:len(token)-1], "|")
	switch id := target[1:]; target[0] {
	case '@':
		return "@" + escaper.Replace(r.mentionedName(id, label))
	case '#':
		if label == "" {
			label = cmp.Or(r.channelName(id), "private-channel")
		}
		return "#" + label
	case '!':
		kind, _, _ := strings.Cut(id, "^")
		if kind == "date" {
			return label
		}
		return "@" + strings.TrimPrefix(cmp.Or(label, kind), "@")
	}
	// Slack links what looks like an address, and keeps what was typed as the label.
	if _, address, _ := strings.Cut(target, ":"); label == "" || label == target || label == strings.TrimPrefix(address, "//") {
		return cmp.Or(label, target)
	}
	return label + " (" + target + ")"
}

// mentionedName returns the name by which the mention <@id|label> is shown.
func (r reader) mentionedName(id, label string) string {
	return cmp.Or(r.user(id).name(), unescaper.Replace(label), id)
}

// firstMentioned returns the first person whom markup mentions, or zero. Bots are passed over.
func (r reader) firstMentioned(markup string) chat.Author {
	for _, found := range token.FindAllString(markup, -1) {
		target, label, _ := strings.Cut(found[1:len(found)-1], "|")
		if id, isUser := strings.CutPrefix(target, "@"); isUser && id != r.self.user && r.user(id).isPerson() {
			return chat.Author{ID: chat.UserID(id), Name: r.mentionedName(id, label)}
		}
	}
	return chat.Author{}
}

func (r reader) mentionsSelf(markup string) bool { return r.findMention(markup) != nil }

// findMention returns where Lorebot is first mentioned, or nil.
func (r reader) findMention(markup string) []int {
	if r.self.user == "" || !strings.Contains(markup, "<@"+r.self.user) {
		return nil
	}
	for _, at := range token.FindAllStringIndex(markup, -1) {
		if target, _, _ := strings.Cut(markup[at[0]+1:at[1]-1], "|"); target == "@"+r.self.user {
			return at
		}
	}
	return nil
}

// withoutMention removes Lorebot's first mention, with the punctuation that sets it off.
func (r reader) withoutMention(markup string) string {
	at := r.findMention(markup)
	if at == nil {
		return markup
	}
	return markup[:at[0]] + strings.TrimLeft(markup[at[1]:], ",: \u00a0")
}
