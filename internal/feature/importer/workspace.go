package importer

import (
	"maps"
	"slices"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/storage"
)

// place gives a workspace to the channels of an export that names none.
//
// Recall spans a workspace, so two such exports must not be taken for one. An
// export joins a workspace only by sharing a channel with it, and with no other.
// That is known once the export has been read to its end; until then its new
// channels have no workspace, and each is recalled only within itself.
func (w *writer) place() error {
	channels := w.unplaced
	w.unplaced = nil
	if len(channels) == 0 {
		return nil
	}
	stored, err := w.store.Channels()
	if err != nil {
		return err
	}
	known := map[chat.ChannelID]chat.WorkspaceID{}
	for _, channel := range stored {
		known[channel.ID] = channel.Workspace
	}

	var homeless []chat.Channel
	shared := map[chat.WorkspaceID]bool{}
	for _, channel := range channels {
		if workspace := known[channel.ID]; workspace != "" {
			shared[workspace] = true
		} else {
			homeless = append(homeless, channel)
		}
	}
	if len(homeless) == 0 {
		return nil
	}
	workspace := chat.UnnamedWorkspace + "-" + chat.WorkspaceID(homeless[0].ID.ID)
	if len(shared) == 1 {
		workspace = slices.Collect(maps.Keys(shared))[0]
	}

	events := make([]chat.Event, len(homeless))
	for i, channel := range homeless {
		channel.Workspace = workspace
		events[i] = chat.ChannelDescribed{Channel: channel}
	}
	_, err = w.store.PrepareRecord(storage.Imported, events)()
	return err
}
