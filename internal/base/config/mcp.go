package config

import (
	"errors"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"strings"
)

// MCPPath is where the listener serves MCP.
const MCPPath = "/mcp"

// Endpoint returns the URL that people give their agents, or "" if nothing listens.
func (m MCP) Endpoint() string {
	switch {
	case m.Listen == "":
		return ""
	case m.URL != "":
		return m.URL
	case m.TLSCert != "":
		return "https://" + m.Listen + MCPPath
	}
	return "http://" + m.Listen + MCPPath
}

// plainURL has nothing in it that would need escaping in a shell's double quotes or in JSON.
var plainURL = regexp.MustCompile(`^(?i:https?)://[\w.:\[\]-]+(/[\w./~-]*)?$`)

// mcpURL adds the listener's path to a URL that has none.
func mcpURL(v value) (string, error) {
	text, err := webURL(v)
	if text == "" {
		return "", err
	}
	parts := plainURL.FindStringSubmatch(text)
	if parts == nil {
		return "", errors.New(`the URL has more than a host, a port and a plain path; write one such as "https://lore.example.com/mcp"`)
	}
	if parts[1] == "" {
		text += MCPPath
	}
	return text, nil
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return err == nil && address.IsLoopback() || strings.EqualFold(host, "localhost")
}

// checkMCP finds the settings that would have tokens cross a network in the clear, or
// give people a URL that cannot work.
func (l *loader) checkMCP(fault func(key, message string)) {
	m := l.config.MCP
	if m.Listen == "" {
		return
	}
	host, port, _ := net.SplitHostPort(m.Listen) // The parsers have checked both.
	public, _ := url.Parse(m.URL)
	hasTLS := m.TLSCert != ""
	switch {
	case hasTLS && m.TLSKey == "":
		fault("mcp.tls_cert", "a certificate needs its key; set mcp.tls_key too")
	case !hasTLS && m.TLSKey != "":
		fault("mcp.tls_key", "a key needs its certificate; set mcp.tls_cert too")
	case !isLoopback(host) && !hasTLS && !m.TLSProxy:
		fault("mcp.listen", "off loopback, tokens would cross the network in the clear; set mcp.tls_cert and mcp.tls_key, or mcp.tls_proxy if a proxy provides TLS")
	case m.URL == "" && (!isLoopback(host) || m.TLSProxy || port == "0"):
		fault("mcp.listen", `this does not say where people's agents reach the server; set mcp.url to an address such as "https://lore.example.com/mcp"`)
	case public.Scheme == "http" && (hasTLS || !isLoopback(public.Hostname())):
		fault("mcp.url", "agents would send their tokens without TLS; start the URL with https://")
	}
}
