package news

import (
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
	s := sieve{marks: marks, now: now, reader: reader.ID}
	if brief.Questions, err = r.newQuestions(scope, reader, marks, now); err != nil {
		return brief, err
	}
	tasks, err := r.Memory.Tasks(scope, reader)
	if err != nil {
		return brief, err
	}
	brief.Tasks, brief.MoreTasks = s.newlyDue(tasks)
	entries, err := r.Memory.Select(scope, memory.ListQuery{Since: marks.progress.Since})
	if err != nil {
		return brief, err
	}
	items := slices.DeleteFunc(rank(s.sift(entries), reader), func(it item) bool {
		return slices.ContainsFunc(brief.Tasks, func(task memory.Entry) bool { return task.ID == label(it.entry) })
	})
	// What a command can show is cut before what only the brief tells.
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

// newlyDue returns the first few tasks that have become due or overdue since the last brief,
// and counts all the others that are so. It is given the earliest due first.
func (s sieve) newlyDue(tasks []memory.Entry) (due []memory.Entry, others int) {
	for _, task := range tasks {
		if what, state := s.deadline(task.Due); what != 0 && s.marks.tell(task.ID+" "+state) {
			due = append(due, task)
		} else if what != 0 {
			others++
		}
	}
	// Only a first brief is likely to have more, and the earliest are then long forgotten.
	cut := max(len(due)-briefTasks, 0)
	return due[cut:], others + cut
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
