package egress

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"syscall"
	"time"

	socks "golang.org/x/net/proxy"
)

const (
	dialTimeout = 30 * time.Second
	// maxAnswerBytes bounds the headers with which an upstream proxy answers.
	maxAnswerBytes = 64 << 10
)

var (
	errNotAllowed      = errors.New("the host is not allowed")
	errPrivateAddress  = errors.New("the host has a private address")
	errUpstreamRefused = errors.New("it refuses")
)

// dial connects to a destination if the allow-list opens it, through upstream unless that is nil.
// The name of a host that is not allowed is never looked up, since a lookup would carry it to a name server.
func (p *Proxy) dial(ctx context.Context, d Destination, upstream *url.URL) (net.Conn, error) {
	allowed := p.allowed.reachOf(d)
	if allowed == nowhere {
		return nil, errNotAllowed
	}
	attached, err := attachedNetworks()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()

	switch {
	case upstream == nil:
		// The address is judged as the socket is about to connect, so no second lookup can change it.
		dialer := net.Dialer{Control: func(_, address string, _ syscall.RawConn) error {
			judged, err := netip.ParseAddrPort(address)
			if err == nil && !allowed.includes(judged.Addr(), attached) {
				return errPrivateAddress
			}
			return err
		}}
		return dialer.DialContext(ctx, "tcp", d.String())
	case allowed.isNamed(): // behind a proxy, this machine may be unable to look a name up
		return dialThrough(ctx, upstream, d)
	}
	addresses, err := net.DefaultResolver.LookupNetIP(ctx, "ip", d.Host)
	if err != nil {
		return nil, err
	}
	public := slices.IndexFunc(addresses, func(ip netip.Addr) bool { return allowed.includes(ip, attached) })
	if public < 0 {
		return nil, errPrivateAddress
	}
	return dialThrough(ctx, upstream, Destination{Host: addresses[public].Unmap().String(), Port: d.Port})
}

// dialThrough opens a tunnel through an HTTP, HTTPS or SOCKS5 proxy.
func dialThrough(ctx context.Context, upstream *url.URL, d Destination) (net.Conn, error) {
	var dialer socks.ContextDialer
	port := upstream.Port()
	switch upstream.Scheme {
	case "http":
		dialer, port = new(net.Dialer), cmp.Or(port, "80")
	case "https":
		dialer, port = new(tls.Dialer), cmp.Or(port, "443")
	default:
		socksDialer, err := socks.FromURL(upstream, socks.Direct)
		if err != nil {
			return nil, err
		}
		return socksDialer.(socks.ContextDialer).DialContext(ctx, "tcp", d.String())
	}
	conn, err := dialer.DialContext(ctx, "tcp", net.JoinHostPort(upstream.Hostname(), port))
	if err != nil {
		return nil, err
	}
	stopWatching := context.AfterFunc(ctx, func() { _ = conn.Close() })
	defer stopWatching()
	if err := requestTunnel(conn, upstream.User, d); err != nil {
		_ = conn.Close()
		return nil, fmt.Errorf("the proxy %s: %w", upstream.Host, err)
	}
	return conn, nil
}

func requestTunnel(conn net.Conn, user *url.Userinfo, d Destination) error {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Host: d.String()}, Header: http.Header{}}
	if user != nil {
		password, _ := user.Password()
		credentials := base64.StdEncoding.EncodeToString([]byte(user.Username() + ":" + password))
		request.Header.Set("Proxy-Authorization", "Basic "+credentials)
	}
	if err := request.Write(conn); err != nil {
		return err
	}
	answer := bufio.NewReader(byteByByte{io.LimitReader(conn, maxAnswerBytes)})
	response, err := http.ReadResponse(answer, request) //nolint:bodyclose // Its body is the tunnel.
	if err != nil {
		return err
	}
	status := response.StatusCode
	switch status {
	case http.StatusOK:
		return nil
	case http.StatusForbidden, http.StatusProxyAuthRequired:
		return fmt.Errorf("%w (%d %s)", errUpstreamRefused, status, http.StatusText(status))
	default:
		return fmt.Errorf("it answered %d %s", status, http.StatusText(status))
	}
}

// byteByByte keeps a buffered reader from taking the first bytes of a tunnel along with the headers before it.
type byteByByte struct{ io.Reader }

func (r byteByByte) Read(p []byte) (int, error) { return r.Reader.Read(p[:min(len(p), 1)]) }
