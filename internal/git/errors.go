package git

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"syscall"

	"github.com/openswarm/openswarm/internal/lazyregexp"
	"github.com/openswarm/openswarm/internal/proc"
)

// Error is a git command that ran and failed.
type Error struct {
	command string
	stderr  string
	cause   error
}

func (e *Error) Error() string {
	if e.stderr == "" {
		return fmt.Sprintf("git %s: %v", e.command, e.cause)
	}
	return fmt.Sprintf("git %s: %s", e.command, e.stderr)
}

func (e *Error) Unwrap() error { return e.cause }

// Is makes a write that failed here, and not at a remote, count as [syscall.ENOSPC].
func (e *Error) Is(target error) bool {
	return target == syscall.ENOSPC && noRoom().MatchString(e.stderr) && !strings.Contains(e.stderr, "remote: ")
}

// noRoom matches how git tells of a full disk. Of a file, a ref or a config, it leaves the cause out.
var noRoom = lazyregexp.New(`(unable to|couldn't|failed to) write|Out of diskspace|No space left on device`)

// AnsweredNo reports whether err is the exit with 1 by which git says that nothing matches or fits.
func AnsweredNo(err error) bool {
	exit, ok := errors.AsType[*proc.ExitError](err)
	return ok && exit.Code == 1
}

// RefusedError is a failure that trying again will not mend: a person must act.
type RefusedError struct {
	Reason string
	// Branch is set if a remote has refused a push to that branch.
	Branch string
}

func (e *RefusedError) Error() string { return e.Reason }

// Refusal returns a [*RefusedError] that gives the cause after the formatted text. If ctx has ended, it returns why.
func Refusal(ctx context.Context, cause error, format string, args ...any) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return &RefusedError{Reason: fmt.Sprintf(format, args...) + ": " + cause.Error()}
}

// RemoteError is a remote that could not be reached or did not let us in. The
// same command may work later.
type RemoteError struct {
	// Denied says that the credentials were missing or refused.
	Denied bool
	cause  error
}

func (e *RemoteError) Error() string { return passwordInURL().ReplaceAllString(e.cause.Error(), "://") }

func (e *RemoteError) Unwrap() error { return e.cause }

var passwordInURL = lazyregexp.New(`://[^/@\s]+@`)

// Explain prefixes a remote's failure with what it is about, and keeps the failure's kind.
func Explain(about string, err error) error {
	if unreachable, ok := errors.AsType[*RemoteError](err); ok {
		return &RemoteError{Denied: unreachable.Denied, cause: fmt.Errorf("%s: %w", about, unreachable.cause)}
	}
	if refused, ok := errors.AsType[*RefusedError](err); ok {
		return &RefusedError{Reason: about + ": " + refused.Reason}
	}
	return err
}
