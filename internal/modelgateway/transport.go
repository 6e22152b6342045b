package modelgateway

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/net/http/httpproxy"

	"github.com/openswarm/openswarm/internal/config"
)

const (
	connectTimeout = 30 * time.Second
	idleTimeout    = time.Minute
)

// NewTransport returns an HTTP transport that goes by the proxy and the certificates in env, which the node's own
// environment lacks if they come from the config's .env.
func NewTransport(env config.Env) *http.Transport {
	proxies := httpproxy.Config{
		HTTPProxy:  cmp.Or(env["HTTP_PROXY"], env["http_proxy"]),
		HTTPSProxy: cmp.Or(env["HTTPS_PROXY"], env["https_proxy"]),
		NoProxy:    cmp.Or(env["NO_PROXY"], env["no_proxy"]),
	}
	proxyFor := proxies.ProxyFunc()
	return &http.Transport{
		Proxy:               func(r *http.Request) (*url.URL, error) { return proxyFor(r.URL) },
		DialContext:         (&net.Dialer{Timeout: connectTimeout}).DialContext,
		TLSClientConfig:     &tls.Config{RootCAs: trustedRoots(env), MinVersion: tls.VersionTLS12},
		TLSHandshakeTimeout: connectTimeout,
		ForceAttemptHTTP2:   true,
		MaxIdleConnsPerHost: maxInFlight,
		IdleConnTimeout:     idleTimeout,
	}
}

// trustedRoots adds the certificates that the agents' programs would take to the system's.
// It returns nil if there are none.
func trustedRoots(env config.Env) *x509.CertPool {
	var files []string
	variables := []string{"SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CODEX_CA_CERTIFICATE"}
	for _, name := range variables {
		if env[name] != "" {
			files = append(files, env[name])
		}
	}
	for _, dir := range filepath.SplitList(env["SSL_CERT_DIR"]) {
		inside, _ := filepath.Glob(filepath.Join(dir, "*")) // the pattern is well formed
		files = append(files, inside...)
	}
	if len(files) == 0 {
		return nil
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	for _, file := range files {
		content, _ := os.ReadFile(file) // the programs pass over such a file too
		roots.AppendCertsFromPEM(content)
	}
	return roots
}

func isProxied(transport *http.Transport, r *http.Request) bool {
	proxy, _ := transport.Proxy(r) // the request has failed if this does
	return proxy != nil
}

// isPrivate reports whether a host is plainly on this machine or a private network.
func isPrivate(host string) bool {
	address, err := netip.ParseAddr(host)
	if err != nil {
		return host == "localhost"
	}
	address = address.Unmap()
	shared := netip.MustParsePrefix("100.64.0.0/10") // as Tailscale uses
	return address.IsLoopback() || address.IsPrivate() || address.IsLinkLocalUnicast() || shared.Contains(address)
}

func isPrivatePeer(conn net.Conn) bool {
	host, _, _ := net.SplitHostPort(conn.RemoteAddr().String()) // it is a TCP address
	return isPrivate(host)
}
