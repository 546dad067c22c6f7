// Package demo bundles a sample team for `bot demo` and for tests.
//
// The team is fiction, written for this project: six people at "Larkspur" who
// spend six weeks building a booking site for a ferry company. Their chat is an
// ordinary Slack export, one message to a line, in the export folder. It is read
// by the same importer as any other, and no other code knows what it says.
//
// They talk as teams do. A few decisions get a plain recap, which the built-in
// engine can quote. The rest takes a model: the deploy days are settled by
// reactions alone, and the reason why a boat sells out at 16 cars is spread over
// two channels and four weeks, in different words each time.
package demo

import (
	"embed"
	"io/fs"
	"time"

	"github.com/lorebot/lorebot/chat"
)

// The tour that `bot demo` gives: one channel's summary, and a question there.
const (
	Channel  = "engineering"
	Question = "Why did we move the job queue off Redis?"
)

// Now returns a moment just after the team's last message, so that its goals are still current.
func Now() time.Time { return time.Date(2026, time.April, 11, 9, 0, 0, 0, time.UTC) }

//go:embed export
var files embed.FS

// Export returns the team's Slack export, and the options to read it with.
func Export() (fs.FS, chat.ExportOptions) {
	export, _ := fs.Sub(files, "export") // fails only for a malformed name
	return export, chat.ExportOptions{LinkBase: "https://example.slack.com"}
}
