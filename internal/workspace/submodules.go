package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/guard"
)

// submodule is a repository that a commit pins at one of its paths.
type submodule struct {
	Name   string `json:"name"`
	Path   string `json:"path"`
	Commit string `json:"commit"`
	// LeftEmpty says that git would not check it out either.
	LeftEmpty bool   `json:"leftEmpty,omitempty"`
	Layout    layout `json:"layout,omitzero"`
}

// The refs of submodules share the project's mirror. One under pinnedRefs, by a
// commit's id, says that the commit has arrived whole.
const pinnedRefs = "refs/pinned/"

func submoduleRefs(dir string) string { return "refs/submodules/" + nameKey(dir) + "/" }

// unfoldSubmodule fetches the submodule at link, and returns its files. declared is the parent's .gitmodules.
func (u unfolder) unfoldSubmodule(ctx context.Context, parent source, declared []string, link guard.File) (submodule, []guard.File, error) {
	s := submodule{Name: submoduleName(declared, link.Path), Path: link.Path, Commit: link.ID}
	// The user's own settings are for the project's submodules, not for those inside them.
	if parent.dir == "" {
		declared = slices.Concat(declared, u.start.Checkout.routes)
	}
	setting := func(key string) string { return lastValue(declared, "submodule."+s.Name+"."+key) }
	if s.LeftEmpty = s.Name == "" || setting("url") == "" || setting("update") == "none" || isOff(setting("active")); s.LeftEmpty {
		return s, nil, nil
	}

	inner := source{commit: s.Commit, tree: s.Commit + "^{tree}", dir: path.Join(parent.dir, s.Path)}
	if !isPlainPath(s.Name) || !isPlainPath(s.Path) {
		return s, nil, &RefusedError{Reason: fmt.Sprintf("the submodule %q at %q would lie outside its repository; correct .gitmodules", s.Name, inner.dir)}
	}
	inner.from = u.remoteAt(resolveAddress(parent.from.address, setting("url")))
	if err := u.fetchSubmodule(ctx, inner); err != nil {
		about := "the submodule " + inner.dir + " cannot be fetched"
		if parent.dir == "" {
			about += " (to work without it, set submodule." + s.Name + ".update to none in the checkout)"
		}
		return s, nil, explain(about, err)
	}
	tree, shape, err := u.unfold(ctx, inner)
	if err != nil {
		return s, nil, err
	}
	s.Layout = shape
	itsFiles, err := u.listTree(ctx, u.mirror, tree, func(guard.File) bool { return true })
	return s, itsFiles, err
}

// submoduleName returns the name under which .gitmodules declares a path, or "".
func submoduleName(declared []string, dir string) string {
	for _, setting := range declared {
		key, value, _ := strings.Cut(setting, "\n")
		if name, ok := strings.CutSuffix(strings.TrimPrefix(key, "submodule."), ".path"); ok && path.Clean(value) == dir {
			return name
		}
	}
	return ""
}

func isPlainPath(name string) bool {
	return filepath.IsLocal(name) && path.Clean(name) != "." && !slices.Contains(strings.Split(name, "/"), "..")
}

// resolveAddress reads an address that begins with ./ or ../ from that of the parent, as git does.
func resolveAddress(parent, address string) string {
	if !strings.HasPrefix(address, "./") && !strings.HasPrefix(address, "../") {
		return address
	}
	if scheme, rest, isURL := strings.Cut(parent, "://"); isURL {
		host, dir, _ := strings.Cut(rest, "/")
		return scheme + "://" + host + path.Join("/", dir, address)
	}
	if isLocal(parent) {
		return path.Join(parent, address)
	}
	host, dir, _ := strings.Cut(parent, ":")
	return host + ":" + path.Join(dir, address)
}

// remoteAt keeps the token and the checkout's own credentials for origin's host. Any
// other is reached with the user's global settings, as `git submodule` would reach it.
func (u unfolder) remoteAt(address string) remote {
	origin := u.start.origin()
	at := remote{address: address, settings: u.start.Checkout.routes, dir: origin.dir, indirect: true}
	downgrade := strings.HasPrefix(address, "http://") && !strings.HasPrefix(origin.address, "http://")
	if hostOf(address) == hostOf(origin.address) && !downgrade {
		// Where the project keeps its large files says nothing of another repository's.
		shared := slices.DeleteFunc(slices.Clone(origin.settings), namesLFSServer)
		at.token, at.settings = origin.token, slices.Concat(at.settings, shared)
	}
	return at
}

// noSuchCommit matches how git says that a server lacks a commit, or gives out none but by a branch or tag.
var noSuchCommit = regexp.MustCompile(`not our ref|unadvertised object`)

// fetchSubmodule takes the commit from the user's clone if it can, since they may not have pushed it yet.
func (u unfolder) fetchSubmodule(ctx context.Context, s source) error {
	if _, err := os.Stat(filepath.Join(u.mirror, pinnedRefs, s.commit)); err == nil {
		return nil
	}
	options, refs := []string{"--no-tags", "--prune"}, submoduleRefs(s.dir)
	wanted := []string{s.commit + ":" + pinnedRefs + s.commit, "+refs/tags/*:" + refs + "tags/*"}
	if clone, exists := u.clone(s.dir); exists && u.fetch(ctx, u.mirror, remote{address: clone}, options, wanted...) == nil {
		return nil
	}
	err := u.fetch(ctx, u.mirror, s.from, options, wanted...)
	if err == nil || !noSuchCommit.MatchString(err.Error()) {
		return err
	}
	if err := u.fetch(ctx, u.mirror, s.from, options, "+refs/heads/*:"+refs+"heads/*", wanted[1]); err != nil {
		return err
	}
	_, err = u.git(ctx, onObjects(u.mirror, "update-ref", pinnedRefs+s.commit, s.commit))
	if _, failed := errors.AsType[*gitError](err); failed {
		return &RefusedError{Reason: fmt.Sprintf("the commit %s is not at %s; push it there", s.commit, addressKey(s.from.address))}
	}
	return err
}
