package files

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/agent/channelinfo"
	"github.com/lorebot/lorebot/internal/agent/worker"
	"github.com/lorebot/lorebot/internal/feature/attachment"
	"github.com/lorebot/lorebot/memory"
	"github.com/lorebot/lorebot/storage"
)

const (
	defaultMaxWait = 20 * time.Second
	// A file was just posted if it is among a conversation's last recentMessages, and
	// at most justPosted older than the question.
	recentMessages = 10
	justPosted     = 2 * time.Minute
	// followUpWithin is how long after a question its files also go with the asker's next ones.
	followUpWithin = 10 * time.Minute
	// mostImages is how many images a question's prompt names, shown or not.
	mostImages = 10
	// mostRetried bounds the memory of which unread files were tried again.
	mostRetried = 1000
)

// Prepare gets the files that a question may be about ready, and returns the images to show
// with it. It waits for [Rules.MaxWait] at most. The answer can do without either, so a
// failure is only logged.
func (f *Fetcher) Prepare(ctx context.Context, question chat.Message) []chat.AttachedImage {
	if f.cfg.Source == nil {
		return nil
	}
	waiting, cancel := context.WithTimeout(ctx, cmp.Or(f.cfg.Rules.MaxWait, defaultMaxWait))
	defer cancel()
	referred, err := f.referredTo(question)
	var images []chat.AttachedImage
	var fetching sync.WaitGroup
	fetching.Go(func() { images = f.fetchImages(waiting, referred) })
	wanted, failure := f.wantedBy(question, referred)
	err = errors.Join(err, failure, f.await(waiting, wanted))
	fetching.Wait()
	worker.Warn(ctx, f.cfg.Log, "the files of a question could not be looked up", err, "conversation", question.Conversation, "message", question.ID)
	return images
}

// referredTo returns a question as last edited, the message that it replies to, the earlier
// question that it follows up, and the start of its thread. A question that is not in the log
// is returned without a Seq.
func (f *Fetcher) referredTo(question chat.Message) (found []storage.Message, err error) {
	add := func(id chat.MessageID) (m storage.Message) {
		if id == "" || err != nil || slices.ContainsFunc(found, hasID(id)) {
			return m
		}
		if m, err = f.cfg.Store.Message(chat.MessageRef{Channel: question.Conversation.Channel, ID: id}); err == nil {
			found = append(found, m)
		} else if errors.Is(err, storage.ErrNotFound) {
			err = nil
		}
		return m
	}
	if add(question.ID).Seq == 0 {
		found = append(found, storage.Message{Message: question})
	}
	if target := add(question.ReplyTo); target.Author.Role == chat.Self {
		add(target.ReplyTo)
	}
	earlier, failure := f.followedUp(question)
	add(earlier)
	add(question.Conversation.Thread)
	return found, errors.Join(err, failure)
}

// followedUp returns the asker's last question with files, if that was just before this one
// in a thread or a DM. There, people go on without replying to any one message.
func (f *Fetcher) followedUp(question chat.Message) (chat.MessageID, error) {
	channel, err := channelinfo.Get(f.cfg.Store, question.Conversation.Channel)
	if err != nil || !question.Conversation.IsThread() && channel.Audience.Visibility != chat.Direct {
		return "", err
	}
	recent, err := f.cfg.Store.Messages(question.Conversation, storage.Range{Limit: recentMessages, Newest: true})
	for _, m := range slices.Backward(recent) {
		age := question.Time.Sub(m.Time)
		if m.Addressed && m.Author.ID == question.Author.ID && len(filesOf(m)) > 0 && age >= 0 && age <= followUpWithin {
			return m.ID, nil
		}
	}
	return "", err
}

func hasID(id chat.MessageID) func(storage.Message) bool {
	return func(m storage.Message) bool { return m.ID == id }
}

func filesOf(m storage.Message) []chat.File {
	if m.Details == nil {
		return nil
	}
	return m.Details.Files
}

// fetchImages lists the images of some messages, and fetches those that the model may be shown.
func (f *Fetcher) fetchImages(ctx context.Context, messages []storage.Message) (images []chat.AttachedImage) {
	fetched := 0
	for _, m := range messages {
		for _, file := range filesOf(m) {
			if !attachment.IsImage(file) || len(images) == mostImages {
				continue
			}
			image := chat.AttachedImage{File: file}
			if m.Seq != 0 {
				image.Message = m.ID
			}
			if fetched < memory.MostImages && f.cfg.Memory.SeesImages() {
				var err error
				if image.Image, err = f.fetchImage(ctx, m.Message, file); err != nil {
					image.Reason, _ = attachment.Explain(err)
					f.cfg.Log.Info("an image of a question was not fetched", "conversation", m.Conversation, "message", m.ID, "file", file.ID, "error", err)
				} else {
					fetched++
				}
			}
			images = append(images, image)
		}
	}
	return images
}

func (f *Fetcher) fetchImage(ctx context.Context, m chat.Message, file chat.File) (chat.Image, error) {
	select {
	case f.imageSlots <- struct{}{}:
		defer func() { <-f.imageSlots }()
	case <-ctx.Done():
		return chat.Image{}, ctx.Err()
	}
	return attachment.Reader{MaxBytes: f.cfg.Rules.MaxBytes}.Image(ctx, f.cfg.Source, m, file)
}

// wantedBy returns the files that a question waits for: the documents of the messages that
// it refers to, and whatever was just posted in its conversation.
func (f *Fetcher) wantedBy(question chat.Message, referred []storage.Message) (wanted []fileKey, err error) {
	for _, m := range referred {
		for _, file := range filesOf(m) {
			if key := (fileKey{m.Ref(), file.ID}); !attachment.IsImage(file) {
				wanted = append(wanted, key)
				if m.ID != question.ID {
					err = errors.Join(err, f.retryOnce(key))
				}
			}
		}
	}
	recent, failure := f.cfg.Store.Messages(question.Conversation, storage.Range{Limit: recentMessages, Newest: true})
	for _, m := range recent {
		if question.Time.Sub(m.Time) <= justPosted && !slices.ContainsFunc(referred, hasID(m.ID)) {
			for _, file := range filesOf(m) {
				wanted = append(wanted, fileKey{m.Ref(), file.ID})
			}
		}
	}
	return wanted, errors.Join(err, failure)
}

// retryOnce puts an unread file back in the queue, once while this process runs. A setting,
// a scope or an outage may have been at fault.
func (f *Fetcher) retryOnce(key fileKey) error {
	file, found, err := f.cfg.Store.Attachment(key.message, key.file)
	if !found || file.State != storage.FileUnread {
		return err
	}
	f.mu.Lock()
	if len(f.retried) == mostRetried {
		clear(f.retried)
	}
	again := f.retried[key]
	f.retried[key] = true
	f.mu.Unlock()
	if again {
		return nil
	}
	return f.cfg.Store.RecordFile(key.message, key.file, storage.FileOutcome{NextTry: time.Now(), Uncounted: true})
}

// await has files read next, and returns once none can still be read before ctx's deadline.
func (f *Fetcher) await(ctx context.Context, files []fileKey) error {
	if len(files) == 0 {
		return nil
	}
	f.countAwaiting(files, 1)
	defer f.countAwaiting(files, -1)
	f.asked.Send()
	deadline, _ := ctx.Deadline()
	for len(files) > 0 {
		f.mu.Lock()
		changed := f.changed
		f.mu.Unlock()
		switch file, found, err := f.cfg.Store.Attachment(files[0].message, files[0].file); {
		case err != nil:
			return err
		case !found || file.State != storage.FileWaiting || file.NextTry.After(deadline):
			files = files[1:]
			continue
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return nil
		}
	}
	return nil
}

func (f *Fetcher) countAwaiting(files []fileKey, by int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, key := range files {
		if f.awaited[key] += by; f.awaited[key] == 0 {
			delete(f.awaited, key)
		}
	}
}

// awaitedFiles returns the files that questions wait for and that are due, the newest
// first. The caller holds f.mu.
func (f *Fetcher) awaitedFiles() (due []storage.Attachment, _ error) {
	for key := range f.awaited {
		file, found, err := f.cfg.Store.Attachment(key.message, key.file)
		if err != nil {
			return nil, err
		}
		if found && file.State == storage.FileWaiting && !file.NextTry.After(time.Now()) {
			due = append(due, file)
		}
	}
	slices.SortFunc(due, func(a, b storage.Attachment) int { return b.Message.Time.Compare(a.Message.Time) })
	return due, nil
}
