package linear

import (
	"context"
	"errors"

	"github.com/openswarm/openswarm/internal/accesstoken"
	"github.com/openswarm/openswarm/internal/tracker"
	"github.com/openswarm/openswarm/pkg/linear"
)

// credential is the config key with which a request was made.
type credential string

const (
	keyCredential credential = "linear.apiKey" //nolint:gosec // It is the name of a config key.
	appCredential credential = "linear.app"
)

// readError words a failure of Linear's as a [*tracker.Error]. It passes any other error on.
func (c credential) readError(err error) error {
	failure, ok := errors.AsType[*linear.Error](err)
	if !ok {
		return err
	}
	switch failure.Kind {
	case linear.BadCredentials:
		return c.notAccepted(failure)
	case linear.RateLimited:
		const text = "Linear's rate limit is used up. Reads and writes go on when it resets."
		return tracker.RateLimited(failure.RetryAt, text)
	case linear.Refused, linear.NotFound:
		return tracker.Misconfigured("Linear refused a request (%s). "+
			"Check that %s may read and write the issues of linear.teamId.", failure.Message, c)
	default:
		return tracker.Unavailable("Linear cannot be reached (%s). Reads and writes go on when it is back.", failure.Message)
	}
}

func (c credential) notAccepted(failure *linear.Error) error {
	if c == appCredential {
		return tracker.Misconfigured("Linear does not accept the app (%s). On its page under Settings > API, "+
			"turn on client credentials, copy linear.app.clientId and linear.app.clientSecret, and restart OpenSwarm.",
			failure.Message)
	}
	return tracker.Misconfigured("Linear does not accept the API key. Create one in Linear under " +
		"Settings > Security & access, set it as linear.apiKey, and restart OpenSwarm.")
}

// writeError is readError for a write, which is given up if Linear would refuse it on every try.
func (c credential) writeError(err error) error {
	switch failure, ok := errors.AsType[*linear.Error](err); {
	case ok && failure.Kind == linear.NotFound:
		return tracker.GiveUp("What it was about no longer exists in Linear (%s).", failure.Message)
	case ok && failure.Kind == linear.Refused:
		return tracker.GiveUp("Linear refused it (%s). Check that %s may write to the issue.", failure.Message, c)
	}
	return c.readError(err)
}

// tokenSource words the failures of an [accesstoken.Source] that are not Linear's, such as the database's.
type tokenSource struct{ source *accesstoken.Source }

func (s tokenSource) Token(ctx context.Context, refused string) (string, error) {
	token, err := s.source.Token(ctx, refused)
	_, isLinears := errors.AsType[*linear.Error](err)
	switch {
	case err == nil || isLinears:
		return token, err
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	}
	return "", tracker.Unavailable("The Linear app has no access token (%v). OpenSwarm will try again.", err)
}

func isNotFound(err error) bool {
	failure, ok := errors.AsType[*linear.Error](err)
	return ok && failure.Kind == linear.NotFound
}
