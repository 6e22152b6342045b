package salvage

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/git"
	"github.com/openswarm/openswarm/internal/safefs"
	"github.com/openswarm/openswarm/internal/workspace/agentgit"
)

// history is the commits that exist only in a worktree's .git. Its user must call remove.
type history struct {
	// gitDir is a temporary git directory of ours, with those commits and the snapshots.
	// It is "" if there are no such commits.
	gitDir string
	// heads are the refs that are checked out, so the files have their work. others have work that the heads lack.
	heads, others []agentgit.Ref
}

// readHistory leaves out a ref whose objects are damaged or missing, since nothing of it can be saved.
func (s Source) readHistory(ctx context.Context) (history, error) {
	var found history
	for _, repository := range s.Repositories {
		if err := s.addHistory(ctx, repository, &found); err != nil {
			found.remove()
			return history{}, err
		}
	}
	return found, nil
}

func (s Source) addHistory(ctx context.Context, r agentgit.Repository, history *history) error {
	refs := agentgit.ReadRefs(s.Files, r)
	unknown, err := s.withoutStored(ctx, refs)
	if err != nil || len(unknown) == 0 {
		return err
	}
	if history.gitDir == "" {
		history.gitDir, err = s.makeBorrowingGitDir()
		if err != nil {
			return err
		}
	}
	if err := agentgit.CopyObjects(s.Files, r, history.gitDir); err != nil {
		return err
	}
	var head string
	if i := slices.IndexFunc(unknown, func(ref agentgit.Ref) bool { return ref.Kind == agentgit.RefHead }); i >= 0 {
		head = unknown[i].Commit
	}
	for _, ref := range unknown {
		commit, whole := s.wholeCommit(ctx, history.gitDir, ref.Commit, r.Commit)
		if !whole {
			continue
		}
		ref.Commit = commit
		if ref.Kind == agentgit.RefHead {
			history.heads = append(history.heads, ref)
			continue
		}
		// With no head, or a damaged one, this fails and the ref counts.
		checkedOut, _ := s.Git.IsAncestor(ctx, history.gitDir, commit, head)
		if !checkedOut {
			history.others = append(history.others, ref)
		}
	}
	return context.Cause(ctx)
}

// withoutStored drops the refs to objects that the mirror or the snapshots have.
func (s Source) withoutStored(ctx context.Context, refs []agentgit.Ref) ([]agentgit.Ref, error) {
	if len(refs) == 0 {
		return nil, nil
	}
	var ids strings.Builder
	for _, ref := range refs {
		ids.WriteString(ref.Commit + "\n")
	}
	check := git.OnObjects(s.GitDir, "cat-file", "--batch-check")
	check.Stdin = ids.String()
	listing, err := s.Git.Run(ctx, check)
	missing := map[string]bool{}
	for line := range strings.SplitSeq(listing, "\n") {
		if id, isMissing := strings.CutSuffix(line, " missing"); isMissing {
			missing[id] = true
		}
	}
	return slices.DeleteFunc(refs, func(ref agentgit.Ref) bool { return !missing[ref.Commit] }), err
}

// wholeCommit returns the commit behind an id.
// whole says that the commit adds something to base, and that all of what it adds can be read.
func (s Source) wholeCommit(ctx context.Context, gitDir, id, base string) (commit string, whole bool) {
	list := git.OnObjects(gitDir, "rev-list", "--topo-order", "--objects", id+"^{commit}", "^"+base)
	listing, err := s.Git.Run(ctx, list)
	commit, _, _ = strings.Cut(listing, "\n")
	return commit, err == nil && commit != ""
}

// makeBorrowingGitDir returns a temporary git directory that can read the snapshots and the mirror.
func (s Source) makeBorrowingGitDir() (string, error) {
	dir, err := os.MkdirTemp(s.TempDir, "history-")
	if err != nil {
		return "", err
	}
	if err := git.InitDir(dir, true); err != nil {
		return dir, err
	}
	if err := s.Mirror.LendObjects(dir, dir); err != nil {
		return dir, err
	}
	return dir, safefs.AppendFile(filepath.Join(dir, "objects", "info", "alternates"),
		filepath.Join(s.GitDir, "objects")+"\n")
}

func (h history) remove() {
	if h.gitDir != "" {
		_ = safefs.RemoveAll(h.gitDir) // it goes with the task's folder at the latest
	}
}
