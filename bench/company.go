package main

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/test/fake/slackfake"
	"github.com/lorebot/lorebot/storage"
)

const (
	companyChannels = 2000
	companyEntries  = 50_000
	companyHistory  = 20 * 7 * day
	// entriesPerCommit keeps the store's transactions small.
	entriesPerCommit = 5000

	day = 24 * time.Hour
)

// kindShares lists each kind as often as it occurs among twenty entries.
var kindShares = slices.Concat(
	slices.Repeat([]storage.Kind{storage.Goal}, 6), slices.Repeat([]storage.Kind{storage.Decision}, 5),
	slices.Repeat([]storage.Kind{storage.Fact}, 4), slices.Repeat([]storage.Kind{storage.Problem}, 3),
	[]storage.Kind{storage.Constraint, storage.TechStack},
)

// company writes the store of a workspace with many channels and a large ledger, whose history ends now.
type company struct {
	author
	store *storage.Store
	now   time.Time
}

// companyChannel returns a channel as Slack has it. One in ten is private.
func companyChannel(channel int) slackfake.Channel {
	members := []string{slackfake.BotUser}
	for place := range channelMembers {
		members = append(members, userID(member(channel, place)))
	}
	return slackfake.Channel{ID: slackChannel(channel), Name: channelName(channel), Private: channel%10 == 9, Members: members}
}

func writeCompany(path string, a author) (err error) {
	store, err := storage.Open(path, storage.Options{})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, store.Close()) }()
	c := company{a, store, time.Now()}
	var described []chat.Event
	for channel := range companyChannels {
		audience := chat.Audience{Visibility: chat.Public, MembersOnly: true}
		if companyChannel(channel).Private {
			audience.Visibility = chat.Private
		}
		described = append(described, chat.ChannelDescribed{
			Channel: chat.Channel{ID: channelID(channel), Workspace: slackfake.Team, Name: channelName(channel), Audience: audience},
		})
	}
	_, err = store.Record(storage.Imported, described)
	for first := 0; first < companyEntries && err == nil; first += entriesPerCommit {
		entries := make([]storage.Entry, entriesPerCommit)
		for i := range entries {
			entries[i] = c.entry(c.now.Add(-companyHistory / companyEntries * time.Duration(companyEntries-first-i)))
		}
		err = c.commit(entries)
	}
	return err
}

// anyChannel picks a channel. The busiest has about 1% of the entries, and the quietest 0.01%.
func (c company) anyChannel() int {
	const flatness = 20
	return int(flatness * math.Expm1(c.Float64()*math.Log1p(companyChannels/flatness)))
}

// entry returns an entry that was stated at a time, with what has happened to it since.
func (c company) entry(at time.Time) storage.Entry {
	channel := c.anyChannel()
	stated := c.note(storage.Stated, channel, at)
	e := storage.Entry{
		ID: c.store.NewEntryID(), Kind: kindShares[c.IntN(len(kindShares))],
		Conversation: stated.Source.Conversation, Source: stated.Source.Message, Notes: []storage.Note{stated},
	}
	// also adds a note that rests on the same message.
	also := func(act storage.Act, text string, owner chat.UserID) {
		note := stated
		note.Act, note.Text, note.Owner = act, text, owner
		e.Notes = append(e.Notes, note)
	}
	// later adds a note from the next two weeks, unless its time is still to come.
	later := func(act storage.Act) {
		if then := at.Add(time.Duration(c.Int64N(int64(14 * day)))); then.Before(c.now) {
			e.Notes = append(e.Notes, c.note(act, channel, then))
		}
	}
	if e.Kind != storage.Goal && e.Kind != storage.Problem {
		if e.Kind == storage.Decision {
			also(storage.Explained, c.sentence(channel), "")
		}
		if c.Float64() < 0.1 {
			later(storage.Reworded)
		}
		return e
	}
	if c.Float64() < 0.7 {
		owner := c.anyMember(channel)
		also(storage.Assigned, userName(owner), chat.UserID(userID(owner)))
	}
	if c.Float64() < 0.4 {
		also(storage.Scheduled, at.AddDate(0, 0, 1+c.IntN(21)).Format(time.DateOnly), "")
	}
	if c.Float64() < 0.6 {
		later(storage.Resolved)
	}
	return e
}

// note returns a note that quotes the whole of a new message.
func (c company) note(act storage.Act, channel int, at time.Time) storage.Note {
	person := c.anyMember(channel)
	return storage.Note{
		Act: act, Origin: storage.ByModel, Text: c.sentence(channel),
		By: chat.Author{ID: chat.UserID(userID(person)), Name: userName(person)}, At: at,
		Source: storage.Citation{Conversation: channelID(channel).Main(), Message: chat.MessageID(slackfake.Timestamp(at)), Quote: c.sentence(channel)},
	}
}

// commit stores entries, after the messages that they quote.
func (c company) commit(entries []storage.Entry) error {
	var posted []chat.Event
	for _, entry := range entries {
		for _, note := range entry.Notes {
			posted = append(posted, chat.MessagePosted{Message: chat.Message{
				Conversation: note.Source.Conversation, ID: note.Source.Message, Author: note.By, Time: note.At, Text: note.Source.Quote,
			}})
		}
	}
	if _, err := c.store.Record(storage.Imported, posted); err != nil {
		return err
	}
	for _, entry := range entries {
		for i, note := range entry.Notes {
			source, err := c.store.Message(chat.MessageRef{Channel: note.Source.Conversation.Channel, ID: note.Source.Message})
			if err != nil {
				return fmt.Errorf("find the source of a note: %w", err)
			}
			entry.Notes[i].Basis = []storage.Seq{source.Seq}
		}
	}
	return c.store.Commit(storage.Change{Entries: entries})
}
