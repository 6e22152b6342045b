package workspace

import (
	"context"

	"github.com/openswarm/openswarm/internal/workspace/publish"
)

// Push publishes a commit as a branch and returns the branch's name, as [publish.Publisher.Push] does.
func (w *Worktree) Push(ctx context.Context, req publish.Request) (string, error) {
	publisher, err := w.publisher()
	if err != nil {
		return "", err
	}
	return publisher.Push(ctx, req)
}

// Advance adds a commit to a branch and returns its id, as [publish.Publisher.Advance] does.
func (w *Worktree) Advance(ctx context.Context, req publish.Request) (string, error) {
	publisher, err := w.publisher()
	if err != nil {
		return "", err
	}
	return publisher.Advance(ctx, req)
}

func (w *Worktree) publisher() (publish.Publisher, error) {
	base, shape, err := w.currentLayout()
	return publish.Publisher{Git: w.git, GitDir: w.gitDir, Base: base, Layout: shape}, err
}
