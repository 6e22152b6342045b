package egress_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"go.uber.org/goleak"
	"golang.org/x/net/http/httpproxy"

	"github.com/openswarm/openswarm/internal/egress"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func listen(t *testing.T) net.Listener {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

// served is a running proxy.
type served struct {
	*egress.Proxy
	address string
	stop    func()
}

func serve(t *testing.T, allowed egress.Allowlist, upstream httpproxy.Config) served {
	t.Helper()
	listener, proxy := listen(t), egress.NewProxy(allowed, upstream)
	ctx, cancel := context.WithCancel(t.Context())
	var serving sync.WaitGroup
	serving.Go(func() { proxy.Serve(ctx, listener) })
	t.Cleanup(serving.Wait)
	return served{Proxy: proxy, address: listener.Addr().String(), stop: cancel}
}

// get returns the body of the last response, or the error.
func (s served) get(t *testing.T, address string) string {
	t.Helper()
	transport := &http.Transport{Proxy: http.ProxyURL(&url.URL{Scheme: "http", Host: s.address})}
	defer transport.CloseIdleConnections()
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, address, nil)
	response, err := (&http.Client{Transport: transport}).Do(request)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return string(body)
}

// tunnel asks for one, with early sent ahead of the answer.
func (s served) tunnel(t *testing.T, target, early string) *net.TCPConn {
	t.Helper()
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", s.address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	_, _ = fmt.Fprintf(conn, "CONNECT %s HTTP/1.1\r\nHost: %[1]s\r\n\r\n%s", target, early)
	return conn.(*net.TCPConn)
}

// talk sends text through a tunnel, closes its own side, and returns all that comes back.
func (s served) talk(t *testing.T, target, text string) string {
	t.Helper()
	conn := s.tunnel(t, target, text)
	_ = conn.CloseWrite()
	answer, _ := io.ReadAll(conn)
	return string(answer)
}

// echoAtEnd starts a server that greets, and answers only once a client has finished. It returns its address.
func echoAtEnd(t *testing.T) string {
	t.Helper()
	listener := listen(t)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_, _ = io.WriteString(conn, "hello;")
			heard, _ := io.ReadAll(conn)
			_, _ = conn.Write(heard)
			_ = conn.Close()
		}
	}()
	return listener.Addr().String()
}

// closedServer returns the host:port of a server that no connection may reach.
func closedServer(t *testing.T) string {
	t.Helper()
	var connections atomic.Int32
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.Config.ConnState = func(net.Conn, http.ConnState) { connections.Add(1) }
	server.Start()
	t.Cleanup(func() {
		server.Close()
		if connections.Load() > 0 {
			t.Error("a server that is not allowed was reached")
		}
	})
	return server.Listener.Addr().String()
}

func expectIn(t *testing.T, got string, want ...string) {
	t.Helper()
	for _, part := range want {
		if !strings.Contains(got, part) {
			t.Errorf("%q lacks %q", got, part)
		}
	}
}

func TestOnlyWhatIsAllowedIsReachedAndARefusalSaysWhy(t *testing.T) {
	t.Parallel()
	closed := closedServer(t)
	open := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/away" {
			http.Redirect(w, r, "http://"+closed, http.StatusFound)
		}
		_, _ = io.WriteString(w, r.RequestURI+r.Header.Get("X-Forwarded-For"))
	}))
	defer open.Close()
	echo := echoAtEnd(t)
	proxy := serve(t, egress.Rules(open.URL, echo), httpproxy.Config{})

	if got := proxy.get(t, open.URL+"/@scope%2fname?a=1;b"); got != "/@scope%2fname?a=1;b" {
		t.Errorf("the server got %q", got)
	}
	expectIn(t, proxy.talk(t, echo, "early bytes"), "200 ", "\r\n\r\nhello;early bytes")
	why := []string{"refused " + closed, "not allowed", "sandbox.allow"}
	expectIn(t, proxy.get(t, "http://"+closed), why...)
	expectIn(t, proxy.get(t, "https://"+closed), why...)
	expectIn(t, proxy.get(t, open.URL+"/away"), why...)
	expectIn(t, proxy.talk(t, "no-port", ""), "400 ")
	if got := proxy.Report(); !slices.Equal(got.Refused, []string{closed}) || len(got.Failed) > 0 {
		t.Errorf("the report is %+v", got)
	}
}

func TestThePublicWebHasNoNameThatResolvesToAPrivateAddress(t *testing.T) {
	t.Parallel()
	_, port, _ := net.SplitHostPort(closedServer(t))
	anyHost, err := egress.ParseRule("*:" + port)
	if err != nil {
		t.Fatal(err)
	}
	proxy := serve(t, egress.Allowlist{anyHost}, httpproxy.Config{})
	for _, host := range []string{"localhost", "LOCALHOST.", "127.0.0.1", "[::ffff:127.0.0.1]", "0.0.0.0"} {
		expectIn(t, proxy.get(t, "http://"+host+":"+port), "private address")
		expectIn(t, proxy.talk(t, host+":"+port, ""), "403 ", "private address")
	}
}

func TestAHostThatIsDownIsNoRefusal(t *testing.T) {
	t.Parallel()
	var up atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		if !up.Load() {
			panic(http.ErrAbortHandler)
		}
	}))
	defer server.Close()
	proxy := serve(t, egress.Rules(server.URL), httpproxy.Config{})
	expectIn(t, proxy.get(t, server.URL), "cannot reach")
	if got := proxy.Report(); len(got.Refused) > 0 || !got.IsOutage() {
		t.Errorf("while it is down, the report is %+v", got)
	}
	up.Store(true)
	proxy.get(t, server.URL)
	if got := proxy.Report(); len(got.Failed) > 0 {
		t.Errorf("once it is back, the report is %+v", got)
	}
}

func TestAnUpstreamProxyGetsOnlyWhatIsAllowed(t *testing.T) {
	t.Parallel()
	asked := make(chan string, 10)
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked <- r.Method + " " + r.RequestURI + " " + r.Header.Get("Proxy-Authorization")
		if r.Method == http.MethodConnect {
			conn, _, _ := http.NewResponseController(w).Hijack()
			_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\n\r\nthe server speaks first")
			_ = conn.Close()
		}
	}))
	defer upstream.Close()
	withLogin := strings.Replace(upstream.URL, "//", "//me:secret@", 1)
	proxy := serve(t, egress.Rules("mirror.invalid"), httpproxy.Config{HTTPProxy: withLogin, HTTPSProxy: withLogin})

	expectIn(t, proxy.talk(t, "other.invalid:443", ""), "403 ")
	expectIn(t, proxy.get(t, "http://other.invalid/"), "refused other.invalid")
	expectIn(t, proxy.talk(t, "mirror.invalid:443", ""), "\r\n\r\nthe server speaks first")
	proxy.get(t, "http://mirror.invalid/a")
	for _, want := range []string{"CONNECT mirror.invalid:443", "GET http://mirror.invalid/a"} {
		if got := <-asked; got != want+" Basic bWU6c2VjcmV0" {
			t.Errorf("the upstream proxy was asked for %q, want %q with the login", got, want)
		}
	}
}

func TestAReportIsBounded(t *testing.T) {
	t.Parallel()
	proxy := serve(t, nil, httpproxy.Config{})
	for i := range egress.MaxReported + 5 {
		proxy.talk(t, fmt.Sprintf("h%d.invalid:443", i), "")
	}
	if got := proxy.Report().Refused; len(got) != egress.MaxReported || got[0] != "h0.invalid" {
		t.Errorf("the report has %q", got)
	}
}

func TestATunnelEndsWithItsProxy(t *testing.T) {
	t.Parallel()
	echo := echoAtEnd(t)
	proxy := serve(t, egress.Rules(echo), httpproxy.Config{})
	answer := bufio.NewReader(proxy.tunnel(t, echo, ""))
	if _, err := answer.ReadString(';'); err != nil {
		t.Fatal(err)
	}
	proxy.stop()
	if _, err := answer.ReadByte(); err == nil {
		t.Error("the tunnel is still open")
	}
}

func TestAnUpstreamProxyForHTTPSGetsNoPlainRequestAndItsRefusalIsNoOutage(t *testing.T) {
	t.Parallel()
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusForbidden)
	}))
	defer upstream.Close()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "direct")
	}))
	defer server.Close()
	// This name of the server is not one of loopback, for which no upstream proxy is asked.
	address := strings.Replace(server.URL, "127.0.0.1", "0.0.0.0", 1)
	proxy := serve(t, egress.Rules(address, "mirror.invalid"), httpproxy.Config{HTTPSProxy: upstream.URL})

	expectIn(t, proxy.get(t, address), "direct")
	expectIn(t, proxy.talk(t, "mirror.invalid:443", ""), "502 ", "it refuses (403 Forbidden)")
	if got := proxy.Report(); len(got.Failed) != 1 || got.IsOutage() {
		t.Errorf("the report is %+v", got)
	}
}
