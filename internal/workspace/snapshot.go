package workspace

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/pkg/flow"
)

const (
	maxPatchBytes = 400 << 10
	// maxPasses bounds the loops in which one change can uncover the next: a
	// repository inside a repository, or files that a restored .gitignore stops hiding.
	maxPasses = 8
)

// Snapshot stores the worktree's files, except ignored ones, and returns their tree.
//
// It uses plumbing because `git add` would run git inside any repository that
// it finds among the files, under a config that an agent wrote.
func (w *Worktree) Snapshot(ctx context.Context) (string, error) {
	changed, err := w.changedPaths(ctx)
	if err != nil {
		return "", err
	}
	if len(changed) > 0 {
		w.indexed = ""
		update := w.invocation("update-index", "--add", "--remove", "--replace", "-z", "--stdin")
		update.stdin = strings.Join(changed, "\x00") + "\x00"
		if _, err := w.manager.git(ctx, update); err != nil {
			return "", err
		}
	}
	if w.indexed == "" {
		if w.indexed, err = w.git(ctx, "write-tree"); err != nil {
			w.indexed = ""
		}
	}
	return w.indexed, err
}

// LastTree returns the tree that was last stored or restored. It is empty if
// there was none, or while the files are not the task's work.
func (w *Worktree) LastTree() string {
	if _, err := os.Stat(w.scratchFile()); err == nil {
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

// scratch is the note on disk that says how to undo a [Worktree.Scratch].
type scratch struct {
	Tree         string `json:"tree"`
	KeepNewFiles bool   `json:"keepNewFiles,omitempty"`
}

// ScratchOptions are the options of [Worktree.Scratch].
type ScratchOptions struct {
	// Tree, if set, is what the worktree holds during the call.
	Tree string
	// KeepNewFiles leaves new files in place, but out of all later snapshots.
	KeepNewFiles bool
}

// Scratch calls use and then undoes its changes to the files. If the process
// dies or ctx ends first, [Worktree.Recover] undoes them.
func (w *Worktree) Scratch(ctx context.Context, opts ScratchOptions, use func()) error {
	before, err := w.Snapshot(ctx)
	if err != nil {
		return err
	}
	if err := w.markScratch(scratch{Tree: before, KeepNewFiles: opts.KeepNewFiles}); err != nil {
		return err
	}
	if opts.Tree != "" && opts.Tree != before {
		if err := w.Restore(ctx, opts.Tree); err != nil {
			return err
		}
	}
	use()
	return w.undoScratch(ctx)
}

func (w *Worktree) scratchFile() string { return filepath.Join(w.gitDir, "scratch.json") }

func (w *Worktree) markScratch(note scratch) error {
	content, err := json.Marshal(note)
	if err != nil {
		return err
	}
	if err := os.WriteFile(w.scratchFile()+".new", content, 0o600); err != nil {
		return err
	}
	return os.Rename(w.scratchFile()+".new", w.scratchFile())
}

func (w *Worktree) undoScratch(ctx context.Context) error {
	content, err := os.ReadFile(w.scratchFile())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var note scratch
	if err = errors.Join(err, json.Unmarshal(content, &note)); err != nil {
		return fmt.Errorf("read %s: %w", w.scratchFile(), err)
	}
	if note.KeepNewFiles {
		if err := w.excludeNewFiles(ctx); err != nil {
			return err
		}
	}
	if err := w.Restore(ctx, note.Tree); err != nil {
		return err
	}
	return os.Remove(w.scratchFile())
}

// objects runs a command that reads only stored objects. Having no worktree, it
// is blind to a .gitattributes that would hide a change as binary.
func (w *Worktree) objects(args ...string) invocation {
	return invocation{options: []string{"--git-dir", w.gitDir}, args: args, dir: w.gitDir, env: []string{"GIT_INDEX_FILE=" + filepath.Join(w.gitDir, "no-index")}}
}

// Diff compares two trees, within a size that suits a prompt.
func (w *Worktree) Diff(ctx context.Context, from, to string) (flow.Diff, error) {
	paths, err := w.manager.git(ctx, w.objects("diff-tree", "-r", "-z", "--name-only", from, to))
	if err != nil {
		return flow.Diff{}, err
	}
	patch := proc.NewCapture(maxPatchBytes)
	err = w.WritePatch(ctx, patch, from, to)
	return flow.Diff{Paths: splitNUL(paths), Patch: patch.String(), Truncated: patch.Truncated()}, err
}

// WritePatch writes the difference between two trees.
func (w *Worktree) WritePatch(ctx context.Context, out *proc.Capture, from, to string) error {
	in := w.objects("diff-tree", "--patch", "--find-renames", from, to)
	in.stdout = out
	_, err := w.manager.git(ctx, in)
	return err
}

// RootFiles gives access to the files in the root of a tree.
type RootFiles struct {
	worktree *Worktree
	tree     string
	names    []string
}

// Root returns the files in the root of tree.
func (w *Worktree) Root(tree string) *RootFiles { return &RootFiles{worktree: w, tree: tree} }

// Read returns a file's content, or an error that is [fs.ErrNotExist].
func (r *RootFiles) Read(ctx context.Context, name string) ([]byte, error) {
	w := r.worktree
	if r.names == nil {
		listing, err := w.manager.git(ctx, w.objects("ls-tree", "-z", "--name-only", r.tree))
		if err != nil {
			return nil, err
		}
		r.names = splitNUL(listing)
	}
	if !slices.Contains(r.names, name) {
		return nil, fs.ErrNotExist
	}
	content, err := w.manager.git(ctx, w.objects("cat-file", "-p", r.tree+":"+name))
	return []byte(content), err
}
