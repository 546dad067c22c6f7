package storage

import "github.com/lorebot/lorebot/storage/internal/kv"

// One question reads thousands of messages, conversations and entries, and decoding by
// reflection would be a fifth of its time. So their usual forms are read by hand.
//
// Each method reports false for a form that it does not know, such as a message with a forward
// or a record with a new field, and its caller then uses [kv.Decode]. So a field that is
// missing here costs time, and is never lost. FuzzQuickReads compares the two ways.

func (m *messageRecord) readQuickly(value []byte) bool {
	f := kv.FieldsOf(value)
	f.Require(f.Array() == 8)
	kv.ReadNumber(&f, &m.Conversation)
	m.PackedID = f.Bytes()
	m.Author.read(&f)
	kv.ReadNumber(&f, &m.Time)
	kv.ReadNumber(&f, &m.Edited)
	kv.ReadText(&f, &m.Text)
	kv.ReadText(&f, &m.ReplyTo)
	m.Extra.read(&f)
	return f.Done()
}

func (e *extraRecord) read(f *kv.Fields) {
	if !f.AtMap() {
		e.Addressed = f.Bool()
		return
	}
	f.Map(func(key uint64) {
		f.Require(key == 2)
		f.Map(func(key uint64) {
			f.Require(key == 3)
			e.Details.Files = make([]attachedFile, f.Array())
			for i := range e.Details.Files {
				e.Details.Files[i].read(f)
			}
		})
	})
}

func (a *attachedFile) read(f *kv.Fields) {
	f.Map(func(key uint64) {
		switch key {
		case 1:
			kv.ReadText(f, &a.ID)
		case 2:
			kv.ReadText(f, &a.Name)
		case 3:
			kv.ReadText(f, &a.MediaType)
		case 4:
			kv.ReadNumber(f, &a.Size)
		case 5:
			kv.ReadText(f, &a.Text)
		default:
			f.Require(false)
		}
	})
}

func (p *passageRecord) readQuickly(value []byte) bool {
	f := kv.FieldsOf(value)
	f.Map(func(key uint64) {
		switch key {
		case 1:
			kv.ReadNumber(&f, &p.Conversation)
		case 2:
			p.Message = f.Bytes()
		case 3:
			kv.ReadText(&f, &p.File)
		case 4:
			kv.ReadNumber(&f, &p.Number)
		case 5:
			kv.ReadText(&f, &p.Place)
		case 6:
			kv.ReadText(&f, &p.Text)
		default:
			f.Require(false)
		}
	})
	return f.Done()
}

func (a *authorRecord) read(f *kv.Fields) {
	f.Require(f.Array() == 3)
	kv.ReadText(f, &a.ID)
	kv.ReadText(f, &a.Name)
	kv.ReadNumber(f, &a.Role)
}

func (c *conversationRecord) readQuickly(value []byte) bool {
	f := kv.FieldsOf(value)
	f.Require(f.Array() == 5)
	kv.ReadNumber(&f, &c.Channel)
	kv.ReadText(&f, &c.Thread)
	kv.ReadNumber(&f, &c.Cutoff)
	kv.ReadNumber(&f, &c.Last)
	counts := [...]*int{&c.Counts.Messages, &c.Counts.Bytes, &c.Counts.Pending, &c.Counts.Backlog, &c.Counts.PendingBytes}
	f.Require(f.Array() == len(counts))
	for _, count := range counts {
		kv.ReadNumber(&f, count)
	}
	return f.Done()
}

func (r *entryRecord) readQuickly(value []byte) bool {
	f := kv.FieldsOf(value)
	f.Map(func(key uint64) {
		switch key {
		case 1:
			kv.ReadNumber(&f, &r.Kind)
		case 2:
			kv.ReadNumber(&f, &r.Conversation)
		case 3:
			kv.ReadText(&f, &r.Source)
		case 4:
			kv.ReadNumber(&f, &r.Revision)
		case 7:
			r.Notes = make([]noteRecord, f.Array())
			for i := range r.Notes {
				r.Notes[i].read(&f)
			}
		default:
			f.Require(false)
		}
	})
	return f.Done()
}

func (r *noteRecord) read(f *kv.Fields) {
	f.Map(func(key uint64) {
		switch key {
		case 1:
			kv.ReadNumber(f, &r.Act)
		case 2:
			kv.ReadNumber(f, &r.Origin)
		case 3:
			kv.ReadText(f, &r.Text)
		case 4:
			kv.ReadNumber(f, &r.Successor)
		case 5:
			r.By.read(f)
		case 6:
			kv.ReadNumber(f, &r.At)
		case 7:
			kv.ReadNumber(f, &r.Conversation)
		case 8:
			kv.ReadText(f, &r.Message)
		case 9:
			kv.ReadText(f, &r.Quote)
		case 10:
			r.Basis = make([]Seq, f.Array())
			for i := range r.Basis {
				kv.ReadNumber(f, &r.Basis[i])
			}
		case 14:
			kv.ReadText(f, &r.Owner)
		default:
			f.Require(false)
		}
	})
}
