package slack

import (
	"context"
	"io"
	"io/fs"
	"path"
	"strings"
	"sync"

	"github.com/lorebot/lorebot/chat"
)

// uploadsFolder holds a folder for each file that slackdump saved, named by the file's id.
const uploadsFolder = "__uploads"

// ExportFiles opens the attachments that slackdump saved in an export. Slack's own
// exports hold none. It is safe for concurrent use.
type ExportFiles struct {
	fsys  fs.FS
	paths func() map[chat.FileID]string
}

// NewExportFiles returns the files of the export whose top folder is fsys.
func NewExportFiles(fsys fs.FS) *ExportFiles {
	return &ExportFiles{fsys: fsys, paths: sync.OnceValue(func() map[chat.FileID]string { return listSaved(fsys) })}
}

// OpenFile returns a saved file's content, or [chat.ErrNoAccess] if the export does not hold it.
func (e *ExportFiles) OpenFile(_ context.Context, _ chat.Message, file chat.File) (io.ReadCloser, error) {
	name := e.path(file.ID)
	if name == "" {
		return nil, chat.FileRefusal("the export does not hold it")
	}
	return e.fsys.Open(name)
}

func (e *ExportFiles) path(id chat.FileID) string { return e.paths()[id] }

// listSaved finds __uploads/ID/NAME and CHANNEL/attachments/ID-NAME. Paths come from
// listing real folders, never from a message or a symbolic link, so none leaves the export.
func listSaved(fsys fs.FS) map[chat.FileID]string {
	paths := map[chat.FileID]string{}
	_ = fs.WalkDir(fsys, ".", func(name string, entry fs.DirEntry, err error) error {
		parts := strings.Split(name, "/")
		switch {
		case err == nil && len(parts) < 3:
		case err != nil || entry.IsDir(): // a folder that cannot be listed holds nothing to open
			return fs.SkipDir
		case !entry.Type().IsRegular() || strings.HasPrefix(path.Base(name), "._") || path.Base(name) == ".DS_Store":
		case parts[0] == uploadsFolder:
			paths[chat.FileID(parts[1])] = name
		case parts[1] == "attachments":
			id, _, _ := strings.Cut(parts[2], "-")
			paths[chat.FileID(id)] = name
		}
		return nil
	})
	delete(paths, "")
	return paths
}
