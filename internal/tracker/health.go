package tracker

import (
	"context"
	"errors"
	"fmt"

	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/linear"
	"github.com/openswarm/openswarm/pkg/task"
)

// problemError is something wrong with Linear or its config, worded for a person.
type problemError struct {
	task.Reason
}

func (e *problemError) Error() string { return e.Text }

// misconfigured returns a problem that only a person can mend.
func misconfigured(format string, args ...any) *problemError {
	return &problemError{task.Reason{Code: task.ReasonCredentials, Text: fmt.Sprintf(format, args...)}}
}

// asProblem returns the problem that err stands for, or nil if it is none of Linear's.
func asProblem(err error) *problemError {
	failure, ok := errors.AsType[*linear.Error](err)
	if !ok {
		problem, _ := errors.AsType[*problemError](err)
		return problem
	}
	switch failure.Kind {
	case linear.BadCredentials:
		return misconfigured("Linear does not accept the API key. Create one in Linear under Settings > Security & access, set it as linear.apiKey, and restart OpenSwarm.")
	case linear.RateLimited:
		return &problemError{task.Reason{Code: task.ReasonRateLimited, Text: "Linear's rate limit is used up. Reads and writes go on when it resets.", Until: failure.RetryAt}}
	case linear.Refused, linear.NotFound:
		return misconfigured("Linear refused a request (%s). Check that linear.apiKey may read and write the issues of linear.teamId.", failure.Message)
	default:
		return &problemError{task.Reason{Code: task.ReasonOutage, Text: fmt.Sprintf("Linear cannot be reached (%s). Reads and writes go on when it is back.", failure.Message)}}
	}
}

// reportHealth records what the outcome of a read, err, says of Linear. It
// returns the error for the caller to pass on.
func (t *Tracker) reportHealth(ctx context.Context, err error) error {
	if err == nil {
		return t.engine.ReportWorking(ctx, string(store.Linear))
	}
	problem := asProblem(err)
	if problem == nil {
		return err
	}
	return errors.Join(problem, t.engine.ReportProblem(ctx, string(store.Linear), problem.Reason))
}
