// Package attachment takes a posted file from its source to the passages that are stored.
//
// It applies the settings of [files], opens the file, and hands a document to package
// document and an image to a model. The server's background job and `bot import` both use
// it. A file's bytes stay in memory, and only for the length of one call.
package attachment

import (
	"context"
	"errors"
	"io"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/feature/document"
	"github.com/lorebot/lorebot/storage"
)

// downloadTimeout bounds the opening and receiving of one file.
const downloadTimeout = 2 * time.Minute

// Source is a platform or an export.
type Source interface {
	// OpenFile returns the content of one of a message's files. The caller bounds how much it
	// reads, and closes it. [chat.ErrNoAccess] means that no retry will help: the file is gone,
	// is hosted elsewhere, or needs a scope that the app lacks.
	OpenFile(ctx context.Context, message chat.Message, file chat.File) (io.ReadCloser, error)
}

// Reader reads files. Its zero value refuses all. It is safe for concurrent use.
type Reader struct {
	Documents bool
	// MaxBytes is the size of the largest file, or zero for the default of package document.
	MaxBytes int64
	// Describer, unless it is nil, reads images and scanned pages.
	Describer Describer
}

// The reasons for which a file is not even fetched.
const (
	errDocumentsOff document.Unreadable = "reading documents is turned off"
	errNotDescribed document.Unreadable = "it is an image, and no description was made"
	errMedia        document.Unreadable = "this kind of file is not supported"
)

// IsImage reports whether a file is said to be a picture of a kind that a model can be shown.
func IsImage(file chat.File) bool {
	kind, isImage := strings.CutPrefix(file.MediaType, "image/")
	if !isImage && file.MediaType != "" && file.MediaType != "application/octet-stream" {
		return false
	}
	if !isImage {
		kind = strings.TrimPrefix(path.Ext(file.Name), ".")
	}
	return slices.Contains([]string{"png", "jpeg", "jpg", "gif", "webp"}, strings.ToLower(kind))
}

// isMedia reports whether a file is a sound, a video or a picture. An SVG is text.
func isMedia(file chat.File) bool {
	kind, format, _ := strings.Cut(file.MediaType, "/")
	// Systems take TypeScript's ".ts" for a video stream.
	return kind == "audio" || kind == "video" && path.Ext(file.Name) != ".ts" || kind == "image" && !strings.HasPrefix(format, "svg")
}

func (r Reader) parser() document.Reader {
	return document.Reader{Scans: r.Describer != nil, Limits: document.Limits{FileBytes: r.MaxBytes}}
}

// check returns the error that a file would meet, as far as that is known without fetching it.
func (r Reader) check(file chat.File) error {
	switch {
	case IsImage(file) && r.Describer == nil:
		return errNotDescribed
	case IsImage(file):
		if err := r.Describer.CanDescribeImage(); err != nil {
			return modelFailure{err}
		}
	case isMedia(file):
		return errMedia
	case !r.Documents:
		return errDocumentsOff
	}
	return r.parser().CheckSize(file.Size)
}

// Read returns the text of a file, and in Reason why that is only a part. [Explain] tells
// what to make of an error.
func (r Reader) Read(ctx context.Context, source Source, message chat.Message, file chat.File) (storage.FileOutcome, error) {
	if err := r.check(file); err != nil {
		return storage.FileOutcome{}, err
	}
	channel := message.Conversation.Channel
	if IsImage(file) {
		image, err := r.Image(ctx, source, message, file)
		if err != nil {
			return storage.FileOutcome{}, err
		}
		passages, err := r.describe(ctx, channel, "", image)
		return storage.FileOutcome{Passages: passages}, err
	}
	doc, err := download(ctx, source, message, file, func(content io.Reader) (document.Document, error) {
		return r.parser().Read(ctx, file.Name, file.MediaType, content)
	})
	if err != nil {
		return storage.FileOutcome{}, err
	}
	outcome := storage.FileOutcome{Reason: doc.Cut}
	for _, passage := range doc.Passages {
		outcome.Passages = append(outcome.Passages, storage.Passage{Place: passage.Place, Text: passage.Text})
	}
	return r.addScans(ctx, channel, outcome, doc.Scans)
}

// Image returns a posted image in the form that a model takes.
func (r Reader) Image(ctx context.Context, source Source, message chat.Message, file chat.File) (chat.Image, error) {
	if err := r.parser().CheckSize(file.Size); err != nil {
		return chat.Image{}, err
	}
	image, err := download(ctx, source, message, file, func(content io.Reader) (document.Image, error) {
		return r.parser().Image(ctx, content)
	})
	return chat.Image(image), err
}

// download opens a file for read, which counts its bytes.
func download[T any](ctx context.Context, source Source, message chat.Message, file chat.File, read func(io.Reader) (T, error)) (none T, _ error) {
	ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
	defer cancel()
	content, err := source.OpenFile(ctx, message, file)
	if err != nil {
		return none, err
	}
	defer content.Close()
	return read(content)
}

// Explain words an error of a [Reader] for people in chat. It is final if another try would meet it too.
func Explain(err error) (reason string, final bool) {
	if unreadable, ok := errors.AsType[document.Unreadable](err); ok {
		return unreadable.Error(), true
	}
	if failure, ok := errors.AsType[modelFailure](err); ok {
		return failure.explain()
	}
	if !errors.Is(err, chat.ErrNoAccess) {
		return "it could not be fetched", false
	}
	if refusal, ok := errors.AsType[chat.FileRefusal](err); ok {
		return string(refusal), true
	}
	return "I may not fetch it", true
}
