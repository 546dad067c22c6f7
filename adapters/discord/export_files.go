package discord

import (
	"io"
	"io/fs"
	"path"
	"strings"
	"sync"

	"github.com/lorebot/lorebot/chat"
)

// mediaSuffix ends the name of the folder in which the exporter saves files.
const mediaSuffix = "_Files"

const errNotSaved chat.FileRefusal = "the export holds no copy of the file"

// savedFiles finds the files that the exporter saved, when it was given --media.
//
// An export is not trusted to name them. Its JSON may lie among someone's own files,
// so only a media folder beside it is read, and no link is followed.
type savedFiles struct {
	folder fs.FS // may be nil
	mu     sync.Mutex
	paths  map[chat.FileID]string
}

// note remembers where files are. In an export, a file's URL is its path if it was saved.
func (s *savedFiles) note(files []attachment) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, file := range files {
		name := strings.ReplaceAll(file.URL, `\`, "/") // if it was exported on Windows
		top, _, _ := strings.Cut(name, "/")
		if s.folder == nil || !fs.ValidPath(name) || !strings.HasSuffix(top, mediaSuffix) {
			continue
		}
		if s.paths == nil {
			s.paths = map[chat.FileID]string{}
		}
		s.paths[chat.FileID(file.ID)] = name
	}
}

func (s *savedFiles) open(id chat.FileID) (io.ReadCloser, error) {
	s.mu.Lock()
	name, ok := s.paths[id]
	s.mu.Unlock()
	if !ok {
		return nil, errNotSaved
	}
	for step := name; step != "."; step = path.Dir(step) {
		info, err := fs.Lstat(s.folder, step)
		if err != nil || step == name && !info.Mode().IsRegular() || step != name && info.Mode().Type() != fs.ModeDir {
			return nil, errNotSaved
		}
	}
	return s.folder.Open(name)
}
