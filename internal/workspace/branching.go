package workspace

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/openswarm/openswarm/internal/git"
	"github.com/openswarm/openswarm/internal/lazyregexp"
	"github.com/openswarm/openswarm/internal/safefs"
	"github.com/openswarm/openswarm/internal/workspace/mirror"
	"github.com/openswarm/openswarm/internal/workspace/note"
	"github.com/openswarm/openswarm/pkg/flow"
)

// usualBase is the base branch that workflows name, whatever the project calls it.
const usualBase = "main"

// plainBranch is a name that can stand in git's files as it is.
var plainBranch = lazyregexp.New(`^[\pL\pN_][\pL\pN_+#@-]*([./][\pL\pN_+#@-]+)*$`)

// Branching is a history for agents that make branches, commit and push.
type Branching struct {
	// Work is the branch that has the Commits. If both are empty, the base is checked out.
	Work    string
	Commits []flow.Commit
	// Origin is a path in the task's folder, for a repository that takes the agents' pushes.
	Origin string
}

// Refs are the names and commits that [Worktree.Branch] has given the agents.
type Refs struct {
	Base, BaseCommit string
	// Work is the same as Base while there is no work branch.
	Work, WorkCommit string
}

// BaseBranch returns what the agents' git calls the base.
func (w *Worktree) BaseBranch() string {
	base, _ := note.Read[mirror.Base](w.gitDir, baseNote) // the next snapshot reports a damaged note
	return cmp.Or(base.Branch, usualBase)
}

// OwnObjects returns the folder with our snapshots, which git in a worktree with branches must be able to read.
func (w *Worktree) OwnObjects() string { return w.objectsDir }

// Branch gives the agents a new .git and a new origin, in place of the ones that they have worked in.
// So nothing that an agent has left there can come back into the files.
func (w *Worktree) Branch(ctx context.Context, b Branching) (Refs, error) {
	refs, err := w.placeBranches(ctx, b)
	if err != nil {
		return refs, err
	}
	return refs, w.makeOrigin(b.Origin, refs)
}

// placeBranches gives the agents a new .git with the branches of b. Its index is a copy of ours.
func (w *Worktree) placeBranches(ctx context.Context, b Branching) (Refs, error) {
	base, shape, err := w.currentLayout()
	if err != nil {
		return Refs{}, err
	}
	refs := Refs{Base: cmp.Or(base.Branch, usualBase), BaseCommit: base.Commit, WorkCommit: base.Commit}
	for _, commit := range b.Commits {
		refs.WorkCommit, err = w.commitForAgents(ctx, base, shape, commit, refs.WorkCommit)
		if err != nil {
			return refs, err
		}
	}
	refs.Work = refs.Base
	switch {
	case plainBranch().MatchString(b.Work) && !refs.isBase(b.Work):
		refs.Work = b.Work
	case len(b.Commits) > 0:
		refs.Work = git.WorkBranch
	}

	err = w.placeAgentRepository(ctx, func(dir string) error {
		if err := w.writeBranches(dir, refs, b.Origin); err != nil {
			return err
		}
		if len(shape.Submodules) == 0 || len(b.Commits) == 0 {
			return nil
		}
		return w.resetAgentIndex(ctx, filepath.Join(dir, "index"), refs.WorkCommit)
	})
	return refs, err
}

// writeBranches replaces the only branch of a new git directory with refs, which track origin's branches.
func (w *Worktree) writeBranches(dir string, refs Refs, origin string) error {
	if err := os.Remove(filepath.Join(dir, "refs", "heads", git.WorkBranch)); err != nil {
		return err
	}
	if err := w.writeRefs(dir, refs.Work, refs.packed("refs/heads/")+refs.packed("refs/remotes/origin/")); err != nil {
		return err
	}
	originHead := "ref: refs/remotes/origin/" + refs.Base + "\n"
	if err := writeFiles(dir, map[string]string{"refs/remotes/origin/HEAD": originHead}); err != nil {
		return err
	}
	return safefs.AppendFile(filepath.Join(dir, "config"), refs.tracking(origin))
}

// commitForAgents makes a commit that is never published. Asked for the same commit again, it returns the same id.
func (w *Worktree) commitForAgents(
	ctx context.Context, base mirror.Base, shape mirror.Layout, commit flow.Commit, parent string,
) (string, error) {
	wanted := git.Commit{Tree: commit.Tree, Parent: parent, Message: commit.Subject + "\n"}
	if id, ok := w.agentCommits[wanted]; ok {
		return id, nil
	}
	identity, err := note.Read[git.Identity](w.gitDir, identityNote)
	made := wanted
	made.Time = time.Now()
	if err == nil && len(shape.Submodules) > 0 { // the agents' git has submodules as pointers
		made.Tree, err = w.Graft(ctx, cmp.Or(shape.StandIn, base.Commit), base.Tree, commit.Tree,
			func(path string) bool {
				return !slices.ContainsFunc(shape.Submodules, func(s mirror.Submodule) bool {
					return safefs.Within(s.Path, path)
				})
			})
	}
	if err != nil {
		return "", err
	}
	in := made.Command(w.gitDir, git.Checkout{Identity: identity})
	in.Options = append(in.Options, "-c", "core.fsync=none")
	id, err := w.git.Run(ctx, in)
	if err == nil {
		w.agentCommits[wanted] = id
	}
	return id, err
}

func (r Refs) isBase(branch string) bool { return branch == r.Base || branch == usualBase }

func (r Refs) branches() []string {
	return slices.Compact(slices.Sorted(slices.Values([]string{r.Base, usualBase, r.Work})))
}

func (r Refs) packed(prefix string) string {
	var lines strings.Builder
	for _, branch := range r.branches() {
		commit := r.BaseCommit
		if branch == r.Work {
			commit = r.WorkCommit
		}
		fmt.Fprintf(&lines, "%s %s%s\n", commit, prefix, branch)
	}
	return lines.String()
}

func (r Refs) tracking(origin string) string {
	var config strings.Builder
	fmt.Fprintf(&config, "[remote \"origin\"]\n\turl = \"%s\"\n\tfetch = +refs/heads/*:refs/remotes/origin/*\n",
		git.ConfigEscaper.Replace(origin))
	config.WriteString("[push]\n\tautoSetupRemote = true\n[gc]\n\tauto = 0\n")
	for _, branch := range r.branches() {
		fmt.Fprintf(&config, "[branch \"%s\"]\n\tremote = origin\n\tmerge = \"refs/heads/%[1]s\"\n",
			git.ConfigEscaper.Replace(branch))
	}
	return config.String()
}

// writeRefs writes HEAD and the packed refs of the git directory dir, and lets dir read our snapshots.
func (w *Worktree) writeRefs(dir, head, packed string) error {
	if err := safefs.AppendFile(filepath.Join(dir, "objects", "info", "alternates"), w.OwnObjects()+"\n"); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(dir, "packed-refs"), []byte(packed), 0o600); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, "HEAD"), []byte("ref: refs/heads/"+head+"\n"), 0o600)
}

// makeOrigin creates the agents' origin at dir. Its refs are packed, so any loose ref there comes from a push.
func (w *Worktree) makeOrigin(dir string, refs Refs) error {
	if err := safefs.RemoveAll(dir); err != nil {
		return err
	}
	if err := git.InitDir(dir, true); err != nil {
		return err
	}
	if err := w.mirror.LendObjects(dir, dir); err != nil {
		return err
	}
	if err := w.writeRefs(dir, refs.Base, refs.packed("refs/heads/")); err != nil {
		return err
	}
	return safefs.AppendFile(filepath.Join(dir, "config"),
		"[core]\n\tfsync = none\n[receive]\n\tautogc = false\n\tshallowUpdate = true\n")
}

// Moves are what an agent has done with the branches.
type Moves struct {
	// Branch is the branch that the agent has left checked out.
	// It is empty if that is no branch, or is the base, in which case OnBase is set.
	Branch string
	OnBase bool
	// Unpublished names what the agent has pushed in vain: tags, and the base branch.
	Unpublished []string
}

// maxUnpublished bounds the tags that are named.
const maxUnpublished = 10

// Moves reads what an agent has done with the branches from the files of the agents' repository and of its origin,
// without running git there.
func (w *Worktree) Moves(refs Refs, origin fs.FS) (moves Moves) {
	var head []byte
	_ = w.withFiles(func(f safefs.Dir) (err error) { // a repository that is gone is on no branch
		if info, err := f.Lstat(".git/HEAD"); err != nil || !info.Mode().IsRegular() || info.Size() > 256 {
			return err
		}
		head, err = f.ReadFile(".git/HEAD")
		return err
	})
	if branch, ok := strings.CutPrefix(strings.TrimSpace(string(head)), "ref: refs/heads/"); ok &&
		plainBranch().MatchString(branch) {
		moves.OnBase = refs.isBase(branch)
		if !moves.OnBase {
			moves.Branch = branch
		}
	}
	_ = fs.WalkDir(origin, "refs", func(ref string, entry fs.DirEntry, err error) error { // a lost origin has no pushes
		if err != nil || len(moves.Unpublished) == maxUnpublished {
			return fs.SkipAll
		}
		tag, isTag := strings.CutPrefix(ref, "refs/tags/")
		_, unknown := os.Lstat(filepath.Join(w.mirror.Dir, ref))
		switch branch := strings.TrimPrefix(ref, "refs/heads/"); {
		case entry.IsDir():
		case isTag && unknown != nil:
			moves.Unpublished = append(moves.Unpublished, "the tag "+tag)
		case refs.isBase(branch):
			moves.Unpublished = append(moves.Unpublished, "the branch "+branch)
		}
		return nil
	})
	return moves
}
