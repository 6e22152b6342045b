package engine

import (
	"cmp"
	"context"
	"regexp"
	"strings"

	"github.com/openswarm/openswarm/internal/guard"
	"github.com/openswarm/openswarm/internal/markdown"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/workspace"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

// skipsCI matches what keeps GitHub from running its checks on a commit.
var skipsCI = regexp.MustCompile(`(?i)\[(skip (?:ci|actions)|(?:ci|actions) skip|no ci)\]`)

// commitsOf returns the commits that publish p, the last of which has its tree. An earlier one
// is published too, so it is left out if it holds what the guards would stop.
func (d *driver) commitsOf(ctx context.Context, p flow.Publication) (earlier []workspace.Commit, last workspace.Commit, err error) {
	t := &d.task
	last = workspace.Commit{Tree: p.Tree, Parent: t.Progress.BaseCommit, Message: commitMessage(t, d.titleOf(p)), Time: t.Progress.RunStartedAt}
	for _, step := range p.Commits[:max(len(p.Commits)-1, 0)] {
		report, err := d.inspect(ctx, flow.GuardRequest{Tree: step.Tree, TestCommand: p.TestCommand})
		if err != nil {
			return nil, last, err
		}
		if len(report.Refused) == 0 && len(report.Protected) == 0 {
			earlier = append(earlier, workspace.Commit{Tree: step.Tree, Message: commitMessage(t, d.harmless(step.Subject)), Time: last.Time})
		}
	}
	if len(earlier) > 0 {
		last.Message = commitMessage(t, d.harmless(p.Commits[len(p.Commits)-1].Subject))
	}
	return earlier, last, nil
}

// harmless returns an agent's words so that, in a commit or a title, they mention, close and skip nothing.
func (d *driver) harmless(words string) string {
	return skipsCI.ReplaceAllString(markdown.Inert(guard.Mask(d.node.engine.secrets.Clean(words))), "($1)")
}

func (d *driver) titleOf(p flow.Publication) string {
	t := d.task
	t.Title = cmp.Or(strings.TrimPrefix(d.harmless(p.Title), t.Identifier+": "), t.Title)
	return headline(&t)
}

func headline(t *store.Task) string {
	if t.Source == task.FromLinear {
		return t.Identifier + ": " + guard.Mask(t.Title)
	}
	return guard.Mask(t.Title)
}

func commitMessage(t *store.Task, subject string) string {
	message := markdown.Line(subject, maxSubjectLength) + "\n\nOpenSwarm-Task: " + t.ID + "\n"
	if t.URL != "" {
		message += "Issue: " + t.URL + "\n"
	}
	return message
}
