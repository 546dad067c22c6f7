package mcpserver

import (
	"log/slog"
	"net/url"
	"time"

	"github.com/lorebot/lorebot/checkup"
	"github.com/lorebot/lorebot/internal/base/config"
)

// renewWithin is how long before a certificate's end `bot doctor` warns of it.
const renewWithin = 14 * 24 * time.Hour

// Check reports on the listener's set-up, if there is one. Unless a server is running,
// which would hold the port, it opens the port for a moment. It contacts nothing.
func Check(c config.MCP, isServing bool) []checkup.Finding {
	if c.Listen == "" {
		return nil
	}
	reach := "all the channels that their holders can read"
	if c.PublicOnly {
		reach = "public channels only"
	}
	listener := checkup.Pass("MCP listener", c.Listen+", reached at "+c.Endpoint()+"; tokens read "+reach)
	if !isServing {
		if l, err := Listen(config.MCP{Listen: c.Listen}, slog.New(slog.DiscardHandler)); err != nil {
			listener = checkup.Fail(listener.Check, err.Error(), "")
		} else {
			l.Close()
		}
	}
	if c.TLSCert == "" {
		return []checkup.Finding{listener}
	}
	return []checkup.Finding{listener, checkCertificate(c)}
}

func checkCertificate(c config.MCP) checkup.Finding {
	const check, renew = "MCP certificate", "renew it; a running server reads the files again within a minute"
	certificate, err := loadCertificate(c)
	if err != nil {
		return checkup.Fail(check, err.Error(), "")
	}
	// Behind a proxy, agents see the proxy's certificate.
	if endpoint, err := url.Parse(c.Endpoint()); err == nil && !c.TLSProxy {
		if err := certificate.Leaf.VerifyHostname(endpoint.Hostname()); err != nil {
			return checkup.Fail(check, err.Error(), "get one for that name, or change mcp.url")
		}
	}
	end := certificate.Leaf.NotAfter
	if time.Now().After(end) {
		return checkup.Fail(check, "it expired on "+end.Format(time.DateOnly), renew)
	}
	finding := checkup.Pass(check, "good until "+end.Format(time.DateOnly))
	if time.Until(end) < renewWithin {
		finding.Remedy = renew
	}
	return finding
}
