package memory

import (
	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/memory/internal/scope"
	"github.com/lorebot/lorebot/storage"
)

// Scope is the set of channels that a result may draw on. Text reaches a result only
// if everyone who can read the result can read its source, and unknown means no. A
// scope describes a moment: make one for each use.
type Scope struct{ channels scope.Scope }

func newScope(channels scope.Scope, err error) (Scope, error) { return Scope{channels}, err }

// ChannelScope returns the scope of a result that everyone in a channel sees.
func (m *Memory) ChannelScope(in chat.ChannelID) (Scope, error) {
	return newScope(m.scopes.ForChannel(in))
}

// AskerScope returns the scope of a result that only the person who asked in a
// channel sees. Readable is given the workspace's other channels that might be
// added, and returns those that the person can read.
func (m *Memory) AskerScope(in chat.ChannelID, readable func(candidates []chat.ChannelID) []chat.ChannelID) (Scope, error) {
	return newScope(m.scopes.ForAsker(in, readable))
}

// PublicScope returns the public channels, and any others that are named.
func (m *Memory) PublicScope(also ...chat.ChannelID) (Scope, error) {
	return newScope(m.scopes.Public(also...))
}

// OperatorScope returns every channel, for the person who holds the file.
func (m *Memory) OperatorScope() (Scope, error) {
	return newScope(m.scopes.Where(func(storage.Channel) bool { return true }))
}

// Contains reports whether a channel is in the scope.
func (s Scope) Contains(id chat.ChannelID) bool { return s.channels.Contains(id) }

// Channels returns the scope's channels, by name.
func (s Scope) Channels() []storage.Channel { return s.channels.Channels() }

// Name returns the name of one of the scope's channels, or "" for a DM, whose name would tell who is in it.
func (s Scope) Name(id chat.ChannelID) string { return s.channels.Name(id) }

// Narrow returns the part of a scope that keep accepts.
func (s Scope) Narrow(keep func(storage.Channel) bool) Scope { return Scope{s.channels.Narrow(keep)} }
