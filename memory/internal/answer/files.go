package answer

import (
	"context"
	"slices"
	"time"

	"github.com/lorebot/lorebot/memory/internal/evidence"
	"github.com/lorebot/lorebot/memory/internal/lookup"
	"github.com/lorebot/lorebot/memory/internal/messages"
	"github.com/lorebot/lorebot/memory/internal/transcript"
	"github.com/lorebot/lorebot/storage"
)

const (
	filesHeading = "FILES"
	// attachedShare is the most of a prompt that the files which go with the question take
	// ahead of the talk, and passagesShare the most that all others do. Both may then have
	// the room that the talk leaves.
	attachedShare = 0.4
	passagesShare = 0.2

	// mostAttached and mostMentioned bound the files of each kind.
	mostAttached  = 10
	mostMentioned = 3
	// A question may well mean a file of the last justSharedMessages, within justSharedTime.
	justSharedMessages = 3
	justSharedTime     = time.Hour
	// leastPassageTokens is what a short passage costs. It bounds how many are read.
	leastPassageTokens = 50
)

// retrievedFiles is what files hold for a question.
type retrievedFiles struct {
	// attached are those of the question, of what it replies to, and of its thread.
	// Mentioned are those that it names, or that were shared just before it.
	attached, mentioned []retrievedFile
	// passages are the best matches in any file.
	passages []storage.Message
}

type retrievedFile struct {
	storage.Attachment
	passages []storage.Message // the most wanted first
}

// retrieveFiles finds the attached and the mentioned files, once the messages are known.
func (in *inquiry) retrieveFiles(ctx context.Context, r *retrieved) (err error) {
	store, newest := in.answerer.Store, slices.Clone(r.recent)
	slices.Reverse(newest)
	with, before := slices.Concat(r.asked, r.parents, newest), []storage.Message(nil)
	if !r.question.Conversation.IsThread() {
		with = slices.Concat(r.asked, r.parents)
		before = slices.DeleteFunc(newest[:min(len(newest), justSharedMessages)], func(message storage.Message) bool {
			return r.question.Time.Sub(message.Time) > justSharedTime
		})
	}
	attached, err := messages.Files(store, with...)
	if err != nil {
		return err
	}
	attached = attached[:min(len(attached), mostAttached)]
	mentioned, err := in.mentionedFiles(r, before)
	if err != nil {
		return err
	}
	mentioned = slices.DeleteFunc(mentioned, func(file storage.Attachment) bool { return hasAttachment(attached, file) })

	most := in.answerer.Model.Window() / leastPassageTokens
	if r.files.attached, err = in.withPassages(ctx, r, attached, most); err != nil {
		return err
	}
	r.files.mentioned, err = in.withPassages(ctx, r, mentioned[:min(len(mentioned), mostMentioned)], transcript.Share(most, passagesShare))
	return err
}

// mentionedFiles returns those of the best recalled messages whose names have a word of the
// question's topic, the most such words first, and then those of some other messages.
func (in *inquiry) mentionedFiles(r *retrieved, others []storage.Message) ([]storage.Attachment, error) {
	store := in.answerer.Store
	named, err := messages.Files(store, r.recalled[:min(len(r.recalled), quotedCandidates)]...)
	if err != nil {
		return nil, err
	}
	named = slices.DeleteFunc(named, func(file storage.Attachment) bool { return in.wordsOfName(r, file) == 0 })
	slices.SortStableFunc(named, func(a, b storage.Attachment) int { return in.wordsOfName(r, b) - in.wordsOfName(r, a) })
	rest, err := messages.Files(store, others...)
	rest = slices.DeleteFunc(rest, func(file storage.Attachment) bool { return hasAttachment(named, file) })
	return append(named, rest...), err
}

// wordsOfName counts the terms of a question's topic that a file's name has.
func (in *inquiry) wordsOfName(r *retrieved, file storage.Attachment) int {
	return r.query.Topic.Shared(in.finder.Terms.Of(file.File.Name))
}

func hasAttachment(files []storage.Attachment, file storage.Attachment) bool {
	return slices.ContainsFunc(files, func(other storage.Attachment) bool { return messages.FileRefOf(other) == messages.FileRefOf(file) })
}

func (in *inquiry) withPassages(ctx context.Context, r *retrieved, files []storage.Attachment, most int) (all []retrievedFile, err error) {
	for _, file := range files {
		passages, err := in.finder.PassagesOf(ctx, r.query, file, most)
		if err != nil {
			return nil, err
		}
		all = append(all, retrievedFile{file, passages})
	}
	return all, nil
}

// writeFiles returns the section of files. The tools' descriptions say nothing of files, so
// that a prompt without any spends nothing on them.
func (b *promptBuilder) writeFiles() string {
	lines := b.writer.WriteFiles(b.files)
	if lines != "" && b.request.looksUp {
		lines += "(" + lookup.ReadOn + ")\n"
	}
	return lines
}

// chooseAttached takes the files that go with the question.
func (b *promptBuilder) chooseAttached(left *transcript.Budget) {
	b.takeFiles(slices.DeleteFunc(slices.Clone(b.found.files.attached), b.isOnlyAnImage), left)
}

// isOnlyAnImage reports whether a file has no text and is among the request's images. It would
// mislead the model to say that a file which it can see was not read.
func (b *promptBuilder) isOnlyAnImage(file retrievedFile) bool {
	return len(file.passages) == 0 && slices.ContainsFunc(b.request.images, func(i image) bool { return i.File.ID == file.File.ID })
}

// chooseOtherFiles takes the best passages of any file, and then more of the files that are
// mentioned. Those are named first, so that the prompt says if one could not be read.
func (b *promptBuilder) chooseOtherFiles(left *transcript.Budget) {
	mentioned := slices.DeleteFunc(slices.Clone(b.found.files.mentioned), b.isOnlyAnImage)
	for _, file := range mentioned {
		b.writer.File(&b.files, file.Attachment, left)
	}
	b.takePassages(b.found.files.passages, left)
	b.takeFiles(mentioned, left)
}

// takeFiles names each file, and shares the rest of the room equally among them. Each
// leaves what it does not need to those after it.
func (b *promptBuilder) takeFiles(files []retrievedFile, left *transcript.Budget) {
	var withText []retrievedFile
	for _, file := range files {
		if b.writer.File(&b.files, file.Attachment, left) && len(file.passages) > 0 {
			withText = append(withText, file)
		}
	}
	for i, file := range withText {
		part := *left / transcript.Budget(len(withText)-i)
		*left -= part
		b.takePassages(file.passages, &part)
		*left += part
	}
}

// takePassages takes passages in their order until one does not fit.
func (b *promptBuilder) takePassages(passages []storage.Message, left *transcript.Budget) {
	for _, passage := range passages {
		line := evidence.Line{Message: passage, Text: transcript.Continued(passage.Text), Whole: true}
		if _, shown := b.writer.Shown(passage); !shown && !b.writer.Passage(&b.files, line, true, left) {
			return
		}
	}
}
