package git

import (
	"context"
	"errors"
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

// HeadTree returns the tree that the checkout at path has committed, and the git directory that holds it.
func (r *Runner) HeadTree(ctx context.Context, path string) (gitDir, tree string, err error) {
	output, err := r.InCheckout(ctx, path, "rev-parse", "--absolute-git-dir", "--verify", "--quiet", "HEAD^{tree}")
	if AnsweredNo(err) {
		return "", "", &RefusedError{Reason: path + " has no commits yet; commit something first"}
	} else if err != nil {
		return "", "", Refusal(ctx, err, "cannot read the repository at %s", path)
	}
	end := strings.LastIndexByte(output, '\n')
	if end < 0 {
		return "", "", errors.New("git rev-parse named no tree")
	}
	return output[:end], output[end+1:], nil
}

// HeadFiles returns the files that the checkout at path has committed, which are read under ctx.
func (r *Runner) HeadFiles(ctx context.Context, path string) (recipe.Tree, error) {
	gitDir, tree, err := r.HeadTree(ctx, path)
	if err != nil {
		return recipe.Tree{}, err
	}
	entries, err := r.ListTree(ctx, gitDir, tree, HasBlob)
	return r.RecipeTree(ctx, gitDir, entries), err
}
