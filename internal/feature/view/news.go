package view

import (
	"strings"
	"time"

	"github.com/lorebot/lorebot/internal/text/markdown"
	"github.com/lorebot/lorebot/memory"
)

// ChannelNews is what changed in one channel, the most important first.
type ChannelNews struct {
	Name    string // empty for a DM
	Updates []Update
	// Omitted counts its other updates.
	Omitted int
}

func (c ChannelNews) name() string {
	if c.Name == "" {
		return "A direct message"
	}
	return markdown.Escape("#" + c.Name)
}

func (c ChannelNews) list() []string {
	list := make([]string, len(c.Updates))
	for i, update := range c.Updates {
		list[i] = update.standalone()
	}
	if c.Omitted > 0 {
		list = append(list, "- *and "+number(c.Omitted)+" more*")
	}
	return list
}

// News is what changed in all the channels that someone can read.
type News struct {
	Since time.Time
	// Channels has the most important first. Those without updates are only counted.
	Channels []ChannelNews
	// Uncompacted counts the messages that the news does not reflect, if that is worth saying.
	Uncompacted int
}

// Markdown shows the news. A channel's name is a heading, so that a page does not end with it.
func (n News) Markdown() string {
	const mostNames = 10
	var d document
	d.add("### What changed since " + strings.TrimSuffix(n.Since.Format("Monday "+dayLayout+", 15:04"), ", 00:00"))
	var others []string
	isCut := false
	for _, channel := range n.Channels {
		if isCut = isCut || channel.Omitted > 0; len(channel.Updates) == 0 {
			others = append(others, channel.name()+" ("+number(channel.Omitted)+")")
			continue
		}
		d.add("### " + channel.name())
		d.add(strings.Join(channel.list(), "\n"))
	}
	if len(others) > mostNames {
		others = append(others[:mostNames], "and "+Count(len(others)-mostNames, "more channel", "more channels"))
	}
	if len(others) > 0 {
		d.add("Also in " + strings.Join(others, ", ") + ".")
	}
	if len(n.Channels) == 0 {
		d.add("Nothing, in my notes.")
	}
	var notes []string
	if isCut {
		notes = append(notes, "For the rest, type `/summary full since "+n.Since.Format(time.DateOnly)+"` in a channel.")
	}
	if n.Uncompacted > 0 {
		notes = append(notes, Count(n.Uncompacted, "message is", "messages are")+" not in my notes yet.")
	}
	if len(notes) > 0 {
		d.add("*" + strings.Join(notes, " ") + "*")
	}
	return d.String()
}

// Brief is what one person is told on their schedule.
type Brief struct {
	Weekly bool
	Day    time.Time

	Questions []memory.Source
	Tasks     []memory.Entry
	Channels  []ChannelNews
	// These count the updates, and the tasks that are due or overdue, that it does not show.
	MoreUpdates, MoreTasks int
}

// Markdown shows the brief.
func (b Brief) Markdown() string {
	var d document
	d.add(periodicTitle("brief", b.Weekly, b.Day))
	d.section("Waiting for your reply", questions(b.Questions, true))
	tasks := make([]string, len(b.Tasks))
	for i, task := range b.Tasks {
		tasks[i] = Task(task, b.Day)
	}
	d.section("Your tasks", tasks)
	for _, channel := range b.Channels {
		d.section(channel.name(), channel.list())
	}
	var notes []string
	if b.MoreUpdates > 0 {
		notes = append(notes, Count(b.MoreUpdates, "more change", "more changes")+": `/summary all`")
	}
	if b.MoreTasks > 0 {
		notes = append(notes, Count(b.MoreTasks, "other task is", "other tasks are")+" due or overdue: `/memory tasks`")
	}
	if len(notes) > 0 {
		d.add("*" + strings.Join(notes, " · ") + "*")
	}
	return d.String()
}
