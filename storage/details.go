package storage

import (
	"slices"
	"strings"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/text/secret"
	"github.com/lorebot/lorebot/storage/internal/kv"
)

// detailsRecord is a message's [chat.Details]. It is zero for most messages.
type detailsRecord struct {
	Forwards []forwardRecord `cbor:"1,keyasint,omitempty"`
	Previews []previewRecord `cbor:"2,keyasint,omitempty"`
	Files    []attachedFile  `cbor:"3,keyasint,omitempty"`
	Title    string          `cbor:"9,keyasint,omitempty"` // see title.go
}

type forwardRecord struct {
	From     string      `cbor:"1,keyasint,omitempty"`
	Time     timestamp   `cbor:"2,keyasint,omitempty"`
	Text     string      `cbor:"3,keyasint,omitempty"`
	AuthorID chat.UserID `cbor:"4,keyasint,omitempty"`
}

type previewRecord struct {
	Address     string `cbor:"1,keyasint,omitempty"`
	Title       string `cbor:"2,keyasint,omitempty"`
	Description string `cbor:"3,keyasint,omitempty"`
}

type attachedFile struct {
	ID        chat.FileID `cbor:"1,keyasint,omitempty"`
	Name      string      `cbor:"2,keyasint,omitempty"`
	MediaType string      `cbor:"3,keyasint,omitempty"`
	Size      int64       `cbor:"4,keyasint,omitempty"`
	Text      string      `cbor:"5,keyasint,omitempty"`
}

// detailsRecordOf masks the credentials in every text.
func detailsRecordOf(d *chat.Details) detailsRecord {
	if d == nil {
		return detailsRecord{}
	}
	return detailsRecord{
		Forwards: convert(d.Forwards, func(f chat.Forward) forwardRecord {
			return forwardRecord{From: secret.Mask(f.From), Time: kv.TimestampOf(f.Time), Text: secret.Mask(f.Text), AuthorID: f.AuthorID}
		}),
		Previews: convert(d.Previews, func(p chat.Preview) previewRecord {
			return previewRecord{Address: secret.Mask(p.Address), Title: secret.Mask(p.Title), Description: secret.Mask(p.Description)}
		}),
		Files: convert(d.Files, func(f chat.File) attachedFile {
			return attachedFile{ID: f.ID, Name: secret.Mask(f.Name), MediaType: f.MediaType, Size: f.Size, Text: secret.Mask(f.Text)}
		}),
	}
}

// MaskDetails returns details as they would be stored, with their credentials masked.
func MaskDetails(d *chat.Details) *chat.Details { return detailsRecordOf(d).public() }

func (d detailsRecord) isZero() bool {
	return len(d.Forwards)+len(d.Previews)+len(d.Files)+len(d.Title) == 0
}

// public returns nil if there are no details.
func (d detailsRecord) public() *chat.Details {
	if d.isZero() {
		return nil
	}
	details := chat.Details{Title: d.Title}
	for _, f := range d.Forwards {
		details.Forwards = append(details.Forwards, chat.Forward{From: f.From, Time: f.Time.Time(), Text: f.Text, AuthorID: f.AuthorID})
	}
	for _, p := range d.Previews {
		details.Previews = append(details.Previews, chat.Preview(p))
	}
	for _, f := range d.Files {
		details.Files = append(details.Files, chat.File(f))
	}
	return &details
}

// unfurledBy returns the details with the forwards and previews that another version of
// their message adds. It reports false if that version also lacks one of them, or has other files.
// A preview is known by its address, since a platform may word it anew each time it looks.
func (d detailsRecord) unfurledBy(version detailsRecord) (_ detailsRecord, onlyAdds bool) {
	forwards, keepsForwards := extend(d.Forwards, version.Forwards, func(f forwardRecord) forwardRecord { return f })
	previews, keepsPreviews := extend(d.Previews, version.Previews, func(p previewRecord) string { return p.Address })
	d.Forwards, d.Previews = forwards, previews
	return d, keepsForwards && keepsPreviews && slices.Equal(d.Files, version.Files) && d.Title == version.Title
}

// extend returns old followed by the items of later that it lacks, and whether later has all of old.
func extend[T any, K comparable](old, later []T, identify func(T) K) (all []T, hasAll bool) {
	missingFrom := func(list []T) func(T) bool {
		return func(item T) bool {
			return !slices.ContainsFunc(list, func(other T) bool { return identify(other) == identify(item) })
		}
	}
	all = slices.Clone(old)
	for _, item := range later {
		if missingFrom(old)(item) {
			all = append(all, item)
		}
	}
	return all, !slices.ContainsFunc(old, missingFrom(later))
}

// SearchText returns all that a message is found by: its text, and then a line for each
// title, file's name, forward and preview. What is inside a file is not part of it.
//
// The index is built from it, and so it is part of the file format.
func SearchText(m chat.Message) string {
	if m.Details == nil {
		return m.Text
	}
	lines := []string{m.Text, m.Details.Title}
	for _, f := range m.Details.Files {
		lines = append(lines, f.Name)
	}
	for _, f := range m.Details.Forwards {
		lines = append(lines, f.From, f.Text)
	}
	for _, p := range m.Details.Previews {
		lines = append(lines, p.Title, p.Description)
	}
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n")
}

func (m messageRecord) searchText() string {
	return SearchText(chat.Message{Text: m.Text, Details: m.Extra.Details.public()})
}

// setDetails changes a message's details and keeps its Seq, so that nothing is withdrawn
// or becomes pending. A caller that takes text away must invalidate what derives from it.
func (t *txn) setDetails(m messageRecord, details detailsRecord) {
	t.unindex(t.messageDocument(m))
	m.Extra.Details = details
	t.index(t.messageDocument(m))
	kv.Save(t.in(messagesBucket), kv.SerialKey(m.seq), m)
}

// extraRecord is the last field of a message. Format 1 has only the Addressed flag there,
// and a message with nothing more is still written so.
type extraRecord struct {
	Addressed bool          `cbor:"1,keyasint,omitempty"`
	Details   detailsRecord `cbor:"2,keyasint,omitempty"`
}

// extraFields is an extraRecord without its methods.
type extraFields extraRecord

// The whole encodings of CBOR's booleans.
const cborFalse, cborTrue = "\xf4", "\xf5"

// MarshalCBOR writes a boolean or a map.
func (e extraRecord) MarshalCBOR() ([]byte, error) {
	if e.Details.isZero() {
		return kv.Marshal(e.Addressed)
	}
	return kv.Marshal(extraFields(e))
}

// UnmarshalCBOR reads either form.
func (e *extraRecord) UnmarshalCBOR(value []byte) error {
	if string(value) == cborFalse || string(value) == cborTrue {
		*e = extraRecord{Addressed: string(value) == cborTrue}
		return nil
	}
	return kv.Unmarshal(value, (*extraFields)(e))
}
