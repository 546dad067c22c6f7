package slack

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/slack-go/slack"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/text/secret"
)

const (
	maxRedirects = 5
	// maxCaptions is the most bytes of a clip's captions that are read: about a day of speech.
	maxCaptions = 4 << 20
)

var (
	// fileHosts are the hosts of Slack and of GovSlack that serve private files.
	fileHosts = []string{"files.slack.com", "files-origin.slack.com", "files.slack-gov.com"}
	// fileFolders begin the paths of files and of what Slack derives from them. On the
	// API's host, the token opens more than files.
	fileFolders = []string{"/files-pri/", "/files-tmb/"}

	captionTag = regexp.MustCompile(`<[^<>]*>`)
)

const (
	errFileGone      chat.FileRefusal = "Slack no longer has it, or does not show it to me"
	errFileExternal  chat.FileRefusal = "it is hosted outside Slack"
	errFileNotShared chat.FileRefusal = "it is not shared with this conversation"
	errFileScope     chat.FileRefusal = "the Slack app lacks the scope files:read"
	errFileSignIn    chat.FileRefusal = "Slack does not let me download it"
)

// OpenFile returns the content of one of a message's files: HTML for a canvas, CSV for a
// list, and the transcript for a clip. [chat.ErrNoAccess] means that no retry will help.
// Only ctx limits how long the reading may take.
func (a *Adapter) OpenFile(ctx context.Context, message chat.Message, attached chat.File) (io.ReadCloser, error) {
	if attached.ID == "" || strings.HasPrefix(string(attached.ID), forwardedPrefix) {
		return nil, errFileNotShared
	}
	f, err := a.api.fileInfo(ctx, string(attached.ID))
	switch {
	case refused(err, "missing_scope"):
		return nil, errFileScope
	case refused(err, "file_not_found", "file_deleted", "not_visible", "access_denied", "no_permission", "ekm_access_denied"):
		return nil, errFileGone
	case err != nil:
		return nil, fmt.Errorf("look up Slack file %s: %w", attached.ID, err)
	case f.isGone():
		return nil, errFileGone
	case f.IsExternal || f.Mode == "external":
		return nil, errFileExternal
	case !f.isSharedIn(message.Conversation.Channel.ID): // Lorebot may know it from a private channel
		return nil, errFileNotShared
	}
	switch text, whole := f.inlineText(); {
	case whole:
		return io.NopCloser(strings.NewReader(text)), nil
	case f.isList():
		return a.api.download(ctx, f.ListCSV)
	case f.hasTranscript() || f.isRecording() && attached.MediaType == transcriptType:
		return a.api.transcript(ctx, f)
	}
	return a.api.download(ctx, f.URL)
}

func (c *client) fileInfo(ctx context.Context, id string) (file, error) {
	type info struct {
		slack.SlackResponse
		File file `json:"file"`
	}
	answer, err := call[info](ctx, c, "files.info", url.Values{"file": {id}})
	return answer.File, err
}

// download makes one try. It checks each address, the first and those of redirects,
// before the token goes there.
func (c *client) download(ctx context.Context, address string) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil || !c.servesFiles(request.URL) {
		return nil, errFileExternal
	}
	request.Header.Set("Authorization", "Bearer "+c.token)
	web := http.Client{Transport: c.web.Transport, CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
		// Slack answers a forbidden download with a redirect to its sign-in page.
		if len(earlier) > maxRedirects || !c.servesFiles(next.URL) || next.URL.Query().Has("redir") {
			return errFileSignIn
		}
		next.Header.Set("Authorization", "Bearer "+c.token) // dropped between hosts
		return nil
	}}
	response, err := web.Do(request)
	if err != nil {
		return nil, secret.WithoutURL(err)
	}
	if err = statusError(response); err == nil {
		return response.Body, nil
	}
	_ = response.Body.Close()
	switch response.StatusCode {
	case http.StatusUnauthorized, http.StatusForbidden:
		return nil, errFileSignIn
	case http.StatusNotFound, http.StatusGone:
		return nil, errFileGone
	}
	return nil, fmt.Errorf("download a Slack file: %w", err)
}

// servesFiles reports whether an address is that of a file at Slack, or at the configured API.
func (c *client) servesFiles(address *url.URL) bool {
	api, err := url.Parse(c.url)
	atAPI := err == nil && address.Scheme == api.Scheme && strings.EqualFold(address.Host, api.Host)
	atSlack := address.Scheme == "https" && slices.Contains(fileHosts, strings.ToLower(address.Host))
	return (atAPI || atSlack) && address.User == nil &&
		slices.ContainsFunc(fileFolders, func(folder string) bool { return strings.HasPrefix(path.Clean(address.Path), folder) })
}

// transcript returns the words of a clip's captions, one cue to a line.
func (c *client) transcript(ctx context.Context, f file) (io.ReadCloser, error) {
	switch {
	case f.Transcription.Status == "processing":
		return nil, errors.New("the clip is still being transcribed")
	case f.Captions == "":
		return nil, chat.FileRefusal("Slack has no transcript of it")
	}
	captions, err := c.download(ctx, f.Captions)
	if err != nil {
		return nil, err
	}
	defer captions.Close()
	var words strings.Builder
	lines := bufio.NewScanner(io.LimitReader(captions, maxCaptions))
	// In WebVTT, a cue's text runs from its line of times to the next empty line.
	for inCue := false; lines.Scan(); {
		if line := lines.Text(); line == "" || strings.Contains(line, "-->") {
			inCue = line != ""
		} else if inCue {
			words.WriteString(unescaper.Replace(captionTag.ReplaceAllString(strings.TrimPrefix(line, "- "), "")) + "\n")
		}
	}
	if err := lines.Err(); err != nil {
		return nil, fmt.Errorf("read a clip's captions: %w", err)
	}
	return io.NopCloser(strings.NewReader(words.String())), nil
}
