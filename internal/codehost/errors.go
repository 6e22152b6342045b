package codehost

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/openswarm/openswarm/pkg/task"
)

// ErrorKind says what to do about an [Error].
type ErrorKind int

// The kinds of error.
const (
	Outage         ErrorKind = iota // try again
	RateLimited                     // try again at RetryAt
	BadCredentials                  // try again once the token is replaced
	Refused                         // the same request will never work
	NotFound                        // it is gone, never was, or is hidden from the token
)

// Error is a request to a host that failed.
type Error struct {
	Host Info
	Kind ErrorKind
	// Message is for a person, and says what to do next.
	Message string
	RetryAt time.Time
	// Status is the HTTP status, for the adapter's own use. It is zero for a rate limit, and where nothing answered.
	Status int
}

// Errorf returns an [*Error] of the given kind for this host.
func (i Info) Errorf(kind ErrorKind, format string, args ...any) *Error {
	return &Error{Host: i, Kind: kind, Message: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string { return e.Message }

// Reason returns the reason for which the failure holds work up.
func (e *Error) Reason() task.Reason {
	reason := task.Reason{Text: e.Message, Until: e.RetryAt}
	switch e.Kind {
	case Outage:
		reason.Code = task.ReasonOutage
	case RateLimited:
		reason.Code = task.ReasonRateLimited
	case BadCredentials, NotFound:
		reason.Code = task.ReasonCredentials
	case Refused:
		reason.Code = task.ReasonPublishDenied
	}
	return reason
}

// IsKind reports whether err is an [*Error] of one of the kinds.
func IsKind(err error, kinds ...ErrorKind) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && slices.Contains(kinds, failure.Kind)
}

// StatusOf returns the [Error.Status] of err, or zero.
func StatusOf(err error) int {
	if failure, ok := errors.AsType[*Error](err); ok {
		return failure.Status
	}
	return 0
}
