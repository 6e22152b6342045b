package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// maxPasses bounds the loops in which one change can uncover the next: a
// repository inside a repository, or files that a restored .gitignore stops hiding.
const maxPasses = 8

// Snapshot stores the worktree's files, except ignored ones, and returns their tree.
//
// It uses plumbing because `git add` would run git inside any repository that
// it finds among the files, under a config that an agent wrote.
func (w *Worktree) Snapshot(ctx context.Context) (string, error) {
	if _, err := os.Stat(w.Dir); err != nil {
		return "", &RefusedError{Reason: "the worktree " + w.Dir + " has been deleted; resuming brings back its last stored files"}
	}
	changed, err := w.changedPaths(ctx)
	if err != nil {
		return "", err
	}
	edited, err := w.editedLeftovers()
	if err != nil {
		return "", err
	}
	// Git refuses to look for a file in a folder that has become a link.
	var unreachable []string
	changed = slices.DeleteFunc(append(changed, edited...), func(path string) bool {
		gone := w.beyondLink(path)
		if gone {
			unreachable = append(unreachable, path)
		}
		return gone
	})
	if err := w.updateIndex(ctx, unreachable, "--force-remove"); err != nil {
		return "", err
	}
	if err := w.updateIndex(ctx, changed, "--add", "--remove", "--replace"); err != nil {
		return "", err
	}
	if w.indexed == "" {
		if w.indexed, err = w.git(ctx, "write-tree"); err != nil {
			w.indexed = ""
		}
	}
	return w.indexed, err
}

func (w *Worktree) updateIndex(ctx context.Context, paths []string, options ...string) error {
	if len(paths) == 0 {
		return nil
	}
	w.indexed = ""
	update := w.invocation(slices.Concat([]string{"update-index"}, options, []string{"-z", "--stdin"})...)
	update.stdin = strings.Join(paths, "\x00") + "\x00"
	_, err := w.manager.git(ctx, update)
	return err
}

func (w *Worktree) beyondLink(path string) bool {
	for dir := filepath.Dir(path); dir != "."; dir = filepath.Dir(dir) {
		if info, err := os.Lstat(filepath.Join(w.Dir, dir)); err == nil && info.Mode()&fs.ModeSymlink != 0 {
			return true
		}
	}
	return false
}

// LastTree returns the tree that was last stored or restored. It is empty if
// there was none, or while the files are not the task's work.
func (w *Worktree) LastTree() string {
	if _, err := os.Stat(filepath.Join(w.gitDir, scratchNote)); err == nil {
		return ""
	}
	return w.indexed
}

// changedPaths lists what differs from our index, removals first. A repository
// that an agent made among the files loses its .git, so that its files count.
func (w *Worktree) changedPaths(ctx context.Context) ([]string, error) {
	for range maxPasses {
		listing, err := w.git(ctx, "ls-files", "-z", "-t", "--modified", "--others", "--exclude-standard")
		if err != nil {
			return nil, err
		}
		var tracked, untracked []string
		nested := false
		for _, entry := range splitNUL(listing) {
			switch tag, path, _ := strings.Cut(entry, " "); {
			case strings.HasSuffix(path, "/"):
				nested = true
				err = errors.Join(err, os.RemoveAll(filepath.Join(w.Dir, path, ".git")))
			case tag == "?":
				untracked = append(untracked, path)
			default:
				tracked = append(tracked, path)
			}
		}
		if !nested || err != nil {
			return append(tracked, untracked...), err
		}
	}
	return nil, errors.New("the worktree has repositories nested too deeply to store")
}

// Restore makes the worktree's files those of tree. Ignored files stay.
func (w *Worktree) Restore(ctx context.Context, tree string) error {
	for range maxPasses {
		current, err := w.Snapshot(ctx)
		if err != nil || current == tree {
			return err
		}
		if err := w.checkOut(ctx, tree); err != nil {
			return err
		}
	}
	return fmt.Errorf("the files in %s keep changing; end whatever is writing there", w.Dir)
}

// checkOut replaces the files that are in our index with those of tree.
func (w *Worktree) checkOut(ctx context.Context, tree string) error {
	w.indexed = ""
	if _, err := w.git(ctx, "read-tree", "--reset", "-u", tree); err != nil {
		return err
	}
	w.indexed = tree
	return nil
}
