package command

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/text/markdown"
	"github.com/lorebot/lorebot/internal/text/secret"
	"github.com/lorebot/lorebot/internal/text/when"
	"github.com/lorebot/lorebot/memory"
	"github.com/lorebot/lorebot/storage"
)

// This file has the [editReader] of each command that changes an entry.

func readDone(_ context.Context, _ *request, how string) (edit, error) {
	var outcome string
	if how = secret.Mask(how); how != "" {
		outcome = " (" + markdown.Escape(how) + ")"
	}
	return edit{
		Edit:  memory.Edit{Act: storage.Resolved, Text: how},
		label: "Mark § done", will: "Mark § as done" + outcome, did: "marked § as done" + outcome, rest: how,
	}, nil
}

func readReopen(_ context.Context, _ *request, rest string) (edit, error) {
	if rest != "" {
		return edit{}, errUsage
	}
	return edit{Edit: memory.Edit{Act: storage.Reopened}, label: "Reopen §", will: "Reopen §", did: "reopened §"}, nil
}

func readAssign(ctx context.Context, r *request, whom string) (edit, error) {
	if whom == "" {
		return edit{}, errUsage
	}
	scope, err := r.editScope(ctx)
	if err != nil {
		return edit{}, err
	}
	if scope, err = r.shownPart(ctx, scope); err != nil {
		return edit{}, err
	}
	owner, err := r.findPerson(ctx, scope, whom)
	switch {
	case err != nil:
		return edit{}, err
	case owner.Role != chat.Person:
		return edit{}, refusal("Only a person can own a task.")
	case owner.ID == "" && !r.inTerminal(): // where others are only ever names
		return edit{}, nobodyCalled(owner.Name)
	}
	change, name := memory.Edit{Act: storage.Assigned, Text: owner.Name, Owner: owner.ID}, markdown.Escape(displayName(owner))
	if owner.ID == r.User.ID {
		return edit{Edit: change, label: "Assign § to me", will: "Assign § to you", did: "took on §", rest: spellPerson(owner)}, nil
	}
	return edit{
		Edit:  change,
		label: fmt.Sprintf("Assign § to %.40s", owner.Name), will: "Assign § to " + name, did: "assigned § to " + name, rest: spellPerson(owner),
	}, nil
}

func readDue(_ context.Context, r *request, phrase string) (edit, error) {
	switch strings.ToLower(phrase) {
	case "":
		return edit{}, errUsage
	case "none":
		return edit{
			Edit:  memory.Edit{Act: storage.Scheduled},
			label: "Clear the date of §", will: "Clear the due date of §", did: "cleared the due date of §", rest: "none",
		}, nil
	}
	day, ok := when.DueDay(phrase, r.givenAt().In(r.zone()))
	if !ok {
		return edit{}, refusal("I cannot tell which day that is. Try `tomorrow`, `friday`, `2w`, `3 March`, `2026-03-01` or `none`.")
	}
	date, spelled := day.Format(time.DateOnly), day.Format("Mon 2 Jan 2006")
	return edit{
		Edit:  memory.Edit{Act: storage.Scheduled, Text: date},
		label: "Make § due " + day.Format("Mon 2 Jan"), will: "Make § due on " + spelled, did: "made § due on " + spelled, rest: date,
	}, nil
}

func readCorrect(_ context.Context, r *request, text string) (edit, error) {
	if text == "" {
		return edit{}, errUsage
	}
	text = r.anchored(text)
	quoted := "“" + markdown.Escape(text) + "”"
	return edit{
		Edit:  memory.Edit{Act: storage.Corrected, Text: text},
		label: "Correct §", will: "Change § to " + quoted, did: "changed § to " + quoted, rest: text,
	}, nil
}

// anchored returns an entry's text as memory will store it: with credentials masked, and
// the team's date after each word such as "tomorrow".
func (r *request) anchored(text string) string {
	return when.Anchor(secret.Mask(text), r.givenAt().In(r.cfg.Location))
}
