package workspace

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/openswarm/openswarm/internal/guard"
	"github.com/openswarm/openswarm/pkg/flow"
)

const (
	// maxConflicts is far more than an agent can resolve in one go.
	maxConflicts = 200
	// maxAccountRunes bounds each account of a merge.
	maxAccountRunes = 6000
)

// Merge is a branch merged into a head, as far as git can do it alone.
type Merge struct {
	flow.Merge
	// Commit is the branch's tip.
	Commit string `json:"commit"`
	// Ancestor is what both sides began with, where the mirror's history does not show that.
	Ancestor string `json:"ancestor,omitempty"`
}

// MergeInto merges the branch start.Branch of origin into the fetched head. It returns
// the result as a base: a commit that is never published, with both parents and any
// conflict markers. If the head has all of the branch, it returns the head and no merge.
func (w *Worktree) MergeInto(ctx context.Context, head Base, start Start) (Base, *Merge, error) {
	m := w.manager
	unlock, err := m.lockMirror(ctx, w.mirror)
	if err != nil {
		return head, nil, err
	}
	defer unlock()

	tip, err := w.fetchToMerge(ctx, start)
	if err != nil {
		return head, nil, err
	}
	if has, err := m.isAncestor(ctx, w.mirror, tip, head.Commit); has || err != nil {
		return head, nil, err
	}
	merge := &Merge{Merge: flow.Merge{Branch: start.Branch}, Commit: tip}
	tree, err := w.mergeTrees(ctx, head.Commit, merge)
	if err != nil {
		return head, nil, err
	}
	scaffold := Commit{Tree: tree, Parent: head.Commit, Merged: tip, Message: "Merge " + start.Branch + ", as far as git can"}
	commit, err := m.git(ctx, scaffold.invocation(w.mirror, start.Checkout))
	if err == nil {
		err = w.changeKept(func(known *kept) {
			if known.Merges == nil {
				known.Merges = map[string][]string{}
			}
			known.Merges[commit] = []string{head.Commit, tip}
		})
	}
	if err != nil {
		return head, nil, err
	}
	base, err := unfolder{Manager: m, mirror: w.mirror, start: start}.unfoldBase(ctx, Base{Commit: commit, Tree: tree, Branch: head.Branch})
	return base, merge, err
}

// fetchToMerge returns the tip of the branch, with the history that a merge needs.
func (w *Worktree) fetchToMerge(ctx context.Context, start Start) (string, error) {
	var options []string
	if _, err := os.Stat(filepath.Join(w.mirror, "shallow")); err == nil {
		options = []string{"--unshallow"}
	}
	ref, err := w.fetchIntoMirror(ctx, start.origin(), "refs/heads/"+start.Branch, options...)
	if err != nil {
		return "", err
	}
	return w.manager.git(ctx, onObjects(w.mirror, "rev-parse", ref))
}

func (m *Manager) isAncestor(ctx context.Context, gitDir, ancestor, commit string) (bool, error) {
	_, err := m.git(ctx, onObjects(gitDir, "merge-base", "--is-ancestor", ancestor, commit))
	if answeredNo(err) {
		return false, nil
	}
	return err == nil, err
}

// mergeTrees returns the merged tree, and fills in what merge says of conflicts.
func (w *Worktree) mergeTrees(ctx context.Context, head string, merge *Merge) (string, error) {
	merged, err := w.manager.mergeTree(ctx, w.mirror, head, merge.Commit)
	if err != nil || merged.clean {
		return merged.tree, err
	}
	if err := w.checkResolvable(ctx, merged, head); err != nil {
		return "", err
	}
	merge.Conflicts, merge.Report = merged.paths(), merged.report(head, "HEAD^1", merge.Commit, "HEAD^2")
	if merge.Ours, err = w.describeCommits(ctx, merge.Commit+".."+head, merge.Conflicts); err != nil {
		return "", err
	}
	merge.Theirs, err = w.describeCommits(ctx, head+".."+merge.Commit, merge.Conflicts)
	return merged.tree, err
}

// checkResolvable refuses a conflict that is beyond what an agent can publish.
func (w *Worktree) checkResolvable(ctx context.Context, merged treeMerge, head string) error {
	if _, rest, found := strings.Cut(merged.messages, binaryConflict); found {
		path, _, _ := strings.Cut(rest, " ("+head)
		return &RefusedError{Reason: "both sides have changed " + path + ", which is binary; merge the base by hand"}
	}
	var files []guard.File
	for _, stage := range merged.stages {
		mode, _, _ := strings.Cut(stage, " ")
		_, path, _ := strings.Cut(stage, "\t")
		if guard.Kind(mode) == guard.Submodule {
			return &RefusedError{Reason: "both sides have moved the submodule " + path + "; merge the base by hand"}
		}
		files = append(files, guard.File{Path: path, Kind: guard.Kind(mode)})
	}
	if count := len(merged.paths()); count == 0 || count > maxConflicts {
		return &RefusedError{Reason: fmt.Sprintf("the merge has conflicts that git cannot put down to files, or in more than %d; merge the base by hand", maxConflicts)}
	}
	inLFS, _, err := w.manager.splitByLFS(ctx, w.mirror, merged.tree, files)
	if len(inLFS) > 0 {
		return &RefusedError{Reason: "both sides have changed " + inLFS[0].Path + ", which is in Git LFS; merge the base by hand"}
	}
	return err
}

func (w *Worktree) describeCommits(ctx context.Context, span string, paths []string) (string, error) {
	log, err := w.manager.git(ctx, onObjects(w.mirror, "log", "--no-merges", "--max-count=20", "--format=%h %s%n%w(0,4,4)%b", span).on(paths))
	return fmt.Sprintf("%.*s", maxAccountRunes, strings.TrimSpace(log)), err
}

// Unresolved returns the files in tree that still have markers of the merge into head.
func (w *Worktree) Unresolved(ctx context.Context, tree, head string, merge Merge) ([]string, error) {
	// The outer markers name the commits, so they are known wherever they have been moved.
	named, err := w.countLines(ctx, tree, "^(<{7} "+head+"|>{7} "+merge.Commit+")", nil)
	if err != nil {
		return nil, err
	}
	ancestor := merge.Ancestor
	if ancestor == "" {
		if ancestor, err = w.manager.git(ctx, onObjects(w.mirror, "merge-base", head, merge.Commit)); err != nil {
			return nil, err
		}
	}
	var left, ours, theirs, common map[string]int
	for counts, of := range map[*map[string]int]string{&left: tree, &ours: head, &theirs: merge.Commit, &common: ancestor} {
		if *counts, err = w.countLines(ctx, of, `^(<{7}|\|{7}|={7}|>{7})([[:space:]]|$)`, merge.Conflicts); err != nil {
			return nil, err
		}
	}
	// Of the others, a file may keep those that the sides brought: a row of = also underlines headings.
	for path, count := range left {
		if count > max(ours[path]+theirs[path]-common[path], ours[path], theirs[path]) {
			named[path] = count
		}
	}
	// Where a file meets a folder, git moves it aside, and the new name is the marker.
	for _, path := range merge.Conflicts {
		if strings.HasSuffix(path, "~"+head) || strings.HasSuffix(path, "~"+merge.Commit) {
			listed, err := w.manager.git(ctx, w.objects("ls-tree", tree).on([]string{path}))
			if err != nil {
				return nil, err
			}
			if listed != "" {
				named[path] = 1
			}
		}
	}
	return slices.Sorted(maps.Keys(named)), nil
}

// countLines counts the lines that match pattern in each of paths, or in every file.
func (w *Worktree) countLines(ctx context.Context, tree, pattern string, paths []string) (map[string]int, error) {
	output, err := w.manager.git(ctx, w.objects("grep", "--count", "-z", "-E", "-e", pattern, tree).on(paths))
	if err != nil && !answeredNo(err) {
		return nil, err
	}
	counts := map[string]int{}
	for output != "" {
		var name, count string
		name, output, _ = strings.Cut(output, "\x00")
		count, output, _ = strings.Cut(output, "\n")
		if counts[strings.TrimPrefix(name, tree+":")], err = strconv.Atoi(count); err != nil {
			return nil, err
		}
	}
	return counts, nil
}
