// Package access applies the operator's allow and deny lists: where Lorebot listens,
// and whom it serves. Who may see what is another matter, decided by package audience.
//
// Every event passes a [Filter] before it is stored. Whatever is about to post asks the
// [Policy] again, since the lists or a channel's name may have changed in between.
package access

import (
	"slices"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/agent/channelinfo"
	"github.com/lorebot/lorebot/internal/base/channelname"
	"github.com/lorebot/lorebot/storage"
)

// Rules say where Lorebot listens and whom it serves. An empty allow list
// allows all, and a deny list wins.
type Rules struct {
	// Channels are given by id ("C0123" or "slack:C0123") or by name. Nothing is
	// recorded in one that is not allowed. The allow list does not bind DMs.
	AllowChannels, DenyChannels []string
	// Users are given by id alone, since anyone can take any name. One who is not
	// allowed is recorded like the rest of the channel, and not served. Their
	// reactions do not count.
	AllowUsers, DenyUsers []string
	// NoDMs makes Lorebot ignore direct messages.
	NoDMs bool
	// Admins lists the ids of people who count as admins, besides the workspace's own.
	Admins []string
	// AnswersPerMinute limits how often one person is answered. Zero is no limit.
	AnswersPerMinute int
}

// Names reports whether a word in the configuration means a channel or its parent, which
// may be zero.
func Names(word string, channel, parent chat.Channel) bool {
	return channelname.Matches(word, channel) || channelname.Matches(word, parent)
}

func listsUser(list []string, platform chat.Platform, user chat.UserID) bool {
	return slices.Contains(list, string(user)) || slices.Contains(list, string(platform)+":"+string(user))
}

// ServesUser reports whether a person gets answers, may run commands, and has their reactions counted.
func (a Rules) ServesUser(platform chat.Platform, user chat.UserID) bool {
	return !listsUser(a.DenyUsers, platform, user) && (len(a.AllowUsers) == 0 || listsUser(a.AllowUsers, platform, user))
}

// ServesChannel reports whether Lorebot may listen and speak in a channel. A private
// thread is judged by its parent too, which is zero for any other channel.
func (a Rules) ServesChannel(channel, parent chat.Channel) bool {
	listed := func(list []string) bool {
		return slices.ContainsFunc(list, func(word string) bool { return Names(word, channel, parent) })
	}
	switch {
	case listed(a.DenyChannels):
		return false
	case channel.Audience.Visibility == chat.Direct:
		return !a.NoDMs
	}
	return len(a.AllowChannels) == 0 || listed(a.AllowChannels)
}

// Policy applies [Rules] to the channels in a store. It is safe for concurrent use.
type Policy struct {
	rules Rules
	store *storage.Store
}

// NewPolicy returns a policy that looks channels up in store.
func NewPolicy(rules Rules, store *storage.Store) *Policy { return &Policy{rules, store} }

// Serves reports whether Lorebot may listen and speak in a channel.
func (p *Policy) Serves(id chat.ChannelID) (bool, error) { return p.NewFilter().Serves(id) }

// ServesUser reports whether a person gets answers and may run commands.
func (p *Policy) ServesUser(platform chat.Platform, user chat.UserID) bool {
	return p.rules.ServesUser(platform, user)
}

// ServesDMs reports whether Lorebot may listen and speak in DMs.
func (p *Policy) ServesDMs() bool { return !p.rules.NoDMs }

// ListsAdmin reports whether the operator has made a person an admin.
func (p *Policy) ListsAdmin(platform chat.Platform, user chat.UserID) bool {
	return listsUser(p.rules.Admins, platform, user)
}

// Filter applies a policy to one batch of events. It remembers the channel
// descriptions in the batch, which the store has not seen yet.
type Filter struct {
	policy   *Policy
	channels map[chat.ChannelID]chat.Channel
}

// NewFilter returns a filter for one batch. It need not ask the store about the
// channels that the caller has just read from it.
func (p *Policy) NewFilter(stored ...storage.Channel) *Filter {
	f := &Filter{p, make(map[chat.ChannelID]chat.Channel, len(stored))}
	for _, channel := range stored {
		f.channels[channel.ID] = channel.Channel
	}
	return f
}

// Serves is [Policy.Serves].
func (f *Filter) Serves(id chat.ChannelID) (bool, error) {
	channel, err := f.channel(id)
	if err != nil {
		return false, err
	}
	rules := f.policy.rules
	if channelinfo.Undescribed(channel) && (len(rules.DenyChannels) > 0 || rules.NoDMs) {
		return false, nil // it may be denied, or a DM; its history is read once it is described
	}
	parent, err := f.channel(channel.Parent)
	return err == nil && rules.ServesChannel(channel, parent), err
}

func (f *Filter) channel(id chat.ChannelID) (chat.Channel, error) {
	if channel, ok := f.channels[id]; ok || id.ID == "" {
		return channel, nil
	}
	stored, err := channelinfo.Get(f.policy.store, id)
	f.channels[id] = stored.Channel
	return stored.Channel, err
}

// Admit returns the event as it is to be recorded, or nil if it is not to be.
func (f *Filter) Admit(event chat.Event) (chat.Event, error) {
	switch e := event.(type) {
	case chat.ChannelDescribed:
		return f.admitDescription(e)
	case chat.MessagePosted:
		id, author := e.Message.Conversation.Channel, e.Message.Author
		if served, err := f.Serves(id); !served {
			return nil, err
		}
		servedUser := f.policy.rules.ServesUser(id.Platform, author.ID)
		if !servedUser && f.channels[id].Audience.Visibility == chat.Direct {
			return nil, nil
		}
		if !servedUser || author.Role != chat.Person {
			e.AnswerIn = chat.ConversationID{}
		}
		return e, nil
	case chat.ThreadTitled:
		if served, err := f.Serves(e.Thread.Channel); !served {
			return nil, err
		}
	case chat.ReactionChanged:
		if served, err := f.Serves(e.Message.Channel); !served || !e.Removed && !f.policy.ServesUser(e.Message.Channel.Platform, e.User) {
			return nil, err
		}
	case chat.ReactionsListed:
		if served, err := f.Serves(e.Message.Channel); !served {
			return nil, err
		}
		return e.Without(func(user chat.UserID) bool { return !f.policy.ServesUser(e.Message.Channel.Platform, user) }), nil
	case chat.CommandInvoked, chat.ButtonPressed, chat.HomeOpened, chat.Disconnected:
		return nil, nil
	}
	return event, nil
}

func (f *Filter) admitDescription(e chat.ChannelDescribed) (chat.Event, error) {
	known, err := f.channel(e.Channel.ID)
	if err != nil {
		return nil, err
	}
	if channelinfo.Undescribed(e.Channel) { // after a failed look-up, the lists must still match its name
		e.Channel.Name = known.Name
		if known.Audience.Visibility == chat.Direct {
			e.Channel.Audience.Visibility = chat.Direct
		}
	}
	if e.MembersUnchecked { // keep the stored value: clearing it would withdraw earlier answers
		e.Channel.Audience.MembersOnly = known.Audience.MembersOnly
	}
	f.channels[e.Channel.ID] = e.Channel
	served, err := f.Serves(e.Channel.ID)
	if !served && e.Channel.Audience.Visibility != chat.Direct {
		// What was recorded before the channel was denied is recalled nowhere.
		e.Channel.Audience = chat.Audience{}
	}
	return e, err
}
