package gatekeeper

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/guard"
	"github.com/openswarm/openswarm/internal/markdown"
	"github.com/openswarm/openswarm/internal/recipe"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

const (
	// maxListedFindings bounds a list in a reason or a pull request.
	maxListedFindings = 50
	// maxLeftOut bounds the files that are named as left out, so that they do not crowd out other findings.
	maxLeftOut    = 20
	maxLineLength = 200
)

// inspection is the guards' report on a tree.
type inspection struct {
	tree   string
	report guard.Report
}

// Inspect returns the guards' findings unredacted, so they may quote a secret. The caller must not change them.
func (k *Keeper) Inspect(ctx context.Context, tree string) (guard.Report, error) {
	if k.inspected.tree == tree {
		return k.inspected.report, nil
	}
	submodules, err := k.worktree().Submodules()
	if err != nil {
		return guard.Report{}, err
	}
	progress := k.task().Progress
	report, err := guard.Check(ctx, k.worktree(), progress.BaseTree, tree, guard.Rules{
		Secrets: k.Engine.Secrets.Values(), Submodules: submodules, TrustAgentConfig: k.Runner.Project.TrustAgentConfig,
		Protected: append([]string{"/" + config.RecipeFile}, k.Terms.Gates.ProtectedPaths...),
		Allowed:   progress.ProtectedAllowed, TestCommand: recipe.Lines(k.Terms.Recipe.Suites),
	})
	if err == nil {
		k.inspected = inspection{tree: tree, report: report}
	}
	return report, err
}

// Guard implements [flow.Tools.Guard].
func (k *Keeper) Guard(ctx context.Context, tree string) (flow.Findings, error) {
	report, err := k.Inspect(ctx, tree)
	if err != nil {
		return flow.Findings{}, err
	}
	refused := slices.Clone(report.Refused)
	change := Change{Worktree: k.worktree(), BaseTree: k.task().Progress.BaseTree, Tree: tree, Base: k.Base}
	for _, rule := range config.OfType[Rule](k.Runner.Env.Config().Integrations) {
		found, err := rule.Refuse(ctx, change)
		if err != nil {
			return flow.Findings{}, fmt.Errorf("check for %s: %w", rule.Name, err)
		}
		refused = append(refused, found...)
	}
	findings := flow.Findings{
		Refused: k.withoutSecrets(refused), Noted: k.withoutSecrets(report.Noted),
		TestFiles: report.TestFiles, GoneTestFiles: report.GoneTestFiles, NewTests: report.NewTests,
	}
	if len(report.Protected) > 0 {
		findings.Hold, err = k.askToAllow(ctx, "The change touches protected paths:", report.Protected, report.Stamps)
	}
	return findings, err
}

func (k *Keeper) withoutSecrets(findings []flow.Finding) (cleaned []flow.Finding) {
	secrets := k.Engine.Secrets
	for _, finding := range findings {
		cleaned = append(cleaned, flow.Finding{Path: secrets.Clean(finding.Path), Text: secrets.Clean(finding.Text)})
	}
	return cleaned
}

// LeftOut implements [flow.Tools.LeftOut], within a size that suits a prompt.
func (k *Keeper) LeftOut(ctx context.Context) (flow.LeftOut, error) {
	left, err := k.worktree().LeftOut(ctx)
	if more := len(left.Files) - maxLeftOut; more > 0 {
		rest := flow.Finding{Path: strconv.Itoa(more), Text: "more files are not published either"}
		left.Files = append(left.Files[:maxLeftOut], rest)
	}
	left.EmptyFolders = left.EmptyFolders[:min(len(left.EmptyFolders), maxLeftOut)]
	oneLine := func(text string) string {
		return markdown.Line(guard.Mask(k.Engine.Secrets.Clean(text)), maxLineLength)
	}
	for i, file := range left.Files {
		left.Files[i] = flow.Finding{Path: oneLine(file.Path), Text: oneLine(file.Text)}
	}
	for i, folder := range left.EmptyFolders {
		left.EmptyFolders[i] = oneLine(folder)
	}
	return left, err
}

// askToAllow returns the reason with which the task waits for a person to allow the findings.
// It also stores their stamps, one for each finding: if the task is now held, resuming it allows them.
func (k *Keeper) askToAllow(
	ctx context.Context, lead string, findings []flow.Finding, stamps []string,
) (task.Reason, error) {
	// Only what the reason shows can be allowed. The rest is asked about next.
	shown := min(len(findings), maxListedFindings)
	hold := task.Reasonf(task.ReasonProtectedPath, "%s\n%s", lead, ListFindings(findings[:shown]))
	if more := len(findings) - shown; more > 0 {
		hold.Text += fmt.Sprintf("\nYou will be asked about %d more after these.", more)
	}
	return hold, k.Note(ctx, func(t *store.Task) error {
		t.Progress.ProtectedAsked = stamps[:shown]
		return nil
	})
}

// ListFindings returns a Markdown list of the first few findings.
func ListFindings(findings []flow.Finding) string {
	var lines []string
	for _, finding := range findings[:min(len(findings), maxListedFindings)] {
		lines = append(lines, "- "+finding.String())
	}
	if more := len(findings) - len(lines); more > 0 {
		lines = append(lines, fmt.Sprintf("- and %d more", more))
	}
	return strings.Join(lines, "\n")
}
