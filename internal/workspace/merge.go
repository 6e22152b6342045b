package workspace

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/openswarm/openswarm/internal/git"
	"github.com/openswarm/openswarm/internal/workspace/mirror"
)

// MergeInto merges the branch start.Branch of origin into the fetched head, as [mirror.Mirror.MergeInto] does.
// It also records the parents of the result, so that a bundle can take it to another machine.
func (w *Worktree) MergeInto(
	ctx context.Context, head mirror.Base, start mirror.Start, landed mirror.Landed,
) (mirror.Base, *mirror.Merge, error) {
	base, merge, err := w.mirror.MergeInto(ctx, head, start, landed)
	if err != nil || merge == nil {
		return base, merge, err
	}
	return base, merge, w.updateCreated(func(known *created) {
		if known.Merges == nil {
			known.Merges = map[string][]string{}
		}
		known.Merges[base.Commit] = []string{head.Commit, merge.Commit}
	})
}

// Unresolved returns the files in tree that still have markers of the merge into head.
func (w *Worktree) Unresolved(ctx context.Context, tree, head string, merge mirror.Merge) ([]string, error) {
	// The outer markers name the commits, so they are known wherever they have been moved.
	label := cmp.Or(merge.Label, merge.Commit)
	named, err := w.countLines(ctx, tree, "^(<{7} "+head+"|>{7} "+label+")", nil)
	if err != nil {
		return nil, err
	}
	ancestor := merge.Ancestor
	if ancestor == "" {
		ancestor, err = w.git.Run(ctx, git.OnObjects(w.mirror.Dir, "merge-base", head, merge.Commit))
		if err != nil {
			return nil, err
		}
	}
	var left, ours, theirs, common map[string]int
	for counts, of := range map[*map[string]int]string{
		&left: tree, &ours: head, &theirs: merge.Commit, &common: ancestor,
	} {
		*counts, err = w.countLines(ctx, of, `^(<{7}|\|{7}|={7}|>{7})([[:space:]]|$)`, merge.Conflicts)
		if err != nil {
			return nil, err
		}
	}
	// A file may keep as many other marker-like lines as the two sides brought: a row of = also underlines headings.
	for path, count := range left {
		if count > max(ours[path]+theirs[path]-common[path], ours[path], theirs[path]) {
			named[path] = count
		}
	}
	// Where a file meets a folder, git moves it aside, and the new name is the marker.
	for _, path := range merge.Conflicts {
		if strings.HasSuffix(path, "~"+head) || strings.HasSuffix(path, "~"+label) {
			listed, err := w.git.Run(ctx, w.objects("ls-tree", tree).WithPaths([]string{path}))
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
	output, err := w.git.Run(ctx, w.objects("grep", "--count", "-z", "-E", "-e", pattern, tree).WithPaths(paths))
	if err != nil && !git.AnsweredNo(err) {
		return nil, err
	}
	counts := map[string]int{}
	for output != "" {
		var name, count string
		name, output, _ = strings.Cut(output, "\x00")
		count, output, _ = strings.Cut(output, "\n")
		counts[strings.TrimPrefix(name, tree+":")], err = strconv.Atoi(count)
		if err != nil {
			return nil, err
		}
	}
	return counts, nil
}
