package egress

import (
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

const configLineStart = "sandbox: {allow: ["

// ConfigLine returns the line of a config that opens hosts, but for a cloud's metadata. It is empty if none is left.
func ConfigLine(hosts []string) string {
	var quoted []string
	for _, host := range hosts {
		if !isMetadata(host) {
			quoted = append(quoted, strconv.Quote(host))
		}
	}
	if len(quoted) == 0 {
		return ""
	}
	return configLineStart + strings.Join(quoted, ", ") + "]}"
}

// HowToOpen returns a clause that tells the user to open hosts.
func HowToOpen(hosts ...string) string {
	return "add it to sandbox.allow, as in `" + ConfigLine(hosts) + "`"
}

// Advice returns a sentence that names refused hosts and the line that opens them, or "" for none.
func Advice(refused []string) string {
	listed := strings.Join(refused, ", ")
	switch {
	case len(refused) == 0:
		return ""
	case ConfigLine(refused) == "":
		return fmt.Sprintf("The sandbox refused %s, where a cloud hands out the machine's credentials.", listed)
	}
	return fmt.Sprintf("The sandbox refused %s; if that is needed and you trust it, %s.", listed, HowToOpen(refused...))
}

// HasAdvice reports whether text holds a [ConfigLine].
func HasAdvice(text string) bool { return strings.Contains(text, configLineStart) }

func isMetadata(entry string) bool {
	return slices.ContainsFunc(Rules(entry), func(rule Rule) bool {
		ip, _ := netip.ParseAddr(rule.Host) // a name is in no range
		return isIn(metadataRanges, ip) || rule.Host == "metadata.google.internal"
	})
}
