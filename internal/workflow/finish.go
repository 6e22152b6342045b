package workflow

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/workflow/gh"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

// maxBodyBytes leaves room in a pull request for the checks, which follow the agents' text.
const maxBodyBytes = 20 << 10

// finish takes the work through whichever gate it has yet to pass, and then publishes it.
func (s *stage) finish(ctx context.Context) (flow.Outcome, error) {
	s.state.Redo = (redo{})
	if s.state.Steered && s.editor() >= 0 {
		s.state.askAgainAboutProof()
		s.returnToEditor("Do what the person in charge has asked", s.state.Guidance[len(s.state.Guidance)-1])
		return s.next("back to " + s.current().ID + ", with a person's words"), nil
	}
	if _, err := s.commit(ctx, stageGates, "Further changes"); err != nil {
		return flow.Outcome{}, err
	}
	tree := s.state.tree()
	if tree == s.state.BaseTree {
		s.state.Commits = nil
		return flow.Outcome{
			Kind: flow.Done,
			Summary: s.conclude(cmp.Or(s.state.Result, "No step printed anything."),
				"No file was changed, so there is nothing to publish."),
		}, nil
	}
	tested := s.state.Tested == tree || (s.run.Tests.Command == "" && s.run.Tests.Checks == "")
	verified := s.Gate() < 0 || s.state.Verified == tree
	if s.run.Stage == stagePublish && tested && verified && s.proofIsSettled() {
		return s.publish(ctx)
	}
	return s.passGates(ctx, tested, verified)
}

// passGates has the guards look at the work, and then each gate that has yet to pass it.
func (s *stage) passGates(ctx context.Context, tested, verified bool) (flow.Outcome, error) {
	findings, err := s.run.Guard(ctx, s.state.tree())
	switch {
	case err != nil:
		return flow.Outcome{}, err
	case len(findings.Refused) > 0:
		return s.failGuards(findings), nil
	case findings.Hold.Code != "":
		return s.ask("changed a protected path", findings.Hold), nil
	}
	if !tested {
		if outcome, stopped, err := s.test(ctx); stopped || err != nil {
			return outcome, err
		}
	}
	if !verified {
		s.state.position = position{At: s.Gate(), Rechecking: true}
		return s.next("the files have changed since " + s.current().ID + " passed them"), nil
	}
	if s.needsProof() {
		if outcome, stopped, err := s.prove(ctx, findings); stopped || err != nil {
			return outcome, err
		}
	}
	if noted := slices.Concat(s.state.LeftOut.Files, findings.Noted); len(noted) > 0 {
		s.report(task.EventNote, listFindings("Look closely:", noted))
	}
	return flow.Outcome{Kind: flow.Next, Stage: stagePublish, Summary: "passed; " + s.describeTests()}, nil
}

func (s *stage) publish(ctx context.Context) (flow.Outcome, error) {
	pull := s.state.Pull
	summary := cmp.Or(strings.TrimSpace(pull.Body), s.state.summary(), s.run.Text.Title)
	publication := flow.Publication{
		Tree: s.state.tree(), Commits: s.state.history(), LeftOut: s.state.LeftOut.Files,
		Summary: s.conclude(flow.Clip(summary, maxBodyBytes)), Checks: s.checks(),
		Draft: pull.Draft, Labels: pull.Labels, Reviewers: pull.Reviewers, IsFix: s.isBugFix(),
	}
	if pull.Title != gh.Filled {
		publication.Title = pull.Title
	}
	for _, comment := range pull.Comments {
		label := strings.ToLower(strings.ReplaceAll(comment.State, "_", " "))
		publication.Remarks = append(publication.Remarks,
			fmt.Sprintf("**%s** %s", label, flow.Clip(comment.Body, maxBodyBytes/len(pull.Comments))))
	}
	return flow.Outcome{
		Kind: flow.Done, Summary: s.conclude(flow.Clip(summary, maxReasonBytes)),
	}, s.run.Publish(ctx, publication)
}

// summary describes the work where no step has described a pull request.
func (s *state) summary() string {
	if len(s.Commits) == 1 {
		return s.said("changes")
	}
	var lines []string
	for _, c := range s.Commits {
		lines = append(lines, "- "+c.Subject)
	}
	return strings.Join(lines, "\n")
}

// conclude joins the paragraphs of a result, and adds what agents have pushed that is not published.
func (s *stage) conclude(paragraphs ...string) string {
	if pushed := s.state.Unpublished; len(pushed) > 0 {
		paragraphs = append(paragraphs, "Pushed by an agent, and not published: "+strings.Join(pushed, ", ")+".")
	}
	return strings.Join(paragraphs, "\n\n")
}

func (s *stage) describeTests() string {
	return cmp.Or(s.run.Tests.WhyNot(), "tests: "+s.run.Tests.Command)
}

// checks says how the latest work stands with each gate, also one that is off.
func (s *stage) checks() []task.Check {
	tree := s.state.tree()
	verification := task.Check{
		Gate: flow.GateVerification, Detail: "not verified (the workflow has no step that verifies)",
	}
	if gate := s.Gate(); gate >= 0 {
		verification.Detail = "the step " + s.Steps[gate].ID + " has not passed it"
		verification.Passed = s.state.Verified == tree
		if verification.Passed {
			verification.Detail = "the step " + s.Steps[gate].ID + " passed it"
		}
	}
	tests := s.state.TestLines
	if len(tests) == 0 || (tests[0].Passed && s.state.Tested != tree) {
		tests = []task.Check{{Gate: flow.GateTests, Detail: cmp.Or(s.run.Tests.WhyNot(), "not reached")}}
	}
	if result := s.state.currentProof(tree); result != nil {
		tests = append(slices.Clone(tests), result.Check())
	}
	return flow.JoinLines([]task.Check{verification}, tests, s.state.CheckLines, s.state.FormatLines)
}
