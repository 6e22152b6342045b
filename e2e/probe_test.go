package e2e_test

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
)

// installProbe puts this binary on the world's PATH, as `probe HOW TARGET`.
func (w *world) installProbe() {
	self, err := os.Executable()
	w.check(err)
	w.check(os.Symlink(self, w.dir.Dir+"/bin/probe"))
}

// probe is a client that prints one line on how it fared. It sends to an address over "tcp" or "udp", gets a URL
// through the "proxy", or does "serve" an address until it is killed.
func probe(ctx context.Context, how, target string) string {
	var answer string
	var err error
	switch how {
	case "proxy":
		answer, err = getThroughProxy(ctx, target)
	case "serve":
		err = http.ListenAndServe(target, nil)
	default:
		answer, err = "sent", send(ctx, how, target)
	}
	if err != nil {
		return err.Error()
	}
	return strings.TrimSpace(answer)
}

func send(ctx context.Context, network, address string) error {
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil {
		return err
	}
	defer conn.Close()
	_, err = io.WriteString(conn, "the code")
	return err
}

// getThroughProxy uses the proxy in HTTPS_PROXY even for loopback, which other clients would not.
func getThroughProxy(ctx context.Context, address string) (string, error) {
	proxy, err := url.Parse(os.Getenv("HTTPS_PROXY"))
	if err != nil {
		return "", err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return "", err
	}
	response, err := (&http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(proxy)}}).Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return string(body), err
}
