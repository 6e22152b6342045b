// Package egress is the one way out of a sandbox's network: an allow-list of hosts, and a proxy that enforces it.
package egress

import (
	"errors"
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"strings"

	"github.com/openswarm/openswarm/internal/lazyregexp"
)

// The ports of the web, which a rule without a port opens.
const (
	httpPort  = 80
	httpsPort = 443
)

// Destination is a server. Its Host is a name in lower case, or an IP address.
type Destination struct {
	Host string
	Port uint16
}

// String returns host:port.
func (d Destination) String() string { return net.JoinHostPort(d.Host, strconv.Itoa(int(d.Port))) }

// Entry returns the shortest entry of an allow-list that opens d.
func (d Destination) Entry() string {
	if d.isWeb() {
		return d.Host
	}
	return d.String()
}

func (d Destination) isWeb() bool { return d.Port == httpPort || d.Port == httpsPort }

// Rule is an entry of an [Allowlist].
type Rule struct {
	// Host is a name, an IP address, "*." before a domain for its subdomains, or "*" for the public web.
	Host string
	// Port is 0 for 80 and 443.
	Port uint16
	// Direct opens the host to clients that know no proxy too.
	Direct bool
}

// PublicWeb opens ports 80 and 443 of every public address.
var PublicWeb = Rule{Host: "*"}

var (
	errNoHost  = errors.New("write a host, such as example.com, *.example.com or db.example.com:5432")
	errBadPort = errors.New("a port is a number from 1 to 65535")
	errPath    = errors.New("only a whole host can be opened, not a path or a range of addresses; write just the host")

	errUser = errors.New("leave out the user and password; for SSH, write host:22")

	// hostName has a last label that is no number, which would be a port or a part of an address.
	hostName = lazyregexp.New(`^([a-z0-9_-]+\.)*[0-9]*[a-z_-][a-z0-9_-]*$`)
)

// maxHostLength is the longest name that DNS has.
const maxHostLength = 253

// ParseRule reads an entry that a user has written. One with a port is [Rule.Direct].
func ParseRule(entry string) (Rule, error) {
	entry = strings.TrimSpace(entry)
	_, afterScheme, isURL := strings.Cut(entry, "://")
	if !isURL {
		afterScheme = entry
	}
	if strings.Contains(strings.TrimSuffix(afterScheme, "/"), "/") {
		return Rule{}, errPath
	}
	address, err := parseAddress(entry)
	if err != nil {
		return Rule{}, err
	}
	if address.User != nil {
		return Rule{}, errUser
	}
	rule, err := ruleOf(address)
	rule.Direct = address.Port() != ""
	return rule, err
}

// Rules returns a rule for each address, which is a URL or host[:port]. It leaves out those that name no one server
// or domain, such as file:///modules.
func Rules(addresses ...string) Allowlist {
	var rules Allowlist
	for _, text := range addresses {
		address, err := parseAddress(text)
		if err != nil {
			continue
		}
		rule, err := ruleOf(address)
		if err == nil && rule.Host != PublicWeb.Host {
			rules = append(rules, rule)
		}
	}
	return rules
}

func parseAddress(text string) (*url.URL, error) {
	if ip, err := netip.ParseAddr(text); err == nil && ip.Is6() {
		text = "[" + text + "]"
	}
	if !strings.Contains(text, "://") {
		text = "//" + text
	}
	address, err := url.Parse(text)
	if err != nil {
		return nil, errNoHost
	}
	return address, nil
}

// ruleOf returns the rule for an address. An address without a port gets its scheme's port, if it has a scheme.
func ruleOf(address *url.URL) (Rule, error) {
	rule := Rule{Host: canonicalHost(address.Hostname())}
	domain := strings.TrimPrefix(rule.Host, "*.")
	if rule.Host != PublicWeb.Host && !isAddress(rule.Host) && !isName(domain) {
		return Rule{}, errNoHost
	}
	switch {
	case address.Port() != "":
		port, err := strconv.ParseUint(address.Port(), 10, 16)
		if err != nil || port == 0 {
			return Rule{}, errBadPort
		}
		rule.Port = uint16(port)
	case address.Scheme == "http":
		rule.Port = httpPort
	case address.Scheme == "https":
		rule.Port = httpsPort
	case address.Scheme != "":
		return Rule{}, errNoHost
	}
	return rule, nil
}

// destinationOf returns the server that a client asks the proxy for.
func destinationOf(address *url.URL) (Destination, bool) {
	rule, err := ruleOf(address)
	return Destination{Host: rule.Host, Port: rule.Port}, err == nil && rule.Port != 0 &&
		!strings.HasPrefix(rule.Host, "*")
}

// canonicalHost returns the one spelling of a name or an address.
func canonicalHost(host string) string {
	if ip, err := netip.ParseAddr(host); err == nil {
		return ip.Unmap().String()
	}
	return strings.TrimSuffix(strings.ToLower(host), ".")
}

func isAddress(host string) bool {
	ip, err := netip.ParseAddr(host)
	return err == nil && ip.Zone() == ""
}

func isName(host string) bool { return len(host) <= maxHostLength && hostName().MatchString(host) }

// Allowlist is all that a process may reach.
type Allowlist []Rule

// reachOf returns the addresses at which the list opens a destination. It looks up no name.
func (a Allowlist) reachOf(d Destination) reach {
	widest := nowhere
	for _, rule := range a {
		widest = max(widest, rule.reachOf(d))
	}
	return widest
}

func (r Rule) reachOf(d Destination) reach {
	domain, isWildcard := strings.CutPrefix(r.Host, "*")
	switch {
	case r.Port != d.Port && (r.Port != 0 || !d.isWeb()):
		return nowhere
	case r.Host == d.Host:
		return anywhere
	case r.Host == PublicWeb.Host:
		return publicOnly
	case isWildcard && strings.HasSuffix(d.Host, domain):
		return privateToo
	}
	return nowhere
}
