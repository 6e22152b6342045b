//go:build agents

package conformance_test

import (
	"bufio"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"
	"time"

	"github.com/openswarm/openswarm/pkg/agent"
)

func TestRealClaudeRefreshesTheUsersLogin(t *testing.T) {
	for _, sandboxed := range []bool{false, true} {
		r := newRig(t, claude, done)
		r.site.Sandboxed = sandboxed
		r.issueTokens(`{"access_token":"second-access-token","refresh_token":"second-refresh-token","expires_in":3600,"scope":"user:inference"}`)
		r.home.Write(files{".claude/.credentials.json": `{"mcpOAuth":{"mail":"private"},"claudeAiOauth":{"accessToken":"first","refreshToken":"first",
			"expiresAt":1,"scopes":["user:inference"],"subscriptionType":"max","rateLimitTier":"high"}}`})
		r.mustRun(agent.Request{})
		r.contains("the credential", r.lastRequest().Credential, "second-access-token")
		r.contains("the user's login", r.home.Read(".claude/.credentials.json"), "second-refresh-token", "private")
	}
}

// issueTokens answers a refresh. Claude Code lets nobody move its token endpoint,
// so this is a proxy that forwards nothing.
func (r rig) issueTokens(answer string) {
	r.t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		r.t.Fatal(err)
	}
	template := &x509.Certificate{DNSNames: []string{"platform.claude.com"}, NotAfter: time.Now().Add(time.Hour)}
	template.Subject.CommonName = "Test"
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		r.t.Fatal(err)
	}
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		tunnel, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return
		}
		fmt.Fprint(tunnel, "HTTP/1.1 200 OK\r\n\r\n")
		conn := tls.Server(tunnel, &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: key}}})
		defer conn.Close()
		if req, err := http.ReadRequest(bufio.NewReader(conn)); err == nil {
			_, _ = io.Copy(io.Discard, req.Body)
			fmt.Fprintf(conn, "HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s", len(answer), answer)
		}
	}))
	r.t.Cleanup(proxy.Close)
	r.records.Write(files{"ca.pem": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}))})
	r.site.Env["HTTPS_PROXY"], r.site.Env["NO_PROXY"], r.site.Env["NODE_EXTRA_CA_CERTS"] = proxy.URL, "127.0.0.1", filepath.Join(r.records.Dir, "ca.pem")
}
