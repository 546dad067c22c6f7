package main

import (
	"fmt"
	"iter"
	"math"
	"math/rand/v2"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/test/fake/slackfake"
)

const (
	channelCount = 200
	peopleCount  = 500
	// channelMembers is how many people talk in a channel.
	channelMembers = 30
	// stretchSize is how many messages go with each thread: its parent, its replies,
	// and what is said in the channel meanwhile.
	stretchSize = 20
	// A larger workspace is one with a longer history.
	messagesPerDay = 5000
	// leastMessages gives each channel one stretch.
	leastMessages = channelCount * stretchSize
)

// workspace is a fictional team's history. All of it follows from its two fields.
type workspace struct {
	seed     uint64
	messages int // a multiple of stretchSize
}

// message is something said in a channel.
type message struct {
	person int
	text   string
	time   time.Time
	thread string // the parent's timestamp, on the parent too

	reactions []slackReaction
	files     []slackFile
}

// The streams of random numbers, after one for each channel.
const (
	queryStream = channelCount + iota
	mentionStream
	summaryStream
	liveStream
	lookUpStream
	companyStream
	// Reactions and files have one for each channel, so that their rates do not change the text.
	firstExtrasStream = 1000
)

func (w workspace) author(stream int) author {
	return newAuthor(rand.New(rand.NewPCG(w.seed, uint64(stream))))
}

func slackChannel(channel int) string { return fmt.Sprintf("C0%09d", channel) }
func channelName(channel int) string  { return fmt.Sprintf("team-%d", channel) }
func userID(person int) string        { return fmt.Sprintf("U0%09d", person) }
func userName(person int) string      { return capitalize(coin(person) + " " + coin(5000+person)) }

func channelID(channel int) chat.ChannelID {
	return chat.ChannelID{Platform: chat.Slack, ID: slackChannel(channel)}
}

// trafficBefore is the share of all talk that falls to the channels before one.
// The first has about 5%, and the last 0.13%.
func trafficBefore(channel int) float64 {
	return math.Log1p(float64(channel)/5) / math.Log1p(channelCount/5)
}

// anyChannel picks a channel, the busier the likelier.
func (a author) anyChannel() int {
	channel := 0
	for at := a.Float64(); trafficBefore(channel+1) <= at; {
		channel++
	}
	return channel
}

// member returns one of the people who talk in a channel, by their place among them.
func member(channel, place int) (person int) { return (7*channel + place) % peopleCount }

// anyMember picks one of them, the earlier the likelier.
func (a author) anyMember(channel int) (person int) {
	return member(channel, a.IntN(1+a.IntN(channelMembers)))
}

// opening is when the history starts.
func opening() time.Time { return time.Date(2024, time.January, 1, 0, 0, 0, 0, time.UTC) }

// anyDay picks a day of the history.
func (w workspace) anyDay(a author) time.Time {
	return opening().AddDate(0, 0, a.IntN(max(w.messages/messagesPerDay, 1)))
}

func (w workspace) stretches(channel int) int {
	spare := float64(w.messages/stretchSize - channelCount)
	return 1 + int(math.Round(spare*trafficBefore(channel+1))-math.Round(spare*trafficBefore(channel)))
}

// history yields a channel's messages, oldest first.
func (w workspace) history(channel int) iter.Seq[message] {
	return func(yield func(message) bool) {
		a, stretches := w.author(channel), w.stretches(channel)
		extras := w.author(firstExtrasStream + channel)
		slot := 24 * time.Hour / messagesPerDay * time.Duration(w.messages) / time.Duration(stretches)
		longestPause := min(slot/stretchSize, 3*time.Minute)
		for stretch := range stretches {
			at := opening().Add(time.Duration(stretch) * slot)
			parent, inThread := slackfake.Timestamp(at), 0.6*a.Float64()
			for i := range stretchSize {
				m := message{person: a.anyMember(channel), text: a.message(channel), time: at}
				if i < 2 || a.Float64() < inThread {
					m.thread = parent
				}
				m.reactions, m.files = extras.reactions(channel), extras.files(channel)
				if !yield(m) {
					return
				}
				at = at.Add(time.Second + time.Duration(a.Int64N(int64(longestPause-time.Second))))
			}
		}
	}
}

// textBytes counts the text of the messages, and of the files that have any.
func (w workspace) textBytes() (total int) {
	for channel := range channelCount {
		for m := range w.history(channel) {
			total += len(m.text)
			for _, file := range m.files {
				total += len(file.Preview) + len(file.Body)
			}
		}
	}
	return total
}
