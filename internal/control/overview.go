package control

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/ratelimit"
	"github.com/openswarm/openswarm/pkg/task"
)

// An overview lists up to maxListed tasks of each status, and maxRecent of those that have ended.
const maxListed, maxRecent = 12, 5

// Overview is what needs a person, what is running and what is waiting.
type Overview struct {
	Status Status
	Limits Limits
	// Requests need input or approval. Failed and Succeeded are of the last 24 hours.
	Requests                 []Request
	Running                  []Progress
	Queue, Failed, Succeeded []task.Task
	// PassedOver has the latest open issues that a heartbeat has made no task of, for a reason that a person could lift.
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
}

// Glance returns the present one.
func (s *Service) Glance(ctx context.Context) (Glance, error) {
	requests, err := s.store.CountRequests(ctx)
	return Glance{DaemonRuns: s.roster.DaemonRuns(), Requests: requests}, err
}

// Overview returns the present one.
func (s *Service) Overview(ctx context.Context) (Overview, error) {
	var o Overview
	var statusErr, limitsErr, err error
	o.Status, statusErr = s.Status(ctx)
	o.Limits, limitsErr = s.Limits(ctx)
	o.Health = s.health(o.Status.Problems)
	for _, status := range []task.Status{task.NeedsInput, task.AwaitingApproval, task.Running, task.Queued, task.Waiting} {
		tasks, listErr := s.store.FirstTasksIn(ctx, status, max(maxListed, o.Status.MaxConcurrentTasks))
		for i := range tasks {
			listErr = errors.Join(listErr, s.place(ctx, &o, &tasks[i]))
		}
		err = errors.Join(err, listErr)
	}
	since := time.Now().Add(-ratelimit.Day)
	failed, failedErr := s.store.LatestTasks(ctx, task.Failed, task.EventFailed, since, maxRecent)
	succeeded, succeededErr := s.store.LatestTasks(ctx, task.Succeeded, task.EventSucceeded, since, maxRecent)
	o.Failed, o.Succeeded = s.views(failed), s.views(succeeded)
	var decisionsErr error
	o.PassedOver, decisionsErr = s.store.PassedOver(ctx, maxListed)
	return o, errors.Join(statusErr, limitsErr, err, decisionsErr, failedErr, succeededErr)
}

func (s *Service) place(ctx context.Context, o *Overview, t *store.Task) error {
	switch view := s.view(*t); view.Status {
	case task.NeedsInput, task.AwaitingApproval:
		text, err := s.store.Text(ctx, t.ID)
		o.Requests = append(o.Requests, Request{Task: view, Asked: text, Version: t.Approval.TextDigest})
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
func (s *Service) health(problems []store.Condition) []Health {
	cfg := s.config()
	all := []Health{
		{Name: "Linear", Configured: cfg.Linear.APIKey != ""},
		{Name: "Discord", Configured: cfg.Discord.Token != ""},
		{Name: "GitHub", Configured: cfg.GitHub.Token != ""},
	}
	for _, adapter := range cfg.AdaptersInUse() {
		if adapter != "" {
			all = append(all, Health{Name: adapter, Configured: true})
		}
	}
	for _, problem := range problems {
		name := problem.Subject
		switch name {
		case string(store.Linear):
			name = "Linear"
		case string(store.Discord), store.DiscordGateway:
			name = "Discord"
		case string(store.GitHub), store.PullWatch:
			name = "GitHub"
		}
		i := slices.IndexFunc(all, func(h Health) bool { return h.Name == name })
		if i < 0 {
			i, all = len(all), append(all, Health{Name: name, Configured: true})
		}
		all[i].Problems = append(all[i].Problems, problem.Reason)
	}
	return all
}

// ApproveAsShown is [Service.Approve] for a person who has read the given [Request.Version].
func (s *Service) ApproveAsShown(ctx context.Context, id, version, by string) (task.Task, error) {
	return public(s.engine.ApproveText(ctx, id, version, by))
}
