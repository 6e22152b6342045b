package engine

import (
	"context"
	"slices"
	"strings"

	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/registry"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/workspace"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

func (d *driver) revision(tree string) registry.Revision {
	return registry.Revision{Project: d.task.Path, GitDir: d.worktree.Mirror(), Tree: tree}
}

// analysis is the impact of a text on a tree.
type analysis struct {
	tree, textDigest string
	impact           registry.Impact
}

// impactOn analyses the task's text against a tree, once for all the stages that ask.
func (d *driver) impactOn(ctx context.Context, tree string) registry.Impact {
	if d.analysed.tree == tree && d.analysed.textDigest == d.task.Approval.TextDigest {
		return d.analysed.impact
	}
	text, err := d.node.engine.store.Text(ctx, d.task.ID)
	if err != nil {
		return d.orNothing(ctx, registry.Impact{}, err)
	}
	parts := []string{text.Title, text.Body}
	for _, comment := range text.Comments {
		parts = append(parts, comment.Body)
	}
	impact, err := d.node.code.Impact(ctx, d.revision(tree), strings.Join(parts, "\n"))
	if err == nil {
		d.analysed = analysis{tree: tree, textDigest: d.task.Approval.TextDigest, impact: impact}
	}
	return d.orNothing(ctx, impact, err)
}

// orNothing keeps the registry, which only helps, from ever holding a task up.
func (d *driver) orNothing(ctx context.Context, impact registry.Impact, err error) registry.Impact {
	if err == nil {
		return impact
	}
	if ctx.Err() == nil {
		d.node.opts.Logger.Warn("going on without the Code Registry", zap.String("task", d.task.ID), zap.Error(err))
		d.log.printf("Going on without the Code Registry: %s\n", d.node.engine.secrets.Clean(err.Error()))
	}
	return registry.Impact{}
}

func forFlow(impact registry.Impact) flow.Impact {
	return flow.Impact{Files: impact.Files, Dependents: impact.Dependents, Tests: impact.Tests, Scope: string(impact.Scope), State: impact.State}
}

func (d *driver) impact(ctx context.Context) flow.Impact {
	return forFlow(d.impactOn(ctx, d.task.Progress.BaseTree))
}

func (d *driver) reach(ctx context.Context, paths []string) flow.Impact {
	impact, err := d.node.code.Reach(ctx, d.revision(d.task.Progress.BaseTree), paths)
	return forFlow(d.orNothing(ctx, impact, err))
}

// topFiles is empty for a repair, whose text tells of work that is done.
func (d *driver) topFiles(ctx context.Context, base workspace.Base) []string {
	if d.task.Source == task.FromPullRequest {
		return nil
	}
	return d.impactOn(ctx, base.Tree).Top
}

// overlapOf returns why t must not run beside a task that is running, or the zero reason.
func (c *change) overlapOf(ctx context.Context, t *store.Task) (task.Reason, error) {
	if len(t.Progress.TopFiles) == 0 || t.Progress.Publishing {
		return task.Reason{}, nil
	}
	running, err := c.TasksIn(ctx, task.Running)
	for i := range running {
		other := &running[i]
		shared := slices.IndexFunc(t.Progress.TopFiles, func(path string) bool { return slices.Contains(other.Progress.TopFiles, path) })
		if shared >= 0 && other.ID != t.ID && other.Path == t.Path {
			return because(task.ReasonOverlap, "It concerns %q, and so does %s, which is running. It starts when that stops.", t.Progress.TopFiles[shared], other.ID), nil
		}
	}
	return task.Reason{}, err
}
