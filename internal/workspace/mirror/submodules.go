package mirror

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/git"
	"github.com/openswarm/openswarm/internal/guard"
	"github.com/openswarm/openswarm/internal/lazyregexp"
	"github.com/openswarm/openswarm/internal/workspace/lfs"
)

// Submodule is a repository that a commit pins at one of its paths.
type Submodule struct {
	Name   string `json:"name"`
	Path   string `json:"path"`
	Commit string `json:"commit"`
	// LeftEmpty says that git would not check it out either.
	LeftEmpty bool   `json:"leftEmpty,omitempty"`
	Layout    Layout `json:"layout,omitzero"`
}

// The refs of submodules share the project's mirror.
// A ref under pinnedRefs is named by a commit's id, and says that the commit has arrived whole.
const pinnedRefs = "refs/pinned/"

// SubmoduleRefs returns the prefix of the mirror's refs for the submodule at the path dir.
func SubmoduleRefs(dir string) string { return "refs/submodules/" + NameKey(dir) + "/" }

// unfoldSubmodule fetches the submodule at link, and returns its files. declared is the parent's .gitmodules.
func (u unfolder) unfoldSubmodule(
	ctx context.Context, parent commitSource, declared []string, link guard.File,
) (Submodule, []guard.File, error) {
	s := Submodule{Name: submoduleName(declared, link.Path), Path: link.Path, Commit: link.ID}
	// The user's own settings are for the project's submodules, not for those inside them.
	if parent.dir == "" {
		declared = slices.Concat(declared, u.start.Checkout.Routes)
	}
	setting := func(key string) string { return git.LastValue(declared, "submodule."+s.Name+"."+key) }
	s.LeftEmpty = s.Name == "" || setting("url") == "" || setting("update") == "none" || git.IsOff(setting("active"))
	if s.LeftEmpty {
		return s, nil, nil
	}

	inner := commitSource{commit: s.Commit, tree: s.Commit + "^{tree}", dir: path.Join(parent.dir, s.Path)}
	if !isPlainPath(s.Name) || !isPlainPath(s.Path) {
		return s, nil, &git.RefusedError{
			Reason: fmt.Sprintf("the submodule %q at %q would lie outside its "+"repository; correct .gitmodules",
				s.Name, inner.dir),
		}
	}
	inner.from = u.remoteAt(resolveAddress(parent.from.Address, setting("url")))
	if err := u.fetchSubmodule(ctx, inner); err != nil {
		about := "the submodule " + inner.dir + " cannot be fetched"
		if parent.dir == "" {
			about += " (to work without it, set submodule." + s.Name + ".update to none in the checkout)"
		}
		return s, nil, git.Explain(about, err)
	}
	tree, shape, err := u.unfold(ctx, inner)
	if err != nil {
		return s, nil, err
	}
	s.Layout = shape
	itsFiles, err := u.git.ListTree(ctx, u.Dir, tree, func(guard.File) bool { return true })
	return s, itsFiles, err
}

// submoduleName returns the name under which .gitmodules declares a path, or "".
func submoduleName(declared []string, dir string) string {
	for _, setting := range declared {
		key, value, _ := strings.Cut(setting, "\n")
		name, ok := strings.CutSuffix(strings.TrimPrefix(key, "submodule."), ".path")
		if ok && path.Clean(value) == dir {
			return name
		}
	}
	return ""
}

func isPlainPath(name string) bool {
	return filepath.IsLocal(name) && path.Clean(name) != "." && !slices.Contains(strings.Split(name, "/"), "..")
}

// resolveAddress resolves an address that begins with ./ or ../ against the parent's address, as git does.
func resolveAddress(parent, address string) string {
	if !strings.HasPrefix(address, "./") && !strings.HasPrefix(address, "../") {
		return address
	}
	if scheme, rest, isURL := strings.Cut(parent, "://"); isURL {
		host, dir, _ := strings.Cut(rest, "/")
		return scheme + "://" + host + path.Join("/", dir, address)
	}
	if git.IsLocalAddress(parent) {
		return path.Join(parent, address)
	}
	host, dir, _ := strings.Cut(parent, ":")
	return host + ":" + path.Join(dir, address)
}

// remoteAt returns the remote for a submodule's address. Only origin's host gets the token and the checkout's own
// credentials. Any other host is reached with the user's global settings, as `git submodule` would reach it.
func (u unfolder) remoteAt(address string) git.Remote {
	origin := u.start.Origin()
	at := git.Remote{Address: address, Settings: u.start.Checkout.Routes, Dir: origin.Dir, Indirect: true}
	downgrade := strings.HasPrefix(address, "http://") && !strings.HasPrefix(origin.Address, "http://")
	if git.HostOf(address) == git.HostOf(origin.Address) && !downgrade {
		// Where the project keeps its large files says nothing of another repository's.
		shared := slices.DeleteFunc(slices.Clone(origin.Settings), lfs.NamesServer)
		at.Token, at.Settings = origin.Token, slices.Concat(at.Settings, shared)
	}
	return at
}

// noSuchCommit matches how git says that a server lacks a commit, or gives out none but by a branch or tag.
var noSuchCommit = lazyregexp.New(`not our ref|unadvertised object`)

// fetchSubmodule takes the commit from the user's clone if it can, since they may not have pushed it yet.
func (u unfolder) fetchSubmodule(ctx context.Context, s commitSource) error {
	if _, err := os.Stat(filepath.Join(u.Dir, pinnedRefs, s.commit)); err == nil {
		return nil
	}
	options, refs := []string{"--no-tags", "--prune"}, SubmoduleRefs(s.dir)
	wanted := []string{s.commit + ":" + pinnedRefs + s.commit, "+refs/tags/*:" + refs + "tags/*"}
	if u.until != "" { // a submodule's tags and branches have its future
		wanted = wanted[:1]
	}
	clone, exists := u.clone(s.dir)
	if exists && u.git.Fetch(ctx, u.Dir, git.Remote{Address: clone}, options, wanted...) == nil {
		return nil
	}
	err := u.git.Fetch(ctx, u.Dir, s.from, options, wanted...)
	if err == nil || u.until != "" || !noSuchCommit().MatchString(err.Error()) {
		return err
	}
	if err := u.git.Fetch(ctx, u.Dir, s.from, options, "+refs/heads/*:"+refs+"heads/*", wanted[1]); err != nil {
		return err
	}
	_, err = u.git.Run(ctx, git.OnObjects(u.Dir, "update-ref", pinnedRefs+s.commit, s.commit))
	if _, failed := errors.AsType[*git.Error](err); failed {
		return &git.RefusedError{
			Reason: fmt.Sprintf("the commit %s is not at %s; push it there", s.commit,
				git.WithoutPassword(s.from.Address)),
		}
	}
	return err
}
