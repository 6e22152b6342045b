package execenv

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/openswarm/openswarm/internal/tasklog"
	"github.com/openswarm/openswarm/pkg/flow"
)

const teardownTimeout = 10 * time.Minute

// ErrTeardown marks a teardown that ran, and failed.
var ErrTeardown = errors.New("its teardown failed")

// teardownCommand returns the project's teardown command.
// If the project has left the config, it returns the command that the task last knew.
func (e Env) teardownCommand() string {
	return cmp.Or(e.Config().ProjectAt(e.Task.Path).Teardown, e.Task.Progress.Teardown)
}

// needsTeardown is true of a worktree that has had no setup too, since a teardown may be there to clean up after
// tests or agents.
func (e Env) needsTeardown() bool {
	if e.teardownCommand() == "" || !e.Worktree.HasFiles() || e.Task.Progress.BaseCommit == "" {
		return false
	}
	if e.Clean {
		return e.Worktree.OwesTeardown()
	}
	return !e.Worktree.IsTornDown()
}

// TearDown runs the project's teardown if the checkout needs one. Its error is [ErrTeardown] if that command fails.
func (e Env) TearDown(ctx context.Context, log *tasklog.Writer) error {
	if !e.needsTeardown() {
		return nil
	}
	if !e.Clean {
		if err := e.Worktree.Recover(ctx); err != nil {
			return err
		}
	}
	script := Script{Command: flow.Command{Script: e.teardownCommand(), Timeout: teardownTimeout}, Online: true}
	result, err := e.RunScriptAndUndo(ctx, script, log)
	if result.Failure != "" {
		return fmt.Errorf("%w (%s); the task's log has the output", ErrTeardown, result.Failure)
	}
	if err != nil {
		return err
	}
	return e.Worktree.NoteTornDown()
}

// TearDownAll tears down any clean checkouts that are left, and then the worktree, outside a stage.
// It tries them all, and returns the first failure.
func (e Env) TearDownAll(ctx context.Context, logs *tasklog.Logs) error {
	var checkouts []Env
	for _, clean := range e.Worktree.CleanCheckouts() {
		checkouts = append(checkouts, e.In(clean))
	}
	checkouts = slices.DeleteFunc(append(checkouts, e), func(env Env) bool { return !env.needsTeardown() })
	if len(checkouts) == 0 {
		return nil
	}
	log, err := logs.BeginStage(e.Task.ID, "teardown")
	if err != nil {
		return err
	}
	defer log.Close()
	var first error
	for _, env := range checkouts {
		failure := env.TearDown(ctx, log)
		first = cmp.Or(first, failure)
	}
	return first
}
