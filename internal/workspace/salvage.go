package workspace

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/git"
	"github.com/openswarm/openswarm/internal/safefs"
	"github.com/openswarm/openswarm/internal/workspace/agentgit"
	"github.com/openswarm/openswarm/internal/workspace/note"
	"github.com/openswarm/openswarm/internal/workspace/salvage"
)

// UnpublishedWork is what exists only in a worktree. Files that git ignores do not count.
type UnpublishedWork struct {
	// Files are the paths that have been changed, added or deleted.
	Files []string
	// Refs have commits that are not checked out, and so are not among the Files.
	Refs []agentgit.Ref
}

// IsEmpty reports whether nothing would be lost with the worktree.
func (u UnpublishedWork) IsEmpty() bool { return len(u.Files) == 0 && len(u.Refs) == 0 }

// FindUnpublished looks at the files and refs as they are now. The files count as published if they match any of
// the given trees, and are otherwise compared with the first tree.
// It stores nothing, and may be called while the task runs.
func (w *Worktree) FindUnpublished(ctx context.Context, published []string) (UnpublishedWork, error) {
	changed, err := w.changedFiles(ctx, published)
	if err != nil {
		return UnpublishedWork{}, err
	}
	work := UnpublishedWork{Files: changed}
	err = w.withSalvageSource(func(source salvage.Source) (err error) {
		work.Refs, err = source.UnpublishedRefs(ctx)
		return err
	})
	return work, err
}

func (w *Worktree) changedFiles(ctx context.Context, published []string) ([]string, error) {
	var unstored drift
	err := w.withFiles(func(f safefs.Dir) (err error) {
		unstored, err = w.compare(ctx, f)
		return err
	})
	if err != nil {
		return nil, err
	}
	var stored []string
	for i, tree := range published {
		diff := git.OnIndex(w.gitDir, filepath.Join(w.gitDir, "index"), "diff-index", "--cached", "--name-only", "-z",
			tree)
		listing, err := w.git.Run(ctx, diff)
		if err != nil {
			return nil, err
		}
		if i == 0 || listing == "" {
			stored = git.SplitNUL(listing)
		}
	}
	changed := slices.Concat(stored, unstored.modified, unstored.added, unstored.repositories)
	slices.Sort(changed)
	return slices.Compact(changed), nil
}

// Salvage saves all that [Worktree.FindUnpublished] would find. The caller must hold the worktree's
// lock. It is safe to repeat, and does nothing for a worktree whose files are gone.
func (w *Worktree) Salvage(ctx context.Context, published []string) (salvage.Saved, error) {
	if !w.HasFiles() || !w.IsComplete() {
		return salvage.Saved{}, nil
	}
	// Recover would do this too, but would also undo what was edited by hand after a crash.
	if err := os.RemoveAll(filepath.Join(w.gitDir, "index.lock")); err != nil {
		return salvage.Saved{}, err
	}
	tree, err := w.Snapshot(ctx)
	if err != nil {
		return salvage.Saved{}, err
	}
	if slices.Contains(published, tree) {
		return w.SalvageRefs(ctx)
	}
	commit, err := w.commitFiles(ctx, tree)
	if err != nil {
		return salvage.Saved{}, err
	}
	return w.salvage(ctx, commit)
}

// SalvageRefs is [Worktree.Salvage] for a worktree whose files stay, and whose .git may be made anew.
func (w *Worktree) SalvageRefs(ctx context.Context) (salvage.Saved, error) {
	if !w.HasFiles() || !w.IsComplete() {
		return salvage.Saved{}, nil
	}
	return w.salvage(ctx, "")
}

// commitFiles returns a commit that changes the base's files to tree. The same files give the same commit.
func (w *Worktree) commitFiles(ctx context.Context, tree string) (string, error) {
	base, shape, err := w.currentLayout()
	if err != nil {
		return "", err
	}
	identity, err := note.Read[git.Identity](w.gitDir, identityNote)
	if err != nil {
		return "", err
	}
	commit := git.Commit{Tree: tree, Parent: base.Commit, Message: "Unpublished files of " + w.taskID() + "\n"}
	if !shape.IsPlain() { // the files have what the base's commit only points to
		commit.Parent, err = w.git.InternalCommit(ctx, w.gitDir, base.Tree, base.Commit)
		if err != nil {
			return "", err
		}
	}
	return w.git.Run(ctx, commit.Command(w.gitDir, git.Checkout{Identity: identity}))
}

// salvage saves the refs, and also filesCommit unless that is "".
func (w *Worktree) salvage(ctx context.Context, filesCommit string) (saved salvage.Saved, err error) {
	err = w.withSalvageSource(func(source salvage.Source) (err error) {
		saved, err = source.Save(ctx, filesCommit)
		return err
	})
	return saved, err
}

func (w *Worktree) withSalvageSource(use func(salvage.Source) error) error {
	base, shape, err := w.currentLayout()
	if err != nil {
		return err
	}
	return w.withFiles(func(f safefs.Dir) error {
		return use(salvage.Source{
			Git: w.git, Files: f, Repositories: agentgit.Repositories(base, shape),
			GitDir: w.gitDir, Mirror: w.mirror, TempDir: w.taskDir, Archive: w.salvageDir,
		})
	})
}

func (w *Worktree) taskID() string { return filepath.Base(w.taskDir) }

// SalvageCommand returns the shell command that brings a task's salvaged work into a
// checkout of its project, as branches under kept/. It is empty if there is none.
func (w *Worktree) SalvageCommand() string {
	branches, _ := os.ReadDir(filepath.Join(w.salvageDir, "refs", "heads")) // without the folder there are none
	if len(branches) == 0 {
		return ""
	}
	quoted := "'" + strings.ReplaceAll(w.salvageDir, "'", `'\''`) + "'"
	return fmt.Sprintf("git fetch %s 'refs/heads/*:refs/heads/kept/%s/*'", quoted, w.taskID())
}
