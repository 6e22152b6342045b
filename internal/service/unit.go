// Package service runs the daemon under systemd: it writes the unit, and calls systemctl and journalctl.
package service

import (
	_ "embed" // for the unit
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/openswarm/openswarm/internal/config"
)

// heading marks a unit as ours to replace and remove.
const heading = "# Written by `openswarm service install`, which replaces it. Make changes with `systemctl edit`."

//go:embed unit.service.tmpl
var unitTemplate string

// unit is the parts of a unit file that differ, in systemd's syntax.
type unit struct {
	Heading string
	// System makes the unit a system unit, whose instance names the user.
	System      bool
	Program     string
	Environment []string
}

func unitFor(system bool, program string, env []string) unit {
	u := unit{Heading: heading, System: system, Program: quote(program)}
	for _, variable := range env {
		u.Environment = append(u.Environment, quote(variable))
	}
	return u
}

func (u unit) text() (string, error) {
	var text strings.Builder
	err := template.Must(template.New("unit").Parse(unitTemplate)).Execute(&text, u)
	return text.String(), err
}

// quote makes any text one word of a unit file, which reads escapes as Go does.
func quote(text string) string { return strings.ReplaceAll(strconv.Quote(text), "%", "%%") }

// Environment returns the variables that a service takes over from the shell. A unit is
// readable by all, so they are only those that say where things are.
func Environment(location config.Location, path string) []string {
	var dirs []string
	for _, dir := range filepath.SplitList(path) {
		// A relative one would have a repository supply its own git.
		if filepath.IsAbs(dir) && !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	env := []string{"PATH=" + strings.Join(dirs, ":"), "OPENSWARM_HOME=" + location.Home}
	if location.Named {
		env = append(env, "OPENSWARM_CONFIG="+location.File)
	}
	return env
}
