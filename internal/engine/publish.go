package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/github"
	"github.com/openswarm/openswarm/internal/guard"
	"github.com/openswarm/openswarm/internal/markdown"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/workspace"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/runner"
	"github.com/openswarm/openswarm/pkg/task"
)

const (
	maxSubjectLength = 72
	maxTitleLength   = 200
)

// publish is the only way out for work, so this is where gates and guards are enforced.
func (d *driver) publish(ctx context.Context, p flow.Publication) error {
	t := &d.task
	if t.Source == task.FromPullRequest {
		return d.publishRepair(ctx, p)
	}
	if t.Parent != "" {
		return d.publishPart(ctx, p)
	}
	if p.Tree == t.Progress.BaseTree {
		return errors.New("refused to publish an empty change")
	}
	if err := d.checkGates(ctx, p); err != nil {
		return err
	}
	noted, err := d.checkGuards(ctx, p)
	if err != nil {
		return err
	}
	if candidate, ok := d.reread(ctx); ok && candidate.Progress == runner.Closed {
		return errIssueClosed
	}
	checkout, err := d.node.workspaces.Inspect(ctx, t.Path)
	if err != nil {
		return err
	}
	var repository github.Repository
	var toGitHub bool
	if (t.Source != task.FromRun || t.Order.PullRequest) && t.Progress.BaseBranch != "" {
		repository, toGitHub = d.node.opts.GitHub.Repository(checkout.Origin...)
	}

	earlier, last, err := d.commitsOf(ctx, p)
	if err != nil {
		return err
	}

	if err := d.closeSteering(ctx); err != nil {
		return err
	}
	branch, err := d.worktree.Push(ctx, workspace.Push{
		Commit: last, Earlier: earlier, Branch: workspace.BranchName(t.ID, guard.Mask(t.Title)),
		Checkout: checkout, ToOrigin: toGitHub, Token: repository.Token,
	})
	if err != nil {
		return err
	}
	var url string
	if toGitHub {
		if url, err = d.openPullRequest(ctx, repository, branch, p, noted); err != nil {
			return err
		}
	}
	return d.recordPublication(context.WithoutCancel(ctx), branch, url)
}

func (d *driver) checkGates(ctx context.Context, p flow.Publication) error {
	passed, err := d.node.engine.store.PassedGates(ctx, d.task.ID, p.Tree)
	if err != nil {
		return err
	}
	for _, gate := range p.Gates {
		if !slices.Contains(passed, gate) {
			return fmt.Errorf("refused to publish the tree %s, which has not passed its %s gate", p.Tree, gate)
		}
	}
	return nil
}

// checkGuards asks them again, whether or not the flow has, and returns what they note.
func (d *driver) checkGuards(ctx context.Context, p flow.Publication) ([]flow.Finding, error) {
	findings, err := d.guard(ctx, flow.GuardRequest{Tree: p.Tree, TestCommand: p.TestCommand})
	switch {
	case err != nil:
		return nil, err
	case len(findings.Refused) > 0:
		return nil, &setbackError{lasting: true, reason: because(task.ReasonPublishDenied,
			"The change holds what cannot be published:\n%s\nHave it mended with `steer %s \"…\"`.", listFindings(findings.Refused), d.task.ID)}
	case findings.Hold.Code != "":
		return nil, &setbackError{lasting: true, reason: findings.Hold}
	}
	return findings.Noted, nil
}

func (d *driver) openPullRequest(ctx context.Context, repository github.Repository, branch string, p flow.Publication, noted []flow.Finding) (string, error) {
	calls, err := d.node.engine.store.AgentCalls(ctx, d.task.ID)
	if err != nil {
		return "", err
	}
	return repository.Open(ctx, github.PullRequest{
		Head: branch, Base: d.task.Progress.BaseBranch,
		Title: markdown.Line(d.titleOf(p), maxTitleLength),
		Body:  guard.Mask(d.node.engine.secrets.Clean(pullRequestBody(&d.task, p, noted, calls))),
	})
}

// recordPublication ignores the epoch: the branch exists even if the task was
// cancelled while it was being pushed. But what a node that took over has published stands.
func (d *driver) recordPublication(ctx context.Context, branch, url string) error {
	return d.node.engine.update(ctx, func(c *change) error {
		c.quiet = true
		t, err := c.Task(ctx, d.task.ID)
		if err != nil || (t.JobID != d.job.ID && t.Branch != "") {
			return err
		}
		t.Branch, t.PullRequestURL = branch, url
		if err := errors.Join(c.SaveTask(ctx, &t), c.ClearCondition(ctx, subjectOrigin(&t))); err != nil || url == "" {
			return err
		}
		if repository, number, ok := github.ParsePullURL(url); ok {
			c.quiet = false
			err = c.EditPull(ctx, store.PullOf(repository, number), func(p *store.Pull) {
				p.State, p.LookAt, p.OpenedBy, p.Path, p.URL, p.Title = store.PullOpen, c.now, t.ID, t.Path, url, headline(&t)
			})
		}
		return errors.Join(err, c.ClearCondition(ctx, subjectGitHub))
	})
}

func pullRequestBody(t *store.Task, p flow.Publication, noted []flow.Finding, calls []store.AgentCall) string {
	var body strings.Builder
	fmt.Fprintf(&body, "## Summary\n\n%s\n\n", markdown.Quote(p.Summary))
	if len(noted) > 0 {
		fmt.Fprintf(&body, "## Look closely\n\n%s\n\n", markdown.Verbatim(listFindings(noted)))
	}
	if len(p.Remarks) > 0 {
		body.WriteString("## The agents' reviews\n\n")
	}
	for _, remark := range p.Remarks {
		fmt.Fprintf(&body, "%s\n\n", markdown.Quote(remark))
	}
	body.WriteString("## Checks\n\n")
	for _, check := range p.Checks {
		mark := "⚠️"
		if check.Passed {
			mark = "✅"
		}
		fmt.Fprintf(&body, "%s\n\n", markdown.Quote(mark+" "+describeChecks([]task.Check{check})))
	}
	fmt.Fprintf(&body, "## Made by OpenSwarm\n\n- Task: %s\n- Base: %s\n", strings.TrimSpace(t.ID+" "+t.URL), t.Progress.BaseCommit)
	for line := range strings.Lines(describeCalls(calls)) {
		body.WriteString("- " + line)
	}
	return body.String()
}
