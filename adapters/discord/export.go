package discord

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/lorebot/lorebot/chat"
)

// A file may be of any size, but no one value in it.
const (
	exportHeadLimit  = 64 << 10
	exportValueLimit = 16 << 20
)

var (
	errNotExport = errors.New("not a DiscordChatExporter file: export the channel with the JSON format")
	errTooLarge  = fmt.Errorf("a value is larger than the limit of %d MiB: export the channel again", exportValueLimit>>20)
)

// IsExport reports whether r holds DiscordChatExporter's JSON, whole or cut
// short. It reads 64 KiB at most.
func IsExport(r io.Reader) bool {
	file := newExportFile(io.LimitReader(r, exportHeadLimit))
	header, err := file.readHeader()
	return header.Guild.ID != "" && (header.Channel.ID != "" || isCutShort(err))
}

// ReadExport reads one DiscordChatExporter JSON file as [chat.ExportOptions]
// describes, naming it in errors. It holds one message at a time, of 16 MiB at
// most. A bad message is reported and passed over; where the JSON itself is
// broken or cut short, reading ends, and what came before stands.
func ReadExport(r io.Reader, name string, options chat.ExportOptions) iter.Seq2[chat.Event, error] {
	return func(yield func(chat.Event, error) bool) {
		file := newExportFile(r)
		for event, err := range file.events(options) {
			if _, skipped := errors.AsType[*chat.Skipped](err); err != nil && !skipped {
				err = fmt.Errorf("%s: %s: %w", name, file.position(), explain(err))
			}
			if !yield(event, err) {
				return
			}
		}
	}
}

// exportFile walks a file's JSON, whose header precedes its messages.
type exportFile struct {
	source  *meteredReader
	decoder *json.Decoder
	row     int // the message being read, from 1
}

func newExportFile(r io.Reader) *exportFile {
	source := &meteredReader{Reader: decodeText(r)}
	return &exportFile{source: source, decoder: json.NewDecoder(source)}
}

func (f *exportFile) position() string {
	if f.row == 0 {
		return "header"
	}
	return fmt.Sprintf("message %d, near byte %d", f.row, f.decoder.InputOffset())
}

func (f *exportFile) events(options chat.ExportOptions) iter.Seq2[chat.Event, error] {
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
			f.readMessages(p, yield)
		}
	}
}

// readHeader reads up to the first message.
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
			err = f.decode(&header.Guild)
		case key == "channel":
			err = f.decode(&header.Channel)
		case key == json.Delim('}'):
			err = errNotExport
		default:
			err = f.decode(new(json.RawMessage))
		}
		if err != nil {
			return header, err
		}
	}
}

func (f *exportFile) readMessages(p place, yield func(chat.Event, error) bool) {
	notices := &chat.Skipped{What: "join, pin, call and thread notices"}
	empty := &chat.Skipped{What: "messages that show no text"}
	for row, err := range f.rows() {
		var said chat.Message
		if err == nil {
			said, err = row.read(p)
		}
		switch {
		case err != nil:
			if !yield(nil, err) {
				return
			}
		case !row.isSpoken():
			notices.Count++
		case said.Text == "":
			empty.Count++
		case !yield(chat.MessagePosted{Message: said}, nil):
			return
		}
	}
	for _, skipped := range []*chat.Skipped{notices, empty} {
		if skipped.Count > 0 && !yield(nil, skipped) {
			return
		}
	}
}

// rows yields each message. Only a value of the wrong type leaves the decoder able to go on.
func (f *exportFile) rows() iter.Seq2[exportMessage, error] {
	return func(yield func(exportMessage, error) bool) {
		for f.row = 1; f.decoder.More(); f.row++ {
			var row exportMessage
			err := f.decode(&row)
			_, wrongType := errors.AsType[*json.UnmarshalTypeError](err)
			if !yield(row, err) || err != nil && !wrongType {
				return
			}
		}
		if err := f.expect(']'); err != nil {
			yield(exportMessage{}, err)
		}
	}
}

func (f *exportFile) decode(into any) error {
	f.source.read = 0
	return f.decoder.Decode(into)
}

func (f *exportFile) expect(delimiter json.Delim) error {
	token, err := f.decoder.Token()
	if err == nil && token != delimiter {
		return errNotExport
	}
	return err
}

func isCutShort(err error) bool { return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) }

// explain puts a decoder's error in the operator's terms.
func explain(err error) error {
	if isCutShort(err) {
		return errors.New("the file is cut short: export the channel again for the rest")
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("unexpected %s in the field %q: mend it, or export the channel again", wrong.Value, wrong.Field)
	}
	if _, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("%w: export the channel again for the rest", err)
	}
	return err
}

// meteredReader keeps a decoder from buffering a value without end.
type meteredReader struct {
	io.Reader
	read int
}

func (m *meteredReader) Read(p []byte) (int, error) {
	if m.read > exportValueLimit {
		return 0, errTooLarge
	}
	n, err := m.Reader.Read(p)
	m.read += n
	return n, err
}
