package sandbox

import (
	"path/filepath"
	"slices"
	"strings"
)

// unhiddenRoot begins the second name of [Policy.Unhide].
const unhiddenRoot = "/checkout"

// secondName shows the folder at path under another name too.
type secondName struct {
	path, name string
	writable   bool
}

// unhide adds the second name of [Policy.Unhide] to the view, and returns where a process for dir is to start.
func (c *Cell) unhide(dir string) string {
	path, err := filepath.EvalSymlinks(c.policy.Unhide)
	// The name can be made only in a root that is the sandbox's own.
	if err != nil || !strings.Contains(path, "/.") || c.sandbox.Name() != Bubblewrap || c.view.accessTo("/") != closed {
		return dir
	}
	starts := c.policy.StartUnhidden && dir == c.policy.Unhide
	c.view.unhidden = secondName{
		path: path, name: unhiddenName(path),
		writable: starts && c.view.accessTo(path) == writable,
	}
	if starts {
		return c.view.unhidden.name
	}
	return dir
}

func unhiddenName(path string) string { return unhiddenRoot + strings.ReplaceAll(path, "/.", "/_") }

// mount returns bubblewrap's arguments for the name. Relative paths lead out of the folder, as a submodule's does
// to the objects that it borrows. So each hidden place nearby that is opened gets a link beside it.
func (s secondName) mount(places []place) []string {
	if s.name == "" {
		return nil
	}
	argv := []string{"--ro-bind", s.path, s.name}
	if s.writable {
		argv[0] = "--bind"
	}
	hiddenPrefix := s.path[:strings.Index(s.path, "/.")+len("/.")]
	shown := []string{s.path}
	for _, p := range places {
		overlaps := func(other string) bool { return within(p.path, other) || within(other, p.path) }
		if p.access != closed && strings.HasPrefix(p.path, hiddenPrefix) && !slices.ContainsFunc(shown, overlaps) {
			argv, shown = append(argv, "--symlink", p.path, unhiddenName(p.path)), append(shown, p.path)
		}
	}
	return argv
}

// WithRealPaths replaces the second name of [Policy.Unhide] in the output of the cell's last process.
func (c *Cell) WithRealPaths(output string) string {
	if c.view.unhidden.name == "" {
		return output
	}
	return strings.ReplaceAll(output, c.view.unhidden.name, c.policy.Unhide)
}
