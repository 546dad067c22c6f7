package discord

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/bwmarrin/discordgo"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/text/secret"
)

const (
	mostRedirects = 5
	// downloadTimeouts is how many times as long as another request a download may take.
	downloadTimeouts = 6
)

const (
	errFileGone      chat.FileRefusal = "the file is no longer on Discord"
	errFileElsewhere chat.FileRefusal = "the file is not on one of Discord's own hosts"
)

// files returns what was uploaded with a message, or with one that it forwards.
// A file that a component shows may be listed there alone.
func (b body) files() []attachment {
	files := slices.Clone(b.Attachments)
	for _, c := range flatten(b.Components) {
		shown := cmp.Or(c.File, c.Media)
		if shown.AttachmentID == "" || slices.ContainsFunc(files, func(a attachment) bool { return a.ID == shown.AttachmentID }) {
			continue
		}
		if address, err := url.Parse(shown.URL); err == nil && c.Name == "" {
			c.Name = path.Base(address.Path)
		}
		files = append(files, attachment{ID: shown.AttachmentID, Filename: c.Name, URL: shown.URL, Size: c.Size, ContentType: shown.ContentType})
	}
	for _, f := range b.Forwards {
		files = append(files, f.Message.files()...)
	}
	return files
}

func (a attachment) describe() chat.File {
	mediaType, _, _ := strings.Cut(a.ContentType, ";")
	file := chat.File{ID: chat.FileID(a.ID), Name: a.Filename, MediaType: mediaType, Size: a.Size}
	if extension := path.Ext(a.Filename); a.Title != "" {
		file.Name = strings.TrimSuffix(a.Title, extension) + extension
	}
	return file
}

// OpenFile returns the content of one of a message's files, which the caller closes.
// A file's address expires, so the message is fetched again for a new one. The error
// is [chat.ErrNoAccess] if the file is gone, out of the bot's reach or hosted elsewhere.
func (a *Adapter) OpenFile(ctx context.Context, said chat.Message, file chat.File) (io.ReadCloser, error) {
	address, err := a.view().addressOf(ctx, said, file.ID)
	if err != nil {
		return nil, err
	}
	return a.download(ctx, address)
}

func (v view) addressOf(ctx context.Context, said chat.Message, id chat.FileID) (string, error) {
	ch, err := v.channel(ctx, targetOf(said.Conversation))
	if err != nil {
		return "", err
	}
	if ch.Type.isForum() { // Its own messages each open a post, and live inside it.
		ch.ID = string(said.ID)
	}
	m, err := v.adapter.fetchMessage(ctx, ch.ID, string(said.ID))
	switch {
	case hasCode(err, discordgo.ErrCodeUnknownMessage):
		return "", errFileGone
	case err != nil:
		return "", err
	}
	for _, file := range m.files() {
		if file.ID == string(id) {
			return file.URL, nil
		}
	}
	if m.lacksContent() { // The file may only be withheld.
		err = v.adapter.checkContentIntent(ctx)
	}
	return "", cmp.Or[error](err, errFileGone)
}

// download needs no token, since the address is signed. That is why its errors leave the address out.
func (a *Adapter) download(ctx context.Context, address string) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil || !a.isFileHost(request.URL) {
		return nil, errFileElsewhere
	}
	client := http.Client{Timeout: downloadTimeouts * a.options.Timeout, CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
		switch {
		case !a.isFileHost(next.URL):
			return errFileElsewhere
		case len(earlier) > mostRedirects:
			return errors.New("too many redirects")
		}
		return nil
	}}
	response, err := client.Do(request)
	if err != nil {
		return nil, fmt.Errorf("download a file: %w", secret.WithoutURL(err))
	}
	if response.StatusCode == http.StatusOK {
		return response.Body, nil
	}
	response.Body.Close()
	if slices.Contains([]int{http.StatusForbidden, http.StatusNotFound, http.StatusGone}, response.StatusCode) {
		return nil, errFileGone
	}
	return nil, fmt.Errorf("download a file: HTTP %d", response.StatusCode)
}

// isFileHost reports whether an address is on one of Discord's file hosts, or the API's.
func (a *Adapter) isFileHost(address *url.URL) bool {
	origin := address.Scheme + "://" + address.Host
	return origin == "https://cdn.discordapp.com" || origin == "https://media.discordapp.net" || strings.HasPrefix(a.options.APIURL+"/", origin+"/")
}
