package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"runtime"
	"runtime/pprof"
	"slices"
	"strings"
	"time"
)

// bench is one run.
type bench struct {
	large, small *site
	samples      int           // of each latency
	hold         time.Duration // how long live events are sent
}

// row measures one thing, and returns its lines of the table.
type row struct {
	name    string
	measure func(*bench, context.Context) ([]result, error)
}

// Import comes first, while nothing else is on the heap.
var rows = []row{
	{"import", (*bench).measureImport},
	{"sqlite", (*bench).measureAgainstSQLite},
	{"search", (*bench).measureSearch},
	{"lookup", (*bench).measureLookUps},
	{"mention", (*bench).measureMention},
	{"summary", (*bench).measureSummary},
	{"personal", (*bench).measurePersonal},
	{"live", (*bench).measureLive},
	{"idle", (*bench).measureIdle},
	{"size", (*bench).measureSize},
	{"footprint", (*bench).measureFootprint},
}

// result is a line of the table.
type result struct {
	what, target, measured string
	met                    bool
}

func (r result) String() string {
	verdict := "**missed**"
	switch {
	case r.target == "":
		verdict = ""
	case r.met:
		verdict = "met"
	}
	return fmt.Sprintf("| %s | %s | %s | %s |", r.what, r.target, r.measured, verdict)
}

func main() {
	log.SetFlags(log.Ltime)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Args[1:], os.Stdout)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, args []string, table io.Writer) error {
	var names []string
	for _, row := range rows {
		names = append(names, row.name)
	}
	var b bench
	flags := flag.NewFlagSet("bench", flag.ExitOnError)
	messages := flags.Int("messages", 1_000_000, "the size of the workspace")
	seed := flags.Uint64("seed", 1, "chooses the workspace's text")
	stride := flags.Int("compact", 5, "compact one in `so many` channels")
	chosen := flags.String("rows", strings.Join(names, ","), "the rows to measure")
	dir := flags.String("dir", "", "keep the exports and stores in this `folder`, and use those that are there")
	profile := flags.String("cpuprofile", "", "write a CPU profile of the run to this `file`")
	flags.IntVar(&b.samples, "samples", 500, "how often each latency is measured")
	flags.DurationVar(&b.hold, "hold", time.Minute, "how long live events are sent")
	_ = flags.Parse(args) // It exits on an error.

	wanted := strings.Split(*chosen, ",")
	switch {
	case flags.NArg() > 0 || *stride < 1 || b.samples < 1 || b.hold <= 0:
		return errors.New("give only flags, with -compact, -samples and -hold above zero; -help lists them")
	case *messages < 10*leastMessages || *messages%(10*stretchSize) != 0:
		return fmt.Errorf("-messages must be a multiple of %d, and at least %d", 10*stretchSize, 10*leastMessages)
	case slices.ContainsFunc(wanted, func(name string) bool { return !slices.Contains(names, name) }):
		return fmt.Errorf("-rows takes some of %s", strings.Join(names, ","))
	}
	if *dir == "" {
		temporary, err := os.MkdirTemp("", "lorebot-bench")
		if err != nil {
			return err
		}
		defer os.RemoveAll(temporary)
		*dir = temporary
	}
	if *profile != "" {
		file, err := os.Create(*profile)
		if err != nil {
			return err
		}
		defer file.Close()
		if err := pprof.StartCPUProfile(file); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	b.large = &site{workspace{*seed, *messages}, *dir, *stride}
	b.small = &site{workspace{*seed, *messages / 10}, *dir, *stride}
	return b.printTable(ctx, wanted, table)
}

// printTable writes each row as soon as it is measured.
func (b *bench) printTable(ctx context.Context, wanted []string, table io.Writer) error {
	fmt.Fprintf(table, "%s messages, %d channels, %s threads; %s on %s/%s, %d cores.\n\n",
		grouped(b.large.messages), channelCount, grouped(b.large.messages/stretchSize), runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.GOMAXPROCS(0))
	fmt.Fprintln(table, "| What | Target | Measured | |\n|---|---|---|---|")
	for _, row := range rows {
		if !slices.Contains(wanted, row.name) {
			continue
		}
		log.Print("measuring ", row.name)
		results, err := row.measure(b, ctx)
		if err != nil {
			return fmt.Errorf("%s: %w", row.name, err)
		}
		for _, line := range results {
			fmt.Fprintln(table, line)
		}
	}
	return nil
}
