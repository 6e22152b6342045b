package flow

import (
	"github.com/openswarm/openswarm/pkg/task"
)

// StageError is a stage that could not end, through no fault of the work. It never costs an attempt.
// A flow returns it to the engine as it is.
type StageError struct {
	Reason   task.Reason
	Recovery Recovery
	// Service, if set, names the service whose problem this is. People are alerted to it once.
	Service string
	// Cause lets a flow see the [*agent.Failure] behind the error, if there is one.
	Cause error
}

func (e *StageError) Error() string { return e.Reason.Text }
func (e *StageError) Unwrap() error { return e.Cause }

// Recovery says how a run goes on after a [StageError].
type Recovery int

// The ways to recover.
const (
	// RetryLater repeats the stage at the reason's time, or else after a backoff.
	RetryLater Recovery = iota
	// RetryNow repeats the stage at once.
	RetryNow
	// Requeue puts the task back in the queue, where admission watches what holds it.
	Requeue
	// AskPerson makes the task wait for a person, since waiting alone would mend nothing.
	AskPerson
	// AskPersonAndEndRun is AskPerson where the base is to blame, so that resuming must begin on a fresh base.
	AskPersonAndEndRun
)

// NeedsPerson returns a [*StageError] that is recovered from by [AskPerson].
func NeedsPerson(code task.ReasonCode, format string, args ...any) *StageError {
	return &StageError{Recovery: AskPerson, Reason: task.Reasonf(code, format, args...)}
}
