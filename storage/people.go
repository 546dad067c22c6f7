package storage

import (
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/storage/internal/kv"
)

type personID struct {
	platform chat.Platform
	user     chat.UserID
}

// personRecord exists only for Lorebot itself and for those who were erased.
type personRecord struct {
	Self bool `cbor:"1,keyasint,omitempty"`
	// Cutoff is the time before which all that they said was erased.
	Cutoff timestamp `cbor:"2,keyasint,omitempty"`
}

type speaker struct {
	personID
	channel channelNumber
}

// peopleSet spares a batch of messages a hash and a write for each.
type peopleSet struct {
	records map[personID]personRecord
	spoke   map[speaker]timestamp
}

// LastSpoke returns when a user last said something in a channel or its threads,
// not counting messages addressed to Lorebot; or zero. A message that was deleted
// since still counts, unless the user was erased.
func (s *Store) LastSpoke(channel chat.ChannelID, user chat.UserID) (time.Time, error) {
	return read(s, func(t *txn) time.Time {
		at, _ := kv.Load[timestamp](t.in(spokeBucket), t.speakerKey(speaker{personID{channel.Platform, user}, t.channels.numbers[channel]}))
		return at.Time()
	})
}

// LastSpokeAnywhere is the latest of [Store.LastSpoke] in all the channels of a platform.
func (s *Store) LastSpokeAnywhere(platform chat.Platform, user chat.UserID) (time.Time, error) {
	return read(s, func(t *txn) time.Time {
		var latest timestamp
		for k, value := range t.in(spokeBucket).Scan(t.personKey(personID{platform, user})) {
			latest = max(latest, kv.Decode[timestamp](t.in(spokeBucket), k, value))
		}
		return latest.Time()
	})
}

func (t *txn) personKey(id personID) key {
	return kv.NewKey().Hash(t.in(peopleBucket).Hash(kv.HashOf(string(id.platform) + ":" + string(id.user))))
}

func (t *txn) speakerKey(s speaker) key { return t.personKey(s.personID).Number(uint32(s.channel)) }

func (t *txn) person(id personID) personRecord {
	record, known := t.people.records[id]
	if !known {
		record, _ = kv.Load[personRecord](t.in(peopleBucket), t.personKey(id))
		t.people.records[id] = record
	}
	return record
}

func (t *txn) savePerson(id personID, record personRecord) {
	if record != t.person(id) {
		t.people.records[id] = record
		kv.Save(t.in(peopleBucket), t.personKey(id), record)
	}
}

func (t *txn) noteSpeaker(s speaker, at timestamp) { t.people.spoke[s] = max(t.people.spoke[s], at) }

func (t *txn) flushPeople() {
	for s, at := range t.people.spoke {
		k := t.speakerKey(s)
		if known, _ := kv.Load[timestamp](t.in(spokeBucket), k); at > known {
			kv.Save(t.in(spokeBucket), k, at)
		}
	}
}
