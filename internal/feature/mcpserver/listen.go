package mcpserver

import (
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"sync"
	"time"

	"golang.org/x/net/netutil"

	"github.com/lorebot/lorebot/internal/base/config"
)

const (
	// mostConnections keeps callers from using up the files that the bot may open.
	mostConnections = 512
	// rereadEvery is how soon a renewed certificate is used.
	rereadEvery = time.Minute
)

// Listen opens the configured port, with TLS if there are files for it.
func Listen(c config.MCP, log *slog.Logger) (net.Listener, error) {
	files := &certificateFiles{config: c, log: log, read: time.Now()}
	if c.TLSCert != "" {
		var err error
		if files.current, err = loadCertificate(c); err != nil {
			return nil, err
		}
	}
	l, err := net.Listen("tcp", c.Listen)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another mcp.listen", err)
	}
	l = netutil.LimitListener(l, mostConnections)
	if c.TLSCert != "" {
		l = tls.NewListener(l, &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: files.get})
	}
	return l, nil
}

func loadCertificate(c config.MCP) (*tls.Certificate, error) {
	certificate, err := tls.LoadX509KeyPair(c.TLSCert, c.TLSKey)
	if err != nil {
		return nil, fmt.Errorf("%w; mcp.tls_cert and mcp.tls_key must name the PEM files of a certificate and its key", err)
	}
	return &certificate, nil
}

// certificateFiles follows a certificate's renewals, so that they need no restart.
type certificateFiles struct {
	config config.MCP
	log    *slog.Logger

	mu      sync.Mutex
	current *tls.Certificate
	read    time.Time
}

func (f *certificateFiles) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if time.Since(f.read) >= rereadEvery {
		f.read = time.Now()
		if renewed, err := loadCertificate(f.config); err != nil {
			f.log.Warn("the TLS files could not be read again, so the certificate stays as it was", "error", err)
		} else {
			f.current = renewed
		}
	}
	return f.current, nil
}
