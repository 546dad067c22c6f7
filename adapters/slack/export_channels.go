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
	"golang.org/x/text/unicode/norm"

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
		for _, form := range append(garbledForms(name), name) {
			if folder := unclaimed[folderKey(form)]; folder != "" {
				channel.days = append(channel.days, x.days(folder)...)
				delete(unclaimed, folderKey(form))
			}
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
	privacyIsKnown := listsAreWhole && !slices.ContainsFunc(channels, listing.mayHaveLostItsFolder)
	for _, name := range slices.Sorted(maps.Keys(unclaimed)) {
		if days := x.days(unclaimed[name]); len(days) > 0 {
			channel := x.unlisted(origin, name, privacyIsKnown)
			channel.days = days
			channels = append(channels, channel)
		}
	}
	return channels
}

// garbledForms returns a name as tools unpack it that take a zip's UTF-8 for an older encoding.
func garbledForms(name string) (forms []string) {
	for _, encoding := range []*charmap.Charmap{charmap.CodePage437, charmap.CodePage850, charmap.Windows1252, charmap.Macintosh} {
		for _, form := range []norm.Form{norm.NFC, norm.NFD} {
			garbled, _ := encoding.NewDecoder().String(form.String(name)) // A Charmap decodes any byte.
			forms = append(forms, garbled)
		}
	}
	return forms
}

// mayHaveLostItsFolder reports whether a private channel's folder may lie under a name
// that was garbled in some other way.
func (l listing) mayHaveLostItsFolder() bool {
	return l.mayBePrivate && len(l.days) == 0 && strings.ContainsFunc(l.Name, func(r rune) bool { return r >= utf8.RuneSelf })
}

// unlisted returns the channel for a folder that no list names. Its id is the same in each import.
// The folder counts as private if it is a DM's or a canvas's, is named by an id, or might
// be a private channel's, as when a list cannot be read. Otherwise its audience is unknown.
func (x *export) unlisted(origin, name string, privacyIsKnown bool) listing {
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
	case privacyIsKnown && channel.madeUpID:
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
