package answer

import (
	"strings"
	"unicode"

	"github.com/lorebot/lorebot/internal/text/markdown"
	"github.com/lorebot/lorebot/memory/internal/evidence"
	"github.com/lorebot/lorebot/memory/internal/messages"
)

// cutOffers splits a reply, whole or begun, into its prose and the commands that it
// proposes. Code does not run them: it only passes them on, for the asker to confirm.
func cutOffers(reply string, isWhole bool) (prose string, commands []string) {
	var kept strings.Builder
	for line := range strings.Lines(reply) {
		bare := strings.TrimLeft(line, " \t*_`-")
		command, isOffer := strings.CutPrefix(bare, messages.OfferMark)
		command = strings.Trim(command, " \t\r\n`")
		mayBecomeOne := !isWhole && !strings.HasSuffix(line, "\n") && isStartOf(bare, messages.OfferMark+"/")
		switch {
		case isOffer && strings.HasPrefix(command, "/"):
			commands = append(commands, command)
		case !mayBecomeOne:
			kept.WriteString(line)
		}
	}
	return kept.String(), commands
}

// asOffered returns a proposed command as the asker is to be shown it: without citations,
// characters that cannot be seen, or an address that the model's sources lack.
func asOffered(command string, known markdown.Addresses) string {
	return markdown.Defang(strings.TrimSpace(evidence.WithoutCitations(strings.Map(visible, command))), known)
}

// visible drops the characters in which text can be hidden from a person, though not from a
// model. It keeps the joiners and the one selector that some scripts and emoji need.
func visible(r rune) rune {
	const needed = "\t\u200c\u200d\ufe0f"
	if !strings.ContainsRune(needed, r) && unicode.In(r, unicode.Cc, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) {
		return -1
	}
	return r
}

func isStartOf(start, whole string) bool { return strings.HasPrefix(whole, start) }
