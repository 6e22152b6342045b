package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/internal/sandbox/launcher"
)

// bubblewrapComplaint begins the line with which bubblewrap exits 1 if it cannot start the program.
const bubblewrapComplaint = "bwrap: "

var errNoBubblewrap = errors.New("bubblewrap is not installed")

// bubblewrap gives a process namespaces of its own, in which only its view is mounted.
type bubblewrap struct {
	program string
}

// findBubblewrap tries it out, since distributions and containers often forbid what it needs.
func findBubblewrap() (backend, error) {
	program, err := exec.LookPath("bwrap")
	if err != nil {
		return nil, errNoBubblewrap
	}
	argv := slices.Concat([]string{program, "--ro-bind", "/", "/"}, isolation, doNothing)
	if err := probe(proc.Spec{Argv: argv, Trusted: true}); err != nil {
		return nil, fmt.Errorf("bubblewrap does not work here (%w)", err)
	}
	return bubblewrap{program: program}, nil
}

// isolation has no --new-session: the process has no terminal to misuse, and must
// stay in the group that is signalled.
var isolation = strings.Fields(`--unshare-all --die-with-parent --cap-drop ALL --proc /proc --dev /dev`)

func (bubblewrap) name() string         { return Bubblewrap }
func (bubblewrap) tmpDir(string) string { return "/tmp" }

// wrap puts the launcher before bubblewrap if it has namespaces to set up. Otherwise the launcher runs in bubblewrap's,
// which works where the system lets only bubblewrap make any.
func (b bubblewrap) wrap(v view, dir string, plan launcher.Plan) ([]string, error) {
	argv, err := b.arguments(v, dir, v.ownNetwork && plan.Namespaces == nil)
	if err != nil || !v.ownNetwork {
		return argv, err
	}
	if plan.Namespaces == nil {
		return append(argv, plan.Argv(fmt.Sprintf("/proc/self/fd/%d", launcher.SelfFD))...), nil
	}
	self, err := proc.Self()
	return append(plan.Argv(self), argv...), err
}

func (b bubblewrap) arguments(v view, dir string, newNetwork bool) ([]string, error) {
	argv := []string{b.program}
	places := v.places
	// Whatever is mounted on / would cover what comes before it.
	if len(places) > 0 && places[0].path == "/" {
		argv, places = append(argv, mount(places[0])...), places[1:]
	}
	argv = append(argv, isolation...)
	if !newNetwork {
		argv = append(argv, "--share-net")
	}
	sealed, err := scaffoldsInTmp(v)
	if err != nil {
		return nil, err
	}
	argv = append(argv, "--bind", v.tmp, "/tmp")
	if v.cache != "" {
		argv = append(argv, "--bind", v.cache, fixedCachePath)
	}
	for _, scaffold := range sealed {
		argv = append(argv, "--tmpfs", scaffold)
	}
	for _, p := range places {
		argv = append(argv, mount(p)...)
		if p.access == closed && p.isDir {
			sealed = append(sealed, p.path)
		}
	}
	argv = append(argv, v.unhidden.mount(v.places)...)
	if v.hostsFile != "" {
		machines, _, _ := trace(hostsPath) // it exists
		argv = append(argv, "--ro-bind", v.hostsFile, machines)
	}
	for _, l := range v.links {
		argv = append(argv, "--symlink", l.target, l.path)
	}
	if v.accessTo("/") == closed {
		sealed = append(sealed, "/")
	}
	for _, path := range sealed {
		argv = append(argv, "--remount-ro", path)
	}
	return append(argv, "--chdir", cmp.Or(dir, "/"), "--"), nil
}

func mount(p place) []string {
	switch {
	case p.access != closed && within(p.path, "/dev") && !within(p.path, "/dev/shm"):
		return []string{"--dev-bind", p.path, p.path}
	case p.access == writable:
		return []string{"--bind", p.path, p.path}
	case p.access == readable:
		return []string{"--ro-bind", p.path, p.path}
	case p.isDir:
		return []string{"--tmpfs", p.path}
	}
	return []string{"--ro-bind", os.DevNull, p.path} // without --dev-bind, it cannot even be opened
}

// scaffoldsInTmp returns the folders in /tmp that lead to places or links. They are
// mounted afresh, and whatever a process has left under their names is removed:
// bubblewrap would follow a link there as it makes its mount points.
func scaffoldsInTmp(v view) ([]string, error) {
	if slices.ContainsFunc(v.places, func(p place) bool { return p.path == "/tmp" }) {
		return nil, nil // the user has opened their own
	}
	var paths, scaffolds []string
	for _, p := range v.places {
		paths = append(paths, p.path)
	}
	for _, l := range v.links {
		paths = append(paths, l.path)
	}
	for _, path := range paths {
		name, inTmp := strings.CutPrefix(path, "/tmp/")
		first, _, deeper := strings.Cut(name, "/")
		if !inTmp || slices.Contains(scaffolds, "/tmp/"+first) {
			continue
		}
		if err := os.RemoveAll(filepath.Join(v.tmp, first)); err != nil {
			return nil, err
		}
		if deeper && !slices.Contains(paths, "/tmp/"+first) {
			scaffolds = append(scaffolds, "/tmp/"+first)
		}
	}
	return scaffolds, nil
}
