package agentexec

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/execenv"
	"github.com/openswarm/openswarm/internal/guard"
	"github.com/openswarm/openswarm/internal/proc/limit"
	"github.com/openswarm/openswarm/internal/runtimes/harness"
	"github.com/openswarm/openswarm/pkg/agent"
)

// failOverLimit cleans up after an agent that was stopped at one of the machine's limits. Like a timeout, that is
// the work's own failure.
func failOverLimit(ctx context.Context, env execenv.Env, exceeded *limit.ExceededError) error {
	if err := deleteRunawayFiles(ctx, env, exceeded); err != nil {
		return err
	}
	advice := "Look for a command that runs away, or run less at a time."
	if exceeded.Breach == limit.Disk || exceeded.Breach == limit.FullDisk {
		advice = "First delete what else the runaway has left in the working folder, " +
			"in the temporary folder and in the cache."
	}
	return harness.Fail(agent.FailedWork, "The agent, with all that it had started, was %v. %s", exceeded, advice)
}

// deleteRunawayFiles deletes the huge files that an agent has just created in the worktree, which the next snapshot
// would copy. It spares the files that are in the base or in the work so far, and adds the rest to exceeded.Deleted.
func deleteRunawayFiles(ctx context.Context, env execenv.Env, exceeded *limit.ExceededError) error {
	names := exceeded.InWorkDir
	if len(names) == 0 {
		return nil
	}
	base := env.Task.Progress.BaseTree
	for _, tree := range []string{base, cmp.Or(env.Worktree.LastTree(), base)} {
		tracked, err := env.Worktree.ListFiles(ctx, tree)
		if err != nil {
			return err
		}
		names = slices.DeleteFunc(names, func(name string) bool {
			return slices.ContainsFunc(tracked, func(file guard.File) bool {
				inSubmodule := strings.HasPrefix(name, file.Path+"/")
				return name == file.Path || inSubmodule
			})
		})
	}
	root, err := os.OpenRoot(env.Worktree.Dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, name := range names {
		// The agent's own git objects may hold its commits.
		if !strings.HasPrefix(name, ".git/") && root.Remove(name) == nil {
			exceeded.Deleted = append(exceeded.Deleted, name)
		}
	}
	return nil
}
