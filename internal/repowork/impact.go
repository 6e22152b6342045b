package repowork

import (
	"context"
	"strings"

	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/registry"
	"github.com/openswarm/openswarm/pkg/flow"
)

// analysis is the impact of a text on a revision.
type analysis struct {
	revision   registry.Revision
	textDigest string
	impact     registry.Impact
}

// analyst asks the Code Registry about a stage's task. The registry only helps, so it never holds a task up.
type analyst struct {
	*Stage
}

func (s *Stage) analyst() analyst { return analyst{s} }

func (a analyst) revision() registry.Revision {
	return registry.Revision{
		Project: a.Task.Scope(), GitDir: a.Worktree.Mirror().Dir,
		Tree: a.Task.Progress.BaseTree, Commit: a.Task.Progress.BaseCommit,
	}
}

// impactOfText analyses the task's text against its base, once for all the stages that ask.
func (a analyst) impactOfText(ctx context.Context) registry.Impact {
	revision, digest := a.revision(), a.Task.Approval.TextDigest
	if last := a.run.analysed; last.revision == revision && last.textDigest == digest {
		return last.impact
	}
	text, err := a.Engine.Store.Text(ctx, a.Task.ID)
	if err != nil {
		return a.goOnWithout(ctx, err)
	}
	parts := []string{text.Title, text.Body}
	for _, comment := range text.CommentsForAgents() {
		parts = append(parts, comment.Body)
	}
	impact, err := a.Code.Impact(ctx, revision, strings.Join(parts, "\n"))
	if err != nil {
		return a.goOnWithout(ctx, err)
	}
	a.run.analysed = analysis{revision: revision, textDigest: digest, impact: impact}
	return impact
}

func (a analyst) goOnWithout(ctx context.Context, err error) registry.Impact {
	if ctx.Err() == nil {
		a.Logger.Warn("going on without the Code Registry", zap.String("task", a.Task.ID), zap.Error(err))
		a.Log.Printf("Going on without the Code Registry: %s\n", a.Engine.Secrets.Clean(err.Error()))
	}
	return registry.Impact{}
}

// impact implements [flow.Tools.Impact].
func (a analyst) impact(ctx context.Context) flow.Impact { return impactForFlow(a.impactOfText(ctx)) }

// reach implements [flow.Tools.Reach].
func (a analyst) reach(ctx context.Context, paths []string) flow.Impact {
	impact, err := a.Code.Reach(ctx, a.revision(), paths)
	if err != nil {
		impact = a.goOnWithout(ctx, err)
	}
	return impactForFlow(impact)
}

func impactForFlow(impact registry.Impact) flow.Impact {
	return flow.Impact{
		Files: impact.Files, Dependents: impact.Dependents, Tests: impact.Tests,
		Scope: string(impact.Scope), State: impact.State,
	}
}
