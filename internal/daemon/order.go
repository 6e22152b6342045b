package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/github"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/webhook"
	"github.com/openswarm/openswarm/internal/workflow"
	"github.com/openswarm/openswarm/internal/workflow/definition"
	"github.com/openswarm/openswarm/internal/workspace"
	"github.com/openswarm/openswarm/pkg/task"
)

// partingEvents bounds the wait for a notify URL once the run has ended.
const partingEvents = 10 * time.Second

// Order is one task to do now, from a checkout.
type Order struct {
	Text task.Text
	// Path is the resolved root of the repository.
	Path        string
	Choice      config.Choice
	PullRequest bool
	// Workflow, if set, is the id of the one to follow, whose events go to NotifyURL.
	Workflow, NotifyURL string

	// Warn is told what the person should know before the work starts.
	Warn func(string)
}

// Watcher is the person who waits for a task.
type Watcher struct {
	Warn  func(string)
	Watch func(task.Event)
	// Log takes errors that belong to no task.
	Log io.Writer
}

// Check returns an error if the order cannot be carried out under cfg.
func (o Order) Check(cfg *config.Config) error {
	if err := cmp.Or(control.CheckText(o.Text), engine.CheckSandbox(cfg)); err != nil {
		return err
	}
	if err := definition.CheckNotifyURL(o.NotifyURL); err != nil && o.NotifyURL != "" {
		return &control.InvalidError{Text: "--notify-url: " + err.Error()}
	}
	project := cfg.ProjectAt(o.Path)
	if cmp.Or(o.Workflow, project.Workflow) != "" {
		return nil // its agents are known only to the database
	}
	for _, adapter := range cfg.Cast(project, o.Choice).Adapters() {
		if err := cfg.CheckAdapter(adapter); err != nil {
			return err
		}
	}
	return nil
}

// checkWorkflow returns the id of the workflow that an order will follow, as that spells it, or "".
func (a *App) checkWorkflow(ctx context.Context, order Order) (string, error) {
	project := a.config.ProjectAt(order.Path)
	id := cmp.Or(order.Workflow, project.Workflow)
	if id == "" {
		return "", nil
	}
	w, err := a.Control.Definition(ctx, id)
	if err != nil {
		return "", err
	}
	casting := workflow.Casting{Default: a.config.Cast(project, order.Choice).Worker.Adapter, Choice: order.Choice}
	for _, step := range w.Steps {
		if adapter, _ := casting.Of(w.AgentOf(step)); step.Agent != "" {
			err = cmp.Or(err, a.config.CheckAdapter(adapter))
		}
	}
	if reminder := control.CriteriaReminder(order.Text); err == nil && reminder != "" {
		order.Warn(reminder)
	}
	return w.ID, err
}

// place checks an order against its workflow and its checkout, and returns it as it is stored.
func (a *App) place(ctx context.Context, order Order, git *workspace.Manager, host *github.Client) (store.Order, error) {
	placed := store.Order{Adapter: order.Choice.Adapter, Model: order.Choice.Model, PullRequest: order.PullRequest}
	id, err := a.checkWorkflow(ctx, order)
	if err != nil {
		return placed, err
	}
	placed.Workflow = store.WorkflowOrder{ID: id, NotifyURL: order.NotifyURL}
	placed.Commit, err = startingPoint(ctx, git, host, order)
	return placed, err
}

func configuredToken(cfg *config.Config) string { return cfg.GitHub.Token }

// Queue leaves an order to the daemon.
func (a *App) Queue(ctx context.Context, order Order) (task.Task, error) {
	opts, err := a.nodeOptions(zap.NewNop(), configuredToken)
	if err != nil {
		return task.Task{}, err
	}
	placed, err := a.place(ctx, order, a.Control.Workspaces(), opts.GitHub)
	if err != nil {
		return task.Task{}, err
	}
	t, err := a.Engine.AddRun(ctx, a.config.ProjectAt(order.Path), order.Text, placed)
	return t.Task, err
}

// Carry makes one attempt at an order, and returns its task's id once that has
// ended or needs input. If ctx ends first, the task is cancelled.
func (a *App) Carry(ctx context.Context, order Order, watcher Watcher) (id string, err error) {
	token := configuredToken
	if order.Workflow == "" { // asking for a pull request is also asking to use a token that is at hand
		token = func(cfg *config.Config) string {
			return cmp.Or(cfg.GitHub.Token, cfg.Env["GITHUB_TOKEN"], cfg.Env["GH_TOKEN"])
		}
	}
	err = a.asNode(ctx, watcher, token, func(node *engine.Node, host *github.Client) error {
		placed, err := a.place(ctx, order, node.Workspaces(), host)
		if err != nil {
			return err
		}
		t, err := node.Attend(ctx, a.config.ProjectAt(order.Path), order.Text, placed)
		if id = t.ID; err != nil {
			return err
		}
		return a.attend(ctx, node, id, 0, watcher.Watch)
	})
	return id, err
}

// CarryOn is [App.Carry] for a workflow's run that has stopped.
func (a *App) CarryOn(ctx context.Context, id, answer, by string, watcher Watcher) error {
	if err := cmp.Or(control.CheckAnswer(answer), engine.CheckSandbox(a.config)); err != nil {
		return err
	}
	return a.asNode(ctx, watcher, configuredToken, func(node *engine.Node, _ *github.Client) error {
		lastEvent, err := node.AttendAgain(ctx, id, answer, by)
		if err != nil {
			return err
		}
		return a.attend(ctx, node, id, lastEvent, watcher.Watch)
	})
}

// asNode makes this process a node for the length of work.
func (a *App) asNode(ctx context.Context, watcher Watcher, token func(*config.Config) string, work func(*engine.Node, *github.Client) error) (err error) {
	opts, err := a.nodeOptions(newLogger(io.Discard, watcher.Log, logStyle{}, a.secrets), token)
	if err != nil {
		return err
	}
	node, err := a.Engine.Join(opts)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, node.Leave()) }()

	if warning := engine.Confinement(a.config).Warning; warning != "" {
		watcher.Warn(warning)
	}
	if err := work(node, opts.GitHub); err != nil {
		return err
	}
	return a.tidy(ctx, node, watcher.Warn)
}

// postRunEvents stands in for the daemon at a task's notify URL, if it has one, until finish is called.
func (a *App) postRunEvents(ctx context.Context, node *engine.Node, id string) (finish func()) {
	if t, err := a.store.Task(ctx, id); err != nil || t.Workflow == "" {
		return func() {}
	}
	posting, stop := context.WithCancel(ctx)
	var poster sync.WaitGroup
	poster.Go(func() { node.PostRunEvents(posting, webhook.RunEvent) })
	return func() {
		stop()
		poster.Wait()
		parting, cancel := context.WithTimeout(ctx, partingEvents)
		defer cancel()
		node.PostDueRunEvents(parting, webhook.RunEvent)
	}
}

// tidy does what a daemon would, since there may never be one.
func (a *App) tidy(ctx context.Context, node *engine.Node, warn func(string)) error {
	lasting := context.WithoutCancel(ctx)
	before, err := a.store.LastEventID(lasting)
	if err != nil {
		return err
	}
	if _, err := node.Tidy(ctx); err != nil && ctx.Err() == nil {
		return err
	}
	events, err := a.store.EventsAfter(lasting, before)
	for _, event := range events {
		if event.Kind == task.EventAlert {
			warn(event.Text)
		}
	}
	return err
}

func (a *App) attend(ctx context.Context, node *engine.Node, id string, after int64, watch func(task.Event)) error {
	defer a.postRunEvents(context.WithoutCancel(ctx), node, id)()
	// The node outlives ctx, so that a cancel is stored before its agents are stopped.
	lasting, stop := context.WithCancelCause(context.WithoutCancel(ctx))
	defer stop(nil)
	stopped := make(chan error, 1)
	go func() {
		err := node.Run(lasting)
		stop(err)
		stopped <- err
	}()
	defer context.AfterFunc(ctx, func() {
		_, err := a.Engine.Cancel(lasting, id, "an interrupt")
		if _, alreadyEnded := errors.AsType[*engine.RefusalError](err); err != nil && !alreadyEnded {
			stop(err)
		}
	})()

	err := a.Engine.Follow(lasting, id, after, func(event task.Event) bool {
		watch(event)
		return !control.Settles(event)
	})
	stop(nil)
	return cmp.Or(<-stopped, err)
}

// startingPoint returns the checkout's HEAD, and warns of what may surprise.
func startingPoint(ctx context.Context, git *workspace.Manager, host *github.Client, order Order) (string, error) {
	head, err := git.Head(ctx, order.Path)
	if refused, ok := errors.AsType[*workspace.RefusedError](err); ok {
		return "", &control.InvalidError{Text: refused.Reason}
	} else if err != nil {
		return "", err
	}
	if head.Dirty {
		order.Warn(order.Path + " has uncommitted changes; the task starts from HEAD, without them")
	}
	if !order.PullRequest {
		return head.Commit, nil
	}

	checkout, err := git.Inspect(ctx, order.Path)
	if err != nil {
		return "", err
	}
	if _, onGitHub := host.Repository(checkout.Origin...); !onGitHub {
		if order.Workflow == "" { // a workflow opens one where it can, unasked
			order.Warn("--pr needs an origin on GitHub and a token in github.token or GITHUB_TOKEN; the result will be a branch in the checkout")
		}
		return head.Commit, nil
	}
	unpushed, err := git.Unpushed(ctx, order.Path)
	if unpushed > 0 {
		order.Warn(fmt.Sprintf("the pull request will include your commits that origin lacks (%d)", unpushed))
	}
	return head.Commit, err
}
