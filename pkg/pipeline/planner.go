package pipeline

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/pkg/agent"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

// maySplit reports whether the task is new work, of which nothing is done or planned yet.
func (s *step) maySplit() bool {
	return s.Planner.Enabled && s.run.Parent == nil && s.state.Iteration == 0 && !s.state.Planned
}

// afterDraft names the stage that begins the work itself.
func (s *step) afterDraft() string {
	if s.maySplit() && s.state.Draft != nil && float64(s.state.Draft.Minutes) > s.SplitAbove.Minutes() {
		return stagePlanner
	}
	return stageWorker
}

// plan splits the task, or leaves it whole.
func (s *step) plan(ctx context.Context) (flow.Outcome, error) {
	result, err := s.call(ctx, s.Planner, agent.Request{ReadOnly: true, Schema: json.RawMessage(planSchema)},
		promptInput{Impact: s.run.Impact(ctx)})
	if failure, failed := flow.FailedAs(err, agent.FailedWork); failed {
		return s.planAgain("the turn failed: "+firstLine(failure), ""), nil
	} else if err != nil {
		return flow.Outcome{}, err
	}
	reply := flow.FinalObject(result)
	p, flaw := readPlan(reply)
	if flaw != "" {
		return s.planAgain(flaw, string(reply)), nil
	}
	s.state.Planned, s.state.BadPlans = true, nil
	if len(p.Subtasks) == 0 {
		return next(stageWorker, "declined: "+firstLine(p.Reason)), nil
	}
	// What a person has said of the task holds for each of its parts.
	inherited, err := json.Marshal(state{Version: stateVersion, Exchanges: s.state.Exchanges})
	subtasks := p.subtasks()
	for i := range subtasks {
		subtasks[i].State = inherited
	}
	// The subtasks may change what the setup installs, so the run goes on from there.
	return flow.Outcome{
		Kind: flow.Spawn, Stage: stageSetup, Subtasks: subtasks, Summary: fmt.Sprintf("%d subtasks", len(subtasks)),
	}, err
}

func (s *step) planAgain(flaw, reply string) flow.Outcome {
	s.state.BadPlans = append(s.state.BadPlans, badPlan{Flaw: flaw, Reply: flow.Clip(reply, maxDetailBytes)})
	if len(s.state.BadPlans) < maxAsks {
		return next(stagePlanner, "no plan: "+flaw)
	}
	s.state.Planned, s.state.BadPlans = true, nil
	s.report(task.EventNote, fmt.Sprintf("The Planner gave no valid plan in %d tries, so the task runs whole.", maxAsks))
	return next(stageWorker, "no plan: "+flaw)
}

// combine takes the work of the subtasks as the task's first iteration.
func (s *step) combine(ctx context.Context) (flow.Outcome, error) {
	tree, err := s.run.Snapshot(ctx)
	if err != nil {
		return flow.Outcome{}, err
	}
	var summary strings.Builder
	fmt.Fprintf(&summary, "The work was done in %d parts.", len(s.run.Parts))
	for i, part := range s.run.Parts {
		fmt.Fprintf(&summary, "\n\n%d. %s\n%s", i+1, part.Title, flow.Clip(part.Summary, maxSummaryBytes/len(s.run.Parts)))
		if err := s.hearOf(part); err != nil {
			return flow.Outcome{}, err
		}
	}
	s.state.Iteration, s.state.Summary, s.state.Run.Work = 1, summary.String(), candidate{Tree: tree}
	return s.handIn(ctx)
}

// hearOf adds to the parent's state the files that a subtask has left out,
// and what a person has said to that subtask alone, so that the review of the whole task does not undo either.
func (s *step) hearOf(part flow.Part) error {
	var its state
	err := its.decode(part.State)
	s.state.LeftOut.Files = append(s.state.LeftOut.Files, its.LeftOut.Files...)
	for _, said := range its.Exchanges {
		if !slices.Contains(s.state.Exchanges, said) {
			said.Part = part.Title
			s.state.Exchanges = append(s.state.Exchanges, said)
		}
	}
	return err
}

// awaitsCombining reports whether the files hold the subtasks' work, which nothing has judged as a whole.
func (s *step) awaitsCombining() bool { return len(s.run.Parts) > 0 && s.state.Iteration == 0 }
