package llm

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
)

// thoughtTag matches the tags around inline reasoning, and also one in
// backticks, which an answer merely mentions.
var thoughtTag = regexp.MustCompile("(?i)`</?think(?:ing)?>`|</?think(?:ing)?>")

// stripReasoning returns a reply without its reasoning: whatever stands between
// tags, after a tag that is never closed, or before one that was never opened.
func stripReasoning(reply string) string {
	var answer strings.Builder
	thinking := false
	for {
		tag, before, after := nextTag(reply)
		if !thinking && answer.Len() == 0 && isJSONObject(reply) {
			return strings.TrimSpace(reply) // Tags inside it are quoted chat text.
		}
		if !thinking && strings.TrimSpace(before) != "" {
			answer.WriteString(before)
		}
		if tag == "" {
			return strings.TrimSpace(answer.String())
		}
		if isClosing(tag) && !thinking {
			answer.Reset()
		}
		thinking, reply = !isClosing(tag), after
	}
}

// answerSoFar is [stripReasoning] for a reply that is still arriving. It holds
// back an ending that may grow into a tag.
func answerSoFar(reply string, opensInThought bool) string {
	if opensInThought {
		reply = "<think>" + reply
	}
	if i := strings.LastIndexByte(reply, '<'); i >= 0 {
		ending := strings.ToLower(reply[i:])
		if slices.ContainsFunc([]string{"<thinking", "</thinking"}, func(tag string) bool { return strings.HasPrefix(tag, ending) }) {
			reply = reply[:i]
		}
	}
	return stripReasoning(reply)
}

// closesUnopenedThought reports whether a reply's first tag is a closing one.
func closesUnopenedThought(reply string) bool {
	tag, _, _ := nextTag(reply)
	return isClosing(tag) && !isJSONObject(reply)
}

// nextTag cuts text around its first tag. With none, before is all of text.
func nextTag(text string) (tag, before, after string) {
	for from := 0; ; {
		match := thoughtTag.FindStringIndex(text[from:])
		if match == nil {
			return "", text, ""
		}
		start, end := from+match[0], from+match[1]
		if text[start] != '`' {
			return text[start:end], text[:start], text[end:]
		}
		from = end
	}
}

func isClosing(tag string) bool { return strings.HasPrefix(tag, "</") }

func isJSONObject(text string) bool {
	return strings.HasPrefix(strings.TrimSpace(text), "{") && json.Valid([]byte(text))
}
