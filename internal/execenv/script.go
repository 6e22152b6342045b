package execenv

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/egress"
	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/internal/proc/limit"
	"github.com/openswarm/openswarm/internal/recipe"
	"github.com/openswarm/openswarm/internal/sandbox"
	"github.com/openswarm/openswarm/internal/tasklog"
	"github.com/openswarm/openswarm/pkg/flow"
)

const maxCommandOutput = 4 << 20

// Script is one of the project's shell commands, with the way in which it runs.
type Script struct {
	flow.Command
	// Shown, if set, is how logs and reports name the command. Args are its "$@".
	Shown string
	Args  []string
	// Online gives the command the network even if tests have none.
	Online   bool
	Services []recipe.Service
}

// RunScript runs a command on the checkout as it is. The command's own failure is in the result, and is no error.
func (e Env) RunScript(ctx context.Context, script Script, log *tasklog.Writer) (flow.CommandResult, error) {
	cfg := e.Config()
	needs := Needs{
		Home: e.commandsHome(), Offline: !script.Online && !cfg.Sandbox.TestNetwork, Services: script.Services,
		isScript: true, downloads: script.Online,
	}
	launcher, err := e.Launcher(ctx, needs, log)
	if err != nil {
		return flow.CommandResult{}, err
	}
	result := flow.CommandResult{Script: e.Secrets.Clean(cmp.Or(script.Shown, script.Script))}
	log.Printf("$ %s\n", result.Script)

	// CI keeps test runners from watching for ever.
	variables := []string{"CI=true", "OPENSWARM_TASK_ID=" + e.Task.ID, "OPENSWARM_STAGE=" + e.Task.Stage}
	if script.Online && cfg.Sandbox.ClosesNetwork() {
		variables = append(variables, sandbox.NodeProxyVariable)
	}
	captured := proc.NewCapture(maxCommandOutput)
	output := io.MultiWriter(captured, log)
	err = launcher.Run(ctx, proc.Spec{
		// With -e, a script stops at a line that fails.
		Argv: append([]string{"sh", "-ec", script.Script, "sh"}, script.Args...),
		Dir:  e.Worktree.Dir, Env: slices.Concat(cfg.Env.ForChild(), variables, script.Env),
		Stdout: output, Stderr: output, Timeout: script.Timeout, Silence: script.Silence,
	})
	result.Output, result.ExitStatus = launcher.withRealPaths(captured.String()), exitStatusOf(err)
	_, result.OverLimit = errors.AsType[*limit.ExceededError](err)
	network := launcher.networkReport()
	if result.ExitStatus == 0 {
		if advice := egress.Advice(network.Refused); advice != "" {
			log.Printf("%s\n", advice)
		}
		return result, err
	}
	result.Failure = err.Error()
	if result.OverLimit {
		log.Printf("It was %s.\n", result.Failure)
		return result, nil
	}
	result.Network = networkTrouble(network, needs.Offline)
	if hint := launcher.Explain(result.Output); hint != "" {
		result.Failure += ". " + strings.TrimSuffix(hint, ".")
		log.Printf("%s\n", hint)
	}
	return result, nil
}

// RunScriptAndUndo is [Env.RunScript] for a command that must leave the work as it found it.
// A clean checkout holds no work, so nothing is undone there.
func (e Env) RunScriptAndUndo(ctx context.Context, script Script, log *tasklog.Writer) (flow.CommandResult, error) {
	if e.Clean {
		return e.RunScript(ctx, script, log)
	}
	var result flow.CommandResult
	var runErr error
	undoErr := e.Worktree.Scratch(ctx, func() { result, runErr = e.RunScript(ctx, script, log) })
	return result, errors.Join(undoErr, runErr)
}

func networkTrouble(report egress.Report, offline bool) flow.NetworkTrouble {
	switch {
	case report.IsOutage():
		return flow.HostDown
	case len(report.Refused)+len(report.Failed) > 0, offline:
		return flow.HostClosed
	}
	return 0
}

// exitStatusOf returns 0 unless err is the command's own failure. See [flow.CommandResult].
func exitStatusOf(err error) int {
	const stopped, missingProgram = -1, 127
	if exit, ok := errors.AsType[*proc.ExitError](err); ok {
		return exit.Code
	}
	if _, ok := errors.AsType[*proc.NotReadyError](err); ok {
		return missingProgram
	}
	if _, ok := errors.AsType[*proc.TimeoutError](err); ok {
		return stopped
	}
	if _, ok := errors.AsType[*limit.ExceededError](err); ok {
		return stopped
	}
	return 0
}
