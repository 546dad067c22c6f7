package slack

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"

	"golang.org/x/text/unicode/norm"
)

// maxExportFile is the size, in bytes, of the largest file that is read.
const maxExportFile = 512 << 20

// exportRoot finds the folder with channels.json: the top, or one that zipping
// the export again has added.
func exportRoot(fsys fs.FS) (root fs.FS, found bool) {
	candidates := []string{"."}
	entries, _ := fs.ReadDir(fsys, ".") // what cannot be listed holds no export
	for _, entry := range entries {
		if entry.IsDir() && entry.Name() != "__MACOSX" {
			candidates = append(candidates, entry.Name())
		}
	}
	for _, dir := range candidates {
		if _, err := fs.Stat(fsys, path.Join(dir, "channels.json")); err == nil {
			root, err := fs.Sub(fsys, dir)
			return root, err == nil
		}
	}
	return nil, false
}

// folderKey matches a channel's name with its folder's, which macOS may have decomposed.
func folderKey(name string) string { return norm.NFC.String(name) }

func readRows[T any](fsys fs.FS, name string) (rows []T, err error) {
	err = eachRow(fsys, name, func(_ int, row *T) { rows = append(rows, *row) })
	return rows, err
}

// eachRow streams the objects of a file that holds a JSON array, counting from
// one. The rows before a fault are kept.
func eachRow[T any](fsys fs.FS, name string, visit func(number int, row *T)) error {
	f, err := fsys.Open(name)
	if err != nil {
		return err
	}
	defer f.Close()
	if info, err := f.Stat(); err == nil && info.Size() > maxExportFile {
		return fmt.Errorf("%s is larger than the limit of %d MB; export a shorter period", name, maxExportFile>>20)
	}

	decoder := json.NewDecoder(asText(f))
	broken := func(row int, err error) error {
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			err = errors.New("the file is cut short")
		}
		return fmt.Errorf("%s: row %d, after byte %d: %w; mend the file or export again", name, row, decoder.InputOffset(), err)
	}
	switch start, err := decoder.Token(); {
	case err != nil:
		return broken(1, err)
	case start == nil: // slackdump writes an empty list as null
		return nil
	case start != json.Delim('['):
		return broken(1, errors.New("not a JSON array"))
	}
	number := 1
	for ; decoder.More(); number++ {
		var row T
		if err := decoder.Decode(&row); err != nil {
			// A row that is no object is visited empty.
			if _, ok := errors.AsType[*json.UnmarshalTypeError](err); !ok {
				return broken(number, err)
			}
		}
		visit(number, &row)
	}
	if _, err := decoder.Token(); err != nil {
		return broken(number, err)
	}
	return nil
}
