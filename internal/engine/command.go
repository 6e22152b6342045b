package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/internal/workspace"
	"github.com/openswarm/openswarm/pkg/flow"
)

const maxCommandOutput = 1 << 20

func (d *driver) runCommand(ctx context.Context, cmd flow.Command) (flow.CommandResult, error) {
	var result flow.CommandResult
	var runErr error
	err := d.worktree.Scratch(ctx, workspace.ScratchOptions{Tree: cmd.Tree, KeepNewFiles: cmd.KeepNewFiles}, func(hidden []string) {
		// A command whose files are kept is a setup, which has things to download.
		offline := !cmd.KeepNewFiles && !d.node.Config().Sandbox.TestNetwork
		result, runErr = d.premises().runScript(ctx, cmd, offline, d.log)
		if result.Failure != "" && len(hidden) > 0 {
			note := fmt.Sprintf("\nOpenSwarm ran this without these files, which git ignores and so would not publish: %.300s\n", strings.Join(hidden, ", "))
			result.Output += note
			d.log.printf("%s", note)
		}
	})
	d.keep(ctx, RecordOutput, result.Output)
	return result, errors.Join(err, runErr)
}

// runScript runs one of the project's commands on the worktree as it is.
func (p premises) runScript(ctx context.Context, cmd flow.Command, offline bool, log *stageLog) (flow.CommandResult, error) {
	enclosure, err := p.enclose(ctx, tenant{home: p.commandsHome(), offline: offline})
	if err != nil {
		return flow.CommandResult{}, err
	}
	captured := proc.NewCapture(maxCommandOutput)
	output := io.MultiWriter(captured, log)
	log.printf("$ %s\n", p.node.engine.secrets.Clean(cmd.Script))
	err = enclosure.run(ctx, proc.Spec{
		// With -e, a script stops at a line that fails. CI keeps test runners from watching for ever.
		Argv: []string{"sh", "-ec", cmd.Script}, Dir: p.worktree.Dir, Env: slices.Concat(p.node.Config().Env.ForChild(), []string{"CI=true"}, cmd.Env),
		Stdout: output, Stderr: output, Timeout: cmd.Timeout, Silence: cmd.Silence,
	})
	result := flow.CommandResult{Output: captured.String()}
	_, exited := errors.AsType[*proc.ExitError](err)
	_, timedOut := errors.AsType[*proc.TimeoutError](err)
	if !exited && !timedOut {
		return result, err
	}
	result.Failure = err.Error()
	if hint := enclosure.explain(result.Output); hint != "" {
		result.Failure += ". " + strings.TrimSuffix(hint, ".")
		log.printf("%s\n", hint)
	}
	return result, nil
}
