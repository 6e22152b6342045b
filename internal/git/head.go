package git

import (
	"context"
	"strconv"
	"strings"

	"github.com/openswarm/openswarm/internal/recipe"
)

// Head is what a checkout has checked out.
type Head struct {
	Commit string
	// Dirty says that there are uncommitted changes.
	Dirty bool
}

// Head returns the state of the checkout at path.
func (r *Runner) Head(ctx context.Context, path string) (Head, error) {
	status, err := r.InCheckout(ctx, path, "status", "--porcelain=v2", "--branch", "--no-ahead-behind")
	if err != nil {
		return Head{}, Refusal(ctx, err, "cannot read the repository at %s", path)
	}
	var head Head
	for line := range strings.Lines(status) {
		if commit, ok := strings.CutPrefix(line, "# branch.oid "); ok {
			head.Commit = strings.TrimSpace(commit)
		}
		head.Dirty = head.Dirty || !strings.HasPrefix(line, "#")
	}
	if head.Commit == "(initial)" {
		return Head{}, &RefusedError{Reason: path + " has no commits yet; commit something first"}
	}
	return head, nil
}

// Unpushed counts the commits up to tip that the checkout's origin is not known to have.
func (r *Runner) Unpushed(ctx context.Context, path, tip string) (int, error) {
	count, err := r.InCheckout(ctx, path, "rev-list", "--count", tip, "--not", "--remotes=origin")
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(count)
}

// Committed is the commit that a checkout is at.
type Committed struct {
	// GitDir holds its objects.
	GitDir       string
	Commit, Tree string
}

// Committed returns the commit that the checkout at path is at, with one process.
func (r *Runner) Committed(ctx context.Context, path string) (Committed, error) {
	// Without commits, --revs-only leaves the two names out.
	output, err := r.InCheckout(ctx, path, "rev-parse", "--absolute-git-dir", "--revs-only", "HEAD^{commit}", "HEAD^{tree}")
	if err != nil {
		return Committed{}, Refusal(ctx, err, "cannot read the repository at %s", path)
	}
	lines := strings.Split(output, "\n")
	commit := len(lines) - 2 // the folder's name may have line breaks
	if commit < 1 || !IsObjectName(lines[commit]) {
		return Committed{}, &RefusedError{Reason: path + " has no commits yet; commit something first"}
	}
	return Committed{GitDir: strings.Join(lines[:commit], "\n"), Commit: lines[commit], Tree: lines[commit+1]}, nil
}

// HeadFiles returns the files that the checkout at path has committed, which are read under ctx.
func (r *Runner) HeadFiles(ctx context.Context, path string) (recipe.Tree, error) {
	head, err := r.Committed(ctx, path)
	if err != nil {
		return recipe.Tree{}, err
	}
	entries, err := r.ListTree(ctx, head.GitDir, head.Tree, HasBlob)
	return r.RecipeTree(ctx, head.GitDir, entries), err
}
