package linear

import (
	"errors"

	"github.com/openswarm/openswarm/internal/tracker"
	"github.com/openswarm/openswarm/pkg/linear"
)

// readError words a failure of Linear's as a [*tracker.Error]. It passes any other error on.
func readError(err error) error {
	failure, ok := errors.AsType[*linear.Error](err)
	if !ok {
		return err
	}
	switch failure.Kind {
	case linear.BadCredentials:
		return tracker.Misconfigured("Linear does not accept the API key. Create one in Linear under " +
			"Settings > Security & access, set it as linear.apiKey, and restart OpenSwarm.")
	case linear.RateLimited:
		const text = "Linear's rate limit is used up. Reads and writes go on when it resets."
		return tracker.RateLimited(failure.RetryAt, text)
	case linear.Refused, linear.NotFound:
		return tracker.Misconfigured("Linear refused a request (%s). "+
			"Check that linear.apiKey may read and write the issues of linear.teamId.", failure.Message)
	default:
		return tracker.Unavailable("Linear cannot be reached (%s). Reads and writes go on when it is back.", failure.Message)
	}
}

// writeError is [readError] for a write, which is given up if Linear would refuse it on every try.
func writeError(err error) error {
	switch failure, ok := errors.AsType[*linear.Error](err); {
	case ok && failure.Kind == linear.NotFound:
		return tracker.GiveUp("What it was about no longer exists in Linear (%s).", failure.Message)
	case ok && failure.Kind == linear.Refused:
		return tracker.GiveUp("Linear refused it (%s). Check that linear.apiKey may write to the issue.",
			failure.Message)
	}
	return readError(err)
}
