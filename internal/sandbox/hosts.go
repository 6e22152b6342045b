package sandbox

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/egress"
)

const (
	hostsPath = "/etc/hosts"
	// ownNameAddress is where Debian, too, puts the machine's own name.
	ownNameAddress = "127.0.1.1"
)

// hostsFor returns the /etc/hosts of a network with only loopback, or "" if the machine's own will do. It has the
// aliases of forwards, the machine's lines for loopback, and the machine's name, which tests and Java look up.
func hostsFor(machines, hostname string, forwards []egress.Forward) string {
	var added, loopback []string
	for _, forward := range forwards {
		if forward.Alias {
			added = append(added, fmt.Sprint(forward.Listen.Addr(), " ", forward.To.Host))
		}
	}
	hasOwnName := false
	for line := range strings.Lines(machines) {
		fields := strings.Fields(line)
		if len(fields) > 1 && (strings.HasPrefix(fields[0], "127.") || fields[0] == "::1") {
			loopback = append(loopback, strings.TrimSpace(line))
			hasOwnName = hasOwnName || slices.Contains(fields, hostname)
		}
	}
	if !hasOwnName {
		added = append(added, ownNameAddress+" "+hostname)
	}
	if len(added) == 0 {
		return ""
	}
	return strings.Join(slices.Concat(added, loopback), "\n") + "\n"
}

// writeHostsFile makes a file in dir to take the place of /etc/hosts. Its path is empty if none is needed, or the
// machine has none to replace.
func writeHostsFile(dir string, forwards []egress.Forward) (path string, err error) {
	machines, _ := os.ReadFile(hostsPath)
	hostname, _ := os.Hostname() // on Linux it cannot fail
	content := hostsFor(string(machines), hostname, forwards)
	if content == "" || !exists(hostsPath) {
		return "", nil
	}
	file, err := os.CreateTemp(dir, "hosts-")
	if err != nil {
		return "", err
	}
	defer file.Close()
	_, err = file.WriteString(content)
	return file.Name(), err
}
