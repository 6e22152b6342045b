package overview

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/ratelimit"
	"github.com/openswarm/openswarm/pkg/task"
)

// An overview lists up to maxListed tasks of each status, and maxRecent of those that have ended.
const maxListed, maxRecent = 12, 5

// Overview is what needs a person, what is running and what is waiting.
type Overview struct {
	Status control.Status
	Limits control.Limits
	// Requests are the tasks that need input or approval. Failed and Succeeded cover the last 24 hours.
	Requests                 []Request
	Running                  []Progress
	Queue, Failed, Succeeded []task.Task
	// PassedOver has the latest open issues that a heartbeat has made no task of, for a reason that a person could
	// lift.
	PassedOver []store.Decision
	Health     []Health
}

// Request is a task that waits for a person.
type Request struct {
	task.Task
	// Asked is what an approval covers, and Version stands for it.
	Asked   task.Text
	Version string
}

// Health is how a service or a runtime is doing.
type Health struct {
	Name       string
	Configured bool
	Problems   []task.Reason
}

// Glance is the least that is worth knowing.
type Glance struct {
	DaemonRuns bool
	// Requests counts the tasks that wait for a person.
	Requests int
	// Config says how the daemon differs from its files.
	Config []task.Reason
}

// Glance returns what every page shows.
func (s Service) Glance(ctx context.Context) (Glance, error) {
	requests, err := s.core.Store().CountRequests(ctx)
	// A change that is about to be read would only make every page flicker.
	problems := slices.DeleteFunc(s.core.ConfigProblems(), func(r task.Reason) bool { return r.Code == task.ReasonConfigChanged })
	return Glance{DaemonRuns: s.core.Engine().Cluster.DaemonRuns(), Requests: requests, Config: problems}, err
}

// Overview returns the present state of the tasks, the limits and the services.
func (s Service) Overview(ctx context.Context) (Overview, error) {
	var o Overview
	var statusErr, limitsErr error
	o.Status, statusErr = s.core.Status(ctx)
	o.Limits, limitsErr = s.core.Limits(ctx)
	o.Health = s.health(o.Status.Problems)
	for _, status := range []task.Status{
		task.NeedsInput, task.AwaitingApproval, task.Running, task.Queued, task.Waiting,
	} {
		tasks, err := s.core.Store().FirstTasksIn(ctx, status, max(maxListed, o.Status.MaxConcurrentTasks))
		if err != nil {
			return o, err
		}
		for i := range tasks {
			if err := s.place(ctx, &o, &tasks[i]); err != nil {
				return o, err
			}
		}
	}
	since := time.Now().Add(-ratelimit.Day)
	failed, failedErr := s.core.Store().LatestTasks(ctx, task.Failed, task.EventFailed, since, maxRecent)
	succeeded, succeededErr := s.core.Store().LatestTasks(ctx, task.Succeeded, task.EventSucceeded, since, maxRecent)
	o.Failed, o.Succeeded = s.core.Views(failed), s.core.Views(succeeded)
	var decisionsErr error
	o.PassedOver, decisionsErr = s.core.Store().PassedOver(ctx, maxListed)
	return o, errors.Join(statusErr, limitsErr, decisionsErr, failedErr, succeededErr)
}

func (s Service) place(ctx context.Context, o *Overview, t *store.Task) error {
	switch view := s.core.View(*t); view.Status {
	case task.NeedsInput, task.AwaitingApproval:
		text, err := s.core.Store().Text(ctx, t.ID)
		o.Requests = append(o.Requests, Request{Task: view, Asked: text, Version: engine.VersionOf(t)})
		return err
	case task.Running:
		progress, err := s.Progress(ctx, t.ID)
		o.Running = append(o.Running, progress)
		return err
	default:
		o.Queue = append(o.Queue, view)
		return nil
	}
}

// health puts each problem under its service or runtime, or else under its own subject.
func (s Service) health(problems []store.Condition) []Health {
	cfg := s.core.Config()
	var all []Health
	titles := map[string]string{} // by subject
	for _, service := range cfg.ServicesOf(config.KindTwoWay) {
		all = append(all, Health{Name: service.Title, Configured: service.On()})
		for _, subject := range service.Subjects {
			titles[subject] = service.Title
		}
	}
	for _, adapter := range cfg.AdaptersInUse() {
		if adapter != "" {
			all = append(all, Health{Name: adapter, Configured: true})
		}
	}
	for _, problem := range problems {
		if problem.Subject == control.SubjectConfig { // the Glance has those
			continue
		}
		name := cmp.Or(titles[problem.Subject], problem.Subject)
		i := slices.IndexFunc(all, func(h Health) bool { return h.Name == name })
		if i < 0 {
			i, all = len(all), append(all, Health{Name: name, Configured: true})
		}
		all[i].Problems = append(all[i].Problems, problem.Reason)
	}
	return all
}
