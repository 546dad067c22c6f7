package main_test

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/test/fake/chatfake"
)

// owedPost is a post that must be made once, and is known by some words.
type owedPost struct {
	counts event
	in     chat.ConversationID
	words  []string
}

func (run *faultRun) owe(counts event, in chat.ConversationID, words ...string) {
	run.owed = append(run.owed, owedPost{counts, in, words})
}

func (o owedPost) is(in chat.ConversationID, post chatfake.Post) bool {
	return in == o.in && containsAll(post.Text, o.words)
}

var (
	finished = regexp.MustCompile(`^It is item\d+\.($|\n+\W*Shall I\?)`)
	// newsLines finds a decision in a digest or a brief.
	newsLines = regexp.MustCompile(`(?m)^.*(item|word)\d{5}`)
)

// isQuotedForChanges reports whether a post is the answer that is given when edits and
// deletions have spoiled each of the model's.
func isQuotedForChanges(p chatfake.Post) bool {
	return strings.Contains(p.Text, "kept changing while I wrote")
}

func isQuotedForAFailure(p chatfake.Post) bool {
	return strings.Contains(p.Text, "only quoted from memory") && !isQuotedForChanges(p)
}

// everywhere lists the conversations in which the bot may have posted.
func (run *faultRun) everywhere() []chat.ConversationID {
	all := map[chat.ConversationID]bool{}
	for _, s := range run.said {
		if all[s.in] = true; run.Name() == chat.Slack && s.kind == question && !s.in.IsThread() {
			all[run.Thread(s.in, s.id)] = true
		}
	}
	for _, c := range run.clubs {
		for _, m := range c.members() {
			all[m.dm] = true
		}
	}
	return slices.Collect(maps.Keys(all))
}

// classify returns what a post counts as, or "" if it should not be there.
func (run *faultRun) classify(in chat.ConversationID, post chatfake.Post) event {
	if at := slices.IndexFunc(run.owed, func(o owedPost) bool { return o.is(in, post) }); at >= 0 {
		return run.owed[at].counts
	}
	switch {
	case finished.MatchString(post.Text):
		return answers
	case isQuotedForChanges(post), isQuotedForAFailure(post) && run.excused[post.ID]:
		return quotedAnswers
	}
	for _, c := range run.clubs {
		if in == c.channel && strings.Contains(post.Text, "Daily digest") {
			return digestsPosted
		} else if (in == c.stayer.dm || in == c.leaver.dm) && strings.Contains(post.Text, "Daily brief") {
			return briefsSent
		}
	}
	return ""
}

// auditPosts wants one answer to each mention, each post that is owed, and no other.
func (run *faultRun) auditPosts() (f faults) {
	told, quoted := map[string]int{}, 0
	for _, in := range run.everywhere() {
		for _, post := range run.Posts(in) {
			switch run.classify(in, post) {
			case "":
				f.add("%s has a post too many: %q", in, post.Text)
			case answers:
				told[post.Text[:len(answerTo(subjectNumber(0)))]]++
			case quotedAnswers:
				quoted++
			case digestsPosted, briefsSent:
				for _, line := range newsLines.FindAllString(post.Text, -1) {
					told[in.String()+" "+line]++
				}
			default: // auditOwed counts it
			}
			f = append(f, run.auditClubSecrets(in, post)...)
		}
	}
	for text, n := range told {
		if n > 1 {
			f.add("%q was posted %d times", text, n)
		}
	}
	return slices.Concat(f, run.auditOwed(), run.auditAnswers(quoted))
}

// auditOwed wants each post that is owed once. Someone who left a club is still owed a brief of the rest.
func (run *faultRun) auditOwed() (f faults) {
	for _, o := range run.owed {
		if made := slices.DeleteFunc(run.Posts(o.in), func(p chatfake.Post) bool { return !o.is(o.in, p) }); len(made) != 1 {
			f.add("%s has %d posts with %q", o.in, len(made), o.words)
		}
	}
	for _, c := range run.clubs {
		if !slices.ContainsFunc(run.Posts(c.leaver.dm), func(p chatfake.Post) bool { return strings.Contains(p.Text, "Daily brief") }) {
			f.add("%s has had no brief", c.leaver.name)
		}
	}
	return f
}

// auditAnswers wants the model's answer under each mention, or else one of the quoted ones.
func (run *faultRun) auditAnswers(quoted int) (f faults) {
	without := 0
	for _, s := range run.said {
		if s.kind != question {
			continue
		}
		switch replies := run.Replies(s.in, s.id); {
		case slices.ContainsFunc(replies, func(p chatfake.Post) bool { return strings.HasPrefix(p.Text, answerTo(s.subject)) }):
		case slices.ContainsFunc(replies, isQuotedForChanges), slices.ContainsFunc(replies, isQuotedForAFailure):
			without++
		default:
			f.add("%q in %s has no answer", s.text, s.in)
		}
	}
	if quoted != without {
		f.add("%d quoted answers for %d mentions that have no other", quoted, without)
	}
	return f
}

// auditClubSecrets wants what a club has said only there, and in the DM of the member who stayed.
func (run *faultRun) auditClubSecrets(in chat.ConversationID, post chatfake.Post) (f faults) {
	for _, c := range run.clubs {
		shows := strings.Contains(post.Text, c.codeword) || strings.Contains(post.Text, c.task.subject)
		if shows && in != c.channel && in != c.stayer.dm {
			f.add("%s shows something of the club of %s: %q", in, c.codeword, post.Text)
		}
	}
	return f
}
