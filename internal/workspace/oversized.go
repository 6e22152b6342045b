package workspace

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/git"
	"github.com/openswarm/openswarm/internal/guard"
	"github.com/openswarm/openswarm/internal/safefs"
)

// storeFiles adds files to our index. One that is too large to be published gets a [guard.Placeholder] instead, so
// that its content reaches no snapshot, bundle or mirror. The file itself stays as it is.
func (w *Worktree) storeFiles(ctx context.Context, f safefs.Dir, names []string) error {
	var whole []string
	for _, name := range names {
		size, err := w.refusedSize(ctx, f, name)
		switch {
		case err != nil:
			return err
		case size == 0:
			whole = append(whole, name)
		default:
			if err := w.storePlaceholder(ctx, name, size); err != nil {
				return err
			}
		}
	}
	return w.updateIndex(ctx, whole, "--add", "--remove", "--replace")
}

// refusedSize returns the size of a file that is too large to store, and 0 for any other. Content that git has
// already takes no room, and may be a large file of the base that was only moved.
func (w *Worktree) refusedSize(ctx context.Context, f safefs.Dir, name string) (int64, error) {
	size := sizeIfOverLimit(f, name)
	if size == 0 {
		return 0, nil
	}
	id, err := w.run(ctx, "hash-object", "--", name)
	if err != nil {
		return 0, err
	}
	_, err = w.git.Run(ctx, w.objects("cat-file", "-e", id))
	if git.AnsweredNo(err) {
		return size, nil
	}
	return 0, err
}

// sizeIfOverLimit returns 0 for anything but a regular file of over [guard.MaxFileBytes].
func sizeIfOverLimit(f safefs.Dir, name string) int64 {
	info, err := f.Lstat(name)
	if err != nil || !info.Mode().IsRegular() || info.Size() <= guard.MaxFileBytes {
		return 0
	}
	return info.Size()
}

func (w *Worktree) storePlaceholder(ctx context.Context, name string, size int64) error {
	id, err := w.git.StoreObject(ctx, w.gitDir, "blob", guard.Placeholder(size))
	if err != nil {
		return err
	}
	w.indexed = ""
	update := w.command("update-index", "--add", "--replace", "-z", "--index-info")
	update.Stdin = "100644 " + id + "\t" + name + "\x00"
	_, err = w.git.Run(ctx, update)
	return err
}

// filesBehindPlaceholders returns the size of each named file for which tree has a placeholder.
func (w *Worktree) filesBehindPlaceholders(
	ctx context.Context, f safefs.Dir, tree string, names []string,
) (map[string]int64, error) {
	sizes := map[string]int64{}
	for _, name := range names {
		size := sizeIfOverLimit(f, name)
		if size == 0 {
			continue
		}
		placeholder, err := w.git.StoreObject(ctx, w.gitDir, "blob", guard.Placeholder(size))
		if err != nil {
			return nil, err
		}
		entry, err := w.git.Run(ctx, w.objects("ls-tree", tree).WithPaths([]string{name}))
		if err != nil {
			return nil, err
		}
		if strings.Contains(entry, " "+placeholder+"\t") {
			sizes[name] = size
		}
	}
	return sizes, nil
}

// checkOutAround is [Worktree.checkOut], but writes no placeholder over the oversized file that it stands for.
func (w *Worktree) checkOutAround(ctx context.Context, tree string, oversized map[string]int64) error {
	if len(oversized) == 0 {
		return w.checkOut(ctx, tree)
	}
	names := slices.Collect(maps.Keys(oversized))
	others, err := w.Rewrite(ctx, tree, names, nil)
	if err != nil {
		return err
	}
	if err := w.updateIndex(ctx, names, "--force-remove"); err != nil {
		return err
	}
	if err := w.checkOut(ctx, others); err != nil {
		return err
	}
	for name, size := range oversized {
		if err := w.storePlaceholder(ctx, name, size); err != nil {
			return err
		}
	}
	w.indexed = tree
	return nil
}
