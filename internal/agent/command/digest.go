package command

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/lorebot/lorebot/internal/agent/digest"
	"github.com/lorebot/lorebot/internal/feature/view"
	"github.com/lorebot/lorebot/internal/text/markdown"
	"github.com/lorebot/lorebot/storage"
)

// defaultDigestHour is when a digest or a brief comes, unless a time is given.
const defaultDigestHour = 9

const (
	errNeedsPlatform refusal = "I post unasked only on Slack and Discord."
	errForum         refusal = "A forum holds only posts, so a digest would have no place here. `/summary since yesterday` shows what has changed in a post."
)

func setDigest(ctx context.Context, r *request) (result, error) {
	if strings.EqualFold(r.arguments, "off") {
		return stopDigest(r)
	}
	wanted, err := parseSchedule(r.arguments)
	if err != nil {
		return result{}, err
	}
	if r.inTerminal() {
		return result{}, errNeedsPlatform
	}
	if r.cfg.IsForum != nil {
		if isForum, err := r.cfg.IsForum(ctx, r.channel.ID); err != nil || isForum {
			return result{}, cmp.Or[error](err, errForum)
		}
	}
	first, err := digest.Enable(r.cfg.Store, r.channel.ID, wanted, r.cfg.Location)
	text := fmt.Sprintf("%s turned on a digest of this channel: %s at %02d:%02d (%s), from %s, unless nothing has changed. `/memory digest off` stops it.",
		r.who(), howOften(wanted), wanted.Hour, wanted.Minute, markdown.Escape(first.Location().String()), first.Format("2 Jan"))
	return result{markdown: text, announce: true, channelWide: true}, err
}

func stopDigest(r *request) (result, error) {
	wasOn, err := digest.Disable(r.cfg.Store, r.channel.ID)
	if !wasOn && !r.isRerun() {
		return result{markdown: "The digest is off already."}, err
	}
	return result{markdown: r.who() + " turned the digest off.", announce: true, channelWide: true}, err
}

func previewDigest(_ context.Context, r *request) (result, error) {
	text, due, err := digest.Preview(r.newsReader(), r.channel.ID, r.cfg.Location)
	note := "The next digest is due on " + view.Moment(due) + "."
	if due.IsZero() {
		note = "The digest is off. `/memory digest daily` turns it on."
	}
	if text == "" {
		return result{markdown: "Nothing is new, so a digest would not be posted now. " + note}, err
	}
	return result{markdown: "*A preview, as of now. " + note + "*\n\n" + text}, err
}

func howOften(schedule storage.Digest) string {
	if schedule.Weekly {
		return "on Mondays"
	}
	return "every day"
}

// parseSchedule reads "daily" or "weekly", and then a time and a zone, if given.
func parseSchedule(arguments string) (storage.Digest, error) {
	often, rest := cutWord(arguments)
	wanted := storage.Digest{Weekly: strings.EqualFold(often, "weekly"), Hour: defaultDigestHour}
	if !wanted.Weekly && !strings.EqualFold(often, "daily") {
		return wanted, errUsage
	}
	if rest != "" && rest[0] >= '0' && rest[0] <= '9' {
		var clock string
		clock, rest = cutWord(rest)
		at, err := time.Parse("15:04", clock)
		if err != nil {
			return wanted, refusal("Write the time on the 24-hour clock, such as `09:00` or `17:30`.")
		}
		wanted.Hour, wanted.Minute = at.Hour(), at.Minute()
	}
	// "Local" would be the server's zone, which is nothing that people here know.
	if _, err := time.LoadLocation(rest); err != nil || rest == "Local" {
		return wanted, refusal("I do not know that time zone. After the time, write one such as `Europe/Berlin`, `America/New_York` or `UTC`.")
	}
	wanted.Zone = rest
	return wanted, nil
}
