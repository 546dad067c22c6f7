package discord

import (
	"errors"
	"io"
	"net"
	"os"
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlyAnUnansweredHeartbeatEndsAQuietConnection(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ours, gateway := net.Pipe()
		defer ours.Close()
		c := newConnection(t.Context(), New(Options{APIURL: "http://127.0.0.1:0", Timeout: time.Minute}))
		c.established.Store(true)
		socket := &watchedSocket{Conn: ours, owner: c}
		ended := make(chan error, 1)
		go func() { _, err := io.Copy(io.Discard, socket); ended <- err }()
		go func() { _, _ = io.Copy(io.Discard, gateway) }()
		send := func(from net.Conn) {
			if _, err := io.WriteString(from, "beat"); err != nil {
				t.Fatal(err)
			}
		}

		send(socket)
		send(gateway)
		time.Sleep(time.Hour)
		if c.ctx.Err() != nil {
			t.Fatal("silence alone ended the connection")
		}

		start := time.Now()
		send(socket)
		time.Sleep(41 * time.Second)
		send(socket)
		if err := <-ended; !errors.Is(err, os.ErrDeadlineExceeded) || time.Since(start) != time.Minute || c.ctx.Err() == nil {
			t.Errorf("reading ended with %v after %v, want the connection to time out after a minute", err, time.Since(start))
		}
	})
}
