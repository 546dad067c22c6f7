package chat

import "time"

// Details is what a message holds besides its author's own words. All text in it is plain,
// as in [Message.Text]. It is not changed once its message has been handed on.
type Details struct {
	Forwards []Forward
	Previews []Preview
	Files    []File
	// Title is never set by an adapter. The store keeps a [ThreadTitled] as a message that has only this.
	Title string
}

// Forward is a message or an email that someone passed on. Its words are not theirs.
type Forward struct {
	// From names who wrote it, and Time says when. Either is zero if the platform does not say.
	From string
	Time time.Time
	Text string
	// AuthorID is the id of who wrote it, or empty. Erasing that person erases the forward.
	AuthorID UserID
}

// Preview is what the platform showed of a link in a message. Lorebot never fetches the link.
type Preview struct {
	Address, Title, Description string
}

// FileID identifies a file on its platform. One file can be attached to several messages.
type FileID string

// File describes an attachment. It has no address, since those expire.
type File struct {
	ID   FileID
	Name string
	// MediaType, such as "application/pdf", and Size, in bytes, are the platform's word, or zero.
	MediaType string
	Size      int64
	// Text is the whole content, where the platform sends that with the message, as for an
	// email or the transcript of a clip. Such a file is not fetched.
	Text string
}

// FileRefusal says why a file cannot be had, in words fit for people in chat.
type FileRefusal string

func (r FileRefusal) Error() string { return string(r) }

// Unwrap returns [ErrNoAccess], since asking again will not help.
func (FileRefusal) Unwrap() error { return ErrNoAccess }

// FileDeleted reports that a file is gone from every message that had it.
type FileDeleted struct {
	Platform Platform
	File     FileID
}

// ThreadTitled carries the title of a thread or a forum post, when it is first seen and
// whenever it may have changed. It can come before or after the thread's messages.
type ThreadTitled struct {
	Thread ConversationID
	Title  string
	// By started the thread, at Time. A new title changes neither.
	By   Author
	Time time.Time
}

func (FileDeleted) event()  {}
func (ThreadTitled) event() {}
