package mcpserver

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lorebot/lorebot/internal/base/config"
)

func withTLS(t *testing.T) config.MCP {
	t.Helper()
	dir := t.TempDir()
	return config.MCP{Listen: "127.0.0.1:0", URL: "https://lore.test/mcp", TLSCert: filepath.Join(dir, "cert.pem"), TLSKey: filepath.Join(dir, "key.pem")}
}

// certify writes a self-signed certificate and its key, and returns the certificate.
func certify(t *testing.T, c config.MCP, name string, life time.Duration) *x509.Certificate {
	t.Helper()
	public, private, err := ed25519.GenerateKey(nil)
	must(t, err)
	template := &x509.Certificate{DNSNames: []string{name}, NotAfter: time.Now().Add(life)}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	must(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	must(t, err)
	must(t, os.WriteFile(c.TLSCert, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed}), 0o600))
	must(t, os.WriteFile(c.TLSKey, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
	certificate, err := x509.ParseCertificate(signed)
	must(t, err)
	return certificate
}

func TestTheListenerSpeaksTLSWithItsFiles(t *testing.T) {
	c, roots := withTLS(t), x509.NewCertPool()
	if _, err := Listen(c, nil); err == nil || !strings.Contains(err.Error(), "mcp.tls_cert and mcp.tls_key must name") {
		t.Errorf("without the files: %v", err)
	}
	roots.AddCert(certify(t, c, "lore.test", time.Hour))
	l, err := Listen(c, slog.New(slog.DiscardHandler))
	must(t, err)
	defer l.Close()
	go func() {
		if conn, err := l.Accept(); err == nil {
			fmt.Fprint(conn, "hello")
			conn.Close()
		}
	}()
	conn, err := tls.Dial("tcp", l.Addr().String(), &tls.Config{RootCAs: roots, ServerName: "lore.test"})
	must(t, err)
	defer conn.Close()
	if got, _ := io.ReadAll(conn); string(got) != "hello" {
		t.Errorf("read %q", got)
	}
}

func TestARenewedCertificateIsUsedAndABrokenOneIsNot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := withTLS(t)
		files := &certificateFiles{config: c, log: slog.New(slog.DiscardHandler)}
		want := func(when string, certificate *x509.Certificate) {
			if got, err := files.get(nil); err != nil || !got.Leaf.Equal(certificate) {
				t.Errorf("%s, another certificate is served: %v", when, err)
			}
		}
		want("at first", certify(t, c, "lore.test", time.Hour))
		renewed := certify(t, c, "lore.test", 2*time.Hour)
		time.Sleep(rereadEvery)
		want("after a renewal", renewed)
		must(t, os.Remove(c.TLSKey))
		time.Sleep(rereadEvery)
		want("without the key's file", renewed)
	})
}

func TestTheCheckOfACertificate(t *testing.T) {
	for _, test := range []struct {
		name          string
		life          time.Duration
		ok, hasRemedy bool
		detail        string
	}{
		{"lore.test", 2 * renewWithin, true, false, "good until"},
		{"lore.test", time.Hour, true, true, "good until"},
		{"lore.test", -time.Hour, false, true, "it expired on"},
		{"other.test", 2 * renewWithin, false, true, "not lore.test"},
	} {
		c := withTLS(t)
		certify(t, c, test.name, test.life)
		if got := Check(c, false)[1]; got.OK != test.ok || (got.Remedy != "") != test.hasRemedy || !strings.Contains(got.Detail, test.detail) {
			t.Errorf("for %s and %v: %+v", test.name, test.life, got)
		}
	}
}
