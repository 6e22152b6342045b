package sandbox_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/openswarm/openswarm/internal/egress"
	"github.com/openswarm/openswarm/internal/egress/registries"
	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/internal/redact"
	"github.com/openswarm/openswarm/internal/sandbox"
	"github.com/openswarm/openswarm/internal/sandbox/launcher"
)

// TestMain lets scripts use this binary as a [client].
func TestMain(m *testing.M) {
	if len(os.Args) < 2 || strings.HasPrefix(os.Args[1], "-") {
		m.Run()
		return
	}
	if err := client(context.Background(), os.Args[1], os.Args[2:]); err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

// client does one of `dial NETWORK ADDRESS`, which prints the server's greeting, `listen ADDRESS` and `vsock`.
func client(ctx context.Context, verb string, args []string) error {
	switch verb {
	case "listen":
		_, err := new(net.ListenConfig).Listen(ctx, "tcp", args[0])
		return err
	case "vsock": // it only makes the socket
		_, err := unix.Socket(unix.AF_VSOCK, unix.SOCK_STREAM, 0)
		return err
	}
	conn, err := new(net.Dialer).DialContext(ctx, args[0], args[1])
	if err != nil {
		return err
	}
	_, err = io.Copy(os.Stdout, conn)
	return err
}

// listen starts a server that greets with its own address, and returns that.
func (m *machine) listen(network, address string) string {
	m.tb.Helper()
	listener, err := new(net.ListenConfig).Listen(m.tb.Context(), network, address)
	m.check(err)
	m.tb.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_, _ = io.WriteString(conn, listener.Addr().String())
			_ = conn.Close()
		}
	}()
	return listener.Addr().String()
}

func (m *machine) allow(entries ...string) {
	m.tb.Helper()
	for _, entry := range entries {
		rule, err := egress.ParseRule(entry)
		m.check(err)
		m.policy.Network.Allowed = append(m.policy.Network.Allowed, rule)
	}
}

// reaches dials address, which must lead to the server that listens on server.
func (m *machine) reaches(address, server string) {
	m.tb.Helper()
	if got, err := m.sh(`"$SELF" dial tcp '` + address + `'`); got != server {
		m.tb.Errorf("%s answered %q and %v, want the server on %s", address, got, err, server)
	}
}

// failsWithHint runs a script that must fail, for a cause that the cell explains with want.
func (m *machine) failsWithHint(script, want string) {
	m.tb.Helper()
	output, err := m.sh(script)
	if hint := m.cell.Explain(output); err == nil || !strings.Contains(hint, want) {
		m.tb.Errorf("%s printed %q and ended with %v; the hint %q should have %q", script, output, err, hint, want)
	}
}

func portOf(address string) string { return address[strings.LastIndex(address, ":")+1:] }

func TestEachModeOfTheNetwork(t *testing.T) {
	t.Parallel()
	underEach(t, func(m *machine) {
		short, err := os.MkdirTemp("", "") //nolint:usetesting // A socket's path is at most 108 bytes.
		m.check(err)
		m.tb.Cleanup(func() { _ = os.RemoveAll(short) })
		socket := `"$SELF" dial unix ` + m.listen("unix", short+"/agent")
		abstract := `"$SELF" dial unix ` + m.listen("unix", "@"+short)
		server := m.listen("tcp", "127.0.0.1:0")

		m.cannot(socket, abstract)
		m.can(`"$SELF" listen `+server, `"$SELF" vsock | grep 'not permitted'`, `! ls /proc/$$/fd/3 /proc/$$/fd/4`)
		m.failsWithHint(`"$SELF" dial tcp `+server, `sandbox: {allow: ["localhost:`+portOf(server)+`"]}`)
		m.allow("localhost:" + portOf(server))
		m.reaches(server, server)

		m.policy.Network.Mode = sandbox.NoNetwork
		m.can(`"$SELF" listen `+server, `test -z "$HTTPS_PROXY"`)
		m.failsWithHint(`"$SELF" dial tcp `+server, "sandbox.testNetwork")

		m.policy.Network = sandbox.Network{Mode: sandbox.OpenNetwork}
		m.reaches(server, server)
		m.cannot(socket)
	})
}

func TestARefusalNamesTheLineThatOpensItsHost(t *testing.T) {
	t.Parallel()
	m := newMachine(t, sandbox.Backend(t, sandbox.Bubblewrap))
	m.env = append(m.env, "HTTPS_PROXY=http://me:secret@"+m.listen("tcp", "127.0.0.1:0"))
	m.cannot(`env | grep secret`)
	m.failsWithHint(`git ls-remote https://code.invalid/app`, `sandbox: {allow: ["code.invalid"]}`)
	if got := m.cell.NetworkReport().Refused; !slices.Equal(got, []string{"code.invalid"}) {
		t.Errorf("it reports %q", got)
	}
	m.failsWithHint(`"$SELF" dial tcp db.invalid:5432`, `["db.invalid:PORT"]`)
	m.failsWithHint(`echo 'could not translate host name "db.invalid" to address'; false`, `["db.invalid:5432"]`)
	m.allow("localhost:5432")
	m.failsWithHint(`"$SELF" listen 127.0.0.1:5432`, "listens for localhost:5432")
}

func TestMirrorsGoIntoTheHomeUnlessTheUsersOwnFileIsOpened(t *testing.T) {
	t.Parallel()
	m := newMachine(t, sandbox.Backend(t, sandbox.Bubblewrap))
	m.home.Write(files{".npmrc": "own"})
	m.policy.Network.Mirrors = []registries.SettingsFile{{Name: ".npmrc", Content: "mirror"}}
	m.can(`grep mirror ~/.npmrc`)
	m.policy.Read = []string{m.at(".npmrc")}
	m.can(`grep own ~/.npmrc`)
}

func TestWhereOnlyBubblewrapMayMakeNamespacesTheNetworkIsStillClosed(t *testing.T) {
	t.Parallel()
	m := newMachine(t, sandbox.Backend(t, sandbox.OnlyBubblewrap))
	open, closed := m.listen("tcp", "127.0.0.1:0"), m.listen("tcp", "127.0.0.1:0")
	m.allow(open, "db.invalid:5432", "db.invalid:443")
	m.check(m.box.CheckNetwork())
	m.reaches(open, open)
	m.cannot(`"$SELF" dial tcp ` + closed)
	m.can(`grep '^127.* db.invalid$' /etc/hosts`)
	if got := m.box.Indirect(m.policy.Network.Allowed); !slices.Equal(got, []string{"db.invalid:443"}) {
		t.Errorf("it finds %q open only through the proxy", got)
	}
}

func TestLandlockWithoutNamespacesStartsNothingOnAFilteredNetwork(t *testing.T) {
	t.Parallel()
	m := newMachine(t, sandbox.Backend(t, sandbox.OnlyLandlock))
	if output, err := m.sh("echo started"); !errors.As(err, new(*sandbox.UnavailableError)) || output != "" {
		t.Errorf("got %v, want that the sandbox is unavailable", err)
	}
	server := m.listen("tcp", "127.0.0.1:0")
	m.policy.Network.Mode = sandbox.NoNetwork
	m.failsWithHint(`"$SELF" dial tcp `+server, "sandbox.testNetwork")
	m.policy.Network.Mode = sandbox.OpenNetwork
	m.reaches(server, server)
}

// inOwnNetwork reports whether the test runs in a network of its own, which has the given addresses and names.
// If it does not, it runs the test again in one.
func inOwnNetwork(t *testing.T, addresses []string, hosts string) bool {
	t.Helper()
	const mark = "OPENSWARM_TEST_NETWORK"
	if os.Getenv(mark) != "" {
		return true
	}
	sandbox.Backend(t, sandbox.Landlock) // it needs namespaces too
	self, err := os.Executable()
	hostsFile := filepath.Join(t.TempDir(), "hosts")
	if err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(hostsFile, []byte(hosts), 0o600); err != nil {
		t.Fatal(err)
	}
	plan := launcher.Plan{Namespaces: &launcher.Namespaces{HostsFile: hostsFile}}
	for _, address := range addresses {
		plan.Namespaces.Addresses = append(plan.Namespaces.Addresses, netip.MustParseAddr(address).AsSlice())
	}
	var output strings.Builder
	err = proc.NewRunner("own-network", redact.New()).Run(t.Context(), proc.Spec{
		Argv: append(plan.Argv(self), self, "-test.run=^"+t.Name()+"$"), Env: append(os.Environ(), mark+"=1"),
		Namespaces: true, Stdout: &output, Stderr: &output,
	})
	if err != nil {
		t.Errorf("%v\n%s", err, &output)
	}
	return false
}

func TestAnEntryWithAPortWorksForClientsThatKnowNoProxy(t *testing.T) {
	t.Parallel()
	if !inOwnNetwork(t, []string{"10.9.8.7", "10.9.8.6", "fd00::7"},
		"127.0.0.1 localhost\n10.9.8.6 db.test other.test\n") {
		return
	}
	underEach(t, func(m *machine) {
		named, closed := m.listen("tcp", "10.9.8.6:0"), m.listen("tcp", "10.9.8.7:0")
		overIPv4, overIPv6 := m.listen("tcp", "10.9.8.7:0"), m.listen("tcp", "[fd00::7]:0")
		m.allow("db.test:"+portOf(named), overIPv4, overIPv6, "db.test:443")
		m.reaches("db.test:"+portOf(named), named)
		m.can(`"$SELF" listen "$(uname -n):0"`)
		m.reaches(overIPv4, overIPv4)
		m.reaches(overIPv6, overIPv6)
		m.cannot(`"$SELF" dial tcp `+closed, `"$SELF" dial tcp `+named, `"$SELF" dial tcp other.test:`+portOf(named),
			`echo >>/etc/hosts`, `grep '^Cap\(Eff\|Amb\).*[1-9a-f]0*$' /proc/self/status`)
		if left, _ := filepath.Glob(m.at("data/hosts-*")); len(left) > 0 {
			m.tb.Errorf("%q are left", left)
		}
	})
}

func TestMavenIsToldOfTheStandInsAndTheProxy(t *testing.T) {
	t.Parallel()
	m := newMachine(t, sandbox.Backend(t, sandbox.Bubblewrap))
	scratch := t.TempDir()
	m.policy.Home, m.policy.Cache = scratch+"/home", scratch+"/cache"
	got, err := m.sh(`echo "$MAVEN_OPTS"`)
	want := fmt.Sprintf("-Duser.home=%s/home -Dmaven.repo.local=%[1]s/cache/maven -Dhttp.proxyHost=", scratch)
	if !strings.HasPrefix(got, want) {
		t.Errorf("got %q and %v, want %q first", got, err, want)
	}
}
