package engine

import (
	"context"
	"errors"
	"strings"
	"syscall"
	"time"

	"github.com/openswarm/openswarm/internal/github"
	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/workspace"
	"github.com/openswarm/openswarm/pkg/ratelimit"
	"github.com/openswarm/openswarm/pkg/task"
)

const (
	// runtimePause is how long a runtime rests when its provider names no time.
	runtimePause = 5 * time.Minute
	// maxStall caps the wait for something that should have come back by itself.
	maxStall = 24 * time.Hour

	subjectGitHub = string(store.GitHub)
)

// setbackError is a stage that could not end, through no fault of the work.
type setbackError struct {
	reason task.Reason
	// lasting marks one that waiting will not mend.
	lasting bool
	// queued marks one that admission watches, and again one after which the stage repeats at once.
	queued, again bool
	// subject, if set, is the service whose problem this is.
	subject string
	// cause lets a flow see the [*agent.Failure] behind it.
	cause error
}

func (s *setbackError) Error() string { return s.reason.Text }
func (s *setbackError) Unwrap() error { return s.cause }

func subjectOrigin(t *store.Task) string { return "the origin of " + t.Project }

func classify(t *store.Task, err error) *setbackError {
	if setback, ok := errors.AsType[*setbackError](err); ok {
		return setback
	}
	if isPassing(err) {
		return &setbackError{reason: because(task.ReasonOutage, "OpenSwarm cannot store its work just now: %v.", err)}
	}
	if refused, ok := errors.AsType[*workspace.RefusedError](err); ok {
		return &setbackError{lasting: true, reason: because(task.ReasonRepository, "Git: %v.", refused)}
	}
	if remote, ok := errors.AsType[*workspace.RemoteError](err); ok {
		if remote.Denied {
			return &setbackError{subject: subjectOrigin(t), reason: because(task.ReasonCredentials,
				"The project's origin refused OpenSwarm. Check github.token, or your git credentials. (%v)", remote)}
		}
		return &setbackError{reason: because(task.ReasonOutage, "The project's origin cannot be reached. (%v)", remote)}
	}
	if failure, ok := errors.AsType[*github.Error](err); ok {
		return classifyGitHub(failure)
	}
	return &setbackError{lasting: true, reason: because(task.ReasonInternal, "OpenSwarm itself failed: %v.", err)}
}

// isPassing reports whether err comes of a database that is away, or of a full disk. Of that, other programs have only its words.
func isPassing(err error) bool {
	return err != nil && (errors.Is(err, store.ErrUnavailable) || errors.Is(err, proc.ErrLapsed) || errors.Is(err, syscall.ENOSPC) ||
		strings.Contains(strings.ToLower(err.Error()), syscall.ENOSPC.Error()))
}

// GitHubProblem returns the reason for which failure holds work up.
func GitHubProblem(failure *github.Error) task.Reason { return classifyGitHub(failure).reason }

func classifyGitHub(failure *github.Error) *setbackError {
	code := map[github.ErrorKind]task.ReasonCode{
		github.Outage: task.ReasonOutage, github.RateLimited: task.ReasonRateLimited,
		github.BadCredentials: task.ReasonCredentials, github.NotFound: task.ReasonCredentials, github.Refused: task.ReasonPublishDenied,
	}[failure.Kind]
	setback := &setbackError{reason: task.Reason{Code: code, Text: failure.Message, Until: failure.RetryAt}, lasting: failure.Kind == github.Refused}
	if !setback.lasting {
		setback.subject = subjectGitHub
	}
	return setback
}

// retryBackoff paces tries at something that is down. It is never slower than
// the backoff between attempts.
func (n *Node) retryBackoff(initial, longest time.Duration) ratelimit.Backoff {
	configured := n.Config().Autonomous.Backoff
	return ratelimit.Backoff{Initial: min(initial, configured.Initial), Max: min(longest, configured.Max)}
}

func (d *driver) applySetback(ctx context.Context, c *change, t *store.Task, setback *setbackError) error {
	reason := setback.reason
	switch {
	case setback.again:
		return c.record(ctx, t, task.EventNote, reason.Text)
	case setback.queued && (t.Attendant == "" || reason.Code == task.ReasonBudgetReserved):
		return c.move(ctx, t, task.Queued, reason, task.EventWaiting, reason.Text)
	}
	if setback.subject != "" {
		if err := c.noteProblem(ctx, setback.subject, reason); err != nil {
			return err
		}
	}
	if t.Progress.Stalls == 0 {
		t.Progress.StalledSince = c.now
	}
	if reason.Code == task.ReasonRateLimited && reason.Until.After(c.now) {
		t.Progress.StalledSince = reason.Until // a wait with a known end does not count
	}
	t.Progress.Stalls++
	t.Progress.Crashes = 0

	switch {
	case setback.lasting, t.Attendant != "":
		return c.park(ctx, t, reason)
	case reason.Code != task.ReasonRateLimited && c.now.Sub(t.Progress.StalledSince) > maxStall:
		reason.Text += " That has lasted for a day."
		return c.park(ctx, t, reason)
	case !reason.Until.After(c.now):
		reason.Until = c.now.Add(d.node.retryBackoff(2*time.Second, 5*time.Minute).Delay(t.Progress.Stalls, jitter()))
	}
	return c.move(ctx, t, task.Waiting, reason, task.EventWaiting, reason.Text)
}
