package news

import (
	"github.com/lorebot/lorebot/memory"
	"github.com/lorebot/lorebot/storage"
)

// Marks keeps one post from telling what earlier ones did. A mark names a state of an
// entry, such as "D4 made", or a question. Marks are stored, so their wording is file format.
type Marks struct {
	progress      storage.Digest
	told, telling map[string]bool

	all     []string
	hasNews bool
}

// NewMarks starts on the post that follows those of a schedule.
func NewMarks(progress storage.Digest) *Marks {
	return &Marks{progress: progress, told: setOf(progress.Told), telling: setOf(progress.Telling)}
}

// All returns what the next post is to count as told. It leaves out what is too old to come up again.
func (m *Marks) All() []string { return m.all }

// HasNews reports whether the post tells anything for the first time.
func (m *Marks) HasNews() bool { return m.hasNews }

// isNew reports whether a mark may be told. A second try tells no more than the first, which may have been posted.
func (m *Marks) isNew(mark string) bool {
	return !m.told[mark] && (m.progress.Telling == nil || m.telling[mark])
}

func (m *Marks) add(mark string) { m.all = append(m.all, mark) }

// tell adds a mark, and reports whether it is news.
func (m *Marks) tell(mark string) bool {
	m.add(mark)
	m.hasNews = m.hasNews || m.isNew(mark)
	return m.isNew(mark)
}

func (m *Marks) tellQuestions(asked []memory.Source) {
	for _, question := range asked {
		m.tell(questionMark(question))
	}
}

func entryMark(entry storage.Entry, state string) string { return entry.Label() + " " + state }

func questionMark(question memory.Source) string {
	return "asked " + question.Conversation + " " + string(question.Message)
}

func setOf(marks []string) map[string]bool {
	set := make(map[string]bool, len(marks))
	for _, mark := range marks {
		set[mark] = true
	}
	return set
}
