package main_test

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/test/fake/chatfake"
	"github.com/lorebot/lorebot/internal/text/secret"
	"github.com/lorebot/lorebot/storage"
)

// club is a private channel, whose story takes a few of the server's lives. In each of
// them the kill is aimed at posts that must be made once. Meanwhile Ana's task changes hands,
// one member leaves the channel, and another the workspace.
type club struct {
	channel                 chat.ConversationID
	codeword                string // what it has decided
	stayer, leaver, quitter member
	// task is in the club, and chore in #general. The ids are known once they are compacted.
	task, chore     *saying
	taskID, choreID string
	file            *saying
	// offer answers asked, and proposes to remember a fact and to close the chore.
	asked *saying
	offer chatfake.Post
}

type member struct {
	id    chat.UserID
	name  string
	dm    chat.ConversationID
	token string // for a coding agent
}

func (c *club) members() []*member { return []*member{&c.stayer, &c.leaver, &c.quitter} }
func (c *club) fact() string       { return "fact" + c.asked.subject }

const acceptLabel = "Do these 2 things"

// onceAClubHasFormed gives each member a brief and a token, and two of them a reminder.
func (run *faultRun) onceAClubHasFormed() {
	c := &club{codeword: fmt.Sprintf("clubword%05d", run.life)}
	run.club, run.clubs = c, append(run.clubs, c)
	run.secrets.keep(c.codeword)
	for i, m := range c.members() {
		m.name = fmt.Sprintf("Member%c%d", 'A'+i, run.life)
		m.id = run.AddUser(m.name)
		m.dm = run.DM(m.id)
	}
	c.channel = run.AddPrivateChannel(fmt.Sprint("club-", run.life), run.ana, c.stayer.id, c.leaver.id, c.quitter.id)
	if run.Name() == chat.Slack {
		run.owe(greetings, c.channel, "Hello! I keep notes")
	}
	run.Heal() // A slash command is not run again.
	run.start()
	run.awaitReady()

	c.task, c.chore = run.sayAbout(c.channel, promise, fmt.Sprintf("shed%05d", run.life)), run.state(run.general, promise)
	c.task.stays = true
	run.toggleThumb(run.state(run.general, proposal), run.ben)
	run.Say(c.channel, run.ana, fmt.Sprintf("We chose %s for our %s.", c.codeword, secretTopic))
	for _, m := range c.members() {
		m.token = secret.AccessTokensIn(run.command(c.channel, m.id, "/memory connect"))[0].Reveal()
		run.command(c.channel, m.id, "/memory brief daily")
		run.owe(receipts, m.dm, "Your brief will come here")
	}
	for _, m := range []member{c.stayer, c.quitter} {
		run.command(c.channel, m.id, "/memory remind in 2 days to water the fern")
	}
	run.command(c.channel, run.ana, "/memory digest daily")
	run.owe(announcements, c.channel, "turned on a digest")

	// Only a person's word has the backlog read, which these may be part of.
	run.await("the club's entries", func() bool {
		_ = run.bot("compact").Run() // The entries tell if it worked.
		_, entries := run.listEntries(c.leaver)
		return containsAll(entries, []string{c.codeword, c.task.subject, c.chore.subject})
	})
}

func (run *faultRun) atADigestAReceiptADownloadAndAnAnswer() {
	c := run.club
	run.withStore(run.path, func(store *storage.Store) {
		c.taskID, c.choreID = fmt.Sprint("G", entriesFrom(store, c.task)[0].ID), fmt.Sprint("G", entriesFrom(store, c.chore)[0].ID)
		run.check(store.UpdateRoutine(c.channel.Channel, func(r *storage.Routine) { r.Digest.Next = time.Now().Add(-time.Hour) }))
	})
	run.aimAt("Daily digest", c.codeword)
	run.owe(digestsPosted, c.channel, "Daily digest", c.codeword)
	run.start()
	run.awaitReady()
	run.wantReads(c, c.members()...)

	// The second answer shows that the first, with its offer, is recorded.
	thread := run.branch()
	run.model.offers.Store(run.nextSubject(), []string{"/memory remember the fact" + run.nextSubject() + " holds", "/memory done " + c.choreID})
	c.asked = run.state(thread, question)
	run.await("the offer", func() bool {
		posts := run.Posts(thread)
		if len(posts) > 0 {
			c.offer = posts[0]
		}
		return slices.Contains(c.offer.Buttons, acceptLabel)
	})
	run.aimAt(answerTo(run.nextSubject()))
	run.state(thread, question)

	run.aimAt(map[chat.Platform]string{chat.Slack: "/files-pri/", chat.Discord: "/attachments/"}[run.Name()])
	c.file = run.state(run.general, upload)

	// This reminder is due at once, so it may be sent before its command is run again.
	errand, now := "call about "+c.chore.subject, time.Now()
	run.aimAt("I will remind you", errand)
	run.SayAt(run.dm, run.ana, "/memory remind "+now.Add(time.Millisecond).Format(time.RFC3339Nano)+" to "+errand, now)
	run.owe(receipts, run.dm, "I will remind you", errand)
	run.owe(remindersSent, run.dm, "Reminder:", errand)
	run.awaitTraps()
}

func (run *faultRun) atABriefAndAnAssignment() {
	c := run.club
	run.WhileAway(func() {
		run.Leave(c.channel, c.leaver.id)
		run.RemoveUser(c.quitter.id)
	})
	run.tally.add(leftAChannel, 1)
	run.tally.add(leftTheWorkspace, 1)
	run.editAgendas(c.members(), func(agenda *storage.Agenda) { agenda.Brief.Next = time.Now().Add(-time.Hour) })
	run.aimAt("Daily brief", c.codeword)
	run.owe(briefsSent, c.stayer.dm, "Daily brief", c.codeword)
	run.start()
	run.wantNoLeak(c) // before the server can have heard of it

	run.awaitReady()
	run.aimAt("Ana assigned", c.task.subject)
	run.typeChange("assign", "id:"+string(c.stayer.id), "Ana assigned", "You assigned")
	run.wantTokens(c)
	run.await("the file whose download was cut off", func() bool {
		_, found := run.callTool(c.stayer, "search", `{"query": "manual`+c.file.subject+`"}`)
		return strings.Contains(found, c.file.fileText())
	})
	run.awaitTraps()
}

func (run *faultRun) atAReminderAnOfferAndACompletion() {
	c := run.club
	run.editAgendas(c.members(), func(agenda *storage.Agenda) {
		for i := range agenda.Reminders {
			agenda.Reminders[i].Due = time.Now().Add(-time.Hour)
		}
	})
	run.aimAt("Reminder:", "water the fern")
	run.owe(remindersSent, c.stayer.dm, "Reminder:", "water the fern")
	run.start()
	run.awaitReady()

	run.aimAt("Ana marked", c.task.subject)
	run.typeChange("done", "", "Ana marked", "You marked")
	run.aimAt("Ana marked", c.chore.subject)
	run.check(c.offer.Press(run.ana, acceptLabel))
	run.owe(announcements, c.asked.in, "Ana added an entry", c.fact())
	run.owe(announcements, run.general, "Ana marked", c.chore.subject)
	run.awaitTraps()
}

// endClubStory looks at what those who left can see. Ana presses the offer's button again, if it is still there.
func (run *faultRun) endClubStory() {
	c := run.club
	run.club = nil
	run.wantTokens(c)
	if summary := run.command(c.leaver.dm, c.leaver.id, "/summary all"); !strings.Contains(summary, "#general") || strings.Contains(summary, c.codeword) {
		run.t.Fatalf("someone who left the club of %s was shown:\n%s", c.codeword, summary)
	}
	hasButton := func() bool { return len(run.Posts(c.asked.in)[0].Buttons) > 0 }
	if hasButton() {
		run.check(c.offer.Press(run.ana, acceptLabel))
		run.await("the offer's buttons to go", func() bool { return !hasButton() })
	}
}

// typeChange has Ana change the club's task by a mention in #general, where nothing of it may be shown.
func (run *faultRun) typeChange(command, argument, announcement, receipt string) {
	c := run.club
	run.Say(run.general, run.ana, fmt.Sprintf("%s /memory %s %s %s", run.Mention(), command, c.taskID, argument))
	run.owe(announcements, c.channel, announcement, c.task.subject)
	if run.Name() == chat.Discord { // Slack's is private, and may repeat.
		run.owe(receipts, run.general, receipt, "`"+c.taskID+"`")
	}
}

// command runs a slash command, and returns its private reply.
func (run *faultRun) command(in chat.ConversationID, user chat.UserID, text string) string {
	run.t.Helper()
	before := len(run.Private(user))
	run.check(run.Command(in, user, text))
	run.await("the reply to "+text, func() bool { return len(run.Private(user)) > before })
	return run.Private(user)[before].Text
}

func (run *faultRun) editAgendas(members []*member, edit func(*storage.Agenda)) {
	run.withStore(run.path, func(store *storage.Store) {
		for _, m := range members {
			run.check(store.UpdateAgenda(run.Name(), m.id, edit))
		}
	})
}

// makeAllDueAgain brings on the next digests and briefs, which must not tell the same again.
func (run *faultRun) makeAllDueAgain() {
	bringOn := func(schedule *storage.Digest) {
		if schedule.Next.After(time.Now()) {
			schedule.Next = time.Now().Add(-time.Minute)
		}
	}
	for _, c := range run.clubs {
		run.editAgendas(c.members(), func(agenda *storage.Agenda) { bringOn(&agenda.Brief) })
		run.withStore(run.path, func(store *storage.Store) {
			run.check(store.UpdateRoutine(c.channel.Channel, func(r *storage.Routine) { bringOn(&r.Digest) }))
		})
	}
}
