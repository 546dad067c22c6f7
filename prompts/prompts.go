// Package prompts holds the instructions that Lorebot gives a model.
//
// Each is a text/template that becomes the system message of one kind of call, or,
// for [Closing], [Unaddressed] and [Hints], the end of its user message.
// No template receives chat text, so no override can put any in the system role.
// An operator overrides one by keeping a file of the same name in a folder.
//
// Keep [Closing] short. A small model overdoes the last rule that it reads: told there
// to admit what memory lacks, it denies what memory holds.
package prompts

import (
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"
	"text/template"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

//go:embed *.tmpl
var embedded embed.FS

// Name is a template's file name.
type Name string

// The templates.
const (
	Answer      Name = "answer.tmpl"      // answer a question from memory
	Closing     Name = "closing.tmpl"     // close an Answer call, after the question
	Compact     Name = "compact.tmpl"     // turn a span into operations and summaries
	Describe    Name = "describe.tmpl"    // describe and transcribe an image
	Hints       Name = "hints.tmpl"       // close a Compact call, after the messages and the hints
	Images      Name = "images.tmpl"      // follow Answer, if images go with the question
	LookUps     Name = "lookups.tmpl"     // follow Answer, if the model may look things up
	Offers      Name = "offers.tmpl"      // follow Answer, if the model may propose commands
	Unaddressed Name = "unaddressed.tmpl" // follow Closing, if the question does not mention Lorebot
	Summarise   Name = "summarise.tmpl"   // fold messages or summaries into one summary
	Watch       Name = "watch.tmpl"       // judge a proposal against a standing entry
)

// Data is what a template can use.
type Data struct {
	// Instructions are the operator's for the channel. Only [Answer] has them.
	Instructions string
	// Commands lists Lorebot's commands. Only the templates of an answer have them.
	Commands string
	// Offerable names those that a model may propose. Only [Offers] has them.
	Offerable string
	// Capable is set under that profile, for [Compact] and the templates of an answer.
	Capable bool
	// LookUps is set for a [Closing] after which the model may look things up.
	LookUps bool
	// Reactions is set for a [Compact] whose messages have some, and Review if they are
	// being read again for that reason alone.
	Reactions, Review bool
	// Forwards is set for a [Compact] or a [Summarise] whose messages have some.
	Forwards bool
	// Offers is set for a [Compact] in whose messages Lorebot offered a command.
	Offers bool
	// Words is the most words that a summary should have.
	Words int
	// Hints is how many operations the built-in engine suggests.
	Hints int
}

// Set is a complete set of templates.
type Set struct {
	// Not one associated template, which would ignore an override that is only a comment.
	templates map[Name]*template.Template
}

// Load returns the embedded templates, each replaced by the file of the same
// name in dir if there is one. An empty dir replaces nothing.
func Load(dir string) (*Set, error) {
	builtIn, err := template.ParseFS(embedded, "*.tmpl")
	if err != nil {
		return nil, fmt.Errorf("embedded prompts: %w", err)
	}
	set := &Set{templates: map[Name]*template.Template{}}
	for _, t := range builtIn.Templates() {
		set.templates[Name(t.Name())] = t
	}
	if dir == "" {
		return set, nil
	}
	files, err := os.ReadDir(dir)
	if err != nil {
		return nil, fmt.Errorf("read the prompts folder: %w", err)
	}
	for _, file := range files {
		if path.Ext(file.Name()) != ".tmpl" || strings.HasPrefix(file.Name(), ".") {
			continue
		}
		if err := set.override(os.DirFS(dir), Name(file.Name())); err != nil {
			return nil, fmt.Errorf("prompts in %s: %w", dir, err)
		}
	}
	return set, nil
}

func (s *Set) override(dir fs.FS, name Name) error {
	if s.templates[name] == nil {
		known, _ := fs.Glob(embedded, "*.tmpl") // the pattern is valid
		return fmt.Errorf("%s overrides nothing; name it one of %s", name, strings.Join(known, ", "))
	}
	saved, err := fs.ReadFile(dir, string(name))
	if err != nil {
		return err
	}
	text, _, err := transform.String(unicode.BOMOverride(unicode.UTF8.NewDecoder()), string(saved))
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	if s.templates[name], err = template.New(string(name)).Parse(strings.ReplaceAll(text, "\r\n", "\n")); err != nil {
		return err
	}
	// A misspelt field shows only on execution: better now than at the first mention.
	if _, err := s.Render(name, Data{}); err != nil {
		return err
	}
	example, err := s.Render(name, Data{Instructions: "example", Commands: "example", Offerable: "example", Capable: true, LookUps: true, Reactions: true, Forwards: true, Offers: true, Words: 1, Hints: 1})
	if err != nil {
		return err
	}
	if example == "" && name != Closing {
		return fmt.Errorf("%s is empty; remove it to use the built-in prompt", name)
	}
	return nil
}

// Render returns the text of a template.
func (s *Set) Render(name Name, data Data) (string, error) {
	t, ok := s.templates[name]
	if !ok {
		return "", fmt.Errorf("there is no prompt named %s", name)
	}
	var text strings.Builder
	if err := t.Execute(&text, data); err != nil {
		return "", err
	}
	return strings.TrimSpace(text.String()), nil
}
