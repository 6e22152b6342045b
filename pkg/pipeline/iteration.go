package pipeline

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"

	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

const (
	// stuckRepeats is how many like problems in a row mean that nothing is moving.
	stuckRepeats = 3
	// keptProblems is how many of the latest problems prompts show.
	keptProblems = 4
)

// incidental matches what differs between two reports of the same failure:
// durations, clock times, addresses and temporary paths.
var incidental = regexp.MustCompile(
	`\d+(\.\d+)? ?(ns|µs|us|ms|s|seconds)\b|duration_ms:? [\d.]+|\d+:\d\d:\d\d(\.\d+)?|0x[0-9a-f]+|/tmp/\S+|goroutine \d+`)

// essence returns a failure's output without what is incidental, so that two reports of it can be compared.
func essence(output string) string {
	return strings.Join(strings.Fields(incidental.ReplaceAllString(strings.ToLower(output), "")), " ")
}

func (p problem) fingerprint() string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(string(p.Kind)+essence(p.Detail))))
}

// failIteration records a problem and decides what follows: another iteration,
// perhaps on a stronger model, or the end of the run.
func (s *step) failIteration(p problem) flow.Outcome {
	run := &s.state.Run
	if fingerprint := p.fingerprint(); fingerprint != run.Fingerprint {
		run.Fingerprint, run.Repeats = fingerprint, 0
	}
	run.Repeats++
	modelLeft := s.modelLeft()
	s.remember(p)
	s.state.Failed++
	run.Failed++

	if stuck := s.whyStuck(p); stuck != "" {
		if !modelLeft || run.Failed >= s.MaxIterations {
			s.report(task.EventStuck, stuck+" The run ends.")
			return s.endRun(task.ReasonStuck, stuck, p)
		}
		s.report(task.EventStuck, stuck+" Going on with the stronger model.")
		s.state.Escalated, run.Repeats = true, 0
	}
	if run.Failed >= s.MaxIterations {
		return s.endRun(task.ReasonMaxIterations,
			fmt.Sprintf("The run used up its iterations (maxIterations is %d).", s.MaxIterations), p)
	}
	return next(stageWorker, p.Headline)
}

var gateOfProblem = map[problemKind]string{
	problemReview: flow.GateReview, problemTests: flow.GateTests, problemProof: flow.GateProof,
	problemRefused: flow.GateGuards, problemLeftOut: flow.GateGuards,
}

func (s *step) remember(p problem) {
	p.Iteration, p.Detail = s.state.Iteration, flow.Clip(p.Detail, maxDetailBytes)
	s.state.Problems = append(s.state.Problems, p)
	s.failedGate = gateOfProblem[p.Kind]
	if p.Kind == problemTests && s.run.Stage == stageChecks {
		s.failedGate = flow.GateChecks
	}
	s.state.Problems = s.state.Problems[max(len(s.state.Problems)-keptProblems, 0):]
}

func (s *step) whyStuck(p problem) string {
	switch {
	case p.cameBack:
		return "Stuck: the files are back to a state that has already failed."
	case s.state.Run.Repeats >= stuckRepeats:
		return fmt.Sprintf("Stuck: the same problem %d times running.", stuckRepeats)
	}
	return ""
}

// endRun ends a run that has not passed, at the cost of an attempt. Where the
// base is red too, trying again would likely be wasted, so it asks a person.
func (s *step) endRun(code task.ReasonCode, why string, last problem) flow.Outcome {
	switch last.Kind {
	case problemNoChanges:
		code = task.ReasonNoChanges
	case problemAgent:
		code = task.ReasonAgentFailed
	case problemSameTree: // what was wrong with that tree says more
		for _, earlier := range s.state.Problems {
			if earlier.Kind != problemSameTree {
				last = earlier
			}
		}
	case problemReview, problemTests, problemRefused, problemProof, problemLeftOut:
	}
	s.state.LastRun = why
	if s.state.Run.RedBase != "" {
		return flow.Outcome{Kind: flow.Ask, Summary: last.Headline, Reason: redBaseReason(s.state.Run.RedBase, why, last)}
	}
	reason := task.Reason{Code: code, Text: describeEnding(why, last)}
	return flow.Outcome{Kind: flow.FailAttempt, Summary: last.Headline, Reason: reason}
}

func describeEnding(why string, last problem) string {
	return strings.TrimSpace(
		fmt.Sprintf("%s In the end, %s.\n%s", why, last.Headline, flow.Excerpt(last.Detail, maxReasonBytes)))
}

// redBaseReason shows how the base fails, and how the change fails unless its output is the same.
func redBaseReason(onBase, why string, last problem) task.Reason {
	onBase = flow.Clip(onBase, maxReasonBytes)
	ending := describeEnding(why, last)
	if last.Detail != "" && strings.HasSuffix(essence(onBase), essence(last.Detail)) {
		ending = "The change fails in the same way."
	}
	return task.Reason{Code: task.ReasonRedBase, Text: fmt.Sprintf(
		"The base is red too, without this change: %s\n%s\n%s",
		onBase, ending, "Mend the base or the project's recipe, or set redBase to publish.")}
}

func (s *step) modelOf(role Role) string {
	if role.EscalateModel != "" && (s.state.Escalated || s.state.Failed >= max(role.EscalateAfter, 1)) {
		return role.EscalateModel
	}
	return role.Model
}

// modelLeft reports whether the Worker or the Reviewer has yet to use its stronger model.
func (s *step) modelLeft() bool {
	left := func(role Role) bool { return role.EscalateModel != "" && s.modelOf(role) != role.EscalateModel }
	return left(s.Worker) || (s.Reviewer.Enabled && left(s.Reviewer))
}
