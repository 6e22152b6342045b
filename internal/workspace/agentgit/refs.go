package agentgit

import (
	"fmt"
	"io"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/git"
	"github.com/openswarm/openswarm/internal/lazyregexp"
	"github.com/openswarm/openswarm/internal/safefs"
)

// maxRefFileBytes is far above what git writes to packed-refs or to a reflog.
const maxRefFileBytes = 64 << 20

// objectFile matches a loose object, a pack and a pack's index, below objects/.
var objectFile = lazyregexp.New(`^([0-9a-f]{2}/[0-9a-f]{38}|pack/[\w-]+\.(pack|idx))$`)

// RefKind says what a [Ref] is.
type RefKind string

// The kinds of ref.
const (
	RefBranch RefKind = "branch"
	RefTag    RefKind = "tag"
	RefStash  RefKind = "stash"
	// RefHead is what is checked out.
	RefHead RefKind = "head"
)

// Ref is a ref in a worktree's own .git, which an agent or a person may have made.
type Ref struct {
	Kind RefKind
	// Name is as git there calls it, such as "side" or "stash@{0}". It is outside text.
	Name string
	// Submodule is the path of the submodule that has it, or empty.
	Submodule string

	Commit string
}

func (r Ref) String() string {
	name := r.Name
	if r.Kind == RefBranch || r.Kind == RefTag {
		name = fmt.Sprintf("the %s %s", r.Kind, r.Name)
	}
	if r.Submodule != "" {
		return name + " in " + r.Submodule
	}
	return name
}

// readRefFile returns "" for a file that git could not read either.
func readRefFile(f safefs.Dir, name string) string {
	file, err := f.OpenRegular(name)
	if err != nil {
		return ""
	}
	defer file.Close()
	content, _ := io.ReadAll(io.LimitReader(file, maxRefFileBytes)) // what was read still counts
	return strings.TrimSpace(string(content))
}

// ReadRefs returns a repository's HEAD, branches, tags and stash entries.
func ReadRefs(f safefs.Dir, r Repository) []Ref {
	targets := map[string]string{}
	for line := range strings.Lines(readRefFile(f, r.GitDir+"/packed-refs")) {
		id, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		targets[name] = id
	}
	for _, name := range f.RegularFilesIn(r.GitDir + "/refs") {
		targets["refs/"+name] = readRefFile(f, path.Join(r.GitDir, "refs", name))
	}

	var refs []Ref
	add := func(kind RefKind, name, id string) {
		if git.ObjectID.MatchString(id) {
			refs = append(refs, Ref{Kind: kind, Name: name, Submodule: r.Dir, Commit: id})
		}
	}
	head := readRefFile(f, r.GitDir+"/HEAD")
	if branch, attached := strings.CutPrefix(head, "ref: "); attached {
		head = targets[branch]
	}
	add(RefHead, "HEAD", head)
	for name, id := range targets {
		if branch, ok := strings.CutPrefix(name, "refs/heads/"); ok {
			add(RefBranch, branch, id)
		} else if tag, ok := strings.CutPrefix(name, "refs/tags/"); ok {
			add(RefTag, tag, id)
		}
	}
	// Only the reflog has the stash's older entries. Its lines begin "OLD NEW", and the newest is last.
	stashes := []string{targets["refs/stash"]}
	for _, line := range slices.Backward(strings.Split(readRefFile(f, r.GitDir+"/logs/refs/stash"), "\n")) {
		if fields := strings.Fields(line); len(fields) > 1 {
			stashes = append(stashes, fields[1])
		}
	}
	for i, id := range slices.Compact(stashes) {
		add(RefStash, fmt.Sprintf("stash@{%d}", i), id)
	}
	slices.SortFunc(refs, func(a, b Ref) int { return strings.Compare(a.String(), b.String()) })
	return refs
}

// CopyObjects copies a repository's own objects into the git directory to.
func CopyObjects(f safefs.Dir, r Repository, to string) error {
	objects := r.GitDir + "/objects"
	for _, name := range f.RegularFilesIn(objects) {
		if !objectFile().MatchString(name) {
			continue
		}
		if err := f.CopyOut(path.Join(objects, name), filepath.Join(to, "objects", name)); err != nil {
			return err
		}
	}
	return nil
}
