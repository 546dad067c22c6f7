package slack

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/lorebot/lorebot/chat"
)

// conversationID matches a folder that is named by an id, as a DM's is.
var conversationID = regexp.MustCompile(`^[CDG][A-Z0-9]{8,}$`)

// listing is a channel in one of an export's lists, or stands for a folder that is in none.
type listing struct {
	ID            string   `json:"id"`
	Name          string   `json:"name"`
	PreviousNames []string `json:"previous_names"`
	Members       []string `json:"members"`
	IsPrivate     bool     `json:"is_private"`
	IsShared      bool     `json:"is_shared"`
	IsExtShared   bool     `json:"is_ext_shared"`
	IsOrgShared   bool     `json:"is_org_shared"`

	visibility chat.Visibility
	// mayBePrivate keeps a channel out unless private ones are asked for.
	mayBePrivate bool
	// madeUpID is set if Slack would not know the id, so that no link can be built.
	madeUpID bool
	days     []string // its files, in order
}

// readChannels returns the listed channels with their files, and then a channel for each folder that is left.
// A folder under one of a channel's previous names belongs to that channel.
func (x *export) readChannels() []listing {
	entries, err := fs.ReadDir(x.fsys, ".")
	if err != nil {
		x.emit(nil, err)
	}
	unclaimed := map[string]string{}
	for _, entry := range entries {
		if entry.IsDir() && entry.Name() != uploadsFolder {
			unclaimed[folderKey(entry.Name())] = entry.Name()
		}
	}
	claim := func(channel *listing, name string) {
		if folder := unclaimed[folderKey(name)]; folder != "" {
			channel.days = append(channel.days, x.days(folder)...)
			delete(unclaimed, folderKey(name))
		}
	}

	before := x.faults
	channels := x.readListings()
	listsAreWhole := x.faults == before
	for i := range channels {
		claim(&channels[i], channels[i].Name)
	}
	for i := range channels {
		channel := &channels[i]
		claim(channel, channel.ID)
		claim(channel, asCodePage437(channel.Name))
		if listsAreWhole { // or else an old name might be that of a private channel now
			for _, name := range channel.PreviousNames {
				claim(channel, name)
			}
		}
		slices.SortStableFunc(channel.days, func(a, b string) int { return strings.Compare(path.Base(a), path.Base(b)) })
	}

	// Without a workspace's id, the first channel's keeps two exports' folders of one name apart.
	origin := x.team
	if origin == "" && len(channels) > 0 {
		origin = channels[0].ID
	}
	for _, name := range slices.Sorted(maps.Keys(unclaimed)) {
		days := x.days(unclaimed[name])
		switch {
		case len(days) == 0:
		case slices.ContainsFunc(channels, func(channel listing) bool { return len(channel.days) == 0 && mayBeGarbled(name, channel.Name) }):
			// As a channel of its own it would be stored twice, and might lose its privacy.
			x.emit(nil, fmt.Errorf("the folder %q is left out, since unpacking seems to have garbled a channel's name; import the original zip, or rename the folder", name))
		default:
			channel := x.unlisted(origin, name, listsAreWhole)
			channel.days = days
			channels = append(channels, channel)
		}
	}
	return channels
}

// asCodePage437 returns a name as it is unpacked by tools that assume the zip format's original encoding.
func asCodePage437(name string) string {
	garbled, _ := charmap.CodePage437.NewDecoder().String(name) // Every byte is valid.
	return garbled
}

// mayBeGarbled reports whether a folder's name differs from a channel's only outside ASCII.
func mayBeGarbled(folder, channel string) bool {
	asciiOf := func(name string) string {
		return strings.Join(strings.FieldsFunc(name, func(r rune) bool { return r >= utf8.RuneSelf }), "")
	}
	return asciiOf(channel) != channel && asciiOf(folder) != folder && asciiOf(folder) == asciiOf(channel)
}

// unlisted returns the channel for a folder that no list names. Its id is the same in each import.
// The folder counts as private if it is a DM's or a canvas's, is named by an id, or lies
// beside a list that cannot be read. Otherwise its audience is unknown.
func (x *export) unlisted(origin, name string, listsAreWhole bool) listing {
	channel := listing{ID: name, mayBePrivate: true}
	if !conversationID.MatchString(name) {
		sum := sha256.Sum256([]byte(origin + "/" + name))
		channel.ID, channel.Name, channel.madeUpID = fmt.Sprintf("folder-%x", sum[:6]), name, true
	}
	switch {
	case strings.HasPrefix(name, "mpdm-"), !channel.madeUpID && name[0] == 'D':
		channel.visibility = chat.Direct
	case strings.HasPrefix(name, "FC:"): // the comments on a canvas, which has readers of its own
		channel.visibility = chat.Private
	case listsAreWhole && channel.madeUpID:
		if channel.mayBePrivate = false; x.options.Public {
			channel.visibility = chat.Public
		}
	}
	return channel
}

// readListings returns each channel once. An export that was refreshed after a
// channel turned private can list it twice, and the narrower listing wins.
func (x *export) readListings() []listing {
	var all []listing
	position := map[string]int{}
	for _, list := range []struct {
		name       string
		visibility chat.Visibility
	}{{"channels.json", chat.Public}, {"groups.json", chat.Private}, {"mpims.json", chat.Direct}, {"dms.json", chat.Direct}} {
		eachListed(x, list.name, func(channel *listing) error {
			if channel.ID == "" {
				return errors.New("it has no id")
			}
			if channel.visibility = list.visibility; channel.IsPrivate && list.visibility == chat.Public {
				channel.visibility = chat.Private
			}
			if at, listed := position[channel.ID]; !listed {
				position[channel.ID], all = len(all), append(all, *channel)
			} else if all[at].visibility == chat.Public {
				all[at].visibility = channel.visibility
			}
			return nil
		})
	}
	for i, channel := range all {
		if all[i].mayBePrivate = channel.visibility != chat.Public; !all[i].mayBePrivate {
			x.names[channel.ID] = channel.Name
		}
	}
	return all
}

func (x *export) describe(channel listing) chat.Channel {
	hasOutsider := slices.ContainsFunc(channel.Members, func(id string) bool { return x.users[id].isOutsider(x.team) })
	var links chat.Links
	if !channel.madeUpID {
		links = permalinks(x.options.LinkBase, channel.ID)
	}
	return chat.Channel{
		ID:        channelID(channel.ID),
		Workspace: cmp.Or(chat.WorkspaceID(x.team), x.options.Workspace, chat.UnnamedWorkspace),
		Name:      channel.Name,
		Links:     links,
		Audience: chat.Audience{
			Visibility:  channel.visibility,
			MembersOnly: len(channel.Members) > 0 && !hasOutsider && !channel.IsShared && !channel.IsExtShared && !channel.IsOrgShared,
		},
	}
}

// days lists a folder's files that are named for a date, in order.
func (x *export) days(folder string) []string {
	entries, err := fs.ReadDir(x.fsys, folder)
	if err != nil {
		x.emit(nil, err)
	}
	var days []string
	for _, entry := range entries {
		if _, err := time.Parse(time.DateOnly+".json", entry.Name()); err == nil {
			days = append(days, path.Join(folder, entry.Name()))
		}
	}
	return days
}
