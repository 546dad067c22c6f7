package discordfake

import (
	"fmt"
	"net/http"
	"regexp"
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

var (
	commandName = regexp.MustCompile(`^[-_\p{Ll}\p{Lo}\p{N}]{1,32}$`)
	userMention = regexp.MustCompile(`^<@!?(\d+)>$`)
)

// command is the definition of a command, a subcommand or an option.
type command struct {
	Type        int       `json:"type"`
	Name        string    `json:"name"`
	Description string    `json:"description"`
	Required    bool      `json:"required"`
	Contexts    []int     `json:"contexts"`
	Options     []command `json:"options"`
	Choices     []choice  `json:"choices"`
}

type choice struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Commands returns the names of the commands that the bot has registered.
func (s *Server) Commands() []string {
	defer s.lock()()
	var names []string
	for _, c := range s.commands {
		names = append(names, c.Name)
	}
	return names
}

func (s *Server) putCommands(r *http.Request) (any, *refusal) {
	if r.PathValue("app") != s.bot.id {
		return nil, missingAccess()
	}
	var commands []command
	if refused := decode(r, &commands); refused != nil {
		return nil, refused
	}
	for _, c := range commands {
		if c.Type != messageCommand {
			if refused := c.check(); refused != nil {
				return nil, refused
			}
		} else if c.Name == "" || length(c.Name) > 32 || c.Description != "" || len(c.Options) > 0 {
			return nil, invalid("a context menu has a name of 32 or fewer, and no description or options")
		}
	}
	s.commands = commands
	return commands, nil
}

func (c command) check() *refusal {
	switch {
	case !commandName.MatchString(c.Name):
		return invalid(c.Name + ": a name is lowercase, and 32 or fewer in length")
	case c.Description == "" || length(c.Description) > 100:
		return invalid(c.Name + ": a description is from 1 to 100 in length")
	case len(c.Options) > 25 || len(c.Choices) > 25:
		return invalid(c.Name + ": there are 25 options or choices at most")
	case c.Type == userOption && len(c.Choices) > 0:
		return invalid(c.Name + ": a user option has no choices")
	case c.size() > 8000:
		return invalid(c.Name + ": names, descriptions and choices are 8000 or fewer in length, all told")
	}
	for i, o := range c.Options {
		if i > 0 && o.Required && !c.Options[i-1].Required {
			return invalid(c.Name + ": required options come first")
		}
		if (o.Type == subcommandOption) != c.hasSubcommands() {
			return invalid(c.Name + ": subcommands and other options do not mix")
		}
		if refused := o.check(); refused != nil {
			return refused
		}
	}
	return nil
}

func (c command) size() int {
	n := length(c.Name + c.Description)
	for _, choice := range c.Choices {
		n += length(choice.Name + choice.Value)
	}
	for _, o := range c.Options {
		n += o.size()
	}
	return n
}

func (c command) hasSubcommands() bool {
	return len(c.Options) > 0 && c.Options[0].Type == subcommandOption
}

func findCommand(among []command, kind int, name string) (command, error) {
	at := slices.IndexFunc(among, func(c command) bool { return c.Type == kind && c.Name == name })
	if at < 0 {
		return command{}, fmt.Errorf("no command %q is registered", name)
	}
	return among[at], nil
}

// fillIn turns typed text into the command's options, as a person would in the client.
func (c command) fillIn(text string) ([]object, error) {
	if c.hasSubcommands() {
		name, rest := firstWord(text)
		sub, err := findCommand(c.Options, subcommandOption, name)
		if err != nil {
			return nil, err
		}
		options, err := sub.fillIn(rest)
		return []object{{"type": subcommandOption, "name": name, "options": options}}, err
	}
	var options []object
	for i, o := range c.Options {
		var value string
		value, text = o.take(text, i == len(c.Options)-1)
		if o.Type == userOption && value != "" {
			mention := userMention.FindStringSubmatch(value)
			if mention == nil {
				return nil, fmt.Errorf("%s needs a mention for %q, not %q", c.Name, o.Name, value)
			}
			value = mention[1]
		}
		if value != "" {
			options = append(options, object{"type": o.Type, "name": o.Name, "value": value})
		} else if o.Required {
			return nil, fmt.Errorf("%s needs its option %q", c.Name, o.Name)
		}
	}
	if text != "" {
		return nil, fmt.Errorf("%s has no option for %q", c.Name, text)
	}
	return options, nil
}

// take splits the option's value from the text: a choice, a word, or for the
// last option all that is left. An optional one may be led by its name.
// An option named "when" takes all before the word "to", if there is one.
func (c command) take(text string, last bool) (value, rest string) {
	word, rest := firstWord(text)
	if word == c.Name && !c.Required {
		text = rest
		word, rest = firstWord(text)
	}
	switch {
	case len(c.Choices) > 0 && !slices.ContainsFunc(c.Choices, func(c choice) bool { return c.Value == word }):
		return "", text
	case len(c.Choices) == 0 && last:
		return text, ""
	case c.Name == "when" && strings.Contains(text, " to "):
		at := strings.Index(text, " to ")
		return text[:at], text[at+1:]
	}
	return word, rest
}

func firstWord(text string) (word, rest string) {
	word, rest, _ = strings.Cut(strings.TrimSpace(text), " ")
	return word, strings.TrimSpace(rest)
}
