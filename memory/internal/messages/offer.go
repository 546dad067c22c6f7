package messages

import (
	"strings"

	"github.com/lorebot/lorebot/storage"
)

// OfferMark starts a line in which a model proposes a command to the asker. The log keeps
// such lines in Lorebot's answers, so that later prompts show what was offered.
const OfferMark = "OFFER "

// HasOffer reports whether a message is an answer of Lorebot's that proposed a command.
func HasOffer(m storage.Message) bool { return IsOwn(m) && strings.Contains(m.Text, OfferMark+"/") }
