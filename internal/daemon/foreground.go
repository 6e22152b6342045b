package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/openswarm/openswarm/internal/codehost"
	"github.com/openswarm/openswarm/internal/confinement"
	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/engine/scheduler"
	"github.com/openswarm/openswarm/internal/execenv"
	"github.com/openswarm/openswarm/internal/node"
	"github.com/openswarm/openswarm/internal/notify"
	"github.com/openswarm/openswarm/internal/outbox"
	"github.com/openswarm/openswarm/internal/publisher"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// partingEvents bounds the wait for a notify URL once the run has ended.
const partingEvents = 10 * time.Second

// Watcher is the person who waits for a task.
type Watcher struct {
	Warn  func(string)
	Watch func(task.Event)
	// Log takes errors that belong to no task.
	Log io.Writer
}

// RunForeground makes one attempt at a request in this process, and returns its task's id once that has ended or
// needs input. If ctx ends first, the task is cancelled.
func (a *App) RunForeground(ctx context.Context, request RunRequest, watcher Watcher) (id string, err error) {
	token := configuredToken
	if request.Workflow == "" { // asking for a pull request is also asking to use a token that is at hand
		token = tokenAtHand
	}
	err = a.inForeground(ctx, watcher, token, task.FromRun, func(f *foreground) error {
		options, err := a.runOptions(ctx, request, f.node.Machine.Workspaces, f.hosts)
		if err != nil {
			return err
		}
		t, err := a.addRun(ctx, request, options, f.node.Member.ID)
		if err != nil {
			return err
		}
		id = t.ID
		return f.follow(ctx, t, 0)
	})
	return id, err
}

// GoOnInForeground is [App.RunForeground] for a task that has stopped. order must let it go on, for the process that it
// is given.
func (a *App) GoOnInForeground(
	ctx context.Context, id string, watcher Watcher, order func(*engine.Foreground) error,
) error {
	if err := confinement.Check(a.config); err != nil {
		return err
	}
	t, err := a.Control.Find(ctx, id)
	if err != nil {
		return err
	}
	token := configuredToken
	if t.Source == task.FromRun && t.Workflow == "" {
		token = tokenAtHand
	}
	return a.inForeground(ctx, watcher, token, t.Source, func(f *foreground) error {
		claim := &engine.Foreground{Node: f.node.Member.ID}
		if err := order(claim); err != nil {
			return err
		}
		return f.follow(ctx, t, claim.LastEvent)
	})
}

// FollowUpForeground is [App.RunForeground] for the follow-up of a `run`.
func (a *App) FollowUpForeground(ctx context.Context, order engine.FollowUp, watcher Watcher) (id string, err error) {
	if err := cmp.Or(control.CheckText(order.Text), confinement.Check(a.config)); err != nil {
		return "", err
	}
	err = a.inForeground(ctx, watcher, tokenAtHand, task.FromRun, func(f *foreground) error {
		order.ForegroundNode = f.node.Member.ID
		t, err := a.Engine.AddFollowUp(ctx, order)
		if err != nil {
			return err
		}
		id = t.ID
		return f.follow(ctx, t, 0)
	})
	return id, err
}

// foreground is this process as the node of one task.
type foreground struct {
	*App
	node    *node.Node
	hosts   codehost.Hosts
	watcher Watcher
}

// inForeground makes this process a node for the length of work, which is on a task from source.
func (a *App) inForeground(
	ctx context.Context, watcher Watcher, token tokenSource, source task.Source, work func(*foreground) error,
) error {
	opts, err := a.nodeOptions(scheduler.Foreground, newLogger(io.Discard, watcher.Log, logStyle{}, a.secrets), token)
	if err != nil {
		return err
	}
	var joined *node.Node
	if source.IsTracker() { // the issue may have been closed or reworded since the task stopped
		trackers, err := a.openTrackers(opts.Logger, opts.Hosts, func() *execenv.Machine { return joined.Machine })
		if err != nil {
			return err
		}
		opts.Reread, opts.Download = trackers.Reread, trackers.Download
	}
	joined, err = node.Join(context.WithoutCancel(ctx), a.Engine, opts)
	if err != nil {
		return err
	}
	f := &foreground{App: a, node: joined, hosts: opts.Hosts, watcher: watcher}
	err = work(f)
	if err == nil {
		err = f.tidy(ctx)
	}
	leaveErr := joined.Leave()
	return errors.Join(err, leaveErr)
}

// follow drives t, and shows its events after the given one, until it has ended or needs input.
func (f *foreground) follow(ctx context.Context, t store.Task, after int64) error {
	// The node outlives ctx, so that a cancel is stored before its agents are stopped.
	lasting, stop := context.WithCancelCause(context.WithoutCancel(ctx))
	defer stop(nil)
	if t.Workflow != "" || f.config.ProjectAt(t.Path).Workflow != "" {
		finish := f.postRunEvents(context.WithoutCancel(ctx))
		defer finish()
	}
	f.node.Scheduler.ForegroundTask = t.ID
	stopped := make(chan error, 1)
	go func() {
		err := f.node.Run(lasting)
		stop(err)
		stopped <- err
	}()
	unlink := context.AfterFunc(ctx, func() {
		_, err := f.Engine.Cancel(lasting, t.ID, "an interrupt")
		if _, alreadyEnded := errors.AsType[*engine.RefusalError](err); err != nil && !alreadyEnded {
			stop(err)
		}
	})
	defer unlink()

	err := f.Engine.Follow(lasting, t.ID, after, func(event task.Event) bool {
		f.watcher.Watch(event)
		return !control.Settles(event)
	})
	stop(nil)
	if err := cmp.Or(<-stopped, err); err != nil {
		return err
	}
	checker := publisher.Checker{Engine: f.Engine, Hosts: f.hosts}
	if err := checker.Await(context.WithoutCancel(ctx), t.ID); err != nil {
		f.watcher.Warn(fmt.Sprintf(
			"cannot tell what %s has left on %s; look there, or start the daemon: %v", t.ID, f.hosts.Titles(), err))
	}
	return nil
}

// postRunEvents delivers to the notify URLs of workflows' runs, as a daemon would, until finish is called.
func (f *foreground) postRunEvents(ctx context.Context) (finish func()) {
	posting, stop := context.WithCancel(ctx)
	var poster sync.WaitGroup
	poster.Go(func() { f.node.Deliver(posting, map[store.Destination]outbox.Sender{store.RunHook: notify.RunEvent}) })
	return func() {
		parting, cancel := context.WithTimeout(ctx, partingEvents)
		defer cancel()
		f.node.Outbox.Drain(parting)
		stop()
		poster.Wait()
	}
}

// tidy removes the worktrees that are due, since there may never be a daemon, and passes on any alerts about them.
func (f *foreground) tidy(ctx context.Context) error {
	lasting := context.WithoutCancel(ctx)
	before, err := f.store.LastEventID(lasting)
	if err != nil {
		return err
	}
	if _, err := f.node.Janitor.RemoveDue(ctx); err != nil && ctx.Err() == nil {
		return err
	}
	events, err := f.store.EventsAfter(lasting, before)
	for _, event := range events {
		if event.Kind == task.EventAlert {
			f.watcher.Warn(event.Advised())
		}
	}
	return err
}
