package pipeline

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/pkg/agent"
	"github.com/openswarm/openswarm/pkg/flow"
)

// document may only improve a change that has already passed: if its turn or its
// edits are at fault, they are dropped and the change is published without them.
func (s *step) document(ctx context.Context) (flow.Outcome, error) {
	work := &s.state.Run.Work
	work.Documented = true
	if err := s.run.Restore(ctx, work.Tree); err != nil {
		return flow.Outcome{}, err
	}
	change, err := s.showChange(ctx, work.Tree)
	if err != nil {
		return flow.Outcome{}, err
	}
	_, err = s.call(ctx, s.Documenter, agent.Request{}, change)
	if failure, failed := flow.FailedAs(err, agent.FailedWork); failed {
		return s.dropDocs(ctx, "its turn failed: "+firstLine(failure))
	} else if err != nil {
		return flow.Outcome{}, err
	}

	work.DocsTree, err = s.run.Snapshot(ctx)
	if err != nil {
		return flow.Outcome{}, err
	}
	edits, err := s.run.Diff(ctx, work.Tree, work.DocsTree)
	if err != nil {
		return flow.Outcome{}, err
	}
	reviewed, err := s.run.Guard(ctx, work.Tree)
	if err != nil {
		return flow.Outcome{}, err
	}
	findings, err := s.run.Guard(ctx, work.DocsTree)
	if err != nil {
		return flow.Outcome{}, err
	}
	// No Reviewer will see these edits, so edits that a Reviewer would have to look at are not kept.
	suspect := slices.DeleteFunc(findings.Noted, func(f flow.Finding) bool {
		return !slices.Contains(edits.Paths, f.Path) && slices.Contains(reviewed.Noted, f)
	})
	summary := "updated " + firstLine(strings.Join(edits.Paths, ", "))
	switch outside := slices.IndexFunc(edits.Paths, func(p string) bool { return !isDocumentation(p) }); {
	case len(edits.Paths) == 0:
		return s.keepDocs("nothing to update"), nil
	case work.DocsTree == s.run.BaseTree:
		return s.dropDocs(ctx, "they undo the change")
	case len(findings.Refused) > 0:
		return s.dropDocs(ctx, findings.Refused[0].String())
	case findings.Hold.Code != "":
		return s.dropDocs(ctx, "they touch a protected path")
	case outside >= 0:
		return s.dropDocs(ctx, edits.Paths[outside]+" is not documentation")
	case len(suspect) > 0:
		return s.dropDocs(ctx, suspect[0].String())
	case s.run.Tests.Command == "" && s.run.Tests.Checks == "":
		return s.keepDocs(summary), nil
	}
	return next(stageDocsTester, summary), nil
}

// testDocs puts the work with the Documenter's edits through the checks and the tests.
func (s *step) testDocs(ctx context.Context) (flow.Outcome, error) {
	gates, err := s.run.PassCommandGates(ctx, s.state.Run.Work.DocsTree)
	switch {
	case err != nil:
		return flow.Outcome{}, err
	case !gates.Checks.Passed():
		return s.dropDocs(ctx, "a check fails with them")
	case !gates.Tests.Passed():
		return s.dropDocs(ctx, "the tests fail with them")
	}
	return s.keepDocs("passed"), nil
}

// keepDocs takes the Documenter's edits into the work. Being confined to
// documentation, they need no second review.
func (s *step) keepDocs(summary string) flow.Outcome {
	work := &s.state.Run.Work
	if work.Review.approves() && work.DocsTree != work.Tree {
		work.DocsUnreviewed = true
		judge := "the review of " + work.Tree + ", from which only documentation differs"
		s.passed = append(s.passed, flow.Gate{Name: flow.GateReview, Tree: work.DocsTree, Judge: judge})
	}
	work.Tree, work.DocsTree = work.DocsTree, ""
	return next(s.nextStage(), summary)
}

func (s *step) dropDocs(ctx context.Context, why string) (flow.Outcome, error) {
	work := &s.state.Run.Work
	work.DocsTree = ""
	return next(s.nextStage(), "dropped the Documenter's edits: "+why), s.run.Restore(ctx, work.Tree)
}

// isDocumentation accepts only what nothing executes or obeys. So it leaves out
// code under docs/, hidden folders, and the files that instruct agents.
func isDocumentation(file string) bool {
	file = strings.ToLower(file)
	name, extension := path.Base(file), path.Ext(file)
	inDocs := strings.Contains("/"+file, "/docs/") || strings.Contains("/"+file, "/doc/")
	switch {
	case strings.Contains("/"+file, "/."),
		slices.Contains([]string{"agents.md", "claude.md", "claude.local.md", "gemini.md", "skill.md"}, name):
		return false
	case slices.Contains([]string{".md", ".markdown", ".rst", ".adoc"}, extension):
		return true
	case inDocs && extension == ".txt":
		return !strings.HasPrefix(name, "requirements") && name != "cmakelists.txt"
	}
	return slices.Contains([]string{"readme", "changelog", "changes", "news"}, strings.TrimSuffix(name, ".txt"))
}
