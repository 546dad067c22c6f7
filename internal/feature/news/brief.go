package news

import (
	"cmp"
	"slices"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/feature/view"
	"github.com/lorebot/lorebot/memory"
)

// A brief shows at most so many tasks and updates.
const briefTasks, briefUpdates = 5, 7

// Brief returns a person's brief, of about size bytes of Markdown at most. It is worth sending
// only if the marks then have news. Now is in the brief's time zone.
func (r Reader) Brief(scope memory.Scope, reader chat.Author, marks *Marks, now time.Time, size int) (brief view.Brief, err error) {
	brief = view.Brief{Weekly: marks.progress.Weekly, Day: now}
	f := finder{marks: marks, now: now, reader: reader.ID}
	if brief.Questions, err = r.newQuestions(scope, reader, marks, now); err != nil {
		return brief, err
	}
	tasks, err := r.Memory.Tasks(scope, reader)
	if err != nil {
		return brief, err
	}
	brief.Tasks, brief.MoreTasks = f.dueTasks(tasks)
	entries, err := r.Memory.Select(scope, memory.ListQuery{Since: marks.progress.Since})
	if err != nil {
		return brief, err
	}
	items := slices.DeleteFunc(rank(f.itemsIn(entries), reader), func(it item) bool {
		return slices.ContainsFunc(brief.Tasks, func(task memory.Entry) bool { return task.ID == it.entry.Label() })
	})
	// Updates are cut first, then tasks. Questions go last, since no command lists them.
	for shown := min(len(items), briefUpdates); ; {
		brief.MoreUpdates = len(items) - shown
		if brief.Channels, err = r.showGroups(scope, byChannel(items[:shown]), shown, shown); err != nil {
			return brief, err
		}
		switch isTooLong := len(brief.Markdown()) > size; {
		case isTooLong && shown > 1:
			shown--
		case isTooLong && len(brief.Tasks) > 1:
			brief.Tasks, brief.MoreTasks = brief.Tasks[:len(brief.Tasks)-1], brief.MoreTasks+1
		case isTooLong && len(brief.Questions) > 1:
			brief.Questions = brief.Questions[:len(brief.Questions)-1]
		default:
			marks.tellQuestions(brief.Questions)
			return brief, nil
		}
	}
}

// dueTasks returns a few of the tasks that are overdue or due by the next brief, and counts the
// rest. Tasks come and go the earliest due first. A task is news twice: in the last brief
// before it is overdue, and in the first after. In the others it is shown if there is room.
func (f finder) dueTasks(tasks []memory.Entry) (shown []memory.Entry, others int) {
	nextBrief := f.now.AddDate(0, 0, f.marks.progress.Days()).Format(time.DateOnly)
	var fresh, known []memory.Entry
	for _, task := range tasks {
		switch what, state := f.deadline(task.Due); {
		case what == 0:
		case task.Due < nextBrief && f.marks.tell(task.ID+" "+state):
			fresh = append(fresh, task)
		default:
			known = append(known, task)
		}
	}
	// If there are too many, the earliest are likely to be long forgotten.
	all := slices.Concat(known, fresh)
	others = max(len(all)-briefTasks, 0)
	shown = all[others:]
	slices.SortStableFunc(shown, func(a, b memory.Entry) int { return cmp.Compare(a.Due, b.Due) })
	return shown, others
}

// ChannelsIn returns the channels whose text a brief shows. One may be listed several times.
func ChannelsIn(brief view.Brief) (channels []chat.ChannelID) {
	entries, sources := slices.Clone(brief.Tasks), slices.Clone(brief.Questions)
	for _, channel := range brief.Channels {
		for _, update := range channel.Updates {
			entries = append(append(entries, update.Entry), update.Replaces...)
		}
	}
	for _, entry := range entries {
		if sources = append(sources, entry.Source); entry.Ended != nil {
			sources = append(sources, *entry.Ended)
		}
	}
	for _, source := range sources {
		conversation, _ := chat.ParseConversationID(source.Conversation) // which memory spelled
		channels = append(channels, conversation.Channel)
	}
	return channels
}
