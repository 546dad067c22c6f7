package discord_test

import (
	"net"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lorebot/lorebot/adapters/discord"
	"github.com/lorebot/lorebot/internal/test/fake/discordfake"
	"github.com/lorebot/lorebot/internal/test/fake/memnet"
)

// simulate runs a test in memory, with Discord's rates and the adapter's default pauses.
func simulate(t *testing.T, test func(*world)) {
	t.Helper()
	inMemory(t, func(t *testing.T, listener net.Listener) {
		w := worldOf(t, discordfake.Serve(listener, discordfake.Options{GlobalRate: true, RateWindow: 5 * time.Second}))
		w.patience, w.adapter = time.Hour, discord.New(w.options)
		test(w)
	})
}

// inMemory runs a test in simulated time, with every dial reaching one listener. It
// replaces http.DefaultTransport, so the test must not be parallel.
func inMemory(t *testing.T, test func(*testing.T, net.Listener)) {
	t.Helper()
	original := http.DefaultTransport
	defer func() { http.DefaultTransport = original }()
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(time.Date(2026, time.March, 2, 9, 0, 0, 0, time.UTC)))
		t.Cleanup(func() { time.Sleep(2 * time.Second) }) // for discordgo's goroutines to end
		network := new(memnet.Network)
		http.DefaultTransport = &http.Transport{DialContext: network.DialContext}
		test(t, network.Listen())
	})
}
