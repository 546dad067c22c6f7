package discord

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/base/jsonfile"
)

const exportHeadLimit = 64 << 10

var errNotExport = errors.New("not a DiscordChatExporter file in the JSON format")

// IsExport reports whether r holds DiscordChatExporter's JSON, whole or cut
// short. It reads 64 KiB at most.
func IsExport(r io.Reader) bool {
	file := newExportFile(io.LimitReader(r, exportHeadLimit))
	header, err := file.readHeader()
	return header.Guild.ID != "" && (header.Channel.ID != "" || errors.Is(err, jsonfile.ErrCutShort))
}

// ReadExport reads one DiscordChatExporter JSON file as [chat.ExportOptions]
// describes, naming it in errors. It holds little more than one message at a time, of
// 16 MiB at most. A bad message is reported and passed over; where the JSON itself is
// broken or cut short, reading ends, and what came before stands.
//
// To open the files that were saved with an export, use [NewExport] instead.
func ReadExport(r io.Reader, name string, options chat.ExportOptions) iter.Seq2[chat.Event, error] {
	return NewExport(r, name, nil).Events(options)
}

// Export is one DiscordChatExporter JSON file, with the files that were saved beside it.
type Export struct {
	content io.Reader
	name    string
	saved   savedFiles
}

// NewExport returns the export in r, which errors call by name. The folder is the one
// that the JSON file is in, or nil if there is none.
func NewExport(r io.Reader, name string, folder fs.FS) *Export {
	return &Export{content: r, name: name, saved: savedFiles{folder: folder}}
}

// Events reads the export, once, as [ReadExport] does.
func (e *Export) Events(options chat.ExportOptions) iter.Seq2[chat.Event, error] {
	return func(yield func(chat.Event, error) bool) {
		file := newExportFile(e.content)
		for event, err := range file.events(options, &e.saved) {
			if _, skipped := errors.AsType[*chat.Skipped](err); err != nil && !skipped {
				err = fmt.Errorf("%s: %s: %w; mend the file or export again", e.name, file.position(), err)
			}
			if !yield(event, err) {
				return
			}
		}
	}
}

// OpenFile returns the saved copy of a file of a message that [Export.Events] has yielded,
// which the caller closes. It fetches no address. The error is [chat.ErrNoAccess] if
// the export holds no copy. It may be called while the events are being read.
func (e *Export) OpenFile(_ context.Context, _ chat.Message, file chat.File) (io.ReadCloser, error) {
	return e.saved.open(file.ID)
}

// exportFile walks a file's JSON, whose header precedes its messages.
type exportFile struct {
	decoder *jsonfile.Decoder
	input   *countingReader
	row     int // the message being read, from 1
}

type countingReader struct {
	io.Reader
	bytes int64
}

func (r *countingReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	r.bytes += int64(n)
	return n, err
}

func newExportFile(r io.Reader) *exportFile {
	input := &countingReader{Reader: r}
	return &exportFile{decoder: jsonfile.NewDecoder(input), input: input}
}

func (f *exportFile) position() string {
	if f.row == 0 {
		return "header"
	}
	return fmt.Sprintf("message %d, near line %d", f.row, f.decoder.Line())
}

func (f *exportFile) events(options chat.ExportOptions, saved *savedFiles) iter.Seq2[chat.Event, error] {
	return func(yield func(chat.Event, error) bool) {
		header, err := f.readHeader()
		var p place
		if err == nil {
			p, err = header.place()
		}
		if err != nil {
			yield(nil, err)
			return
		}
		described := p.describe()
		switch {
		case described.Audience.Visibility != chat.UnknownVisibility && !options.Private:
			yield(nil, &chat.Skipped{What: "files of private threads and DMs, which are imported only on request", Count: 1})
			return
		case described.Audience.Visibility == chat.UnknownVisibility && options.Public:
			described.Audience.Visibility = chat.Public
		}
		if yield(chat.ChannelDescribed{Channel: described}, nil) {
			newMessageImport(p, options.Location, saved, yield).run(f)
		}
	}
}

// readHeader reads up to the first message. So "guild" and "channel" must come before
// "messages", as the exporter writes them.
func (f *exportFile) readHeader() (header exportHeader, err error) {
	if err := f.expect('{'); err != nil {
		return header, err
	}
	for {
		key, err := f.decoder.Token()
		switch {
		case err != nil:
		case key == "messages":
			return header, f.expect('[')
		case key == "guild":
			err = f.decoder.Decode(&header.Guild)
		case key == "channel":
			err = f.decoder.Decode(&header.Channel)
		case key == json.Delim('}'):
			err = errNotExport
		default:
			err = f.decoder.Decode(new(json.RawMessage))
		}
		if err != nil {
			return header, err
		}
	}
}

// rows yields each message. Only a value of the wrong type leaves the decoder able to go on.
func (f *exportFile) rows() iter.Seq2[exportMessage, error] {
	return func(yield func(exportMessage, error) bool) {
		for f.row = 1; f.decoder.More(); f.row++ {
			var row exportMessage
			err := f.decoder.Decode(&row)
			_, wrongType := errors.AsType[*jsonfile.TypeError](err)
			if !yield(row, err) || err != nil && !wrongType {
				return
			}
		}
		if err := f.readEnd(); err != nil {
			yield(exportMessage{}, err)
		}
	}
}

// readEnd reads from the last message on. What is missing there loses nothing,
// but a second document would be lost unseen.
func (f *exportFile) readEnd() error {
	if err := f.expect(']'); err != nil {
		return err
	}
	for {
		token, err := f.decoder.Token()
		if token == json.Delim('}') {
			return f.decoder.End()
		}
		if err != nil || f.decoder.Decode(new(json.RawMessage)) != nil {
			return nil //nolint:nilerr // every message has been read
		}
	}
}

func (f *exportFile) expect(delimiter json.Delim) error {
	token, err := f.decoder.Token()
	if err == nil && token != delimiter {
		return errNotExport
	}
	return err
}
