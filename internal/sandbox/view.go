package sandbox

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// systemPaths are readable in every sandbox. /run, /var and /tmp are not among
// them, since sockets and other programs' data live there.
var systemPaths = strings.Fields(`
	/usr /bin /sbin /lib /lib32 /lib64 /libx32 /etc /opt /sys /snap /nix/store /gnu/store
	/etc/resolv.conf /etc/hosts /etc/localtime /var/lib/ca-certificates`)

// rootsSecrets are what root could read in the system's folders as their owner.
var rootsSecrets = strings.Fields(
	`/etc/shadow /etc/shadow- /etc/gshadow /etc/gshadow- /etc/ssh /etc/ssl/private /etc/credstore`)

// access is what a process may do at a path and below it.
type access int

const (
	closed access = iota
	readable
	writable
)

// place is a path without links, and the access that begins there.
type place struct {
	path   string
	access access
	isDir  bool
}

// link is a symbolic link on the way to a place.
type link struct {
	path, target string
}

// view is the file system as a confined process has it.
type view struct {
	// places each differ in access from their surroundings. Parents come before children.
	places []place
	links  []link
	// named has what is opened, under the names by which it was asked for.
	named []string
	// toolchains has what is opened for the programs on PATH.
	toolchains []string
	// tmp is the place that serves as /tmp.
	tmp string
	// cache, if set, is the folder that appears at [fixedCachePath].
	cache string
	// unhidden is zero unless [Policy.Unhide] has a second name.
	unhidden secondName
	// ownNetwork says that the process must not be on the machine's network.
	ownNetwork bool
	// hostsFile, if set, takes the place of /etc/hosts.
	hostsFile string
}

func newView(p Policy, user userDirs, env environment, program string) view {
	private := slices.Concat(p.Private, []string{user.home})
	if os.Geteuid() == 0 {
		private = append(private, rootsSecrets...)
	}
	opened := resolveAll(slices.Concat(p.Read, p.Write))
	hidden := append(resolveAll(p.Hidden), slices.DeleteFunc(resolveAll(private), func(path string) bool {
		return withinAny(path, opened)
	})...)
	tools := toolFinder{user: user, hidden: hidden}
	tools.addToolchains(env)
	tools.addPrograms(append([]string{program}, p.Programs...))

	b := viewBuilder{wanted: map[string]place{}}
	b.add(writable, slices.Concat(p.Write, []string{p.Home, p.Tmp, p.Cache}))
	b.add(readable, slices.Concat(systemPaths, tools.found, p.Read))
	b.frozen = resolveAll(p.Frozen)
	b.add(readable, p.Frozen)
	b.add(closed, hidden)
	v := b.finish()
	v.tmp, _, _ = trace(p.Tmp)
	v.ownNetwork, v.toolchains = p.Network.Mode != OpenNetwork, tools.found
	return v
}

// accessTo returns the access at a path without links.
func (v view) accessTo(path string) access {
	for _, p := range slices.Backward(v.places) {
		if within(path, p.path) {
			return p.access
		}
	}
	return closed
}

type viewBuilder struct {
	view
	wanted map[string]place
	frozen []string
}

// add must get the writable paths first, and the closed ones last.
func (b *viewBuilder) add(granted access, paths []string) {
	for _, path := range paths {
		resolved, links, err := trace(path)
		// An earlier process may have put a link wherever it could write.
		if err != nil || (granted != closed && slices.ContainsFunc(links, b.couldBePlanted)) {
			continue
		}
		info, err := os.Stat(resolved)
		if err != nil {
			continue
		}
		if granted != closed {
			b.links, b.named = append(b.links, links...), append(b.named, path)
		}
		if granted != readable || b.wanted[resolved].access != writable {
			b.wanted[resolved] = place{path: resolved, access: granted, isDir: info.IsDir()}
		}
	}
}

func (b *viewBuilder) couldBePlanted(l link) bool {
	for dir := filepath.Dir(l.path); dir != "/"; dir = filepath.Dir(dir) {
		if b.wanted[dir].access == writable {
			return true
		}
	}
	return false
}

func (b *viewBuilder) finish() view {
	places := slices.SortedFunc(maps.Values(b.wanted), func(a, b place) int { return cmp.Compare(a.path, b.path) })
	for _, p := range places {
		// Landlock's rights only add up, so what is writable stays so all the way down.
		if around := b.accessTo(p.path); p.access > around || (p.access == closed && around != closed) ||
			(around == writable && slices.Contains(b.frozen, p.path)) {
			b.places = append(b.places, p)
		}
	}
	slices.SortFunc(b.links, func(a, b link) int { return cmp.Compare(a.path, b.path) })
	b.links = slices.DeleteFunc(slices.Compact(b.links), func(l link) bool { return b.accessTo(l.path) != closed })
	return b.view
}
