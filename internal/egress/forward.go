package egress

import (
	"net/netip"
	"slices"
	"strings"
)

const (
	localhost = "localhost"
	// firstUnprivilegedPort is the lowest that a process without capabilities can listen on.
	firstUnprivilegedPort = 1024
)

var (
	loopback4 = netip.MustParseAddr("127.0.0.1")
	// firstAlias is the loopback address that stands for the first named host.
	firstAlias = netip.MustParseAddr("127.77.0.1")
)

// Forward is an address in a sandbox's network whose connections go to a server outside.
type Forward struct {
	Listen netip.AddrPort
	To     Destination
	// Alias says that the sandbox must resolve the name To.Host to Listen.
	Alias bool
}

// NeedsPrivilege reports whether setting it up takes more than listening on loopback.
func (f Forward) NeedsPrivilege() bool {
	return !f.Listen.Addr().IsLoopback() || f.Listen.Port() < firstUnprivilegedPort
}

// Forwards returns the forwards for the rules that are direct, and for those on the machine's loopback, which clients
// never ask a proxy for. No two listen on one address.
func (a Allowlist) Forwards() []Forward {
	var forwards []Forward
	aliases := map[string]netip.Addr{}
	nextAlias := firstAlias
	for _, rule := range a {
		ip, _ := netip.ParseAddr(rule.Host) // it is not valid for a name
		switch {
		case rule.Host == localhost:
			forwards = slices.Concat(forwards, rule.forwardsFrom(loopback4), rule.forwardsFrom(netip.IPv6Loopback()))
		case ip.IsUnspecified(): // to a client, 0.0.0.0 is loopback
			forwards = append(forwards, rule.forwardsFrom(loopback4)...)
		case ip.IsLoopback(), ip.IsValid() && rule.Direct:
			forwards = append(forwards, rule.forwardsFrom(ip)...)
		case rule.Direct && !strings.HasPrefix(rule.Host, "*"):
			if !aliases[rule.Host].IsValid() {
				aliases[rule.Host], nextAlias = nextAlias, nextAlias.Next()
			}
			listen := netip.AddrPortFrom(aliases[rule.Host], rule.Port)
			forwards = append(forwards, Forward{Listen: listen, To: Destination{rule.Host, rule.Port}, Alias: true})
		}
	}
	slices.SortStableFunc(forwards, func(a, b Forward) int { return a.Listen.Compare(b.Listen) })
	return slices.CompactFunc(forwards, func(a, b Forward) bool { return a.Listen == b.Listen })
}

// forwardsFrom returns a forward for each of the rule's ports.
func (r Rule) forwardsFrom(ip netip.Addr) []Forward {
	ports := []uint16{r.Port}
	if r.Port == 0 {
		ports = []uint16{httpPort, httpsPort}
	}
	var forwards []Forward
	for _, port := range ports {
		forwards = append(forwards, Forward{Listen: netip.AddrPortFrom(ip, port), To: Destination{r.Host, port}})
	}
	return forwards
}
