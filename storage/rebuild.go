package storage

import (
	"slices"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/storage/internal/kv"
)

// StartRebuild marks all that was derived in a channel and its threads as outdated,
// and removes nothing. Outdated notes and summaries are read, and withdrawn, like
// any others. The marks are stored, so a rebuild outlasts its process. Skipped messages
// become backlog.
//
// The caller then compacts the messages again (see [Store.LeftToRebuild]), commits new
// notes in place of outdated ones, and calls [Store.DropOutdated].
//
// A note is not marked if the log cannot give it again: a person made it, it is a
// link from another channel, or a message that it derives from has expired.
func (s *Store) StartRebuild(channel chat.ChannelID) error {
	return s.write(func(t *txn) {
		if t.channel(channel) == nil {
			return
		}
		number := t.channels.numbers[channel]
		t.editChannel(number).LastOutdated = t.state.LastSummary
		t.unskip(number)
		lostContext := t.citedWithExpiredBasis(number)
		for _, id := range t.entriesOf(number) {
			entry := t.indexedEntry(id)
			t.markOutdated(entry, func(note Note) bool { return entry.derivesHere(note) && !lostContext[note.Source.Message] })
		}
	})
}

// Rebuilding returns the channels whose rebuild is unfinished.
func (s *Store) Rebuilding() ([]chat.ChannelID, error) {
	return read(s, func(t *txn) (channels []chat.ChannelID) {
		for _, c := range t.allChannels() {
			if c.LastOutdated != 0 && !c.Retired {
				channels = append(channels, c.ID.id())
			}
		}
		return channels
	})
}

// OutdatedSummaries returns a channel's outdated summaries that still cover messages. Their
// Covers are the messages that the rebuild has yet to compact.
func (s *Store) OutdatedSummaries(channel chat.ChannelID) ([]Summary, error) {
	return read(s, func(t *txn) []Summary {
		var ids []SummaryID
		for _, tree := range t.outdatedTrees(t.channels.numbers[channel]) {
			for _, summary := range tree {
				if t.isOutdated(summary) && coversMessages(summary) {
					ids = append(ids, summary.id)
				}
			}
		}
		return t.publicSummaries(ids)
	})
}

// DropOutdated removes the outdated notes and summaries of a channel whose messages
// have all been compacted again. When none is left, the rebuild is finished.
//
// An entry with a primary note keeps its statement even if that was not derived
// again, since a correction or an overrule makes no sense without it. Answers stay,
// and come to rest on the messages behind what is removed.
func (s *Store) DropOutdated(channel chat.ChannelID) error {
	return s.write(func(t *txn) {
		if c := t.channel(channel); c == nil || c.LastOutdated == 0 {
			return
		}
		number := t.channels.numbers[channel]
		notesLeft, summariesLeft := t.dropOutdatedNotes(number), t.dropOutdatedSummaries(number)
		if !notesLeft && !summariesLeft {
			t.editChannel(number).LastOutdated = 0
		}
	})
}

// citedWithExpiredBasis returns the messages that notes cite whose basis has partly expired.
func (t *txn) citedWithExpiredBasis(channel channelNumber) map[chat.MessageID]bool {
	cited := map[chat.MessageID]bool{}
	sources := t.in(expiredSourcesBucket)
	for k, value := range sources.Scan(channelKey(channel)) {
		for _, source := range kv.Decode[expiredSourceRecord](sources, k, value).Sources {
			cited[source] = true
		}
	}
	return cited
}

// markOutdated marks the notes of an entry that pass a test, and no others.
func (t *txn) markOutdated(old Entry, outdated func(Note) bool) {
	if !slices.ContainsFunc(old.Notes, func(note Note) bool { return note.Outdated != outdated(note) }) {
		return
	}
	entry := old
	entry.Notes = convert(old.Notes, func(note Note) Note {
		note.Outdated = outdated(note)
		return note
	})
	t.saveEntry(old, entry)
}

func (t *txn) dropOutdatedNotes(channel channelNumber) (left bool) {
	ids := t.entriesOf(channel)
	for _, id := range ids {
		entry := t.indexedEntry(id)
		statement, _ := entry.Latest(Stated)
		if statement.Outdated && t.isRebuilt(statement) && slices.ContainsFunc(entry.Notes, func(note Note) bool { return !note.derived() }) {
			t.markOutdated(entry, func(Note) bool { return false })
		}
	}
	// Replaced notes go last, for the reason given at withdrawNotes.
	for _, links := range []bool{false, true} {
		for _, id := range ids {
			t.dropNotes(t.indexedEntry(id), func(note Note) bool {
				return note.Outdated && (note.Act == Replaced) == links && t.isRebuilt(note)
			})
		}
	}
	return slices.ContainsFunc(ids, func(id EntryID) bool {
		return slices.ContainsFunc(t.indexedEntry(id).Notes, func(note Note) bool { return note.Outdated })
	})
}

// dropNotes takes outdated notes from an entry. New notes that cannot stand without
// them go too, and their sources are queued to be read again.
func (t *txn) dropNotes(old Entry, matches func(Note) bool) {
	if !slices.ContainsFunc(old.Notes, matches) {
		return
	}
	entry := old
	entry.Notes = slices.DeleteFunc(slices.Clone(old.Notes), matches)
	entry.Notes = withoutOrphans(old, entry)
	for _, note := range lostNotes(old, entry) {
		if !note.Outdated && len(note.Basis) > 0 {
			t.rederive(note.Basis[0])
		}
	}
	t.replaceEntry(old, entry)
	t.releasePredecessors(old, entry)
}

// isRebuilt reports whether all that could give a note again has been compacted since
// the rebuild began: its messages, and the start of the thread that its source opens.
func (t *txn) isRebuilt(note Note) bool {
	source := t.indexedMessage(note.Basis[0])
	last := t.lastOutdated(source.Conversation)
	for k := range t.in(orderBucket).Scan(conversationKey(t.findThread(t.channelOf(source.Conversation), source.ID))) {
		if t.coveredBy(t.indexedMessage(Seq(k.FinalSerial()))) <= last {
			return false
		}
		break
	}
	return !slices.ContainsFunc(note.Basis, func(seq Seq) bool { return t.coveredBy(t.indexedMessage(seq)) <= last })
}

// replaceEntry is reviseEntry for a rebuild, which withdraws no text. What repeats
// an outdated note stays when that goes, and rests on its messages from then on.
func (t *txn) replaceEntry(old, entry Entry) {
	var sources []Seq
	lost := lostNotes(old, entry)
	for _, note := range lost {
		if note.Outdated && note.Text != "" {
			sources = append(sources, note.Basis...)
		}
	}
	if len(sources) > 0 {
		for _, dependent := range t.dependents(entryNode(entry.ID)) {
			t.extendBasis(dependent, sources)
		}
	}
	t.withdrawRepeats(old, entry, slices.DeleteFunc(lost, func(note Note) bool { return note.Outdated }))
	t.saveEntry(old, entry)
}

// extendBasis makes an answer or a summary rest on more messages.
func (t *txn) extendBasis(dependent node, messages []Seq) {
	if dependent.kind == messageKind {
		answer := t.dropAnswerBasis(Seq(dependent.id))
		answer.Basis.Messages = distinct(append(answer.Basis.Messages, messages...))
		t.setAnswerBasis(Seq(dependent.id), answer)
		return
	}
	summary, _ := t.summary(SummaryID(dependent.id))
	summary.Basis.Messages = distinct(append(summary.Basis.Messages, messages...))
	t.saveExtended(summary)
}

// saveExtended stores a summary whose basis has grown.
func (t *txn) saveExtended(summary summaryRecord) {
	kv.Save(t.in(summariesBucket), kv.SerialKey(summary.id), summary)
	t.link(summaryNode(summary.id), summary.Basis.nodes(), true)
}

// takeFromOutdated moves a message from an outdated summary to a new one, and reports
// whether it was under one. The old text stays until [Store.DropOutdated], and rests
// on the new summary, so that deleting the message still withdraws it.
func (t *txn) takeFromOutdated(m messageRecord, by SummaryID) bool {
	old, found := t.summary(t.coveredBy(m))
	if !found || !t.isOutdated(old) {
		return false
	}
	old.Covers = slices.DeleteFunc(old.Covers, func(seq Seq) bool { return seq == m.seq })
	old.Basis.Summaries = distinct(append(old.Basis.Summaries, by))
	t.saveExtended(old)
	return true
}

// dropOutdatedSummaries removes each outdated root, with all that it folds, once
// none of those covers a message.
func (t *txn) dropOutdatedSummaries(channel channelNumber) (left bool) {
	var outdated, replaced []node
	for _, tree := range t.outdatedTrees(channel) {
		needed := slices.ContainsFunc(tree, coversMessages)
		left = left || needed
		for _, summary := range tree {
			outdated = append(outdated, summaryNode(summary.id))
			if !needed {
				replaced = append(replaced, summaryNode(summary.id))
			}
		}
	}
	if len(replaced) > 0 {
		t.rebaseAnswers(outdated)
		t.invalidated = append(t.invalidated, replaced...)
	}
	return left
}

// outdatedTrees returns each root of a channel that is outdated or folds an outdated
// summary, with all that it folds.
func (t *txn) outdatedTrees(channel channelNumber) (trees [][]summaryRecord) {
	for _, c := range t.conversationsOf(channel) {
		for _, root := range t.roots(c.number) {
			if tree := t.withParts(root); slices.ContainsFunc(tree, t.isOutdated) {
				trees = append(trees, tree)
			}
		}
	}
	return trees
}

func (t *txn) lastOutdated(conversation conversationNumber) SummaryID {
	return t.channels.records[t.channelOf(conversation)].LastOutdated
}

func (t *txn) isOutdated(summary summaryRecord) bool {
	return summary.id <= t.lastOutdated(summary.Conversation)
}

func coversMessages(summary summaryRecord) bool { return len(summary.Covers) > 0 }
