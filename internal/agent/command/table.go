package command

import (
	"context"
	"strings"
	"unicode"
)

// The standard names of the slash commands.
const (
	summaryCommand = "/summary"
	memoryCommand  = "/memory"
)

// command is one thing that people can tell Lorebot to do.
type command struct {
	name      string // the words that select it
	arguments string // as help shows them; empty if it takes none
	about     string
	hint      string // for a model, in a few words; empty if the name says enough
	run       func(context.Context, *request) (result, error)
	// describe is set if a model may propose the command. It changes nothing, and fails as run would.
	describe func(context.Context, *request) (offer, error)

	// changes marks a command that writes, and so is refused where memory is only read.
	changes bool
	// anywhere marks a command that shows nothing of the conversation, and is open
	// to everyone, wherever they type it.
	anywhere bool
	// personal marks a command that is about the caller and not about the channel. It works
	// also where Lorebot has not been invited, and takes its scope from request.personalScope.
	personal bool
	// edits marks a command that changes one entry. It is personal where the platform allows.
	edits bool
	// shareable marks a command whose result can be shown to the whole conversation.
	shareable bool
}

// offer says exactly what a command would do.
type offer struct {
	label    string // of its button
	markdown string
	// command is its text with ids and absolute dates, which means the same whenever it is run.
	command string
}

// commandTable lists the commands in the order that help shows them.
type commandTable []command

// newCommandTable is the one list of commands. Parsing, help, usage, buttons and
// the [Synopsis] all follow from it. Discord's option forms are declared by its adapter.
func newCommandTable() commandTable {
	return commandTable{
		{name: "/summary", arguments: "[brief|full] [since WHEN|me]", run: summarize, shareable: true,
			about: "this conversation's goals, decisions, constraints and problems"},
		{name: "/summary all", arguments: "[since WHEN]", run: summarizeAll, personal: true,
			about: "what has changed in all that you can read", hint: "changes in all channels"},
		{name: "/memory search", arguments: "WORDS", run: search, shareable: true,
			about: "find entries and messages; narrow with from:, in:, before: or after:"},
		{name: "/memory why", arguments: "ID", run: why, shareable: true,
			about: "an entry's reason, its sources and what it replaced", hint: "an entry's sources"},
		{name: "/memory remember", arguments: "TEXT", run: remember, describe: describeRemember, changes: true,
			about: "add an entry", hint: "add an entry"},
		editCommand("/memory correct", "ID TEXT", readCorrect, "reword an entry"),
		{name: "/memory tasks", arguments: "[@PERSON]", run: listTasks, personal: true,
			about: "your open goals and problems, from every channel"},
		editCommand("/memory done", "ID [HOW]", readDone, "close a goal or a problem"),
		editCommand("/memory reopen", "ID", readReopen, "open it again"),
		editCommand("/memory assign", "ID @PERSON|me", readAssign, "give it an owner"),
		editCommand("/memory due", "ID WHEN|none", readDue, "give it a date"),
		{name: "/memory forget", arguments: "ID", run: forgetEntry, changes: true,
			about: "erase an entry", hint: "erase an entry"},
		{name: "/memory forget me", run: forgetMe, changes: true, anywhere: true,
			about: "erase all that you have said, and what I made of it", hint: "erase all you said"},
		{name: "/memory forget here", run: forgetHere, changes: true,
			about: "erase this conversation (admins only)", hint: "admins only"},
		{name: "/memory pause", run: pause, changes: true,
			about: "stop recording this channel", hint: "stop recording"},
		{name: "/memory resume", run: resume, changes: true,
			about: "record it again"},
		{name: "/memory digest", arguments: "daily|weekly|off [HH:MM] [ZONE]", run: setDigest, changes: true,
			about: "post what has changed here, each day or each Monday", hint: "post changes here"},
		{name: "/memory digest preview", run: previewDigest,
			about: "see what the next one would say"},
		{name: "/memory brief", arguments: "daily|weekly|off [HH:MM] [ZONE]", run: setBrief, describe: describeBrief, changes: true, personal: true,
			about: "DM you what has changed, your tasks that are due and questions that await you", hint: "by DM"},
		{name: "/memory remind", arguments: "WHEN TEXT", run: remind, describe: describeRemind, changes: true, personal: true,
			about: "send you a DM at that time"},
		{name: "/memory reminders", run: listReminders, personal: true,
			about: "list your reminders"},
		{name: "/memory reminders cancel", arguments: "NUMBER", run: cancelReminder, changes: true, personal: true,
			about: "take one back"},
		{name: "/memory watch", arguments: "on|off", run: setWatch, changes: true,
			about: "speak up when a proposal goes against a decision", hint: "flag proposals against decisions"},
		{name: "/memory mode", arguments: "[auto|full|search]", run: setMode, changes: true,
			about: "take notes on people's talk, on apps' messages too, or on nothing", hint: "notes on people, apps too, none"},
		{name: "/memory connect", run: connect, changes: true, personal: true,
			about: "get a token with which your coding agent reads what you can", hint: "a coding agent"},
		{name: "/memory disconnect", run: disconnect, changes: true, anywhere: true,
			about: "end your tokens"},
		{name: "/memory stats", run: stats, shareable: true,
			about: "the size of this channel's memory, and tokens saved and spent"},
		{name: "/memory help", run: help, anywhere: true,
			about: "this list"},
	}
}

func editCommand(name, arguments string, read editReader, about string) command {
	return command{name: name, arguments: arguments, about: about, run: read.run, describe: read.describe, changes: true, edits: true}
}

// parse returns the command with the longest name that text starts with, and
// the rest of the text. Anything else is taken as a call for help.
func (t commandTable) parse(text string) (found command, arguments string) {
	for _, candidate := range t {
		if rest, ok := cutWords(text, candidate.name); ok && len(candidate.name) > len(found.name) {
			found, arguments = candidate, rest
		}
	}
	if found.name != "" {
		return found, arguments
	}
	found = command{name: memoryCommand, arguments: "COMMAND", run: help, anywhere: true}
	if rest, ok := cutWords(text, memoryCommand); ok {
		return found, rest
	}
	return found, strings.TrimSpace(text)
}

func (c command) usage() string { return "`" + strings.TrimSpace(c.name+" "+c.arguments) + "`" }

// usage lists the forms of a command: its own, and those that extend its name.
func (t commandTable) usage(of command) string {
	var forms []string
	for _, c := range t {
		if _, ok := cutWords(c.name, of.name); ok {
			forms = append(forms, c.usage())
		}
	}
	return "Usage: " + strings.Join(forms, " or ")
}

func help(_ context.Context, r *request) (result, error) {
	var b strings.Builder
	if r.arguments != "" {
		b.WriteString("I do not know that command. ")
	}
	b.WriteString("I keep notes on what is said here. Ask me a question, or type:\n\n")
	for _, c := range r.commands {
		b.WriteString("- " + c.usage() + " — " + c.about + "\n")
	}
	if !r.inTerminal() {
		b.WriteString("\nEach also works after a mention of me, which is the way in a Slack thread. So does “what did I miss?”")
	}
	return result{markdown: b.String()}, nil
}

// cutWord splits off the first word.
func cutWord(text string) (word, rest string) {
	text = strings.TrimSpace(text)
	if i := strings.IndexFunc(text, unicode.IsSpace); i >= 0 {
		return text[:i], strings.TrimSpace(text[i:])
	}
	return text, ""
}

// cutWords removes leading words from text, in whatever case and spacing.
func cutWords(text, words string) (rest string, ok bool) {
	for want := range strings.FieldsSeq(words) {
		var word string
		if word, text = cutWord(text); !strings.EqualFold(word, want) {
			return "", false
		}
	}
	return text, true
}
