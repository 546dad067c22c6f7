package storage

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/text/secret"
	"github.com/lorebot/lorebot/storage/internal/kv"
)

// A passage takes its Seq from the same counter as a message, so that a [Basis] and a
// [Vector] name either in the same way. But it has buckets and a corpus of its own. So
// nothing that lists, counts, ranks or compacts messages ever meets one.

// Passage is a part of a file's text, of about a page at most.
type Passage struct {
	// Place is a kind of place and its name, such as "page 3" or "sheet Budget", or "".
	Place string
	Text  string
	// Described is set if a model wrote the text, from an image.
	Described bool
}

// FilePart says which passage of which file a [Message] stands for.
type FilePart struct {
	File chat.FileID
	Name string // the file's
	// Number counts the file's passages from 1.
	Number int
	// Place and Described are as in [Passage].
	Place     string
	Described bool
}

type passageRecord struct {
	seq Seq

	Conversation conversationNumber `cbor:"1,keyasint"`
	Message      packedID           `cbor:"2,keyasint"`
	File         chat.FileID        `cbor:"3,keyasint"`
	Number       int                `cbor:"4,keyasint"`
	Place        string             `cbor:"5,keyasint,omitempty"`
	Text         string             `cbor:"6,keyasint"`
	Described    bool               `cbor:"7,keyasint,omitempty"`
}

const (
	// A text of more than longestPassage bytes is split into passages of about usualPassage.
	longestPassage = 3000
	usualPassage   = 1200
	// maxInlineBytes is how much is read of a text that comes with its message, and so
	// is stored in one transaction.
	maxInlineBytes = 128 << 10
)

// storable returns the passages that have text, with credentials masked and long ones split.
func storable(passages []Passage) (all []Passage) {
	for i, text := range secret.MaskParts(convert(passages, func(p Passage) string { return p.Text })) {
		for _, part := range splitText(text) {
			all = append(all, Passage{Place: secret.Mask(passages[i].Place), Text: part, Described: passages[i].Described})
		}
	}
	return all
}

// splitText leaves out blank parts, and returns a short text whole.
func splitText(text string) (parts []string) {
	isLong := len(text) > longestPassage
	for text != "" {
		end := len(text)
		if isLong && end > usualPassage {
			end = breakBefore(text, usualPassage)
		}
		if strings.TrimSpace(text[:end]) != "" {
			parts = append(parts, text[:end])
		}
		text = text[end:]
	}
	return parts
}

// breakBefore returns the best place to cut a longer text, in the second half of its first limit bytes.
func breakBefore(text string, limit int) int {
	for _, separator := range []string{"\n\n", "\n", ". ", " "} {
		if at := strings.LastIndex(text[:limit], separator); at >= limit/2 {
			return at + len(separator)
		}
	}
	for back := range utf8.UTFMax {
		if utf8.RuneStart(text[limit-back]) {
			return limit - back
		}
	}
	return limit
}

// addInlineText stores the passages of a file whose text came with its message.
func (t *txn) addInlineText(m messageRecord, file chat.File, r *attachmentRecord) {
	passages, cut := inlinePassages(file.Text)
	for _, passage := range passages {
		t.addPassage(m, file.ID, r, passage)
	}
	r.finish(cut)
}

// inlinePassages splits a text that came with its message. If that is only a part of it, cut says why.
func inlinePassages(text string) (_ []Passage, cut string) {
	if len(text) > maxInlineBytes {
		text, cut = text[:breakBefore(text, maxInlineBytes)], "it has more than 128 KB of text"
	}
	return convert(splitText(text), func(part string) Passage { return Passage{Text: part} }), cut
}

// HasPassages reports whether any file of some channels has text that can be searched for.
func (s *Store) HasPassages(channels []chat.ChannelID) (bool, error) {
	return read(s, func(t *txn) bool {
		return slices.ContainsFunc(channels, func(id chat.ChannelID) bool {
			channel := t.channel(id)
			return channel != nil && channel.Corpora[passageCorpus].Documents > 0
		})
	})
}

func (t *txn) passage(seq Seq) (p passageRecord, found bool) {
	passages, k := t.in(passagesBucket), kv.SerialKey(seq)
	value, found := passages.Get(k)
	if found && !p.readQuickly(value) {
		p = kv.Decode[passageRecord](passages, k, value)
	}
	p.seq = seq
	return p, found
}

// indexedPassage returns a passage that an attachment lists.
func (t *txn) indexedPassage(seq Seq) passageRecord {
	p := kv.MustLoad[passageRecord](t.in(passagesBucket), kv.SerialKey(seq))
	p.seq = seq
	return p
}

func (t *txn) publicPassage(p passageRecord) Message {
	m, _ := t.messageByID(t.channelOf(p.Conversation), p.Message.id())
	file, attached := findFile(m, p.File)
	if !attached {
		t.in(passagesBucket).Damaged(kv.SerialKey(p.seq), errBadReference)
	}
	return Message{
		Seq:     p.seq,
		Message: chat.Message{Conversation: t.conversationID(m.Conversation), ID: m.ID, Author: m.Author.public(), Time: m.Time.Time(), Text: p.Text},
		Part:    FilePart{File: p.File, Name: file.Name, Number: p.Number, Place: p.Place, Described: p.Described},
	}
}

// version returns the message or the passage that has a Seq.
func (t *txn) version(seq Seq) (_ Message, found bool) {
	if m, found := t.message(seq); found {
		return t.publicMessage(m), true
	}
	return t.passageVersion(seq)
}

func (t *txn) passageVersion(seq Seq) (_ Message, found bool) {
	if p, found := t.passage(seq); found {
		return t.publicPassage(p), true
	}
	return Message{}, false
}

func (t *txn) passageDocument(p passageRecord) document {
	return document{passageCorpus, uint64(p.seq), t.channelOf(p.Conversation), Passage{Place: p.Place, Text: p.Text}.searchText()}
}

// searchText has the name of a passage's place too, but not its kind: every passage
// of a PDF would match "page".
func (p Passage) searchText() string {
	if _, name, _ := strings.Cut(p.Place, " "); name != "" {
		return name + "\n" + p.Text
	}
	return p.Text
}

// addPassage stores the next passage of an attachment, which the caller must save.
func (t *txn) addPassage(m messageRecord, file chat.FileID, r *attachmentRecord, passage Passage) Seq {
	t.state.LastSeq++
	r.Passages, r.Bytes = append(r.Passages, t.state.LastSeq), r.Bytes+len(passage.Text)
	p := passageRecord{
		seq: t.state.LastSeq, Conversation: m.Conversation, Message: m.PackedID, File: file, Number: len(r.Passages),
		Place: passage.Place, Text: passage.Text, Described: passage.Described,
	}
	kv.Save(t.in(passagesBucket), kv.SerialKey(p.seq), p)
	t.index(t.passageDocument(p))
	return p.seq
}

// removePassages deletes an attachment's passages, and invalidates the answers that rest on them.
func (t *txn) removePassages(r *attachmentRecord) {
	for _, seq := range r.Passages {
		p := t.indexedPassage(seq)
		t.in(passagesBucket).Delete(kv.SerialKey(seq))
		t.in(passageVectorsBucket).Delete(vectorKey(t.channelOf(p.Conversation), seq))
		t.unindex(t.passageDocument(p))
		t.invalidateDependents(messageNode(seq))
	}
	r.Passages, r.Bytes = nil, 0
}
