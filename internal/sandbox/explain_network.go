package sandbox

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/openswarm/openswarm/internal/egress"
	"github.com/openswarm/openswarm/internal/lazyregexp"
)

const (
	noRoute = `network is unreachable|ENETUNREACH|resolve host|name resolution|translate host name|EAI_AGAIN|ENOTFOUND|` +
		`UnknownHostException|dial tcp: lookup`
	noListener = `(failed to|unable to|not|n't) connect|connection refused|ECONNREFUSED`
)

var (
	offline = lazyregexp.New(`(?i)` + noRoute + `|` + noListener +
		`|dial (tcp|udp)|socket.*not permitted|EPERM|Errno 1\]`)
	bypassedProxy = lazyregexp.New(`(?i)` + noRoute)
	refusedLocal  = lazyregexp.New(`(?i)` + noListener)
	portInUse     = lazyregexp.New(`(?i)address already in use|EADDRINUSE`)
	// loopbackPort matches the ways in which clients name a server on loopback.
	loopbackPort = lazyregexp.New(`(?:localhost|127\.0\.0\.1|::1)\W{1,4}(?:port )?(\d{2,5})\b`)
	// unresolvedName matches a client's words for a failed lookup, and the name.
	unresolvedName = lazyregexp.New(
		`(resolve hostname|translate host name|resolve host:|ENOTFOUND|EAI_AGAIN|UnknownHostException:|tcp: lookup)` +
			` "?([\w-]+(?:\.[\w-]+)*)`)
)

// usualPorts are by the words of SSH and of PostgreSQL's clients, which name no port.
var usualPorts = map[string]string{"resolve hostname": "22", "translate host name": "5432"}

// explainNetwork returns sentences on what the last process could not reach, or "".
func (c *Cell) explainNetwork(output string) string {
	mode := c.policy.Network.Mode
	switch {
	case mode == NoNetwork && offline().MatchString(output):
		return "The sandbox closes the network for tests; `sandbox.testNetwork: true` opens it."
	case mode != FilteredNetwork:
		return ""
	}
	return cmp.Or(explainReport(c.report), c.explainPortInUse(output), explainBypass(output))
}

// explainReport explains what has gone wrong at the proxy.
func explainReport(report egress.Report) string {
	var sentences []string
	for _, failure := range report.Failed[:min(len(report.Failed), maxHints)] {
		sentences = append(sentences,
			fmt.Sprintf("The sandbox allows %s, but could not connect (%v).", failure.Host, failure.Cause))
	}
	sentences = append(sentences, egress.Advice(report.Refused))
	for _, forward := range egress.Rules(report.Refused...).Forwards() {
		if !machineListensOn(strconv.Itoa(int(forward.To.Port))) {
			sentences = append(sentences, fmt.Sprintf(
				"If %s is the command's own server, have the command set no_proxy='*' instead.", forward.To))
			break
		}
	}
	return strings.TrimSpace(strings.Join(sentences, " "))
}

func (c *Cell) explainPortInUse(output string) string {
	var taken []string
	for _, forward := range c.forwards {
		taken = append(taken, forward.To.String())
	}
	if len(taken) == 0 || !portInUse().MatchString(output) {
		return ""
	}
	return fmt.Sprintf("The sandbox itself listens for %s, as sandbox.allow or a mirror has it; "+
		"nothing else can take such a port.",
		strings.Join(slices.Compact(slices.Sorted(slices.Values(taken))), ", "))
}

// explainBypass explains the failure of a client that did not use the proxy.
func explainBypass(output string) string {
	if servers := machinesServersIn(output); len(servers) > 0 {
		return "The sandbox has a loopback of its own; to reach the machine's server, " + egress.HowToOpen(servers...) +
			"."
	}
	if !bypassedProxy().MatchString(output) {
		return ""
	}
	entry := "HOST:PORT"
	if found := unresolvedName().FindStringSubmatch(output); found != nil {
		entry = found[2] + ":" + cmp.Or(usualPorts[found[1]], "PORT")
	}
	return "The sandbox is left only through a proxy; for a client that knows none to reach a host, " +
		egress.HowToOpen(entry) + "."
}

// machinesServersIn returns the servers on loopback that output could not connect to, and that the machine has.
func machinesServersIn(output string) []string {
	var ports []string
	for line := range strings.Lines(output) {
		found := loopbackPort().FindStringSubmatch(line)
		if found != nil && refusedLocal().MatchString(line) && !slices.Contains(ports, found[1]) &&
			len(ports) < maxHints {
			ports = append(ports, found[1])
		}
	}
	var servers []string
	for _, port := range ports {
		if machineListensOn(port) {
			servers = append(servers, "localhost:"+port)
		}
	}
	return servers
}

// machineListensOn reads the kernel's table of sockets, so it connects to nothing.
func machineListensOn(port string) bool {
	const listening = "0A"
	number, _ := strconv.Atoi(port) // it is digits
	for _, table := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		sockets, _ := os.ReadFile(table) // a machine may have no IPv6
		for socket := range strings.Lines(string(sockets)) {
			fields := strings.Fields(socket) // its number, local address, remote address and state
			if len(fields) > 3 && fields[3] == listening && strings.HasSuffix(fields[1], fmt.Sprintf(":%04X", number)) {
				return true
			}
		}
	}
	return false
}
