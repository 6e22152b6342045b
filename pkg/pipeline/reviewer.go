package pipeline

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/openswarm/openswarm/pkg/agent"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

// maxAsks allows the first request for a verdict, and two more.
const maxAsks = 3

func (s *step) needsReview() bool { return s.Reviewer.Enabled && !s.state.Run.Work.CleanMerge }

func (s *step) review(ctx context.Context) (flow.Outcome, error) {
	work := &s.state.Run.Work
	input, err := s.showChange(ctx, work.Tree)
	if err != nil {
		return flow.Outcome{}, err
	}
	work.LargeDiff, input.Impact = input.Diff.Truncated, s.run.Reach(ctx, input.Diff.Paths)
	var result agent.Result
	_, err = s.run.InCleanCheckout(ctx, flow.CleanCheckout{Tree: work.Tree, ForAgent: true}, func() (err error) {
		result, err = s.call(ctx, s.Reviewer, agent.Request{ReadOnly: true, Schema: json.RawMessage(verdictSchema)}, input)
		return err
	})
	if failure, failed := flow.FailedAs(err, agent.FailedWork); failed {
		return s.askAgain("the turn failed: " + firstLine(failure)), nil
	} else if err != nil {
		return flow.Outcome{}, err
	}
	verdict, flaw := readVerdict(result)
	if flaw != "" {
		return s.askAgain(flaw), nil
	}

	verdict.Feedback = flow.Clip(verdict.Feedback, maxDetailBytes)
	work.Review = &verdict
	switch {
	case work.NoChange != "" && verdict.approves():
		return s.askWhetherDone("The Reviewer agrees. " + flow.Clip(verdict.Feedback, maxReasonBytes)), nil
	case work.Objection != "" && verdict.Verdict == revise:
		return s.askToDecide(verdict.Feedback), nil
	case work.NoChange != "" && verdict.Verdict == revise:
		return s.failIteration(problem{
			Kind: problemReview, Headline: "the Reviewer found that there is something to do", Detail: verdict.Feedback,
		}), nil
	case verdict.approves():
		s.passed = append(s.passed, flow.Gate{Name: flow.GateReview, Tree: work.Tree})
		return next(s.nextStage(), approve), nil
	case verdict.Verdict == revise:
		s.report(task.EventFeedback, verdict.Feedback)
		return s.failIteration(problem{
			Kind: problemReview, Headline: "the Reviewer asked for changes", Detail: verdict.Feedback,
		}), nil
	}
	s.remember(problem{Kind: problemReview, Headline: "the Reviewer rejected the change", Detail: verdict.Feedback})
	s.state.LastRun = "The Reviewer rejected the change."
	return flow.Outcome{
		Kind: flow.FailTask, Summary: reject,
		Reason: task.Reason{
			Code: task.ReasonReviewRejected, Text: s.state.LastRun + "\n" + flow.Clip(verdict.Feedback, maxReasonBytes),
		},
	}, nil
}

// askAgain handles a reply without a verdict, which is never taken for a verdict.
func (s *step) askAgain(flaw string) flow.Outcome {
	work := &s.state.Run.Work
	work.Unreadable = append(work.Unreadable, flaw)
	if len(work.Unreadable) < maxAsks {
		return next(stageReviewer, "no verdict: "+flaw)
	}
	s.state.LastRun = "The Reviewer gave no verdict, which says nothing against the change."
	return flow.Outcome{Kind: flow.FailAttempt, Summary: "no verdict: " + flaw, Reason: task.Reason{
		Code:    task.ReasonNoVerdict,
		Text:    fmt.Sprintf("The Reviewer gave no verdict in %d tries; the last time, %s.", maxAsks, flaw),
		Actions: []task.Action{task.ShowLogs.To("read its replies", s.run.TaskID)},
	}}
}
