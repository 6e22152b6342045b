package linear

import (
	"context"
	"errors"

	"github.com/openswarm/openswarm/pkg/linear"
)

// noIssue is well-formed, and no issue's id.
const noIssue = "00000000-0000-4000-8000-000000000000"

// CheckAccess returns an error, worded for a person, unless the teams' states fit and the API key
// may write. Linear does not list what a key may do, so this moves an issue that does not exist.
func CheckAccess(ctx context.Context, cfg Config) error {
	t := New(cfg)
	flows, err := t.refreshWorkflows(ctx)
	for _, flow := range flows {
		err = t.client.Move(ctx, noIssue, flow.todo.ID)
		break
	}
	if failure, ok := errors.AsType[*linear.Error](err); ok && failure.Kind == linear.NotFound {
		return nil
	}
	return t.credential.readError(err)
}
