package egress

import (
	"net"
	"net/netip"
	"slices"
	"strings"
)

// reach is the addresses to which a host's name may resolve. Each value includes those before it.
type reach int

const (
	nowhere reach = iota
	publicOnly
	// privateToo adds loopback and private addresses, but not the addresses of metadata services.
	// It is the reach of a wildcard, below which a stranger may be able to register a name.
	privateToo
	anywhere
)

// isNamed reports whether an entry names the host or its domain, so that it is not just one of the public web.
func (r reach) isNamed() bool { return r > publicOnly }

var (
	// metadataRanges hold the services at which clouds hand out a machine's credentials: the link-local ranges,
	// and the addresses of AWS and Google over IPv6, of Azure and of Alibaba.
	metadataRanges = prefixes(`
		169.254.0.0/16 fe80::/10 fd00:ec2::/32 fd20:ce::254/128 168.63.129.16/32 100.100.100.200/32`)
	// reservedRanges are the ranges in IANA's special-purpose registries that lead to no public server, or that wrap
	// another address.
	reservedRanges = prefixes(`
		0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 172.16.0.0/12 192.0.0.0/24 192.0.2.0/24 192.88.99.0/24
		192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 224.0.0.0/3
		::/3 4000::/2 8000::/1 2001::/23 2001:db8::/32 2002::/16 3fff::/20`)
	// nat64 is how a network with only IPv6 reaches the IPv4 address in the last four bytes.
	nat64 = netip.MustParsePrefix("64:ff9b::/96")
)

func prefixes(list string) []netip.Prefix {
	var parsed []netip.Prefix
	for text := range strings.FieldsSeq(list) {
		parsed = append(parsed, netip.MustParsePrefix(text))
	}
	return parsed
}

// includes reports whether a connection may go to ip. attached are the networks that this machine is on, which are
// private even if their addresses are public, as is usual with IPv6.
func (r reach) includes(ip netip.Addr, attached []netip.Prefix) bool {
	ip = ip.Unmap().WithZone("")
	if nat64.Contains(ip) {
		ip = netip.AddrFrom4([4]byte(ip.AsSlice()[12:]))
	}
	switch {
	case isIn(metadataRanges, ip):
		return r >= anywhere
	case isIn(reservedRanges, ip), isIn(attached, ip):
		return r >= privateToo
	}
	return r >= publicOnly
}

func isIn(ranges []netip.Prefix, ip netip.Addr) bool {
	return slices.ContainsFunc(ranges, func(prefix netip.Prefix) bool { return prefix.Contains(ip) })
}

// attachedNetworks returns the networks of this machine's interfaces.
func attachedNetworks() ([]netip.Prefix, error) {
	addresses, err := net.InterfaceAddrs()
	var networks []netip.Prefix
	for _, address := range addresses {
		if network, err := netip.ParsePrefix(address.String()); err == nil {
			networks = append(networks, network)
		}
	}
	return networks, err
}
