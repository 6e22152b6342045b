package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/openswarm/openswarm/internal/lazyregexp"
)

const (
	// maxExplained bounds the lines that are looked into, and maxPathBytes a path in one.
	maxExplained = 200
	maxPathBytes = 1 << 10
	maxHints     = 3
	// mayWrite is the W_OK of access(2).
	mayWrite = 2
)

var (
	refusal = lazyregexp.New(
		`(?i)permission denied|not permitted|read-only file|no such file|not found|nonexistent|not exist|cannot (open|find|connect)|can't open|(not|n't) writable|E(ACCES|PERM|ROFS|NOENT)`)
	writing = lazyregexp.New(`(?i)read-only file|EROFS|creat|writ|mkdir|touch|remove|connect`)
	denial  = lazyregexp.New(`(?i)permission denied|EACCES`)
	// slashed matches the names in a path, which say nothing of what was done there.
	slashed = lazyregexp.New(`[^\s:]*/[^\s:]*`)
	// pathStart ends at the slash with which an absolute path begins.
	pathStart = lazyregexp.New("(^|[\\s'\"`‘(=]|unix://)/")
)

// Explain reads the output of the cell's last process for failures that the sandbox
// may have caused. It returns a sentence that names the config key for each, or "".
func (c *Cell) Explain(output string) string {
	var hints []string
	explained := 0
	for line := range strings.Lines(output) {
		if !refusal().MatchString(line) {
			continue
		}
		for _, at := range pathStart().FindAllStringIndex(line, maxHints) {
			if hint := c.explainPath(line[:at[1]-1], line[at[1]-1:]); hint != "" && !slices.Contains(hints, hint) {
				hints = append(hints, hint)
			}
		}
		explained++
		if explained == maxExplained {
			break
		}
	}
	hints = hints[:min(len(hints), maxHints)]
	return strings.TrimSpace(c.explainNetwork(output) + " " + strings.Join(hints, " "))
}

// explainPath explains the path with which text begins. before is the rest of its line.
func (c *Cell) explainPath(before, text string) string {
	path, found := c.onMachine(text)
	resolved, _, err := trace(path)
	if err != nil {
		return ""
	}
	access := c.view.accessTo(resolved)
	words := before + slashed().ReplaceAllString(text, "")
	// Landlock has one error for reading and writing, but none for reading what is open or is not there.
	deniedWrite := denial().MatchString(words) && (!found || access == readable) &&
		syscall.Access(resolved, mayWrite) == nil
	writes := deniedWrite || writing().MatchString(words) || isSocket(resolved)
	switch {
	case path == "/tmp" && writes && access != writable && c.sandbox.Name() == Landlock:
		return "Landlock keeps /tmp closed; use TMPDIR, use bubblewrap, or add /tmp to sandbox.write."
	case !found && !writes, c.isBeyondOpening(resolved):
	case access == readable && isProgram(resolved): // it is the one that complains
	case writes && access != writable && withinAny(resolved, resolveAll(c.view.toolchains)):
		return fmt.Sprintf("The sandbox does not let %s be written, since it holds your own tools; "+
			"install into the worktree, "+
			"as with a virtual environment. Adding it to sandbox.write would let a task change them.", path)
	case writes && access != writable:
		return fmt.Sprintf("The sandbox does not let %s be written; if it should, add it to sandbox.write.", path)
	case access == closed:
		return fmt.Sprintf("The sandbox hides %s; if it should not, add it to sandbox.read.", path)
	}
	return ""
}

func isSocket(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode()&os.ModeSocket != 0
}

// onMachine returns what the path at the start of text would mean outside the
// sandbox, or else the nearest folder above it that exists.
func (c *Cell) onMachine(text string) (path string, found bool) {
	for _, standIn := range []struct{ ours, users string }{
		{c.policy.Home, c.user.home}, {c.cachePath(), c.user.cache},
	} {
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
	return within(c.user.resolvedHome, path) || path == "/tmp" || within(path, "/proc") ||
		withinAny(path, resolveAll(c.policy.Hidden))
}
