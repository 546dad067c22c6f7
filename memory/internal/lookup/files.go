package lookup

import (
	"slices"
	"strings"

	"github.com/lorebot/lorebot/memory/internal/invalid"
	"github.com/lorebot/lorebot/memory/internal/messages"
	"github.com/lorebot/lorebot/storage"
)

// usualPassages is how many passages of a file are read at a time, if there is room.
const usualPassages = 40

// ReadOn is the note that goes with a few passages of a file.
const ReadOn = `To go on in a file, read the id of one of its passages. To jump, add a place, as in "ID page 7".`

// readFile lists a file's passages in order, from the one with an id on, or from a place that
// follows the id. It reports false if no passage has the id.
func (r Reader) readFile(id string, a readArguments) (_ Result, found bool, err error) {
	if r.PassageByID == nil {
		return Result{}, false, nil
	}
	id, place, _ := strings.Cut(id, " ")
	from, found := r.PassageByID(strings.TrimRight(id, "],"))
	if !found || !r.Scope.Contains(from.Message.Channel) {
		return Result{}, false, nil
	}
	file, found, err := r.Finder.Store.Attachment(from.Message, from.File)
	if !found || from.Number < 1 || from.Number > len(file.Passages) {
		return Result{}, false, err
	}
	rest := file.Passages[from.Number-1:]
	if place != "" {
		if rest, err = r.fromPlace(file, strings.TrimSpace(place)); err != nil {
			return Result{}, true, err
		}
	}
	if a.FromCharacter != 0 {
		rest = rest[:1]
	}
	page := rest[min(a.Skip, len(rest)):]
	passages, err := r.Finder.Store.Versions(page[:min(len(page), a.limit(usualPassages))])
	result := Result{
		Activity: "Reading a file", Listed: "passages of the file, in order from this one",
		Messages: withExcerpts(passages, func(text string) string { return text }), Files: []storage.Attachment{file}, Skip: a.Skip, Total: len(rest),
		PagesPassages: true,
	}
	if err == nil && len(passages) > 0 && a.Skip == 0 {
		result.Messages[0].Excerpt, _, result.Note, err = r.passageOf(passages[0], a.FromCharacter)
	}
	return result, true, err
}

// fromPlace returns a file's passages from the first at a place, such as "page 7", on.
func (r Reader) fromPlace(file storage.Attachment, place string) ([]storage.Seq, error) {
	passages, err := r.Finder.Store.Versions(file.Passages)
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(passages, func(passage storage.Message) bool { return isShownAs(passage.Part.Place, place) })
	if at < 0 {
		return nil, invalid.Inputf("The file has no text at %.40q. Name a place as its passages do, or give the id alone.", place)
	}
	return messages.Seqs(passages[at:]), nil
}

// addFiles adds a message's files to a result, each with its first passage.
func (r Reader) addFiles(result *Result, message storage.Message) (err error) {
	if result.Files, err = messages.Files(r.Finder.Store, message); err != nil {
		return err
	}
	var firsts []storage.Seq
	for _, file := range result.Files {
		firsts = append(firsts, file.Passages[:min(len(file.Passages), 1)]...)
	}
	passages, err := r.Finder.Store.Versions(firsts)
	result.setPassages(passages, r.start(matchLength))
	return err
}

func (r *Result) setPassages(passages []storage.Message, excerpt func(text string) string) {
	if r.Passages = withExcerpts(passages, excerpt); len(passages) == 0 {
		return
	}
	if r.Note != "" {
		r.Note += " "
	}
	r.Note += ReadOn
}

func withExcerpts(passages []storage.Message, excerpt func(text string) string) (all []Message) {
	for _, passage := range passages {
		all = append(all, Message{Message: passage, Excerpt: excerpt(passage.Text)})
	}
	return all
}
