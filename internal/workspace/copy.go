package workspace

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/git"
	"github.com/openswarm/openswarm/internal/safefs"
)

// Copy brings files and folders that git does not track from the checkout into
// the worktree, in place of earlier copies. No snapshot ever takes them in.
func (w *Worktree) Copy(ctx context.Context, checkout git.Checkout, names []string) error {
	for _, name := range names {
		if err := w.copyOne(ctx, checkout, path.Clean(name)); err != nil {
			return err
		}
	}
	return nil
}

func (w *Worktree) copyOne(ctx context.Context, checkout git.Checkout, name string) error {
	refuse := func(why string) error {
		return &git.RefusedError{Reason: fmt.Sprintf("the project's copy names %s, %s", name, why)}
	}
	if top, _, _ := strings.Cut(name, "/"); top == "." || top == ".git" {
		return refuse("which holds git's own files; name what is needed one by one")
	}
	source := filepath.Join(checkout.Path, name)
	info, err := os.Stat(source)
	if err != nil || (!info.IsDir() && !info.Mode().IsRegular()) {
		return refuse("which is no file or folder in " + checkout.Path + "; create it, or take it off the list")
	}
	if tracked, err := w.run(ctx, "ls-files", "--", ":(literal)"+name); err != nil {
		return err
	} else if tracked != "" {
		return refuse("which git tracks, wholly or in part; list only files that it does not")
	}

	// The note comes first, so that no kill can leave a copy that passes for work.
	err = w.changeLeftovers(func(known *leftovers) error {
		if !slices.Contains(known.Copied, name) {
			known.Copied = append(known.Copied, name)
		}
		return nil
	})
	if err != nil {
		return err
	}
	err = w.place(name, func(at string) error {
		if info.IsDir() {
			return safefs.CopyFolder(source, at)
		}
		if err := safefs.CopyFile(source, at); err != nil {
			return err
		}
		return os.Chmod(at, info.Mode().Perm())
	})
	if err != nil {
		return git.Refusal(ctx, err, "cannot copy %s into the worktree", source)
	}
	return w.shareExcludes()
}
