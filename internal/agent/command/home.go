package command

import (
	"context"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/feature/view"
	"github.com/lorebot/lorebot/memory"
	"github.com/lorebot/lorebot/storage"
)

// A person's page shows the latest homeDecisions of the last homeDays.
const homeDecisions, homeDays = 5, 30

// Home returns the sections of a person's own page, as of now. If pressed is not empty, it
// first carries out that action of a button on the page. It always returns something to
// show, since the platform keeps the last page, whose text they may no longer be allowed.
func (rn *Runner) Home(ctx context.Context, user chat.Author, pressed string) (sections []chat.Reply) {
	c := Caller{User: user}
	if a, ok := parseAction(pressed); ok && (a.verb == markDone || a.verb == undoDone) {
		sections = append(sections, rn.changeTask(ctx, c, a))
	}
	r := rn.newRequest(c, "/memory tasks")
	page, err := r.home(ctx)
	if err != nil {
		return []chat.Reply{r.explain(ctx, err)}
	}
	for _, section := range page {
		section.Markdown = rn.cfg.Names.Rename(section.Markdown)
		sections = append(sections, section)
	}
	return sections
}

func (r *request) home(ctx context.Context) ([]chat.Reply, error) {
	if err := r.authorize(ctx); err != nil {
		return nil, err
	}
	scope, err := r.personalScope(ctx)
	if err != nil {
		return nil, err
	}
	tasks, err := r.cfg.Memory.Tasks(scope, r.account.Author)
	if err != nil {
		return nil, err
	}
	today := time.Now().In(r.zone())
	decisions, err := r.cfg.Memory.List(scope, memory.ListQuery{Kinds: []memory.Kind{storage.Decision}, Standing: true, Since: today.AddDate(0, 0, -homeDays), Limit: homeDecisions})
	own := chat.Reply{Markdown: view.TasksHeading("", tasks, today), Items: taskItems(r.account.Author, tasks[:min(len(tasks), mostItems)], today)}
	if len(tasks) > mostItems {
		own.Markdown += ". `/memory tasks` lists them all."
	}
	return []chat.Reply{own, {Markdown: view.RecentDecisions(decisions.Entries)}, {Markdown: view.HowToAsk}}, err
}
