package main

import (
	"context"
	"fmt"
	"runtime"
	"runtime/metrics"
	"slices"
	"syscall"
	"time"

	"golang.org/x/text/language"
	format "golang.org/x/text/message"
)

// cpuTime returns the time that this process and its finished children have spent, in the kernel too.
func cpuTime() (total time.Duration) {
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		_ = syscall.Getrusage(who, &usage) // It fails only on a bad argument.
		total += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	return total
}

// The runtime's measures of the heap.
const (
	heapInUse = "/memory/classes/heap/objects:bytes" // garbage included
	heapLive  = "/gc/heap/live:bytes"                // as of the last collection
)

func megabytes(metric string) float64 {
	sample := []metrics.Sample{{Name: metric}}
	metrics.Read(sample)
	return float64(sample[0].Value.Uint64()) / 1e6
}

// cost is what some work took.
type cost struct {
	cpu, elapsed time.Duration
	peakHeap     float64 // in MB
}

func costOf(work func() error) (c cost, err error) {
	runtime.GC()
	done := make(chan error)
	start, cpu := time.Now(), cpuTime()
	go func() { done <- work() }()
	for tick := time.Tick(10 * time.Millisecond); ; {
		select {
		case <-tick:
			c.peakHeap = max(c.peakHeap, megabytes(heapInUse))
		case err := <-done:
			c.cpu, c.elapsed = cpuTime()-cpu, time.Since(start)
			return c, err
		}
	}
}

// latency sums up the times that a call took.
type latency struct {
	median, p99 time.Duration
	cpu         time.Duration // the mean, which a busy machine disturbs least
}

func (l latency) String() string {
	return fmt.Sprintf("median %s, p99 %s (%s of CPU)", brief(l.median), brief(l.p99), brief(l.cpu))
}

// sample makes n calls, one after another, of a function that times itself.
func sample(ctx context.Context, n int, call func() (time.Duration, error)) (_ latency, err error) {
	runtime.GC()
	times, cpu := make([]time.Duration, n), cpuTime()
	for i := range times {
		if times[i], err = call(); err != nil {
			return latency{}, err
		}
		if ctx.Err() != nil {
			return latency{}, ctx.Err()
		}
	}
	slices.Sort(times)
	return latency{median: times[n/2], p99: times[(99*n+99)/100-1], cpu: (cpuTime() - cpu) / time.Duration(n)}, nil
}

// timed makes a function time the whole of itself.
func timed(call func() error) func() (time.Duration, error) {
	return func() (time.Duration, error) {
		start := time.Now()
		err := call()
		return time.Since(start), err
	}
}

// await waits for something to become true.
func await(ctx context.Context, what string, happened func() bool) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for !happened() {
		if ctx.Err() != nil {
			return fmt.Errorf("wait for %s: %w", what, context.Cause(ctx))
		}
		time.Sleep(time.Millisecond)
	}
	return nil
}

func ratio(a, b time.Duration) float64 { return float64(a) / float64(b) }

func brief(d time.Duration) string {
	switch {
	case d < time.Millisecond:
		return fmt.Sprintf("%.0f µs", ratio(d, time.Microsecond))
	case d < time.Second:
		return fmt.Sprintf("%.1f ms", ratio(d, time.Millisecond))
	default:
		return fmt.Sprintf("%.1f s", d.Seconds())
	}
}

func grouped(n int) string { return format.NewPrinter(language.English).Sprint(n) }
