// Package monitor tells an operator's tools how a running bot is doing.
//
// A [Monitor] observes the bot, and answers three requests:
//
//	/healthz  200 while the store can be read and written, and has shown no damage
//	/readyz   200 while every platform is connected too
//	/metrics  counts and timings, for Prometheus
//
// Nothing that it serves names a person or a channel, or holds any chat text.
package monitor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/lorebot/lorebot/chat"
	"github.com/lorebot/lorebot/internal/agent"
	"github.com/lorebot/lorebot/memory"
	"github.com/lorebot/lorebot/storage"
)

// Monitor is an [agent.Observer] that keeps what it is told.
type Monitor struct {
	totals   func() (storage.Totals, error)
	health   func() error
	counters func() memory.Counters

	messages, dropped, replies, files *prometheus.CounterVec
	latency                           *prometheus.HistogramVec
	connected, jobFailed              *prometheus.GaugeVec

	mu          sync.Mutex
	connections Connections
}

var _ agent.Observer = (*Monitor)(nil)

// New returns a monitor that reads a store's totals and health, and the model's
// counters, whenever it is asked.
func New(totals func() (storage.Totals, error), health func() error, counters func() memory.Counters) *Monitor {
	return &Monitor{
		totals:   totals,
		health:   health,
		counters: counters,
		messages: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "lorebot_messages_total", Help: "Messages recorded from a platform.",
		}, []string{"platform"}),
		dropped: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "lorebot_dropped_messages_total",
			Help: "Messages that were not stored, each time that one is offered: excluded (by the access settings), " +
				"paused, erased (not counted in history) or unreadable. The log has them by channel.",
		}, []string{"platform", "reason"}),
		replies: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "lorebot_replies_total",
			Help: "Mentions and follow-ups: answered, quoted (without a model), silent (a follow-up that needed no reply), " +
				"declined (rate limit or full queue), dropped (stale, deleted or not served) or failed.",
		}, []string{"platform", "outcome"}),
		files: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "lorebot_files_total",
			Help: "Tries to read a posted file: read, unread (it keeps only its name) or deferred (to be tried again).",
		}, []string{"platform", "outcome"}),
		latency: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "lorebot_reply_seconds", Help: "Time taken to answer a mention.",
			Buckets: []float64{0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120},
		}, []string{"platform"}),
		connected: prometheus.NewGaugeVec(prometheus.GaugeOpts{
			Name: "lorebot_connected", Help: "1 while a platform is connected.",
		}, []string{"platform"}),
		jobFailed: prometheus.NewGaugeVec(prometheus.GaugeOpts{
			Name: "lorebot_task_failed", Help: "1 if the last run of a scheduled task failed: backup, vacuum or retention.",
		}, []string{"task"}), // Prometheus keeps the label "job" for itself.
		connections: Connections{},
	}
}

// Expect notes a platform that is about to connect, so that the bot is not ready
// without it and its counts start from zero.
func (m *Monitor) Expect(platform chat.Platform) {
	m.Connection(platform, false)
	m.Recorded(platform, 0)
}

// Recorded implements [agent.Observer].
func (m *Monitor) Recorded(platform chat.Platform, messages int) {
	m.messages.WithLabelValues(string(platform)).Add(float64(messages))
}

// Dropped implements [agent.Observer].
func (m *Monitor) Dropped(platform chat.Platform, reason agent.DropReason) {
	m.dropped.WithLabelValues(string(platform), string(reason)).Inc()
}

// Replied implements [agent.Observer].
func (m *Monitor) Replied(platform chat.Platform, outcome agent.Outcome, latency time.Duration) {
	m.replies.WithLabelValues(string(platform), string(outcome)).Inc()
	if outcome == agent.Answered || outcome == agent.Quoted {
		m.latency.WithLabelValues(string(platform)).Observe(latency.Seconds())
	}
}

// TriedFile implements [agent.Observer].
func (m *Monitor) TriedFile(platform chat.Platform, outcome agent.FileOutcome) {
	m.files.WithLabelValues(string(platform), string(outcome)).Inc()
}

// Connection implements [agent.Observer].
func (m *Monitor) Connection(platform chat.Platform, up bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.connections[platform] = up
	m.connected.WithLabelValues(string(platform)).Set(oneIf(up))
}

// Finished notes how a run of a scheduled job ended.
func (m *Monitor) Finished(job string, err error) {
	m.jobFailed.WithLabelValues(job).Set(oneIf(err != nil))
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

// Connections returns the state of each platform.
func (m *Monitor) Connections() Connections {
	m.mu.Lock()
	defer m.mu.Unlock()
	return maps.Clone(m.connections)
}

// Connections says which platforms are connected.
type Connections map[chat.Platform]bool

// Ready reports whether there are platforms, and all are connected.
func (c Connections) Ready() bool {
	return len(c) > 0 && !slices.Contains(slices.Collect(maps.Values(c)), false)
}

// String gives the states as in "discord connected, slack disconnected".
func (c Connections) String() string {
	var states []string
	for _, platform := range slices.Sorted(maps.Keys(c)) {
		state := " disconnected"
		if c[platform] {
			state = " connected"
		}
		states = append(states, string(platform)+state)
	}
	return strings.Join(states, ", ")
}

// Serve answers requests until ctx ends, and closes the listener.
func (m *Monitor) Serve(ctx context.Context, l net.Listener) error {
	server := &http.Server{Handler: m.handler(), ReadTimeout: 10 * time.Second, WriteTimeout: 30 * time.Second, IdleTimeout: 2 * time.Minute}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	if err := server.Serve(l); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func (m *Monitor) handler() http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(m.messages, m.dropped, m.replies, m.files, m.latency, m.connected, m.jobFailed, collector{m},
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))

	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { m.report(w, true, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		connections := m.Connections()
		m.report(w, connections.Ready(), connections.String())
	})
	return mux
}

// report answers a health check, which also fails if the store does.
func (m *Monitor) report(w http.ResponseWriter, ok bool, text string) {
	if fault := m.storeFault(); fault != "" {
		ok, text = false, fault
	}
	if !ok {
		w.WriteHeader(http.StatusServiceUnavailable)
	}
	fmt.Fprintln(w, text)
}

// storeFault says what is wrong with the store, if anything. It gives no detail, since anyone may ask.
func (m *Monitor) storeFault() string {
	_, unreadable := m.totals()
	switch err := m.health(); {
	case errors.Is(err, storage.ErrDamaged):
		return "the store is damaged"
	case err != nil:
		return "the store cannot be written"
	case unreadable != nil:
		return "the store cannot be read"
	}
	return ""
}
