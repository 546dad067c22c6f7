package main

import (
	"go/build"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/lorebot/lorebot/"

// layers lists the packages from the bottom up. Each may import only those of lower layers.
var layers = []string{
	// Leaves.
	"chat checkup prompts internal/base/bridge internal/base/jsonfile internal/base/profile internal/base/socket",
	"internal/text/lazyregexp internal/text/markdown internal/text/secret internal/text/terms internal/text/tokens",
	"internal/base/audience internal/base/channelname internal/base/config internal/text/prose internal/text/quoting internal/text/when",

	// The store and the platforms.
	"storage/internal/fault",
	"storage/internal/boltpage",
	"storage/internal/kv",
	"storage/internal/index",
	"storage/internal/catalog",
	"storage adapters/discord adapters/slack adapters/terminal",

	// Memory.
	"memory/internal/invalid memory/internal/messages memory/internal/sliceutil memory/internal/teamtime memory/internal/termset",
	"memory/internal/modelcall memory/internal/roster memory/internal/scope memory/internal/strategy memory/internal/transcript",
	"memory/internal/ledger memory/internal/unanswered",
	"memory/internal/builtin memory/internal/evidence memory/internal/recall",
	"memory/internal/lookup",
	"memory/internal/answer memory/internal/extract memory/internal/manual memory/internal/watch",
	"memory/internal/compact memory/internal/smallmodel",
	"memory",

	// Features.
	"internal/feature/document",
	"internal/feature/attachment",
	"internal/feature/demo internal/feature/importer internal/feature/trial internal/feature/view internal/llm",
	"internal/feature/decisionlog internal/feature/eval internal/feature/news internal/feature/retention openaicompat",
	"internal/agent/channelinfo internal/agent/worker",
	"internal/agent/access internal/agent/channelqueue internal/agent/compactor internal/agent/followup internal/agent/schedule",
	"internal/agent/periodic internal/agent/person",
	"internal/agent/brief internal/agent/confirm internal/agent/digest internal/agent/files internal/agent/history internal/agent/reminder internal/agent/token internal/agent/watch",
	"internal/agent/command",
	"internal/agent",
	"internal/feature/monitor",

	// Wiring.
	"internal/service",
	"internal/feature/mcpserver",
	"cmd/bot cmd/release",
}

// confined lists the only packages that may import those with a prefix.
var confined = map[string]string{
	"go.etcd.io/bbolt":                    "storage/internal/kv",
	"github.com/slack-go/slack":           "adapters/slack",
	"github.com/bwmarrin/discordgo":       "adapters/discord",
	"github.com/sashabaranov/go-openai":   "internal/llm",
	module + "memory/internal/smallmodel": "memory", // so that it can be left out in one place
	module + "adapters/":                  "cmd/bot internal/feature/importer internal/service",
}

func TestImportsKeepToTheArchitecture(t *testing.T) {
	layerOf := func(name string) int {
		return slices.IndexFunc(layers, func(layer string) bool { return slices.Contains(strings.Fields(layer), name) })
	}
	for name, imports := range productPackages(t) {
		if layerOf(name) < 0 {
			t.Errorf("%s is in no layer", name)
		}
		for _, imported := range imports {
			if ours, ok := strings.CutPrefix(imported, module); ok && (layerOf(ours) < 0 || layerOf(ours) >= layerOf(name)) {
				t.Errorf("%s imports %s, which is not below it", name, ours)
			}
			for prefix, importers := range confined {
				if strings.HasPrefix(imported, prefix) && !slices.Contains(strings.Fields(importers), name) {
					t.Errorf("%s imports %s, which is for %s alone", name, imported, importers)
				}
			}
		}
	}
}

func TestTheDockerBuildGetsEveryPackage(t *testing.T) {
	ignore, err := os.ReadFile("../../.dockerignore")
	if err != nil {
		t.Fatal(err)
	}
	for name := range productPackages(t) {
		if folder, _, _ := strings.Cut(name, "/"); !slices.Contains(strings.Fields(string(ignore)), "!"+folder) {
			t.Errorf(".dockerignore leaves out %s", name)
		}
	}
}

// productPackages returns the imports of each package that is not only for tests.
func productPackages(t *testing.T) map[string][]string {
	t.Helper()
	const root = "../.."
	forTests := []string{".git", "bench", "internal/test", "memory/internal/memtest"}
	packages := map[string][]string{}
	err := filepath.WalkDir(root, func(dir string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		name := strings.TrimPrefix(filepath.ToSlash(dir), root+"/")
		if slices.Contains(forTests, name) {
			return fs.SkipDir
		}
		if found, _ := build.ImportDir(dir, 0); len(found.GoFiles) > 0 {
			packages[name] = found.Imports
		}
		return nil
	})
	if err != nil || len(packages) < len(layers) {
		t.Fatalf("found %d packages: %v", len(packages), err)
	}
	return packages
}
