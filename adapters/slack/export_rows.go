package slack

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/lorebot/lorebot/internal/base/jsonfile"
)

// maxExportFile is the size, in bytes, of the largest file that is read.
const maxExportFile = 512 << 20

// folderKey matches a channel's name with its folder's, which macOS may have decomposed.
func folderKey(name string) string { return norm.NFC.String(name) }

// eachRow streams the objects of a file that holds a JSON array. A row that cannot
// be read, or that visit refuses, is reported with its place and passed over. Where
// the JSON itself is broken, reading ends, and the rows before stand. Visit must
// not keep the pointer that it is given.
func eachRow[T any](x *export, name string, visit func(row *T) error) {
	f, err := x.fsys.Open(name)
	if err != nil {
		x.emit(nil, err)
		return
	}
	defer f.Close()
	if info, err := f.Stat(); err == nil && info.Size() > maxExportFile {
		x.emit(nil, fmt.Errorf("%s is larger than the limit of %d MiB; export a shorter period", name, maxExportFile>>20))
		return
	}

	decoder, number := jsonfile.NewDecoder(f), 1
	report := func(err error) {
		if err != nil {
			x.emit(nil, fmt.Errorf("%s: row %d, near line %d: %w; mend the file or export again", name, number, decoder.Line(), err))
		}
	}
	if start, err := decoder.Token(); start != json.Delim('[') {
		if start != nil { // slackdump writes an empty list as null
			err = errors.New("not a JSON array")
		}
		report(err)
		return
	}
	var row, empty T
	for ; decoder.More() && !x.stopped; number++ {
		row = empty
		err := decoder.Decode(&row)
		switch wrong, ok := errors.AsType[*jsonfile.TypeError](err); {
		case err != nil && !ok:
			report(err)
			return
		case ok && wrong.Field != "" && !strings.Contains(wrong.Field, "."):
			report(err)
		default: // apps fill the deeper fields as they like, and a row that is no object is visited empty
			report(visit(&row))
		}
	}
	if _, err = decoder.Token(); err == nil {
		err = decoder.End()
	}
	report(err)
}

// eachListed is eachRow for a list that an export may lack.
func eachListed[T any](x *export, name string, visit func(row *T) error) {
	if _, err := fs.Stat(x.fsys, name); !errors.Is(err, fs.ErrNotExist) {
		eachRow(x, name, visit)
	}
}
