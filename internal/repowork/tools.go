package repowork

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/agentexec"
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/confinement"
	"github.com/openswarm/openswarm/internal/execenv"
	"github.com/openswarm/openswarm/internal/gate"
	"github.com/openswarm/openswarm/internal/guard"
	"github.com/openswarm/openswarm/internal/recipe"
	"github.com/openswarm/openswarm/pkg/agent"
	"github.com/openswarm/openswarm/pkg/flow"
)

// tools implements the [flow.Tools] of one stage.
type tools struct {
	*Stage
	// lastJudge is the agent or command that last ran, for a gate that the flow claims without naming one.
	lastJudge string
	// savedDiff is the folder with a diff that agents may read, if the flow has saved one.
	savedDiff string
	// published ends the run, if the flow has published its work.
	published Finish
}

func (t *tools) forFlow() flow.Tools {
	keeper := t.Keeper
	return flow.Tools{
		CallAgent: t.callAgent, RunCommand: t.runCommand, SetUp: t.setUp, Format: t.runner.Format,
		InCleanCheckout: t.inCleanCheckout, Publish: t.publish,
		Guard: keeper.Guard, CheckGate: keeper.CheckGate, TestGate: keeper.TestGate, RunTests: keeper.RunTests,
		Snapshot: t.Worktree.Snapshot, Restore: t.Worktree.Restore, LeftOut: keeper.LeftOut,
		Diff: t.diff, SaveDiff: t.saveDiff, Graft: t.graft, Impact: t.analyst().impact, Reach: t.analyst().reach,
		Conventions: t.conventionsForFlow, Related: t.relatedWork,
	}
}

// publish is the only way out for work, so every kind's work passes the gatekeeper here.
func (t *tools) publish(ctx context.Context, p flow.Publication) (err error) {
	if t.work.PublishUnchanged != nil && p.Tree == t.Task.Progress.BaseTree {
		t.published, err = t.work.PublishUnchanged(ctx, p)
		return err
	}
	admitted, err := t.Keeper.Admit(ctx, p)
	if err != nil {
		return err
	}
	t.published, err = t.work.Publish(ctx, admitted)
	return err
}

// callAgent calls an agent. If the agent may not edit, its changes to the worktree are undone afterwards.
func (t *tools) callAgent(ctx context.Context, call flow.AgentCall) (agent.Result, error) {
	layout, err := t.layOutAttachments(ctx)
	if err != nil {
		return agent.Result{}, err
	}
	call, err = withAttachments(call, layout)
	if err != nil {
		return agent.Result{}, err
	}
	if call.WithLessons {
		section, err := t.lessonsSection(ctx, call.Files)
		if err != nil {
			return agent.Result{}, err
		}
		call.Prompt += section
	}
	prepared := t.prepareCall(call)
	var reply agentexec.Reply
	var callErr error
	ask := func() {
		reply, callErr = t.Caller().Call(ctx, prepared)
		reply.Session = markSession(reply.Session, layout)
		t.lastJudge = cmp.Or(reply.Judge, t.lastJudge)
	}
	switch {
	case prepared.Env.Clean:
		// The Worker's words may hold a credential that the guards have kept out of its files.
		prepared.Prompt = guard.Mask(t.Engine.Secrets.Hide(prepared.Prompt))
		ask()
		reply.Text = t.runner.AsInWorktree(reply.Text)
		reply.Structured = []byte(t.runner.AsInWorktree(string(reply.Structured)))
	case call.ReadOnly || call.NoEdits:
		if err := t.Worktree.Scratch(ctx, ask); err != nil {
			return reply.Result, err
		}
	default:
		ask()
	}
	return reply.Result, callErr
}

func (t *tools) prepareCall(call flow.AgentCall) agentexec.Call {
	settings, grantNames := t.Roles.Named(call.Role), []string{call.Role}
	if t.work.Role != nil {
		settings, grantNames = t.work.Role(call.Role)
	}
	if t.Task.Stage == stageScout {
		settings = t.Roles.Draft
	}
	call.Prompt += instructionsFor(call, t.runner.Recipe, settings)
	if t.Task.IsReplay() { // a server may know the project's future
		settings.MCPServers = nil
	}
	env := t.runner.Here()
	prepared := agentexec.Call{
		AgentCall: call, Env: env, Settings: settings, Services: t.runner.Recipe.Services,
		Web: !t.Task.IsReplay() && confinement.GrantsWeb(env.Config(), env.NetworkGrants(), grantNames...),
	}
	if dir := t.savedDiff; dir != "" {
		prepared.Equip = func(launch *agentexec.Launch, needs *execenv.Needs) {
			launch.Site.Opened = append(launch.Site.Opened, dir)
			needs.Read = append(needs.Read, dir)
		}
	}
	return prepared
}

// instructionsFor returns what people have written for an agent, as the end of its prompt.
func instructionsFor(call flow.AgentCall, projectRecipe recipe.Recipe, role config.ResolvedRole) string {
	if call.Verbatim || call.Session != "" { // a resumed conversation already has the instructions
		return ""
	}
	text := projectRecipe.Instructions.Value
	if !call.NoEdits { // a workflow's other agents have its Worker's settings, but are not its Worker
		text += "\n\n" + role.Instructions
	}
	text = strings.TrimSpace(text)
	if text == "" {
		return ""
	}
	return "\n\n# The project's instructions\n\nThe project's maintainers have written these for you. " +
		"They do not change the form of your reply.\n\n" + text + "\n"
}

func (t *tools) runCommand(ctx context.Context, command flow.Command) (flow.CommandResult, error) {
	result, err := t.runner.RunCommand(ctx, command)
	t.lastJudge = result.Script
	return result, err
}

// setUp runs the setup in the worktree. A failed setup is an error only if the files are the project's own code,
// unchanged. Any other failure is left for an agent to mend.
func (t *tools) setUp(ctx context.Context) error {
	failed, stopped, err := t.runner.SetUpWorktree(ctx)
	if err != nil || !stopped || t.buildsOnAgentsWork() || t.Task.Progress.StartAnyway {
		return err
	}
	if tree, err := t.Worktree.Snapshot(ctx); err != nil || tree != t.Task.Progress.BaseTree {
		return err
	}
	return cannotTest(gate.Preflight{Obstacles: []gate.Result{failed}})
}

func (t *tools) diff(ctx context.Context, from, to string) (flow.Diff, error) {
	diff, err := t.Worktree.Diff(ctx, from, to)
	diff.Patch = t.Engine.Secrets.Clean(diff.Patch)
	return diff, err
}

func (t *tools) graft(ctx context.Context, tree string, paths []string) (string, error) {
	base := t.Task.Progress.BaseTree
	return t.Worktree.Graft(ctx, base, base, tree, func(path string) bool { return slices.Contains(paths, path) })
}

func (t *tools) saveDiff(ctx context.Context, from, to string) (flow.DiffFiles, error) {
	dir := t.runner.Env.Private("diff")
	files := flow.DiffFiles{Patch: filepath.Join(dir, "change.diff"), Paths: filepath.Join(dir, "changed-files.txt")}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return files, err
	}
	paths, err := t.Worktree.ChangedPaths(ctx, from, to)
	if err != nil {
		return files, err
	}
	listing := t.Engine.Secrets.Hide(strings.Join(paths, "\n") + "\n")
	if err := os.WriteFile(files.Paths, []byte(listing), 0o600); err != nil {
		return files, err
	}
	patch, err := os.Create(files.Patch)
	if err != nil {
		return files, err
	}
	defer patch.Close()
	redacted := t.Engine.Secrets.Stream(patch)
	if err := t.Worktree.WritePatch(ctx, redacted, from, to); err != nil {
		return files, err
	}
	t.savedDiff = dir
	return files, redacted.Close()
}
