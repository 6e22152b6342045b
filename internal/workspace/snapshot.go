package workspace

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
	"github.com/openswarm/openswarm/internal/safefs"
	"github.com/openswarm/openswarm/internal/workspace/note"
)

// maxPasses bounds the loops in which one change can uncover the next: a
// repository inside a repository, or files that a removed .gitignore stops hiding.
const maxPasses = 8

// Snapshot stores the worktree's files, except ignored ones, and returns their tree.
//
// It uses plumbing because `git add` would run git inside any repository that
// it finds among the files, under a config that an agent wrote.
func (w *Worktree) Snapshot(ctx context.Context) (string, error) {
	if err := w.withFiles(func(f safefs.Dir) error { return w.indexFiles(ctx, f) }); err != nil {
		return "", err
	}
	if w.indexed == "" {
		tree, err := w.run(ctx, "write-tree")
		if err != nil {
			return "", err
		}
		w.indexed = tree
	}
	if w.indexed != w.lastNoted {
		if err := w.noteCreated(w.indexed); err != nil {
			return "", err
		}
		w.lastNoted = w.indexed
	}
	return w.indexed, nil
}

// indexFiles brings our index up to date. A repository that an agent made among
// the files loses its .git, so that its files count.
func (w *Worktree) indexFiles(ctx context.Context, f safefs.Dir) error {
	for range maxPasses {
		found, err := w.compare(ctx, f)
		if err != nil {
			return err
		}
		for _, repository := range found.repositories {
			if err := f.Delete(path.Join(repository, ".git")); err != nil {
				return err
			}
		}
		if len(found.repositories) > 0 {
			continue
		}
		var stored, gone []string
		for _, name := range slices.Concat(found.modified, found.added) {
			if f.ReadyToStore(name) {
				stored = append(stored, name)
			} else {
				gone = append(gone, name)
			}
		}
		if err := w.updateIndex(ctx, gone, "--force-remove"); err != nil {
			return err
		}
		return w.storeFiles(ctx, f, stored)
	}
	return errors.New("the worktree has repositories nested too deeply to store")
}

func (w *Worktree) updateIndex(ctx context.Context, paths []string, options ...string) error {
	if len(paths) == 0 {
		return nil
	}
	w.indexed = ""
	update := w.command(slices.Concat([]string{"update-index"}, options, []string{"-z", "--stdin"})...)
	update.Stdin = strings.Join(paths, "\x00") + "\x00"
	_, err := w.git.Run(ctx, update)
	return err
}

// LastTree returns the tree that was last stored or restored. It is empty if
// there was none, or while the files are not the task's work.
func (w *Worktree) LastTree() string {
	if _, err := os.Stat(filepath.Join(w.gitDir, scratchNote)); err == nil {
		return ""
	}
	return w.indexed
}

// drift is how the files differ from our index, but for ignored ones and leftovers.
type drift struct {
	// modified also has the files that are gone.
	modified, added []string
	// repositories are new folders with a .git, into which git does not look.
	repositories []string
}

func (w *Worktree) compare(ctx context.Context, f safefs.Dir) (drift, error) {
	all, err := w.scan()
	if err != nil {
		return drift{}, err
	}
	listing, err := w.run(ctx, "ls-files", "-z", "-t", "--modified", "--others", "--exclude-standard")
	if err != nil {
		return drift{}, err
	}
	known, err := note.Read[leftovers](w.gitDir, leftoversNote)
	if err != nil {
		return drift{}, err
	}
	var found drift
	for _, entry := range git.SplitNUL(listing) {
		tag, name, _ := strings.Cut(entry, " ")
		switch name, isRepository := strings.CutSuffix(name, "/"); {
		case tag != "?":
			// Git does not list a repository that has taken the place of a file.
			if _, err := f.Lstat(name + "/.git"); err == nil && f.IsFolder(name) {
				found.repositories = append(found.repositories, name)
			}
			found.modified = append(found.modified, name)
		case known.cover(f, name):
		case isRepository:
			found.repositories = append(found.repositories, name)
		default:
			found.added = append(found.added, name)
		}
	}
	if len(found.modified) > 0 && all.HasAttributes() {
		found.modified, err = w.withoutUntouched(ctx, f, found.modified)
	}
	return found, err
}

// Restore makes the worktree's files match tree. Files that tree ignores stay.
func (w *Worktree) Restore(ctx context.Context, tree string) error {
	return w.withFiles(func(f safefs.Dir) error {
		for range maxPasses {
			found, err := w.compare(ctx, f)
			if err != nil {
				return err
			}
			oversized, err := w.filesBehindPlaceholders(ctx, f, tree, found.modified)
			extra := slices.Concat(found.added, found.repositories)
			switch {
			case err != nil:
			case w.indexed != tree || len(found.modified) > len(oversized):
				// Nothing is removed until the .gitignore files match tree.
				err = w.checkOutAround(ctx, tree, oversized)
			case len(extra) == 0:
				return nil
			default:
				for _, name := range extra {
					if err := f.DeleteWithFolders(name); err != nil {
						return err
					}
				}
			}
			if err != nil {
				return err
			}
		}
		return fmt.Errorf("the files in %s keep changing; end whatever is writing there", w.Dir)
	})
}

// checkOut replaces the files that are in our index with the files of tree, and leaves all others.
func (w *Worktree) checkOut(ctx context.Context, tree string) error {
	w.indexed = ""
	in := w.command("read-tree", "--reset", "-u", tree)
	in.Options = append(in.Options, "-c", "checkout.workers=0") // one worker for each core, if the files are many
	if _, err := w.git.Run(ctx, in); err != nil {
		return err
	}
	w.indexed = tree
	return nil
}
