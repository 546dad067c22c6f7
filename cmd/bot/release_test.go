package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"reflect"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/lorebot/lorebot/internal/base/config"
	"github.com/lorebot/lorebot/internal/feature/eval"
	"github.com/lorebot/lorebot/internal/service"
	"github.com/lorebot/lorebot/memory"
)

var updateRelease = flag.Bool("release", false, "record today's names as the released ones")

// TestEveryReleasedNameRemains guards what scripts, configurations, dashboards and
// agents depend on. Adding a name is free. .ci/api does the same for the Go API.
func TestEveryReleasedNameRemains(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the script stops the server with SIGTERM")
	}
	const list = "testdata/release/names.list"
	offered := nameSet{}
	offered.addCommand(new(app).root())
	offered.addSettings(t)
	offered.addResultTypes()
	if !t.Run("program", offered.addFromProgram) {
		return
	}
	if *updateRelease {
		if err := os.WriteFile(list, []byte(strings.Join(slices.Sorted(maps.Keys(offered)), "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	released, err := os.ReadFile(list)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(released)) {
		if name := strings.TrimSpace(line); !offered[name] {
			t.Errorf("the last release had %q, which is gone or has changed", name)
		}
	}
}

// nameSet holds lines such as "flag bot search --limit int".
type nameSet map[string]bool

func (s nameSet) add(format string, args ...any) { s[fmt.Sprintf(format, args...)] = true }

// addCommand adds a command and those below it, each with every flag that it accepts.
func (s nameSet) addCommand(command *cobra.Command) {
	command.InitDefaultHelpFlag()
	command.InitDefaultVersionFlag()
	path := command.CommandPath()
	s.add("command %s", path)
	for _, alias := range command.Aliases {
		s.add("command %s %s", command.Parent().CommandPath(), alias)
	}
	command.Flags().VisitAll(func(f *pflag.Flag) {
		s.add("flag %s --%s %s", path, f.Name, f.Value.Type())
		if f.Shorthand != "" {
			s.add("flag %s -%s for --%s", path, f.Shorthand, f.Name)
		}
	})
	for _, sub := range command.Commands() {
		s.addCommand(sub)
	}
}

// addSettings adds the keys in the manual, which package config keeps equal to its
// own, and those of their environment variables that the loader accepts.
func (s nameSet) addSettings(t *testing.T) {
	t.Helper()
	manual, err := os.ReadFile("../../docs/configuration.md")
	if err != nil {
		t.Fatal(err)
	}
	var keys []string
	for _, row := range regexp.MustCompile("(?m)^\\| `(.+?)` \\|").FindAllStringSubmatch(string(manual), -1) {
		keys = append(keys, strings.Split(row[1], "`, `")...)
	}
	for _, key := range keys {
		s.add("setting %s", key)
		variable := "LOREBOT_" + strings.ToUpper(strings.ReplaceAll(key, ".", "_"))
		for _, name := range []string{variable, variable + "_FILE"} {
			// An empty variable is an error only if its name is unknown.
			if _, err := config.Load(os.DevNull, []string{name + "="}); err == nil {
				s.add("variable %s", name)
			}
		}
	}
}

// addResultTypes adds the fields of results, including those that are left out when empty.
func (s nameSet) addResultTypes() {
	for name, result := range map[string]reflect.Type{
		"eval":               reflect.TypeFor[eval.Report](),
		"status":             reflect.TypeFor[service.State](),
		"memory.Answer":      reflect.TypeFor[memory.Answer](),
		"memory.Counters":    reflect.TypeFor[memory.Counters](),
		"memory.Explanation": reflect.TypeFor[memory.Explanation](),
		"memory.Listing":     reflect.TypeFor[memory.Listing](),
		"memory.Overview":    reflect.TypeFor[memory.Overview](),
		"memory.Prompt":      reflect.TypeFor[memory.Prompt](),
		"memory.Report":      reflect.TypeFor[memory.Report](),
		"memory.Results":     reflect.TypeFor[memory.Results](),
		"memory.Stats":       reflect.TypeFor[memory.Stats](),
	} {
		sample := reflect.New(result)
		populate(sample.Elem())
		data, _ := json.Marshal(sample.Interface()) // after a failure, the type's names are reported as gone
		_ = s.addJSON(name, data)
	}
}

// populate makes a value and all its parts non-empty, so that JSON omits none.
func populate(v reflect.Value) {
	switch {
	case !v.CanSet():
	case v.Type() == reflect.TypeFor[time.Time]():
		v.Set(reflect.ValueOf(time.Unix(1, 0)))
	case v.Kind() == reflect.Struct:
		for _, field := range v.Fields() {
			populate(field)
		}
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		populate(v.Elem())
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		populate(v.Index(0))
	case v.Kind() == reflect.Map:
		key, element := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		populate(key)
		populate(element)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(key, element)
	case v.Kind() == reflect.String:
		v.SetString("*")
	case v.Kind() == reflect.Bool:
		v.SetBool(true)
	case v.CanInt() || v.CanUint() || v.CanFloat():
		v.Set(reflect.ValueOf(1).Convert(v.Type()))
	}
}

// addJSON adds the path and type of each value in a document.
func (s nameSet) addJSON(name string, data []byte) error {
	var walk func(path string, value any)
	walk = func(path string, value any) {
		switch value := value.(type) {
		case map[string]any:
			for key, member := range value {
				walk(path+"."+key, member)
			}
		case []any:
			for _, element := range value {
				walk(path+"[]", element)
			}
		case float64:
			s.add("json %s number", path)
		case string, bool:
			s.add("json %s %T", path, value)
		}
	}
	var document any
	err := json.Unmarshal(data, &document)
	walk(name+" ", document)
	return err
}

// addFromProgram adds the names that only the running program shows.
func (s nameSet) addFromProgram(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Files:               []string{"testdata/release/names.txtar"},
		Setup:               setUpWorld,
		RequireExplicitExec: true,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"get":       getCommand,
			"hangup":    hangupCommand,
			"mcp":       mcpCommand,
			"sample":    sampleCommand,
			"say":       sayCommand,
			"terminate": terminateCommand,

			"note-json": func(ts *testscript.TestScript, _ bool, args []string) {
				ts.Check(s.addJSON(args[0], []byte(ts.ReadFile("stdout"))))
			},
			"note-metrics": func(ts *testscript.TestScript, _ bool, _ []string) { s.addMetrics(ts) },
			"note-route": func(ts *testscript.TestScript, _ bool, args []string) {
				getCommand(ts, false, []string{args[0], `\A200 `})
				s.add("route GET %s", args[0])
			},
			"note-tools": func(ts *testscript.TestScript, _ bool, _ []string) { s.addTools(ts) },
		},
	})
}

// schema is the part of a JSON Schema that names things.
type schema struct {
	Properties map[string]schema
	Items      *schema
}

func (s nameSet) addSchema(path string, of schema) {
	for name, property := range of.Properties {
		s.add("mcp %s.%s", path, name)
		s.addSchema(path+"."+name, property)
	}
	if of.Items != nil {
		s.addSchema(path+"[]", *of.Items)
	}
}

// addTools adds each MCP tool, its arguments and the fields of its result.
func (s nameSet) addTools(ts *testscript.TestScript) {
	for tool, err := range worldOf(ts).mcp.Tools(context.Background(), nil) {
		ts.Check(err)
		data, err := json.Marshal(tool)
		ts.Check(err)
		var schemas struct{ InputSchema, OutputSchema schema }
		ts.Check(json.Unmarshal(data, &schemas))
		s.add("mcp %s", tool.Name)
		s.addSchema(tool.Name+" input", schemas.InputSchema)
		s.addSchema(tool.Name+" output", schemas.OutputSchema)
	}
}

// addMetrics adds each of Lorebot's own metrics, with its type and labels.
func (s nameSet) addMetrics(ts *testscript.TestScript) {
	response, err := http.Get("http://" + ts.Getenv("FREE_ADDRESS") + "/metrics")
	ts.Check(err)
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	ts.Check(err)
	for _, metric := range regexp.MustCompile(`(?m)^# TYPE (lorebot_\w+) (\w+)\n(.*)`).FindAllStringSubmatch(string(page), -1) {
		name, kind, firstSample := metric[1], metric[2], metric[3]
		s.add("metric %s %s", name, kind)
		for _, label := range regexp.MustCompile(`(\w+)="`).FindAllStringSubmatch(firstSample, -1) {
			s.add("metric %s label %s", name, label[1])
		}
	}
}
