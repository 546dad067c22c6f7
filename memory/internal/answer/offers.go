package answer

import (
	"strings"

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

// asOffered returns a proposed command without citations, and with no address in it that
// the model's sources lack, since the asker is shown its text.
func asOffered(command string, known markdown.Addresses) string {
	return markdown.Defang(strings.TrimSpace(evidence.WithoutCitations(command)), known)
}

func isStartOf(start, whole string) bool { return strings.HasPrefix(whole, start) }
