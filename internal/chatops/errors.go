package chatops

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/openswarm/openswarm/pkg/ratelimit"
)

// ErrorKind says what to do about an [Error].
type ErrorKind string

// The kinds of error.
const (
	// Outage means that the same request may work later.
	Outage ErrorKind = "outage"
	// RateLimited means that the same request may work from RetryAt on.
	RateLimited ErrorKind = "rate_limited"
	// Misconfigured means that a person must mend the token, the channel or the bot's permissions.
	Misconfigured ErrorKind = "misconfigured"
	// Refused means that the service will never take this message.
	Refused ErrorKind = "refused"
	// Unavailable means that a thread or a message is gone, or closed to the bot. The channel may still work.
	Unavailable ErrorKind = "unavailable"
)

// Error is a failure to reach a chat service, or a refusal by it.
type Error struct {
	Kind ErrorKind
	// Message tells a person what happened and, if they can mend it, how.
	Message string
	// RetryAt is set for [RateLimited].
	RetryAt time.Time
}

func (e *Error) Error() string { return e.Message }

// IsKind reports whether err is an [*Error] of one of the kinds.
func IsKind(err error, kinds ...ErrorKind) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && slices.Contains(kinds, failure.Kind)
}

// IsTransient reports whether the request that failed with err may work later, with no person's help.
func IsTransient(err error) bool { return IsKind(err, Outage, RateLimited) }

// Retry calls try until it succeeds or fails for good, or until patience has run out. It returns the last error.
func Retry(ctx context.Context, patience time.Duration, try func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	backoff := ratelimit.Backoff{Initial: 250 * time.Millisecond, Max: time.Minute}
	for failures := 1; ; failures++ {
		err := try(ctx)
		failure, ok := errors.AsType[*Error](err)
		if !ok || !IsTransient(failure) {
			return err
		}
		jitter := rand.Float64() //nolint:gosec // It only spreads retries out.
		select {
		case <-ctx.Done():
			return err
		case <-time.After(max(backoff.Delay(failures, jitter), time.Until(failure.RetryAt))):
		}
	}
}
