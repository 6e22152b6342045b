package sandbox

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"golang.org/x/net/http/httpproxy"

	"github.com/openswarm/openswarm/internal/egress"
	"github.com/openswarm/openswarm/internal/egress/registries"
	"github.com/openswarm/openswarm/internal/sandbox/launcher"
)

// NetworkMode is the kind of network that a process is on.
type NetworkMode int

// The modes. The first two give each process a network of its own, with only loopback.
const (
	// FilteredNetwork has one way out, through a proxy in this process.
	FilteredNetwork NetworkMode = iota
	// NoNetwork has no way out. Where there are no namespaces, it has no loopback either.
	NoNetwork
	// OpenNetwork is the machine's own.
	OpenNetwork
)

// Network is what a process may reach.
type Network struct {
	Mode NetworkMode
	// Allowed, with the process's own [proc.Spec.Hosts], is what a [FilteredNetwork] opens.
	Allowed egress.Allowlist
	// Mirrors go into the process's home, unless it has files of their names.
	Mirrors []registries.SettingsFile
}

// proxyAddress is where a process finds the proxy. The port is above those that the kernel hands out.
var proxyAddress = netip.MustParseAddrPort("127.0.0.1:61080")

// ProxyVariables returns the environment variables that point a program in a [FilteredNetwork] at the proxy.
func ProxyVariables() []string {
	const ownLoopback = "localhost,127.0.0.1,::1,0.0.0.0,127.0.0.0/8"
	url := "http://" + proxyAddress.String()
	java := fmt.Sprintf("-Dhttp.proxyHost=%s -Dhttp.proxyPort=%d -Dhttps.proxyHost=%[1]s -Dhttps.proxyPort=%[2]d",
		proxyAddress.Addr(), proxyAddress.Port())
	return []string{
		"HTTP_PROXY=" + url, "HTTPS_PROXY=" + url, "NO_PROXY=" + ownLoopback,
		"http_proxy=" + url, "https_proxy=" + url, "no_proxy=" + ownLoopback,
		// These variables win over a proxy in an opened ~/.npmrc, which cannot be reached.
		"npm_config_proxy=" + url, "npm_config_https_proxy=" + url,
		// Yarn 2 and later, Gradle and Maven read none of those.
		"YARN_HTTP_PROXY=" + url, "YARN_HTTPS_PROXY=" + url,
		"GRADLE_OPTS=" + java, "MAVEN_OPTS=" + java + " -Daether.connector.http.useSystemProperties=true",
	}
}

// NodeProxyVariable has Node's own clients, and so Corepack, use the proxy. It is not among [ProxyVariables], since
// some versions of Node then print a warning, which fails any test that reads a program's output.
const NodeProxyVariable = "NODE_USE_ENV_PROXY=1"

// useProxy replaces the user's proxy, whose password the process must not see, with ours. It returns the user's.
func useProxy(env environment) (upstream httpproxy.Config) {
	upstream = httpproxy.Config{
		HTTPProxy:  cmp.Or(env["HTTP_PROXY"], env["http_proxy"]),
		HTTPSProxy: cmp.Or(env["HTTPS_PROXY"], env["https_proxy"]),
		NoProxy:    cmp.Or(env["NO_PROXY"], env["no_proxy"]),
	}
	for name, value := range parseEnvironment(ProxyVariables()) {
		if isJavaOptions(name) && env[name] != "" {
			value = env[name] + " " + value
		}
		env[name] = value
	}
	return upstream
}

// isJavaOptions reports whether a variable may hold other Java options beside the proxy's.
func isJavaOptions(name string) bool { return strings.HasSuffix(name, "_OPTS") }

// Indirect returns the entries of an allow-list that only clients of the proxy can reach on this machine, though they
// are meant for any. That is so where the system lets bubblewrap alone make namespaces.
func (s Sandbox) Indirect(allowed egress.Allowlist) []string {
	var entries []string
	for _, forward := range allowed.Forwards() {
		if !s.canSetUp(forward) && !slices.Contains(entries, forward.To.String()) {
			entries = append(entries, forward.To.String())
		}
	}
	return entries
}

func (s Sandbox) canSetUp(forward egress.Forward) bool {
	return !forward.NeedsPrivilege() || s.checkNamespaces() == nil
}

// networkSetup is how one process gets its network.
type networkSetup struct {
	plan launcher.Plan
	// proxy is nil unless the network is filtered.
	proxy    *egress.Proxy
	forwards []egress.Forward
}

// planNetwork prepares the network of a process that must reach hosts, and points env at it.
func (c *Cell) planNetwork(hosts []string, env environment) (*networkSetup, error) {
	network, box := c.policy.Network, c.sandbox
	setup := &networkSetup{}
	if network.Mode == OpenNetwork {
		return setup, nil
	}
	setup.plan.Refused.Hypervisor = true
	if box.Name() == Landlock && box.checkNamespaces() == nil {
		setup.plan.Namespaces = &launcher.Namespaces{}
	}
	if network.Mode == NoNetwork {
		for name := range parseEnvironment(ProxyVariables()) {
			if !isJavaOptions(name) {
				delete(env, name)
			}
		}
		return setup, nil
	}
	if err := box.CheckNetwork(); err != nil {
		return nil, err
	}

	allowed := slices.Concat(network.Allowed, egress.Rules(hosts...))
	setup.proxy = egress.NewProxy(allowed, useProxy(env))
	setup.plan.Listen = []launcher.Listener{listenerOn(proxyAddress)}
	for _, forward := range allowed.Forwards() {
		if box.canSetUp(forward) && forward.Listen != proxyAddress {
			setup.add(forward)
		}
	}
	return setup, nil
}

func (n *networkSetup) add(forward egress.Forward) {
	n.forwards = append(n.forwards, forward)
	n.plan.Listen = append(n.plan.Listen, listenerOn(forward.Listen))
	if !forward.NeedsPrivilege() {
		return
	}
	if n.plan.Namespaces == nil {
		n.plan.Namespaces = &launcher.Namespaces{}
	}
	ip := forward.Listen.Addr()
	isAdded := func(added launcher.IP) bool { return slices.Equal(added, ip.AsSlice()) }
	if !ip.IsLoopback() && !slices.ContainsFunc(n.plan.Namespaces.Addresses, isAdded) {
		n.plan.Namespaces.Addresses = append(n.plan.Namespaces.Addresses, ip.AsSlice())
	}
}

func listenerOn(address netip.AddrPort) launcher.Listener {
	return launcher.Listener{Name: address.String(), IP: address.Addr().AsSlice(), Port: int(address.Port())}
}
