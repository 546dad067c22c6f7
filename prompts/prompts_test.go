package prompts_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lorebot/lorebot/prompts"
)

func folderWith(t *testing.T, name, content string) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestAFileOverridesOnlyItsOwnPrompt(t *testing.T) {
	for saved, content := range map[string]string{
		"plainly":    "Be brief.\n{{.Instructions}}\n",
		"on Windows": "\uFEFFBe brief.\r\n{{.Instructions}}\r\n",
	} {
		set, err := prompts.Load(folderWith(t, "answer.tmpl", content))
		if err != nil {
			t.Fatal(err)
		}
		data := prompts.Data{Instructions: "Use metric units.", Words: 77}
		if got, err := set.Render(prompts.Answer, data); err != nil || got != "Be brief.\nUse metric units." {
			t.Errorf("saved %s, the answer prompt is %q (%v)", saved, got, err)
		}
		if got, err := set.Render(prompts.Summarise, data); err != nil || !strings.Contains(got, "77 words") {
			t.Errorf("the summary prompt is %q (%v)", got, err)
		}
	}
}

func TestABadOverrideIsNamed(t *testing.T) {
	for _, test := range []struct{ dir, want string }{
		{folderWith(t, "anwser.tmpl", "x"), "anwser.tmpl overrides nothing; name it one of answer.tmpl"},
		{folderWith(t, "answer.tmpl", " \n"), "answer.tmpl is empty"},
		{folderWith(t, "watch.tmpl", "{{/* to do */}}\n"), "watch.tmpl is empty"},
		{folderWith(t, "answer.tmpl", "{{.Instructions"), "answer.tmpl:1"},
		{folderWith(t, "answer.tmpl", "{{.Messages}}"), "Messages"},
		{filepath.Join(t.TempDir(), "missing"), "missing"},
	} {
		if _, err := prompts.Load(test.dir); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("got %v, want an error with %q", err, test.want)
		}
	}
}
