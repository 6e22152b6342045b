package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const (
	// maxExplained bounds the lines that are looked into, and maxPathBytes a path in one.
	maxExplained = 200
	maxPathBytes = 1 << 10
	maxHints     = 3
)

var (
	refusal = regexp.MustCompile(`(?i)permission denied|not permitted|read-only file|no such file|not found|nonexistent|not exist|cannot (open|find|connect)|can't open|E(ACCES|PERM|ROFS|NOENT)`)
	writing = regexp.MustCompile(`(?i)read-only file|EROFS|creat|writ|mkdir|touch|remove|connect`)
	offline = regexp.MustCompile(`(?i)network is unreachable|resolve host|name resolution|dial (tcp|udp)|socket.*not permitted|ENETUNREACH|ENOTFOUND|EAI_AGAIN|(failed to|unable to|not|n't) connect|connection refused|ECONNREFUSED|EPERM|Errno 1\]`)
	// pathStart ends at the slash with which an absolute path begins.
	pathStart = regexp.MustCompile("(^|[\\s'\"`‘(=]|unix://)/")
)

// Explain reads the output of the cell's last process for failures that the sandbox
// may have caused. It returns a sentence that names the config key for each, or "".
func (c *Cell) Explain(output string) string {
	var hints []string
	explained := 0
	for line := range strings.Lines(output) {
		if !refusal.MatchString(line) {
			continue
		}
		for _, at := range pathStart.FindAllStringIndex(line, maxHints) {
			if hint := c.explainPath(line[at[1]-1:], writing.MatchString(line)); hint != "" && !slices.Contains(hints, hint) {
				hints = append(hints, hint)
			}
		}
		if explained++; explained == maxExplained {
			break
		}
	}
	hints = hints[:min(len(hints), maxHints)]
	if c.policy.Offline && offline.MatchString(output) {
		hints = append(hints, "The sandbox closes the network for tests; `sandbox.testNetwork: true` opens it.")
	}
	return strings.Join(hints, " ")
}

// explainPath explains the path with which text begins.
func (c *Cell) explainPath(text string, writes bool) string {
	path, found := c.onMachine(text)
	resolved, _, err := trace(path)
	if err != nil || (!found && !writes) || c.isBeyondOpening(resolved) {
		return ""
	}
	info, err := os.Stat(resolved)
	writes = writes || (err == nil && info.Mode()&os.ModeSocket != 0)
	switch access := c.view.accessTo(resolved); {
	case access == readable && isProgram(resolved): // it is the one that complains
	case writes && access != writable:
		return fmt.Sprintf("The sandbox does not let %s be written; if it should, add it to sandbox.write.", path)
	case access == closed:
		return fmt.Sprintf("The sandbox hides %s; if it should not, add it to sandbox.read.", path)
	}
	return ""
}

// onMachine returns what the path at the start of text would mean outside the
// sandbox, or else the nearest folder above it that exists.
func (c *Cell) onMachine(text string) (path string, found bool) {
	for _, standIn := range []struct{ ours, users string }{{c.policy.Home, c.user.home}, {c.policy.Cache, c.user.cache}} {
		if rest, ok := strings.CutPrefix(text, standIn.ours+"/"); ok {
			text = standIn.users + "/" + rest
		}
	}
	if end := strings.IndexAny(text, ":'\"`’\r\n"); end >= 0 {
		text = text[:end]
	}
	// A space may be part of the path, or its end.
	for path = text[:min(len(text), maxPathBytes)]; ; {
		if exists(path) {
			return filepath.Clean(path), !strings.HasPrefix(text[len(path):], "/")
		}
		end := strings.LastIndexAny(path, "/ ,;)")
		if end <= 0 {
			return "", false
		}
		path = path[:end]
	}
}

// isBeyondOpening reports whether no key opens path, or advice to open it would be bad.
func (c *Cell) isBeyondOpening(path string) bool {
	return within(c.user.resolvedHome, path) || path == "/tmp" || within(path, "/proc") || withinAny(path, resolveAll(c.policy.Hidden))
}
