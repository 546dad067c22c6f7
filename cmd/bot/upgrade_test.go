package main

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

// released copies in the files of the last release: see upgrade.txtar.
func releasedCommand(ts *testscript.TestScript, _ bool, _ []string) {
	ts.Check(os.CopyFS(ts.MkAbs("."), os.DirFS("testdata/release/files")))
	ts.Check(os.WriteFile(ts.MkAbs("lorebot.db"), gunzip(ts, "lorebot.db.gz"), 0o600))
}

// keeps FILE checks that the last standard output has every value of a gzipped JSON file, in
// the same place. Its objects may have more fields.
func keepsCommand(ts *testscript.TestScript, _ bool, args []string) {
	var before, after any
	ts.Check(json.Unmarshal(gunzip(ts, args[0]), &before))
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &after))
	wantKept(ts, args[0], before, after)
}

func wantKept(ts *testscript.TestScript, place string, before, after any) {
	switch before := before.(type) {
	case map[string]any:
		fields, _ := after.(map[string]any)
		for name, value := range before {
			wantKept(ts, place+" "+name, value, fields[name])
		}
	case []any:
		elements, _ := after.([]any)
		if len(elements) != len(before) {
			ts.Fatalf("%s had %d elements, and now has %d", place, len(before), len(elements))
		}
		for i, element := range before {
			wantKept(ts, fmt.Sprintf("%s[%d]", place, i), element, elements[i])
		}
	default:
		if before != after {
			ts.Fatalf("%s was %v, and is now %v", place, before, after)
		}
	}
}

func gunzip(ts *testscript.TestScript, name string) []byte {
	reader, err := gzip.NewReader(strings.NewReader(ts.ReadFile(name)))
	ts.Check(err)
	data, err := io.ReadAll(reader)
	ts.Check(err)
	return data
}
