package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/feature/decisionlog"
	"github.com/lorebot/lorebot/internal/service"
)

// exportFormat is a value of --format. That of a single page is also its file's extension.
type exportFormat string

const recordsFormat exportFormat = "adr"

var pageWriters = map[exportFormat]func(decisionlog.Log, io.Writer) error{
	"md":   decisionlog.Log.WriteMarkdown,
	"json": decisionlog.Log.WriteJSON,
	"html": decisionlog.Log.WriteHTML,
}

// formatOf returns the format that a file's name asks for.
func formatOf(path string) exportFormat {
	if format := exportFormat(strings.TrimPrefix(filepath.Ext(path), ".")); pageWriters[format] != nil {
		return format
	}
	return "md"
}

func (a *app) exportCommand() *cobra.Command {
	var format exportFormat
	var out string
	var also []string
	export := func(ctx context.Context, client *service.Client, only []string) error {
		found, err := a.entriesToExport(ctx, client, also, only)
		if err != nil {
			return err
		}
		if age := found.Staleness.Age; age != "" && len(only) == 0 {
			a.notef("%s", age)
		}
		log := decisionlog.New(found.Listing)
		switch {
		case format == recordsFormat:
			return a.writeRecords(log, out)
		case out == "":
			return pageWriters[format](log, a.stdout)
		}
		path, err := a.writePage(log, format, out)
		if err != nil {
			return err
		}
		return a.printf("Wrote %s. %s.\n", path, log.Tally())
	}
	command := &cobra.Command{
		Use:   "export [CHANNEL]...",
		Short: "Write the decision log as Markdown, decision records, JSON or a web page",
		Long: `Write the ledger of the public channels, or of just the channels that are named,
whether they are public or not. It calls no model.

  md    one Markdown page
  adr   a folder of numbered decision records, which each run brings up to date
  json  every entry, with all that is known about it
  html  one web page with a timeline and filters, which loads nothing from outside`,
		Example: `  bot export --format html --out decisions.html
  bot export --format adr --out docs/decisions
  bot export engineering product > DECISIONS.md
  bot export --format json --also leadership`,
		Args: arguments,
		RunE: func(command *cobra.Command, args []string) error {
			if format == "" {
				format = formatOf(out)
			}
			if format != recordsFormat && pageWriters[format] == nil {
				return usagef("--format must be md, adr, json or html, not %q", format)
			}
			if format == recordsFormat && out == "" {
				return usagef("--format adr writes a folder; name it with --out")
			}
			return a.withService(service.Read, export)(command, args)
		},
	}
	flags := command.Flags()
	flags.StringVar((*string)(&format), "format", "", "write `FORMAT`: md, adr, json or html (default: the extension of --out, or md)")
	flags.StringVar(&out, "out", "", "write to the file or folder at `PATH`, not to standard output")
	flags.StringArrayVar(&also, "also", nil, "include `CHANNEL` too, though it is not public; may be repeated")
	return command
}

// entriesToExport reads the public channels, or only some channels, and also some others.
func (a *app) entriesToExport(ctx context.Context, client *service.Client, also, only []string) (service.Entries, error) {
	// Names are resolved here, since an operator's errors may suggest any channel.
	var request service.PublicEntries
	for _, name := range slices.Concat(only, also) {
		id, err := resolve(ctx, client, name)
		if err != nil {
			return service.Entries{}, err
		}
		if id.IsThread() {
			return service.Entries{}, usagef("%s is a thread; name its channel", name)
		}
		request.Also = append(request.Also, id.String())
	}
	if len(only) > 0 {
		request.Only = request.Also
	}
	found, err := service.Call(ctx, client, request)
	if err != nil {
		return service.Entries{}, err
	}
	// Writing what is left would remove the others' records from a folder.
	if stale := found.Staleness; stale.Unconfirmed != "" {
		return service.Entries{}, fmt.Errorf("nothing was written. %s Try again once `bot health` passes, or name the channels", stale.Unconfirmed)
	}
	for _, channel := range found.Channels {
		if channel.Audience.Visibility != chat.Public {
			a.notef("This includes %q (%s), which is not public.", channel.Name, channel.ID)
		}
	}
	if len(found.Channels) == 0 {
		a.notef("No channel is known to be public. Name those to export; `bot status --channels` lists them.")
	}
	if found.Uncompacted > 0 {
		a.notef("This leaves out %s that `bot compact` has yet to read.", count(found.Uncompacted, "message"))
	}
	return found, nil
}

// writePage writes to a file, or into a folder, and returns the file's path.
func (a *app) writePage(log decisionlog.Log, format exportFormat, path string) (string, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() || os.IsPathSeparator(path[len(path)-1]) {
		path = filepath.Join(path, "decisions."+string(format))
	}
	if sameFile(path, a.config.Storage.Path) || sameFile(path, a.config.File) {
		return "", fmt.Errorf("%s is Lorebot's own store or settings; name another file", path)
	}
	var page bytes.Buffer
	if err := pageWriters[format](log, &page); err != nil {
		return "", err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return "", err
	}
	return path, os.WriteFile(path, page.Bytes(), 0o666)
}

func sameFile(a, b string) bool {
	first, _ := os.Stat(a) // a missing file is the same as no other
	second, _ := os.Stat(b)
	return os.SameFile(first, second)
}

func (a *app) writeRecords(log decisionlog.Log, dir string) error {
	changes, err := log.WriteRecords(dir)
	if err != nil {
		return err
	}
	for _, name := range changes.Foreign {
		a.notef("Left %s alone, since it is not Lorebot's.", filepath.Join(dir, name))
	}
	return a.printf("%s. In %s: %s written, %d unchanged, %d removed.\n",
		log.Tally(), dir, count(len(changes.Written), "file"), len(changes.Unchanged), len(changes.Removed))
}
