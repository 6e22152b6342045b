package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/internal/redact"
)

const probeTimeout = 10 * time.Second

// bubblewrap gives a process namespaces of its own, in which only its view is mounted.
type bubblewrap struct {
	program string
}

// findBubblewrap tries it out, since distributions and containers often forbid what it needs.
func findBubblewrap() (backend, error) {
	program, err := exec.LookPath("bwrap")
	if err != nil {
		return nil, errors.New("bubblewrap is not installed")
	}
	complaints := proc.NewCapture(maxComplaintBytes)
	err = proc.NewRunner("probe", redact.New()).Run(context.Background(), proc.Spec{
		Argv:   slices.Concat([]string{program, "--ro-bind", "/", "/"}, isolation, []string{"/bin/sh", "-c", ":"}),
		Stderr: complaints, Timeout: probeTimeout, Trusted: true,
	})
	if err != nil {
		return nil, fmt.Errorf("bubblewrap does not work here (%s)", cmp.Or(strings.TrimSpace(complaints.String()), err.Error()))
	}
	return bubblewrap{program: program}, nil
}

// isolation has no --new-session: the process has no terminal to misuse, and must
// stay in the group that is signalled.
var isolation = strings.Fields(`--unshare-all --die-with-parent --cap-drop ALL --proc /proc --dev /dev`)

func (bubblewrap) name() string         { return Bubblewrap }
func (bubblewrap) tmpDir(string) string { return "/tmp" }

func (b bubblewrap) launcher(v view, dir string) (argv []string, complaint string, err error) {
	argv = []string{b.program}
	places := v.places
	// Whatever is mounted on / would cover what comes before it.
	if len(places) > 0 && places[0].path == "/" {
		argv, places = append(argv, mount(places[0])...), places[1:]
	}
	argv = append(argv, isolation...)
	if !v.offline {
		argv = append(argv, "--share-net")
	}
	sealed, err := scaffoldsInTmp(v)
	if err != nil {
		return nil, "", err
	}
	argv = append(argv, "--bind", v.tmp, "/tmp")
	for _, scaffold := range sealed {
		argv = append(argv, "--tmpfs", scaffold)
	}
	for _, p := range places {
		if argv = append(argv, mount(p)...); p.access == closed && p.isDir {
			sealed = append(sealed, p.path)
		}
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
	return append(argv, "--chdir", cmp.Or(dir, "/"), "--"), "bwrap: ", nil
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
