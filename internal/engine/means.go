package engine

import (
	"cmp"
	"context"
	"slices"

	"github.com/openswarm/openswarm/pkg/flow"
)

// means reads the base of a repair at its head, since a merge may have left markers in the files.
func (d *driver) means() flow.Means {
	return flow.Means{
		CallAgent: d.callAgent, RunCommand: d.runCommand, Publish: d.publish,
		Snapshot: d.worktree.Snapshot, Restore: d.worktree.Restore, Diff: d.diff, Guard: d.guard,
		Graft: d.graft, Impact: d.impact, Reach: d.reach,
		NeedsSetup: d.worktree.NeedsSetup, ReadBase: d.worktree.Root(cmp.Or(d.repair.Head, d.task.Progress.BaseTree)).Read,
	}
}

func (d *driver) diff(ctx context.Context, from, to string) (flow.Diff, error) {
	diff, err := d.worktree.Diff(ctx, from, to)
	diff.Patch = d.node.engine.secrets.Clean(diff.Patch)
	return diff, err
}

func (d *driver) graft(ctx context.Context, tree string, paths []string) (string, error) {
	base := d.task.Progress.BaseTree
	return d.worktree.Graft(ctx, base, base, tree, func(path string) bool { return slices.Contains(paths, path) })
}
