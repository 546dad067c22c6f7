package command

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/lorebot/lorebot/internal/agent/person"
	"github.com/lorebot/lorebot/internal/agent/reminder"
	"github.com/lorebot/lorebot/internal/feature/view"
	"github.com/lorebot/lorebot/internal/text/markdown"
	"github.com/lorebot/lorebot/internal/text/secret"
	"github.com/lorebot/lorebot/internal/text/when"
	"github.com/lorebot/lorebot/storage"
)

// longestReminder is in characters.
const longestReminder = 500

const errNoDM refusal = "I am not allowed to send you a DM, so I cannot do that."

// readReminder reads the arguments of /memory remind, and checks that the caller can be written to.
func (r *request) readReminder(ctx context.Context) (storage.PersonalReminder, error) {
	if r.inTerminal() {
		return storage.PersonalReminder{}, errNoPeople
	}
	// If a typed command is run late or again, "in 5 minutes" means the same, and so does the key of its post.
	wanted := storage.PersonalReminder{Set: r.givenAt()}
	due, text, err := when.CutUpcoming(withoutWord(r.arguments, "me"), wanted.Set.In(r.account.Zone))
	wanted.Due, wanted.Text = due, secret.Mask(withoutWord(text, "to"))
	switch length := utf8.RuneCountInString(wanted.Text); {
	case r.arguments == "" || err == nil && length == 0:
		return wanted, errUsage
	case errors.Is(err, when.ErrPassed):
		return wanted, refusal("That time has passed. For you it is now " + view.Moment(time.Now().In(r.account.Zone)) + ".")
	case err != nil:
		return wanted, refusal("I cannot tell when. Start with a time such as `in 2 hours`, `tomorrow 3pm`, `friday` or `1 March 14:30`. A reminder comes once.")
	case length > longestReminder:
		return wanted, refusal(fmt.Sprintf("A reminder holds at most %d characters, and that has %d.", longestReminder, length))
	}
	if r.origin != "" {
		wanted.Link = r.channel.Links.To(r.Conversation, r.origin)
	}
	if _, err = r.cfg.People.DM(ctx, r.User.ID); errors.Is(err, person.ErrNoDM) {
		err = errNoDM
	}
	return wanted, err
}

// withoutWord removes a word from the start of text, if it is there.
func withoutWord(text, word string) string {
	if rest, ok := cutWords(text, word); ok {
		return rest
	}
	return text
}

func remind(ctx context.Context, r *request) (result, error) {
	wanted, err := r.readReminder(ctx)
	if err != nil {
		return result{}, err
	}
	if r.isRerun() && !wanted.Due.After(time.Now()) { // What the first run set may have been sent since.
		wanted.Tried = wanted.Due
	}
	set, err := reminder.Set(r.cfg.Store, r.cfg.People.Name, r.User.ID, wanted)
	if errors.Is(err, reminder.ErrTooMany) {
		err = refusal(fmt.Sprintf("You have %d reminders, which is the most. `/memory reminders` lists them, to cancel some.", reminder.MostWaiting))
	}
	r.cfg.ReminderSet()
	return result{markdown: fmt.Sprintf("I will remind you by DM on %s: %s\n\n*To take it back: `/memory reminders cancel %d`.*",
		view.Moment(set.Due), markdown.Escape(set.Text), set.Number)}, err
}

func describeRemind(ctx context.Context, r *request) (offer, error) {
	wanted, err := r.readReminder(ctx)
	return offer{
		label:    "Remind me " + wanted.Due.Format("Mon 2 Jan, 15:04"),
		markdown: "Remind you by DM on " + view.Moment(wanted.Due) + ": " + markdown.Escape(wanted.Text),
		command:  r.command.name + " " + wanted.Due.Format(time.RFC3339) + " to " + wanted.Text,
	}, err
}

func listReminders(ctx context.Context, r *request) (result, error) {
	if r.inTerminal() {
		return result{}, errNoPeople
	}
	if alone, err := r.isAlone(ctx); err != nil {
		return result{}, err
	} else if !alone {
		return result{}, refusal("Your reminders are for your eyes alone. Use the slash command `/memory reminders`, or ask in a DM.")
	}
	agenda, err := r.cfg.Store.Agenda(r.cfg.People.Name, r.User.ID)
	if len(agenda.Reminders) == 0 {
		return result{markdown: "You have no reminders. Set one like this: `/memory remind friday 3pm renew the certificate`."}, err
	}
	var list strings.Builder
	for _, waiting := range agenda.Reminders {
		fmt.Fprintf(&list, "- `%d` %s: %s\n", waiting.Number, view.Moment(waiting.Due.In(r.account.Zone)), markdown.Escape(waiting.Text))
		if waiting.Refused {
			list.WriteString("  - Not delivered: I was not allowed to send you a DM.\n")
		}
	}
	return result{markdown: "**Your reminders**\n\n" + list.String() + "\n*To take one back: `/memory reminders cancel NUMBER`.*"}, nil
}

// cancelReminder does not repeat the text, since others may see its reply.
func cancelReminder(_ context.Context, r *request) (result, error) {
	number, err := strconv.Atoi(r.arguments)
	switch {
	case r.inTerminal():
		return result{}, errNoPeople
	case err != nil:
		return result{}, errUsage
	}
	found, err := reminder.Cancel(r.cfg.Store, r.cfg.People.Name, r.User.ID, number)
	if err == nil && !found && !r.isRerun() {
		err = refusal("You have no reminder with that number. `/memory reminders` lists them.")
	}
	return result{markdown: fmt.Sprintf("Reminder `%d` is cancelled.", number)}, err
}
