package storage

import (
	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/storage/internal/kv"
)

// preparedMessage is what can be worked out of a message before its transaction begins.
type preparedMessage struct {
	record messageRecord // without its conversation
	// analyzed has the texts that will be indexed, if the message is stored as it came.
	analyzed []analyzedText
}

// analyzedText is a text with its terms.
type analyzedText struct {
	text  string
	terms []kv.Hash
}

func (s *Store) prepare(m chat.Message) preparedMessage {
	p := preparedMessage{record: maskedRecordOf(m)}
	add := func(text string) { p.analyzed = append(p.analyzed, analyzedText{text, analyze(s.analyzer, text)}) }
	add(p.record.searchText())
	for _, file := range p.record.Extra.Details.Files {
		passages, _ := inlinePassages(file.Text)
		for _, passage := range passages {
			add(passage.searchText())
		}
	}
	return p
}

// termsOf returns the terms of a text. Prepared ones are found by the text itself, since
// a message may have lost a deleted file or an erased forward after it was prepared.
func (t *txn) termsOf(text string) []kv.Hash {
	for _, prepared := range t.analyzed {
		if prepared.text == text {
			return prepared.terms
		}
	}
	return analyze(t.store.analyzer, text)
}
