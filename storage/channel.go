package storage

import (
	"fmt"
	"slices"
	"time"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/base/audience"
	"github.com/lorebot/lorebot/storage/internal/index"
	"github.com/lorebot/lorebot/storage/internal/kv"
)

// Channel is what the store knows of a channel.
type Channel struct {
	chat.Channel
	// Live is set once the platform itself has described the channel.
	Live bool
	// Left is when Lorebot lost access, or zero.
	Left time.Time
	// Paused is set while nothing said in the channel or its threads is stored.
	Paused bool
	// Mode is what [Store.SetMode] last set.
	Mode Mode
}

type channelRecord struct {
	number channelNumber

	ID          channelIDRecord   `cbor:"1,keyasint"`
	Former      []channelIDRecord `cbor:"2,keyasint,omitempty"`
	Description descriptionRecord `cbor:"3,keyasint"`
	Live        bool              `cbor:"4,keyasint,omitempty"`
	// Joined is set once Lorebot has been in the channel.
	Joined bool      `cbor:"5,keyasint,omitempty"`
	Left   timestamp `cbor:"6,keyasint,omitempty"`
	// Retired is set when a moved channel has taken over the id.
	Retired bool          `cbor:"7,keyasint,omitempty"`
	Pauses  []pauseRecord `cbor:"8,keyasint,omitempty"`
	// Cutoff is the time before which everything was erased or has expired, and cannot be recorded again.
	Cutoff  timestamp                     `cbor:"9,keyasint,omitempty"`
	Corpora [corpusCount]index.Statistics `cbor:"10,keyasint"`
	// Expired is just after the time of the newest message that expired. Expired messages
	// have no tombstones, so Cutoff is never moved back beyond it.
	Expired timestamp `cbor:"11,keyasint,omitempty"`
	// Erasures counts the erasures of the whole channel that are under way.
	Erasures int `cbor:"12,keyasint,omitempty"`
	// LastOutdated is the newest summary that an unfinished rebuild is to replace, or 0.
	LastOutdated SummaryID `cbor:"20,keyasint,omitempty"`
	// Extent and Sums are zero in format 1.
	Extent extentRecord `cbor:"30,keyasint"`
	Sums   sumsRecord   `cbor:"31,keyasint"`
	Mode   Mode         `cbor:"40,keyasint,omitempty"`
}

type channelIDRecord struct {
	_        struct{} `cbor:",toarray"`
	Platform chat.Platform
	ID       string
}

func channelIDRecordOf(id chat.ChannelID) channelIDRecord {
	return channelIDRecord{Platform: id.Platform, ID: id.ID}
}

func (r channelIDRecord) id() chat.ChannelID { return chat.ChannelID{Platform: r.Platform, ID: r.ID} }

type descriptionRecord struct {
	Workspace   chat.WorkspaceID `cbor:"1,keyasint,omitempty"`
	Name        string           `cbor:"2,keyasint,omitempty"`
	Visibility  chat.Visibility  `cbor:"3,keyasint,omitempty"`
	MembersOnly bool             `cbor:"4,keyasint,omitempty"`
	MessageLink string           `cbor:"5,keyasint,omitempty"`
	ReplyLink   string           `cbor:"6,keyasint,omitempty"`
	Parent      channelIDRecord  `cbor:"7,keyasint"`
}

func descriptionRecordOf(c chat.Channel) descriptionRecord {
	return descriptionRecord{
		Workspace:   c.Workspace,
		Name:        c.Name,
		Visibility:  c.Audience.Visibility,
		MembersOnly: c.Audience.MembersOnly,
		MessageLink: c.Links.Message,
		ReplyLink:   c.Links.Reply,
		Parent:      channelIDRecordOf(c.Parent),
	}
}

// pauseRecord is a pause from one time up to, but not including, another, which
// is forever while the pause lasts.
type pauseRecord struct {
	_        struct{} `cbor:",toarray"`
	From, To timestamp
}

func (c *channelRecord) public() Channel {
	d := c.Description
	if c.Erasures > 0 {
		d.Visibility = chat.UnknownVisibility
	}
	return Channel{
		Channel: chat.Channel{
			ID:        c.ID.id(),
			Workspace: d.Workspace,
			Name:      d.Name,
			Audience:  chat.Audience{Visibility: d.Visibility, MembersOnly: d.MembersOnly},
			Links:     chat.Links{Message: d.MessageLink, Reply: d.ReplyLink},
			Parent:    d.Parent.id(),
		},
		Live:   c.Live,
		Left:   c.Left.Time(),
		Paused: c.paused(),
		Mode:   c.Mode,
	}
}

func (c *channelRecord) paused() bool {
	return len(c.Pauses) > 0 && c.Pauses[len(c.Pauses)-1].To == kv.Forever
}

func (c *channelRecord) pausedAt(at timestamp) bool {
	return slices.ContainsFunc(c.Pauses, func(p pauseRecord) bool { return p.From <= at && at < p.To })
}

// forRule returns the channel as the audience rule takes it.
func (c *channelRecord) forRule() audience.Channel {
	d := c.Description
	return audience.Channel{
		Channel: chat.Channel{ID: c.ID.id(), Workspace: d.Workspace, Audience: chat.Audience{Visibility: d.Visibility, MembersOnly: d.MembersOnly}},
		Left:    c.Left != 0,
	}
}

// Channel returns one channel, or [ErrNotFound].
func (s *Store) Channel(id chat.ChannelID) (Channel, error) {
	record, err := read(s, func(t *txn) *channelRecord { return t.channel(id) })
	if err != nil {
		return Channel{}, err
	}
	if record == nil {
		return Channel{}, fmt.Errorf("channel %s: %w", id, ErrNotFound)
	}
	return record.public(), nil
}

// Channels returns every channel, in the order of first sight. It is served from
// memory, and so is quick for thousands.
func (s *Store) Channels() ([]Channel, error) {
	return read(s, func(t *txn) []Channel { return convert(t.allChannels(), (*channelRecord).public) })
}

// SetPaused starts or ends a pause at the given time, or now if that is earlier. Pauses
// are kept for good, so that neither catch-up nor an import stores what was said in one.
func (s *Store) SetPaused(channel chat.ChannelID, paused bool, at time.Time) error {
	return s.write(func(t *txn) {
		record := t.editChannel(t.ensureChannel(channel))
		if record.paused() == paused {
			return
		}
		record.Pauses = slices.Clone(record.Pauses)
		if at := min(kv.TimestampOf(at), s.clock.takeTimestamp()); paused {
			record.Pauses = append(record.Pauses, pauseRecord{From: at, To: kv.Forever})
		} else {
			record.Pauses[len(record.Pauses)-1].To = at
		}
	})
}

// convert maps a slice, and an empty one to nil.
func convert[From, To any](from []From, f func(From) To) []To {
	if len(from) == 0 {
		return nil
	}
	to := make([]To, len(from))
	for i, element := range from {
		to[i] = f(element)
	}
	return to
}
