package sandbox

import (
	"path/filepath"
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
		path: path, name: unhiddenRoot + strings.ReplaceAll(path, "/.", "/_"),
		writable: starts && c.view.accessTo(path) == writable,
	}
	if starts {
		return c.view.unhidden.name
	}
	return dir
}

func (s secondName) mount() []string {
	switch {
	case s.name == "":
		return nil
	case s.writable:
		return []string{"--bind", s.path, s.name}
	}
	return []string{"--ro-bind", s.path, s.name}
}

// WithRealPaths replaces the second name of [Policy.Unhide] in the output of the cell's last process.
func (c *Cell) WithRealPaths(output string) string {
	if c.view.unhidden.name == "" {
		return output
	}
	return strings.ReplaceAll(output, c.view.unhidden.name, c.policy.Unhide)
}
