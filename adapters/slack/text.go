package slack

import (
	"cmp"
	"encoding/json"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxFileText is the size, in bytes, of the largest file whose text is read.
const maxFileText = 16 << 10

type attachment struct {
	Pretext  string `json:"pretext"`
	Author   string `json:"author_name"`
	Title    string `json:"title"`
	Text     string `json:"text"`
	Footer   string `json:"footer"`
	Fallback string `json:"fallback"`
	Fields   []struct {
		Title string `json:"title"`
		Value string `json:"value"`
	} `json:"fields"`
	Blocks json.RawMessage `json:"blocks"`
	Files  []file          `json:"files"`

	IsShare     bool   `json:"is_share"`
	IsMsgUnfurl bool   `json:"is_msg_unfurl"`
	IsAppUnfurl bool   `json:"is_app_unfurl"`
	FromURL     string `json:"from_url"`
	OriginalURL string `json:"original_url"`
}

func (a *attachment) isPreview() bool {
	return !a.IsShare && (a.IsMsgUnfurl || a.IsAppUnfurl || a.FromURL != "" || a.OriginalURL != "")
}

type file struct {
	ID       string `json:"id"`
	Name     string `json:"name"`
	Title    string `json:"title"`
	Mode     string `json:"mode"`
	Mimetype string `json:"mimetype"`
	Size     int    `json:"size"`
	URL      string `json:"url_private"`
}

func (f file) isSmallText() bool {
	isText := strings.HasPrefix(f.Mimetype, "text/") || f.Mimetype == "application/json"
	return isText && f.Mode != "external" && f.Size <= maxFileText
}

// text returns what people saw of a message.
func (r reader) text(m *message) string {
	body := m.Text
	// Where an app sends blocks, its text is only for notifications. A person's
	// blocks repeat the text.
	if body == "" || m.BotID != "" || m.User == "" {
		body = cmp.Or(blocksMarkup(m.Blocks), body)
	}
	if r.self.wrote(m) {
		body = strings.ReplaceAll(body, guard, "")
	}
	parts := []string{r.plain(body)}
	r.addressed = false // a forwarded mention addresses nobody
	for i := range m.Attachments {
		if a := &m.Attachments[i]; !a.isPreview() {
			parts = append(parts, r.attachment(a))
		}
	}
	files := m.Files
	if len(files) == 0 && m.File != nil {
		files = []file{*m.File}
	}
	return joinLines(append(parts, r.files(files))...)
}

func (r reader) attachment(a *attachment) string {
	parts := []string{a.Pretext, a.Title, a.Text}
	for _, field := range a.Fields {
		parts = append(parts, strings.TrimPrefix(field.Title+": "+field.Value, ": "))
	}
	markup := cmp.Or(joinLines(append(parts, blocksMarkup(a.Blocks))...), a.Fallback)
	if a.IsShare {
		// Lorebot may be able to open a file that the readers of the forward cannot.
		files := reader{source: noSource{}}.files(a.Files)
		return joinLines("[forwarded from "+cmp.Or(a.Author, "someone")+"]", r.plain(markup), files)
	}
	return r.plain(joinLines(a.Author, markup, a.Footer))
}

func (r reader) files(files []file) string {
	var parts []string
	for _, f := range files {
		if f.Mode == "tombstone" || f.Mode == "hidden_by_limit" {
			continue
		}
		parts = append(parts, "[file: "+cmp.Or(f.Name, f.Title, "unnamed")+"]")
		if f.isSmallText() {
			parts = append(parts, r.fileText(f))
		}
	}
	return joinLines(parts...)
}

func joinLines(parts ...string) string {
	for i := range parts {
		parts[i] = strings.TrimSpace(parts[i])
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n")
}

// readFileText returns a small file's text, or "" if it cannot be read whole.
func readFileText(r io.Reader) string {
	decoded := transform.NewReader(r, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
	text, err := io.ReadAll(io.LimitReader(decoded, 2*maxFileText+1))
	if err != nil || len(text) > 2*maxFileText {
		return ""
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}
