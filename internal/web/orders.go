package web

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/control/schedules"
	"github.com/openswarm/openswarm/internal/control/takeover"
	"github.com/openswarm/openswarm/pkg/task"
)

// The orders that the forms and the API share. Each takes its details as a struct, which the API reads from JSON and a
// form from its fields.

// switches are the details of an order about autonomous mode.
type switches struct {
	Schedule string `json:"schedule"`
	Pair     bool   `json:"pair"`
	// Project is a name. Empty means every project.
	Project string `json:"project"`
}

// switchOrders has, by their paths, the orders that set a switch. Each may be repeated.
var switchOrders = map[string]func(context.Context, *control.Service, switches) (control.Status, error){
	"/auto/start": func(ctx context.Context, c *control.Service, s switches) (control.Status, error) {
		return c.StartAuto(ctx, s.Schedule, s.Pair)
	},
	"/auto/stop": func(ctx context.Context, c *control.Service, _ switches) (control.Status, error) {
		return c.StopAuto(ctx)
	},
	"/auto/run": func(ctx context.Context, c *control.Service, _ switches) (control.Status, error) {
		return c.RequestHeartbeat(ctx)
	},
	"/auto/pause": func(ctx context.Context, c *control.Service, s switches) (control.Status, error) {
		return c.PauseAuto(ctx, s.Project)
	},
	"/auto/resume": func(ctx context.Context, c *control.Service, s switches) (control.Status, error) {
		return c.ResumeAuto(ctx, s.Project)
	},
	"/auto/approve/on":  turning((*control.Service).SetAutoApprove, true),
	"/auto/approve/off": turning((*control.Service).SetAutoApprove, false),
	"/turbo/on":         turning((*control.Service).SetTurbo, true),
	"/turbo/off":        turning((*control.Service).SetTurbo, false),
}

func turning(
	set func(*control.Service, context.Context, bool) (control.Status, error), on bool,
) func(context.Context, *control.Service, switches) (control.Status, error) {
	return func(ctx context.Context, c *control.Service, _ switches) (control.Status, error) {
		return set(c, ctx, on)
	}
}

// taskOrders are what can be done to a task.
var taskOrders = []task.Verb{
	task.Approve, task.Reject, task.Cancel, task.Retry, task.Resume, task.Steer, task.FollowUp, task.Checkout, task.Submit,
}

// orderDetails go with an order about a task.
type orderDetails struct {
	// text is for resume, steer, followup and submit.
	text string
	// version, if set, is that of the text which an approval or a rejection is for. question is as in [control.GoAhead].
	version  string
	question int
}

func (s *server) order(r *http.Request, verb task.Verb, details orderDetails, by string) (task.Task, error) {
	t, err := s.task(r)
	if err != nil {
		return t, err
	}
	ctx, word := r.Context(), control.GoAhead{By: by, Text: details.text, Question: details.question, CouldName: true}
	switch {
	case verb == task.Approve && details.version != "":
		return s.Control.ApproveAsShown(ctx, t.ID, details.version, by)
	case verb == task.Approve:
		return s.Control.Approve(ctx, t.ID, by)
	case verb == task.Reject:
		return s.Control.RejectAsShown(ctx, t.ID, details.version, by)
	case verb == task.Cancel:
		return s.Control.Cancel(ctx, t.ID, by)
	case verb == task.Retry:
		return s.Control.Retry(ctx, t.ID, word)
	case verb == task.Resume:
		return s.Control.Resume(ctx, t.ID, word)
	case verb == task.FollowUp:
		return s.Control.FollowUp(ctx, t.ID, details.text, by)
	case verb == task.Submit:
		return takeover.For(s.Control).Submit(ctx, t.ID, word)
	case verb == task.Checkout:
		if _, err := takeover.For(s.Control).Checkout(ctx, t.ID, "", by); err != nil {
			return t, err
		}
		return s.task(r)
	default:
		return s.Control.Steer(ctx, t.ID, details.text, by)
	}
}

type pullOrder struct {
	// Pull is a number, owner/name#number or an address. Empty means the only pull request that is watched.
	Pull string `json:"pull"`
}

func (s *server) fixPull(ctx context.Context, order pullOrder, by string) (control.Pull, error) {
	return s.Control.FixPull(ctx, control.PullName{Text: order.Pull}, by)
}

func (s *server) reload(r *http.Request) (control.Reloaded, error) {
	return control.ReloadDaemon(r.Context(), s.Control.Home())
}

func (s *server) restart(r *http.Request) (control.Reloaded, error) {
	return control.RestartDaemon(r.Context(), s.Control.Home())
}

// onSchedule applies an order to the schedule that the path names.
func onSchedule[Result any](
	s *server, order func(context.Context, string) (Result, error),
) func(*http.Request) (Result, error) {
	return func(r *http.Request) (none Result, _ error) {
		all, err := schedules.For(s.Control).Schedules(r.Context())
		name := r.PathValue("name")
		if err == nil &&
			!slices.ContainsFunc(all, func(one schedules.Schedule) bool { return strings.EqualFold(one.Name, name) }) {
			err = &statusError{http.StatusNotFound, "there is no schedule " + name}
		}
		if err != nil {
			return none, err
		}
		return order(r.Context(), name)
	}
}
