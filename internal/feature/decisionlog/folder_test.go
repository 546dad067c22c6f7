package decisionlog

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lorebot/lorebot/memory"
	"github.com/lorebot/lorebot/storage"
)

const d2, d7, d8, d12 = "0002-decision.md", "0007-decision.md", "0008-decision.md", "0012-decision.md"

type folder struct {
	t   *testing.T
	dir string
}

func (f folder) export(entries []memory.Entry, want Changes) {
	f.t.Helper()
	got, err := logOf(entries).WriteRecords(f.dir)
	must(f.t, err)
	if diff := cmp.Diff(want, got); diff != "" {
		f.t.Error(diff)
	}
}

func (f folder) write(name, content string) {
	f.t.Helper()
	must(f.t, os.WriteFile(filepath.Join(f.dir, name), []byte(content), 0o600))
}

func (f folder) files() map[string]string {
	f.t.Helper()
	list, err := os.ReadDir(f.dir)
	must(f.t, err)
	files := map[string]string{}
	for _, file := range list {
		data, err := os.ReadFile(filepath.Join(f.dir, file.Name()))
		must(f.t, err)
		files[file.Name()] = string(data)
	}
	return files
}

func TestRecordsKeepTheirNamesWhateverHappensAroundThem(t *testing.T) {
	f, entries := folder{t, filepath.Join(t.TempDir(), "docs", "adr")}, team()
	f.export(entries, Changes{Written: []string{d2, d7, d8, d12, indexName}})
	f.export(entries, Changes{Unchanged: []string{d2, d7, d8, d12, indexName}})

	entries[2].Text = "../Buttons are blue"
	f.export(entries, Changes{Written: []string{d8, indexName}, Unchanged: []string{d2, d7, d12}})

	imported := memory.Entry{ID: "D12345", Kind: storage.Decision, Section: "DECISIONS", Status: memory.Standing, Text: "Start", Source: said("Ana", "ops", 1)}
	entries = append(slices.Delete(entries, 2, 3), imported)
	f.export(entries, Changes{Written: []string{"12345-decision.md", indexName}, Unchanged: []string{d2, d7, d12}, Removed: []string{d8}})
	for name, content := range f.files() {
		if strings.Contains(content, "Buttons") {
			t.Errorf("%s still has the deleted decision", name)
		}
	}
}

func TestRecordsAreKnownAgainAfterACheckoutOnWindows(t *testing.T) {
	f := folder{t, t.TempDir()}
	f.export(team(), Changes{Written: []string{d2, d7, d8, d12, indexName}})
	for name, content := range f.files() {
		f.write(name, "\ufeff"+strings.ReplaceAll(content, "\n", "\r\n"))
	}
	f.export(team(), Changes{Unchanged: []string{d2, d7, d8, d12, indexName}})

	const draft = ".lorebot-KILLED.tmp"
	f.write(draft, "half a rec")
	f.export(nil, Changes{Written: []string{indexName}, Removed: []string{draft, d2, d7, d8, d12}})
}

func TestOtherFilesAreNeverTouched(t *testing.T) {
	first := folder{t, t.TempDir()}
	first.export(team(), Changes{Written: []string{d2, d7, d8, d12, indexName}})
	ours := first.files()

	f := folder{t, t.TempDir()}
	f.write("readme.md", "Our own index.")
	f.write("0001-record-decisions.md", "Our own record.")
	f.write("0099-decision.md", ours[d2])                   // a copy to start from
	f.write(d7, strings.ReplaceAll(ours[d7], mark(d7), "")) // taken over
	if err := os.Symlink(filepath.Join(first.dir, d8), filepath.Join(f.dir, d8)); err != nil {
		t.Skip(err)
	}
	before := f.files()

	f.export(team(), Changes{Written: []string{d2, d12}, Foreign: []string{d7, d8, indexName}})
	f.export(nil, Changes{Removed: []string{d2, d12}, Foreign: []string{indexName}})
	if diff := cmp.Diff(before, f.files()); diff != "" {
		t.Error(diff)
	}
}
