package main

import (
	"fmt"
	"slices"
	"strings"
)

// One message in so many has reactions, or a file.
const (
	messagesPerReacted = 8
	messagesPerFile    = 40
)

// emoji are those that people react with, the most frequent first.
var emoji = strings.Fields("+1 white_check_mark eyes tada pray joy heart raised_hands fire thinking_face +1::skin-tone-3 -1")

// slackReaction is one emoji under a message.
type slackReaction struct {
	Name  string   `json:"name"`
	Users []string `json:"users"`
	Count int      `json:"count"`
}

// slackFile is a file as an export lists it.
type slackFile struct {
	ID       string `json:"id"`
	Name     string `json:"name"`
	Title    string `json:"title"`
	Mode     string `json:"mode"`
	Mimetype string `json:"mimetype"`
	Size     int    `json:"size"`
	URL      string `json:"url_private"`

	// A snippet has these.
	Preview   string `json:"preview,omitempty"`
	Truncated *bool  `json:"preview_is_truncated,omitempty"`
	// An email has these.
	Subject string `json:"subject,omitempty"`
	Body    string `json:"plain_text,omitempty"`
}

// reactions returns those of one message, which mostly has none.
func (a author) reactions(channel int) (all []slackReaction) {
	for more := a.IntN(messagesPerReacted) == 0; more; more = a.IntN(4) == 0 {
		r := slackReaction{Name: emoji[a.IntN(1+a.IntN(len(emoji)))]}
		for more := true; more; more = a.IntN(2) == 0 {
			if user := userID(a.anyMember(channel)); !slices.Contains(r.Users, user) {
				r.Users = append(r.Users, user)
			}
		}
		r.Count = len(r.Users)
		if !slices.ContainsFunc(all, func(other slackReaction) bool { return other.Name == r.Name }) {
			all = append(all, r)
		}
	}
	return all
}

// files returns those of one message: none, or one.
func (a author) files(channel int) []slackFile {
	if a.IntN(messagesPerFile) != 0 {
		return nil
	}
	f := slackFile{ID: fmt.Sprintf("F%012X", a.Int64N(1<<48)), Title: a.topic(channel), Mode: "hosted", Size: 20_000 + a.IntN(2_000_000)}
	switch chance := a.Float64(); {
	case chance < 0.55:
		f.Name, f.Mimetype = "image.png", "image/png"
	case chance < 0.85:
		f.Name, f.Mimetype = f.Title+".pdf", "application/pdf"
	case chance < 0.95:
		f.Name, f.Mimetype, f.Mode = f.Title+".txt", "text/plain", "snippet"
		f.Preview, f.Truncated = a.lines(channel, 2+a.IntN(7)), new(false)
		f.Size = len(f.Preview)
	default:
		f.Name, f.Mimetype, f.Mode = f.Title, "text/html", "email"
		f.Subject, f.Body = f.Title, a.lines(channel, 5+a.IntN(110))
		f.Size = len(f.Body)
	}
	f.URL = "https://files.example.com/" + f.ID + "/" + strings.ReplaceAll(f.Name, " ", "_")
	return []slackFile{f}
}

// lines returns so many sentences, one on a line.
func (a author) lines(channel, count int) string {
	lines := make([]string, count)
	for i := range lines {
		lines[i] = a.sentence(channel)
	}
	return strings.Join(lines, "\n")
}
