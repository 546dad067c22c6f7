package discord

import (
	"context"
	"net/http"
	"slices"
	"strings"
)

// Types of command, and of option.
const (
	slashCommand   = 1
	messageCommand = 3

	subcommandOption = 1
	stringOption     = 3
	userOption       = 6
)

// command defines a command, a subcommand or an option.
type command struct {
	Type        int       `json:"type"`
	Name        string    `json:"name"`
	Description string    `json:"description,omitempty"`
	Required    bool      `json:"required,omitempty"`
	Contexts    []int     `json:"contexts,omitempty"`
	Options     []command `json:"options,omitempty"`
	Choices     []choice  `json:"choices,omitempty"`

	// lead is the word before the option's value in the standard text, unless the value starts with it.
	lead string
}

type choice struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

func commands() []command {
	serversAndDMs := []int{0, 1}
	since := optional("since", `A time such as "yesterday", "3d" or a date, or "me" for when you last spoke`).after("since")
	task := required("id", "The task's id, such as G4")
	clock, zone := optional("time", "The time of day, such as 09:00"), optional("zone", "A time zone, such as Europe/Berlin")
	entry := required("id", "The entry's id, such as D4")
	return []command{
		{Type: messageCommand, Name: "Summarize conversation", Contexts: serversAndDMs},
		{Type: slashCommand, Name: "summary", Description: "Show what this conversation has decided, to you alone", Contexts: serversAndDMs, Options: []command{
			optional("detail", "How much to show, or all for every channel that you can read", "brief", "full", "all"), since,
		}},
		{Type: slashCommand, Name: "memory", Description: "Search, correct and control what Lorebot remembers", Contexts: serversAndDMs, Options: []command{
			subcommand("search", "Search the history", required("query", "Words to look for, with from:, in:, before: or after: if you like")),
			subcommand("why", "Show an entry's reason and sources", entry),
			subcommand("remember", "Add an entry", required("text", "What to remember")),
			subcommand("correct", "Correct an entry", entry, required("text", "What it should say")),
			subcommand("forget", "Erase an entry, your messages or this conversation", required("what", `An entry's id, "me" or "here"`)),
			subcommand("tasks", "List your open tasks, or someone else's", optional("person", "Whose tasks").ofUser()),
			subcommand("done", "Mark a task as done", task, optional("how", "How it was done")),
			subcommand("reopen", "Open a task again", task),
			subcommand("assign", "Give a task an owner", task, required("person", "Its owner").ofUser()),
			subcommand("due", "Give a task a date", task, required("when", `A day such as "Friday", a date, or "none"`)),
			subcommand("remind", "Get a reminder by DM",
				required("when", `A time such as "tomorrow 9:00" or "in 2 hours"`), required("text", "What to remind you of").after("to")),
			subcommand("reminders", "List your reminders, or cancel one", optional("cancel", "The number of the one to cancel").after("cancel")),
			subcommand("brief", "Get your tasks and what has changed by DM, on a schedule",
				required("schedule", "How often", "daily", "weekly", "off"), clock, zone),
			subcommand("connect", "Let your coding agent read what you can"),
			subcommand("disconnect", "End your coding agents' access"),
			subcommand("pause", "Stop recording this channel and its threads"),
			subcommand("resume", "Record this channel again"),
			subcommand("stats", "Show the tokens saved and spent"),
			subcommand("digest", "Post what has changed, on a schedule",
				required("schedule", "How often, or preview to see the next one now", "daily", "weekly", "off", "preview"), clock, zone),
			subcommand("watch", "Speak up when a proposal goes against a decision", required("state", "On or off", "on", "off")),
			subcommand("mode", "Choose what Lorebot takes notes on in this channel",
				optional("mode", "People's talk (auto), apps' messages too (full), or nothing (search)", "auto", "full", "search")),
			subcommand("help", "List the commands"),
		}},
	}
}

func subcommand(name, description string, options ...command) command {
	return command{Type: subcommandOption, Name: name, Description: description, Options: options}
}

func optional(name, description string, choices ...string) command {
	option := command{Type: stringOption, Name: name, Description: description}
	for _, value := range choices {
		option.Choices = append(option.Choices, choice{value, value})
	}
	return option
}

func required(name, description string, choices ...string) command {
	option := optional(name, description, choices...)
	option.Required = true
	return option
}

func (c command) after(lead string) command {
	c.lead = lead
	return c
}

// ofUser makes an option one that is filled in with Discord's picker of people.
func (c command) ofUser() command {
	c.Type = userOption
	return c
}

type application struct {
	ID    string `json:"id"`
	Name  string `json:"name"`
	Flags int    `json:"flags"`
}

// registerCommands replaces the application's global commands, and reports
// whether it could. Recording and answering do not depend on it.
func (a *Adapter) registerCommands(ctx context.Context) bool {
	app, err := get[application](ctx, a.rest, "/applications/@me")
	if err == nil {
		err = a.rest.do(ctx, request{method: http.MethodPut, path: "/applications/" + app.ID + "/commands", body: commands()}, nil)
	}
	if err != nil && ctx.Err() == nil {
		a.log.Warn("cannot register the commands; trying again at the next connection", "error", err)
	}
	return err == nil
}

// interactionData is an invoked command, one of its options, or a pressed button.
type interactionData struct {
	Type     int               `json:"type"`
	Name     string            `json:"name"`
	Value    string            `json:"value"`
	Options  []interactionData `json:"options"`
	CustomID string            `json:"custom_id"`
	// Resolved describes the people whom a command's options name, by their ids.
	Resolved struct {
		Users   map[string]user   `json:"users"`
		Members map[string]member `json:"members"` // without their users
	} `json:"resolved"`
}

// commandText returns the command as it would be typed.
func (d interactionData) commandText() string {
	if d.Type == messageCommand {
		return "/summary"
	}
	return "/" + strings.Join(words([]interactionData{d}, commands()), " ")
}

// words spells options out in the order of their definitions, whichever order
// they were filled in.
func words(given []interactionData, defined []command) []string {
	var all []string
	for _, definition := range defined {
		at := slices.IndexFunc(given, func(d interactionData) bool { return d.Name == definition.Name })
		if at < 0 {
			continue
		}
		switch value := given[at].Value; definition.Type {
		case stringOption:
			if first, _, _ := strings.Cut(value, " "); definition.lead != "" && !strings.EqualFold(first, definition.lead) {
				all = append(all, definition.lead)
			}
			all = append(all, value)
		case userOption:
			all = append(all, "<@"+value+">")
		default:
			all = append(append(all, definition.Name), words(given[at].Options, definition.Options)...)
		}
	}
	return all
}
