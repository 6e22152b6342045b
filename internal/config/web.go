package config

import (
	"net"
	"net/netip"
	"strings"
)

// DefaultListen is where the dashboard is, unless the config says.
const DefaultListen = "127.0.0.1:3847"

// minTokenLength keeps a token from being guessed.
const minTokenLength = 16

// Web configures the dashboard, the API and the metrics.
type Web struct {
	// Listen is empty for [DefaultListen], and Token is empty to have a token generated.
	Listen string `yaml:"listen"`
	Token  string `yaml:"token"`
	// Hosts are the names by which the dashboard is reached, besides localhost and the host in Listen.
	Hosts OneOrMany `yaml:"hosts"`
}

// Names returns every name by which the dashboard may be reached.
func (w Web) Names() []string {
	host, _, _ := net.SplitHostPort(w.Listen) // it has been checked
	return append([]string{host}, w.Hosts...)
}

func (r *reader) validateWeb() {
	web := &r.cfg.Web
	web.Token = strings.TrimSpace(web.Token)
	if web.Token != "" && len(web.Token) < minTokenLength {
		r.warn("web.token", "it is short enough to be guessed; "+
			"use at least 16 characters, or leave it empty to have one generated")
	}
	for _, name := range web.Hosts {
		if name == "" || strings.ContainsAny(name, ":/ ") {
			r.fail("web.hosts", "%q is no host name; leave out the scheme and the port", name)
		}
	}
	if web.Listen == "" {
		return
	}
	host, _, err := net.SplitHostPort(web.Listen)
	if ip, _ := netip.ParseAddr(host); err != nil { // a name is no loopback address
		r.fail("web.listen", "want an address with a port, such as "+DefaultListen)
	} else if !ip.IsLoopback() && host != "localhost" {
		r.warn("web.listen", "other machines can reach it, and it speaks plain HTTP; put TLS or a VPN in front of it")
	}
}
