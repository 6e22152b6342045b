package engine

import (
	"context"
	"fmt"
	"strings"

	"github.com/openswarm/openswarm/internal/guard"
	"github.com/openswarm/openswarm/internal/markdown"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/workspace"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

// maxListedFindings bounds a list in a reason or a pull request.
const maxListedFindings = 50

// inspect returns the guards' findings as they are: they may quote a secret.
func (d *driver) inspect(ctx context.Context, req flow.GuardRequest) (guard.Report, error) {
	submodules, err := d.worktree.Submodules()
	if err != nil {
		return guard.Report{}, err
	}
	return guard.Check(ctx, d.worktree, d.task.Progress.BaseTree, req.Tree, guard.Rules{
		Secrets: d.node.engine.secrets.Values(), TestCommand: req.TestCommand, Submodules: submodules,
		Protected: d.project.ProtectedPaths, Allowed: d.task.Progress.ProtectedAllowed,
	})
}

func (d *driver) guard(ctx context.Context, req flow.GuardRequest) (flow.Findings, error) {
	secrets := d.node.engine.secrets
	report, err := d.inspect(ctx, req)
	if err != nil {
		return flow.Findings{}, err
	}
	unresolved, err := d.unresolved(ctx, req.Tree)
	if err != nil {
		return flow.Findings{}, err
	}
	report.Refused = append(report.Refused, unresolved...)
	for _, list := range [][]flow.Finding{report.Refused, report.Noted} {
		for i, finding := range list {
			list[i] = flow.Finding{Path: secrets.Clean(finding.Path), Text: secrets.Clean(finding.Text)}
		}
	}
	findings := flow.Findings{Refused: report.Refused, Noted: report.Noted, TestFiles: report.TestFiles, GoneTestFiles: report.GoneTestFiles, NewTests: report.NewTests}
	if len(report.Protected) == 0 {
		return findings, nil
	}
	// Only what the reason shows can be allowed. The rest is asked about next.
	shown := min(len(report.Protected), maxListedFindings)
	findings.Hold = because(task.ReasonProtectedPath, "The change touches protected paths:\n%s", listFindings(report.Protected[:shown]))
	if more := len(report.Protected) - shown; more > 0 {
		findings.Hold.Text += fmt.Sprintf("\nYou will be asked about %d more after these.", more)
	}
	return findings, d.noteAsked(ctx, report.Stamps[:shown])
}

// unresolved finds the markers that are left of the run's merge.
func (d *driver) unresolved(ctx context.Context, tree string) ([]flow.Finding, error) {
	var ours string
	var merge workspace.Merge
	if conflict := d.task.Part.Conflict; conflict != nil {
		ours, merge = conflict.Work, workspace.Merge{Merge: conflict.Merge, Commit: conflict.Others, Ancestor: conflict.Ancestor}
	} else if d.repair.Merge != nil {
		ours, merge = d.repair.Head, workspace.Merge{Merge: *d.repair.Merge, Commit: d.repair.Merged}
	}
	if len(merge.Conflicts) == 0 {
		return nil, nil
	}
	paths, err := d.worktree.Unresolved(ctx, tree, ours, merge)
	findings := make([]flow.Finding, len(paths))
	for i, path := range paths {
		findings[i] = flow.Finding{Path: markdown.Line(path, maxTitleLength), Text: "still has conflict markers, in its text or its name; resolve them"}
	}
	return findings, err
}

// noteAsked stores what resuming the task would allow, should it now be held.
func (d *driver) noteAsked(ctx context.Context, stamps []string) error {
	return d.note(ctx, func(t *store.Task) error {
		t.Progress.ProtectedAsked = stamps
		return nil
	})
}

// allowProtected takes a resume for consent, unless it comes with words: those may well say no.
func allowProtected(t *store.Task, answer string) {
	if t.Code == task.ReasonProtectedPath && answer == "" {
		t.Progress.ProtectedAllowed = append(t.Progress.ProtectedAllowed, t.Progress.ProtectedAsked...)
	}
	t.Progress.ProtectedAsked = nil
}

func listFindings(findings []flow.Finding) string {
	var lines []string
	for _, finding := range findings[:min(len(findings), maxListedFindings)] {
		lines = append(lines, "- "+finding.String())
	}
	if more := len(findings) - len(lines); more > 0 {
		lines = append(lines, fmt.Sprintf("- and %d more", more))
	}
	return strings.Join(lines, "\n")
}
