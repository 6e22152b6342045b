package pipeline_test

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/openswarm/openswarm/pkg/agent"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/pipeline"
	"github.com/openswarm/openswarm/pkg/task"
)

// maxStages is more than any scenario takes.
const maxStages = 40

func writes(tree string) turn { return turn{leaves: tree, says: "Wrote " + tree} }

func verdict(word, feedback string) turn {
	return turn{says: fmt.Sprintf(`{"verdict": %q, "feedback": %q}`, word, feedback)}
}

var approves = verdict("APPROVE", "Fine.")

type turns = map[string][]turn

// scenario is a run, and what must come of it.
type scenario struct {
	// configure changes a pipeline that has only a Worker and a Reviewer, and a run that has only tests.
	configure func(*pipeline.Pipeline, *flow.Run)
	// turns replace a Worker that writes the fix, and a Reviewer that approves.
	turns turns
	// answer, if set, is a person's to the first question. steerAt is a stage before which a person steers.
	answer, steerAt string

	// want lists the stages after the setup. A stage that ends the run or waits is followed by its outcome and reason.
	want          string
	wantPublished string
}

// play drives a scenario as the engine would, and returns its stages in the form of [scenario.want].
func (s scenario) play(t *testing.T) (string, *scriptedTools) {
	t.Helper()
	tools := &scriptedTools{tree: base, turns: turns{"worker": {writes(fix)}, "reviewer": {approves}}}
	maps.Copy(tools.turns, s.turns)
	p := pipeline.Pipeline{Reviewer: pipeline.Role{Enabled: true}, MaxIterations: 3}
	run := flow.Run{
		TaskID: "T1", Text: task.Text{Title: "Fix the sum"}, Stage: p.First(), BaseTree: base,
		Tests: flow.Tests{Command: "make test"}, Tools: tools.tools(),
	}
	if s.configure != nil {
		s.configure(&p, &run)
	}

	var stages []string
	for range maxStages {
		if run.Stage == s.steerAt {
			run.Steering, s.steerAt = []string{"Use a table."}, ""
		}
		outcome, err := p.Step(t.Context(), run)
		stages = append(stages, run.Stage)
		if failure, ok := errors.AsType[*agent.Failure](err); ok {
			return strings.Join(append(stages[1:], "held:"+string(failure.Kind)), " "), tools
		} else if err != nil {
			t.Fatal(err)
		}
		run.Stage, run.State, run.Answer, run.Steering = cmp.Or(outcome.Stage, p.First()), outcome.State, "", nil
		if outcome.Kind == flow.Next {
			continue
		}
		stages = append(stages, strings.TrimSuffix(string(outcome.Kind)+":"+string(outcome.Reason.Code), ":"))
		if outcome.Kind != flow.Ask || s.answer == "" {
			break
		}
		run.Answer, s.answer, tools.consented = s.answer, "", true
	}
	return strings.Join(stages[1:], " "), tools
}

func playAll(t *testing.T, scenarios map[string]scenario) {
	t.Helper()
	for name, s := range scenarios {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			got, tools := s.play(t)
			if got != s.want || tools.published.Tree != s.wantPublished {
				t.Errorf("it went\n\t%s\nand published %q; want\n\t%s\nand %q", got, tools.published.Tree, s.want, s.wantPublished)
			}
		})
	}
}

func withChecks(_ *pipeline.Pipeline, run *flow.Run) { run.Tests.Checks = "make lint" }

func TestWorkIsPublishedOnlyOnceEachGateHasPassedIt(t *testing.T) {
	t.Parallel()
	playAll(t, map[string]scenario{
		"at the first try": {want: "worker reviewer tester publish done", wantPublished: fix},
		"with no gate on": {
			configure: func(p *pipeline.Pipeline, run *flow.Run) { p.Reviewer.Enabled, run.Tests.Off = false, true },
			want:      "worker publish done", wantPublished: fix,
		},
		"a red check pays no Reviewer": {
			configure: withChecks, turns: turns{"worker": {writes(unlinted), writes(fix)}},
			want: "worker checks worker checks reviewer tester publish done", wantPublished: fix,
		},
		"mended tests are reviewed again": {
			turns: turns{"worker": {writes(broken), writes(fix)}},
			want:  "worker reviewer tester worker reviewer tester publish done", wantPublished: fix,
		},
		"a revision": {
			turns: turns{"worker": {writes("a.go"), writes(fix)}, "reviewer": {verdict("REVISE", "Rename it."), approves}},
			want:  "worker reviewer worker reviewer tester publish done", wantPublished: fix,
		},
		"a refused file reaches no Reviewer": {
			turns: turns{"worker": {writes(secret), writes(fix)}},
			want:  "worker worker reviewer tester publish done", wantPublished: fix,
		},
		"a protected path waits for a person": {
			turns: turns{"worker": {writes(protected)}}, want: "worker ask:protected_path",
		},
		"words in place of consent go to the Worker": {
			turns: turns{"worker": {writes(protected), writes(fix)}}, answer: "Leave the CI alone.",
			want: "worker ask:protected_path guards worker reviewer tester publish done", wantPublished: fix,
		},
		"steering voids the review": {
			turns: turns{"worker": {writes("a.go"), writes(fix)}}, steerAt: "tester",
			want: "worker reviewer tester worker reviewer tester publish done", wantPublished: fix,
		},
	})
}

func TestHowARunThatDoesNotComeGoodEnds(t *testing.T) {
	t.Parallel()
	playAll(t, map[string]scenario{
		"a rejection": {turns: turns{"reviewer": {verdict("REJECT", "No.")}}, want: "worker reviewer fail_task:review_rejected"},
		"no verdict":  {turns: turns{"reviewer": {{says: "I approve."}}}, want: "worker reviewer reviewer reviewer fail_attempt:no_verdict"},
		"no changes":  {turns: turns{"worker": {{says: "Done."}}}, want: "worker worker fail_attempt:no_changes"},
		"the same files again": {
			turns: turns{"worker": {writes(broken)}}, want: "worker reviewer tester worker fail_attempt:stuck",
		},
		"the same feedback three times": {
			turns: turns{"worker": {writes("a"), writes("b"), writes("c")}, "reviewer": {verdict("REVISE", "Rename it.")}},
			want:  "worker reviewer worker reviewer worker reviewer fail_attempt:stuck",
		},
		"the last iteration": {
			configure: withChecks, turns: turns{"worker": {writes(unlinted + " a"), writes(unlinted + " b"), writes(unlinted + " c")}},
			want: "worker checks worker checks worker checks fail_attempt:max_iterations",
		},
		"a red base costs no attempt": {
			turns: turns{"worker": {writes(redOnBase)}}, want: "worker reviewer tester worker ask:red_base",
		},
		"failed turns": {
			turns: turns{"worker": {{fails: agent.FailedWork}}}, want: "worker worker worker fail_attempt:agent_failed",
		},
		"an outage is the engine's to wait out": {
			turns: turns{"reviewer": {{fails: agent.Outage}}}, want: "worker reviewer held:outage",
		},
	})
}

func TestAgentsThatHandInNoWorkAskAPerson(t *testing.T) {
	t.Parallel()
	noChange, objection := turn{says: "NO CHANGE: It adds up."}, turn{says: "DISAGREE: The name is right."}
	revises := verdict("REVISE", "Rename it.")
	playAll(t, map[string]scenario{
		"a question": {
			turns: turns{"worker": {{says: "QUESTION: Which sum?"}, writes(fix)}}, answer: "The total.",
			want: "worker ask:question worker reviewer tester publish done", wantPublished: fix,
		},
		"nothing to do": {turns: turns{"worker": {noChange}}, want: "worker reviewer ask:no_change_needed"},
		"something to do after all": {
			turns: turns{"worker": {noChange, writes(fix)}, "reviewer": {revises, approves}},
			want:  "worker reviewer worker reviewer tester publish done", wantPublished: fix,
		},
		"an objection that convinces": {
			turns: turns{"worker": {writes(fix), objection}, "reviewer": {revises, approves}},
			want:  "worker reviewer worker reviewer tester publish done", wantPublished: fix,
		},
		"an objection that does not": {
			turns: turns{"worker": {writes(fix), objection}, "reviewer": {revises}},
			want:  "worker reviewer worker reviewer ask:disagreement",
		},
	})
}

func TestTheDraftAndTheDocumenterOnlyHelp(t *testing.T) {
	t.Parallel()
	withDraft := func(p *pipeline.Pipeline, _ *flow.Run) {
		p.Draft.Enabled, p.Planner.Enabled, p.SplitAbove = true, true, time.Hour
	}
	withDocs := func(p *pipeline.Pipeline, _ *flow.Run) { p.Documenter.Enabled = true }
	estimates := func(minutes int) []turn {
		return []turn{{says: fmt.Sprintf(`{"intent": "Add up.", "approach": "Add.", "estimatedMinutes": %d}`, minutes)}}
	}
	const (
		gates = "worker reviewer tester "
		plan  = `{"reason": "Two parts.", "subtasks": [
			{"id": "a", "title": "A", "description": "Do a.", "acceptanceCriteria": ["A works"], "dependsOn": []},
			{"id": "b", "title": "B", "description": "Do b.", "acceptanceCriteria": ["B works"], "dependsOn": ["a"]}]}`
	)
	playAll(t, map[string]scenario{
		"a small task": {configure: withDraft, turns: turns{"draft": estimates(5)}, want: "draft " + gates + "publish done", wantPublished: fix},
		"a large task": {configure: withDraft, turns: turns{"draft": estimates(90), "planner": {{says: plan}}}, want: "draft planner spawn"},
		"a vague task": {configure: withDraft, turns: turns{"draft": {{says: "QUESTION: Which?"}}}, want: "draft ask:question"},
		"a Draft that fails": {
			configure: withDraft, turns: turns{"draft": {{fails: agent.RateLimited}}},
			want: "draft " + gates + "publish done", wantPublished: fix,
		},
		"documentation": {
			configure: withDocs, turns: turns{"documenter": {writes(fix + " README.md")}},
			want: gates + "documenter docs-tester publish done", wantPublished: fix + " README.md",
		},
		"a Documenter that edits code": {
			configure: withDocs, turns: turns{"documenter": {writes(fix + " README.md other.go")}},
			want: gates + "documenter publish done", wantPublished: fix,
		},
		"a Documenter that fails": {
			configure: withDocs, turns: turns{"documenter": {{leaves: fix + " half.md", fails: agent.FailedWork}}},
			want: gates + "documenter publish done", wantPublished: fix,
		},
	})
}

func TestABugFixIsProvedByItsTests(t *testing.T) {
	t.Parallel()
	reported := func(p *pipeline.Pipeline, _ *flow.Run) { p.Prove = true }
	required := func(p *pipeline.Pipeline, _ *flow.Run) { p.Prove, p.RequireProof = true, true }
	const gates, proved, hollow = "worker reviewer tester ", fix + " " + provingTest, fix + " " + hollowTest
	playAll(t, map[string]scenario{
		"a test that fails without it": {
			configure: required, turns: turns{"worker": {writes(proved)}}, want: gates + "proof publish done", wantPublished: proved,
		},
		"a hollow test goes back once": {
			configure: reported, turns: turns{"worker": {writes(hollow), writes(hollow + " b.go")}},
			want: gates + "proof " + gates + "proof publish done", wantPublished: hollow + " b.go",
		},
		"no test is only reported": {configure: reported, want: gates + "publish done", wantPublished: fix},
		"no test, where one is required": {
			configure: required, turns: turns{"worker": {writes(fix), writes(fix + " b.go")}},
			want: gates + "proof " + gates + "proof ask:no_proof",
		},
	})
}

func TestTheStrongerModelTakesOverAndHearsWhatWentWrong(t *testing.T) {
	t.Parallel()
	_, tools := scenario{
		configure: func(p *pipeline.Pipeline, _ *flow.Run) {
			p.Reviewer.Enabled, p.Worker = false, pipeline.Role{Model: "small", EscalateModel: "large", EscalateAfter: 2}
		},
		turns: turns{"worker": {writes(broken + " a"), writes(broken + " b"), writes(fix)}},
	}.play(t)
	var models []string
	for _, call := range tools.calls {
		models = append(models, call.Model)
	}
	if got := strings.Join(models, " "); got != "small small large" {
		t.Errorf("the models were %s", got)
	}
	if prompt := tools.calls[2].Prompt; !strings.Contains(prompt, "the output for "+broken+" b") {
		t.Errorf("the last prompt lacks the failure:\n%s", prompt)
	}
}
