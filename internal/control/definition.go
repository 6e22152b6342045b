package control

import (
	"context"
	"errors"

	"github.com/openswarm/openswarm/internal/kind/workflow"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/workflow/definition"
)

// Definition returns the definition that a new run of the workflow would follow.
func (s *Service) Definition(ctx context.Context, id string) (*definition.Workflow, error) {
	w, err := workflow.Find(ctx, s.store.Queries, id)
	if errors.Is(err, store.ErrNotFound) {
		return nil, Invalid("there is no workflow %.80q; `workflow list` shows them, "+
			"and `openswarm workflow install` adds one", id)
	}
	return w, err
}
