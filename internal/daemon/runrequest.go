package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/attachment"
	"github.com/openswarm/openswarm/internal/codehost"
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/confinement"
	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/control/workflows"
	"github.com/openswarm/openswarm/internal/engine/scheduler"
	"github.com/openswarm/openswarm/internal/git"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/workflow"
	"github.com/openswarm/openswarm/internal/workflow/definition"
	"github.com/openswarm/openswarm/internal/workspace"
	"github.com/openswarm/openswarm/pkg/task"
)

// RunRequest is one task to do now, from a checkout.
type RunRequest struct {
	Text task.Text
	// Files become the text's attachments.
	Files []attachment.Offer
	// Path is the resolved root of the repository.
	Path string
	// Base, if set, is the branch to start from in place of HEAD, as the person typed it.
	Base        string
	Choice      config.Choice
	PullRequest bool
	// Workflow, if set, is the id of the one to follow, whose events go to NotifyURL.
	Workflow, NotifyURL string

	// Warn is told what the person should know before the work starts.
	Warn func(string)
}

// Check returns an error if the request cannot be carried out under cfg.
func (o RunRequest) Check(cfg *config.Config) error {
	if err := cmp.Or(control.CheckText(o.Text), confinement.Check(cfg)); err != nil {
		return err
	}
	if _, err := control.ParseBase(o.Base); err != nil {
		return err
	}
	if err := definition.CheckNotifyURL(o.NotifyURL); err != nil && o.NotifyURL != "" {
		return &control.InvalidError{Text: "--notify-url: " + err.Error()}
	}
	project := cfg.ProjectAt(o.Path)
	if cmp.Or(o.Workflow, project.Workflow) != "" {
		return nil // its agents are known only to the database
	}
	for _, adapter := range cfg.ResolveRoles(project, o.Choice).Adapters() {
		if err := cfg.CheckAdapter(adapter); err != nil {
			return err
		}
	}
	return nil
}

// checkWorkflow returns the id of the workflow that a request will follow, as that spells it, or "".
func (a *App) checkWorkflow(ctx context.Context, request RunRequest) (string, error) {
	project := a.config.ProjectAt(request.Path)
	id := cmp.Or(request.Workflow, project.Workflow)
	if id == "" {
		return "", nil
	}
	w, err := a.Control.Definition(ctx, id)
	if err != nil {
		return "", err
	}
	chooser := workflow.RuntimeChooser{
		Default: a.config.ResolveRoles(project, request.Choice).Worker.Adapter, Choice: request.Choice,
		Catalog: a.config.Catalog,
	}
	for _, step := range w.Steps {
		if adapter, _ := chooser.Of(w.AgentOf(step)); step.Agent != "" {
			err = cmp.Or(err, a.config.CheckAdapter(adapter))
		}
	}
	if reminder := workflows.CriteriaReminder(request.Text); err == nil && reminder != "" {
		request.Warn(reminder)
	}
	return w.ID, err
}

// runOptions checks a request against its workflow and its checkout, and returns it as it is stored.
func (a *App) runOptions(
	ctx context.Context, request RunRequest, git *workspace.Manager, hosts codehost.Hosts,
) (store.RunOptions, error) {
	options := store.RunOptions{
		Adapter: request.Choice.Adapter, Model: request.Choice.Model, PullRequest: request.PullRequest,
	}
	id, err := a.checkWorkflow(ctx, request)
	if err != nil {
		return options, err
	}
	options.Workflow = store.WorkflowOptions{ID: id, NotifyURL: request.NotifyURL}
	options.Base, err = control.ParseBase(request.Base)
	if err != nil {
		return options, err
	}
	options.Commit, err = a.startingPoint(ctx, git, hosts, request)
	return options, err
}

// Queue leaves a request to the daemon.
func (a *App) Queue(ctx context.Context, request RunRequest) (task.Task, error) {
	opts, err := a.nodeOptions(scheduler.Foreground, zap.NewNop(), configuredToken)
	if err != nil {
		return task.Task{}, err
	}
	options, err := a.runOptions(ctx, request, a.Control.Workspaces(), opts.Hosts)
	if err != nil {
		return task.Task{}, err
	}
	t, err := a.addRun(ctx, request, options, "")
	return t.Task, err
}

// addRun stores a request's files, and creates its task.
func (a *App) addRun(
	ctx context.Context, request RunRequest, options store.RunOptions, foregroundNode string,
) (store.Task, error) {
	text, err := a.Control.Attach(ctx, request.Text, request.Files)
	if err != nil {
		return store.Task{}, err
	}
	return a.Engine.AddRun(ctx, a.config.ProjectAt(request.Path), text, options, foregroundNode)
}

// commitToStartFrom returns the tip of the request's base in the checkout, or else the checkout's HEAD.
func commitToStartFrom(ctx context.Context, workspaces *workspace.Manager, request RunRequest) (string, error) {
	if request.Base != "" {
		return workspaces.Git.BranchTip(ctx, request.Path, request.Base)
	}
	head, err := workspaces.Git.Head(ctx, request.Path)
	if head.Dirty {
		request.Warn(request.Path + " has uncommitted changes; the task starts from HEAD, without them")
	}
	return head.Commit, err
}

// startingPoint returns the commit to start from, and warns of what may surprise.
func (a *App) startingPoint(
	ctx context.Context, workspaces *workspace.Manager, hosts codehost.Hosts, request RunRequest,
) (string, error) {
	commit, err := commitToStartFrom(ctx, workspaces, request)
	if refused, ok := errors.AsType[*git.RefusedError](err); ok {
		return "", &control.InvalidError{Text: refused.Reason}
	}
	if err != nil || !request.PullRequest {
		return commit, err
	}

	checkout, err := workspaces.Inspect(ctx, request.Path)
	if err != nil {
		return "", err
	}
	if _, hosted := hosts.Repo(checkout.Origin...); !hosted {
		if request.Workflow == "" { // a workflow opens one where it can, unasked
			host := a.config.Usual(config.KindCodeHost)
			places := append([]string{host.TokenKeys()}, host.TokenVariables[:min(1, len(host.TokenVariables))]...)
			request.Warn(fmt.Sprintf("--pr needs an origin on %s and a token in %s; the result will be a branch in the checkout",
				host.Title, config.Alternatives(places)))
		}
		return commit, nil
	}
	unpushed, err := workspaces.Git.Unpushed(ctx, request.Path, commit)
	if unpushed > 0 {
		request.Warn(fmt.Sprintf("the pull request will include your commits that origin lacks (%d)", unpushed))
	}
	return commit, err
}
