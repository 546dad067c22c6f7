package command

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/feature/view"
	"github.com/lorebot/lorebot/memory"
)

// markDone and undoDone are the verbs of a task list's buttons, which anyone may press. Their
// number is the task's place in the list, and their command is its id and the list's owner.
const (
	markDone verb = "done"
	undoDone verb = "undo"
)

func listTasks(ctx context.Context, r *request) (result, error) {
	scope, err := r.personalScope(ctx)
	if err != nil {
		return result{}, err
	}
	owner, err := r.findPerson(ctx, scope, cmp.Or(r.arguments, "me"))
	if err != nil {
		return result{}, err
	}
	tasks, err := r.cfg.Memory.Tasks(scope, owner)
	if err != nil {
		return result{}, err
	}
	if owner.ID == "" && len(tasks) == 0 {
		return result{}, nobodyCalled(owner.Name)
	}
	alone, err := r.isAlone(ctx)
	if err != nil {
		return result{}, err
	}
	r.arguments = spellPerson(owner) // for the buttons that turn pages, which others may press too
	name, today := displayName(owner), time.Now().In(r.zone())
	if alone && owner.ID == r.User.ID {
		name = ""
	}
	heading := view.TasksHeading(name, tasks, today)
	if !alone {
		heading = "*Only what everyone here may see. The slash command `/memory tasks` shows you the rest.*\n\n" + heading
	}
	return result{markdown: heading, items: taskItems(owner, tasks, today)}, nil
}

// taskItems shows a person's open tasks, each with the button that marks it as done.
// Today is the present in the reader's time zone.
func taskItems(owner chat.Author, tasks []memory.Entry, today time.Time) []chat.Item {
	items := make([]chat.Item, len(tasks))
	for i, task := range tasks {
		press := action{verb: markDone, number: int64(i), command: task.ID + " " + spellPerson(owner)}
		items[i] = chat.Item{Markdown: view.Task(task, today), Button: chat.Button{Label: "Done " + task.ID, Action: press.String()}}
	}
	return items
}

// changeTask closes or reopens a task, and returns a line that says what happened, with
// a button to undo a closing.
func (rn *Runner) changeTask(ctx context.Context, c Caller, a action) chat.Reply {
	id, _ := cutWord(a.command)
	name, state := "/memory done ", " is done."
	if a.verb == undoDone {
		name, state = "/memory reopen ", " is open again."
	}
	change := rn.newRequest(c, name+id)
	changed, err := change.run(ctx)
	if err != nil {
		return change.explain(ctx, err)
	}
	notice := chat.Reply{Markdown: "`" + strings.ToUpper(id) + "`" + state}
	if changed.unannounced {
		notice.Markdown += " I could not say so in its channel."
	}
	if a.verb == markDone {
		a.verb = undoDone
		notice.Buttons = []chat.Button{{Label: "Undo", Action: a.String()}}
	}
	return notice
}

// pressTask changes a task, and returns its list again, below the line that says what happened.
func (rn *Runner) pressTask(ctx context.Context, c Caller, a action) chat.Reply {
	notice := rn.changeTask(ctx, c, a)
	_, owner := cutWord(a.command)
	list := rn.newRequest(c, "/memory tasks "+owner)
	listed, err := list.run(ctx)
	if err != nil {
		return notice
	}
	reply := list.page(listed, list.pageWithItem(listed, int(a.number)))
	reply.Markdown, reply.Buttons = notice.Markdown+"\n\n"+reply.Markdown, append(reply.Buttons, notice.Buttons...)
	return reply
}
