package messages

import (
	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/storage"
)

// FileRef identifies one file of one message.
type FileRef struct {
	Message chat.MessageRef
	File    chat.FileID
}

// PassageRef identifies a passage. With only its message set, it identifies that.
type PassageRef struct {
	FileRef
	Number int
}

// FileRefOf returns the identity of an attachment.
func FileRefOf(file storage.Attachment) FileRef { return FileRef{file.Message.Ref(), file.File.ID} }

// PassageRefOf returns the identity of a passage, or of a message.
func PassageRefOf(passage storage.Message) PassageRef {
	return PassageRef{FileRef{passage.Ref(), passage.Part.File}, passage.Part.Number}
}

// Files returns the attachments of messages, in their order, each once.
func Files(store *storage.Store, list ...storage.Message) (files []storage.Attachment, err error) {
	seen := map[storage.Seq]bool{}
	for _, message := range list {
		if message.Seq == 0 || seen[message.Seq] || message.Details == nil || len(message.Details.Files) == 0 {
			continue
		}
		seen[message.Seq] = true
		attached, err := store.Attachments(message.Ref())
		if err != nil {
			return nil, err
		}
		files = append(files, attached...)
	}
	return files, nil
}

// FileStatus says why a file's text is missing or incomplete, or returns "" if it is whole.
func FileStatus(file storage.Attachment) string {
	switch {
	case file.State == storage.FileWaiting:
		return "still being read"
	case file.State == storage.FileUnread:
		return "not read: " + file.Reason
	case file.Reason != "":
		return "only partly read: " + file.Reason
	}
	return ""
}

// FileOf returns the attachment that a passage is of, unless that is gone.
func (t *Threads) FileOf(passage storage.Message) (_ storage.Attachment, found bool, err error) {
	return t.store.Attachment(passage.Ref(), passage.Part.File)
}
