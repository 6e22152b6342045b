package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/internal/workspace"
	"github.com/openswarm/openswarm/pkg/flow"
)

const maxCommandOutput = 1 << 20

func (d *driver) runCommand(ctx context.Context, cmd flow.Command) (flow.CommandResult, error) {
	captured := proc.NewCapture(maxCommandOutput)
	output := io.MultiWriter(captured, d.log)
	var runErr error
	err := d.worktree.Scratch(ctx, workspace.ScratchOptions{Tree: cmd.Tree, KeepNewFiles: cmd.KeepNewFiles}, func(hidden []string) {
		d.log.printf("$ %s\n", d.node.engine.secrets.Clean(cmd.Script))
		runErr = d.node.runner.Run(ctx, proc.Spec{
			// With -e, a script stops at a line that fails. CI keeps test runners from watching for ever.
			Argv: []string{"sh", "-ec", cmd.Script}, Dir: d.worktree.Dir, Env: append(d.node.config().Env.ForChild(), "CI=true"),
			Stdout: output, Stderr: output, Timeout: cmd.Timeout, Silence: cmd.Silence,
		})
		if runErr != nil && len(hidden) > 0 {
			_, _ = fmt.Fprintf(output, "\nOpenSwarm ran this without these files, which git ignores and so would not publish: %.300s\n", strings.Join(hidden, ", "))
		}
	})
	result := flow.CommandResult{Output: captured.String()}
	_, exited := errors.AsType[*proc.ExitError](runErr)
	_, timedOut := errors.AsType[*proc.TimeoutError](runErr)
	if exited || timedOut {
		result.Failure, runErr = runErr.Error(), nil
	}
	return result, errors.Join(err, runErr)
}
