package pipeline

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/pkg/agent"
	"github.com/openswarm/openswarm/pkg/flow"
)

// work begins an iteration.
func (s *step) work(ctx context.Context) (flow.Outcome, error) {
	s.state.Iteration++
	s.state.Question = ""
	if s.state.Steered {
		// The task has changed, so what was judged before says nothing now, even of the same files.
		s.state.Steered, s.state.Run.Work, s.state.Run.Trees, s.state.Run.Repeats = false, candidate{}, nil, 0
	}
	if err := s.run.SetUp(ctx); err != nil {
		return flow.Outcome{}, err
	}
	result, err := s.callWorker(ctx)
	failure, failed := flow.FailedAs(err, agent.FailedWork)
	if err != nil && !failed {
		return flow.Outcome{}, err
	}
	alreadyTold := s.state.LeftOut
	if err := s.takeFiles(ctx); err != nil {
		return flow.Outcome{}, err
	}
	run := &s.state.Run
	if failed {
		return s.failIteration(problem{Kind: problemAgent, Headline: "the Worker's turn failed", Detail: failure}), nil
	}
	if before, question := cutEnding(result.Text, questionMark); question != "" {
		s.state.Question = flow.Clip(question, maxDetailBytes)
		return flow.Outcome{
			Kind: flow.Ask, Stage: stageWorker, Summary: "asked a question",
			Reason: flow.Question("The Worker", s.state.Question, before),
		}, nil
	}

	reply, reworded := s.takeWording(result.Text)
	reply = strings.TrimSpace(s.takeReplies(reply))
	if reworded && s.answersWithWords(reply) {
		return next(stageReviewer, "reworded the pull request"), nil
	}
	if s.objects(reply) {
		return next(stageReviewer, "disagrees with the Reviewer: "+firstLine(run.Work.Objection)), nil
	}
	if s.findsNothingToDo(reply) {
		return s.handInNoChange(), nil
	}
	if s.deniesItsChange(reply) {
		return s.failIteration(problem{
			Kind: problemRefused, Headline: "the Worker said NO CHANGE, but has changed files",
			Detail: "If the task needs no change, undo what `git status` shows, stray files too. If it does, " +
				"describe the change without that line.",
		}), nil
	}
	s.state.Summary = flow.Clip(reply, maxDescriptionBytes)
	if s.state.LeftOut.HasNews(alreadyTold) && !run.LeftOutSentBack {
		// Nothing has been judged, so this is no failed iteration, and the same files may come back.
		run.LeftOutSentBack = true
		s.remember(problem{Kind: problemLeftOut, Headline: "some files were left out of the change"})
		return next(stageWorker, "left out: "+firstLine(s.state.LeftOut.String())), nil
	}
	return s.handIn(ctx)
}

// takeFiles formats what the Worker has left, and makes that the work.
func (s *step) takeFiles(ctx context.Context) error {
	formatLines, err := s.run.Format(ctx)
	if err != nil {
		return err
	}
	tree, err := s.run.Snapshot(ctx)
	if err != nil {
		return err
	}
	work := &s.state.Run.Work
	if tree != work.Tree || work.CleanMerge || (work.NoChange != "" && !work.wasSentBack()) {
		*work = candidate{Tree: tree}
	}
	work.FormatLines = formatLines
	s.state.LeftOut, err = s.run.LeftOut(ctx)
	return err
}

// handIn sends the latest work through the guards and on to the gates,
// unless the Worker has changed nothing or has handed in the same files before.
func (s *step) handIn(ctx context.Context) (flow.Outcome, error) {
	run, tree := &s.state.Run, s.state.Run.Work.Tree
	findings, err := s.run.Guard(ctx, tree)
	if err != nil {
		return flow.Outcome{}, err
	}
	// A refused tree does not count as handed in: undoing an edit in a submodule mends it and leaves it the same.
	if len(findings.Refused) > 0 {
		return s.heed(findings), nil
	}
	cameBack := slices.Contains(run.Trees, tree)
	run.Trees = append(run.Trees, tree)
	switch {
	case s.onlyAnswers():
		return next(stagePublish, "declined every comment"), nil
	case s.onlyEdits():
		return next(s.nextStage(), "edited the pull request, and no file"), nil
	case tree == s.run.BaseTree && !s.mayStayUnchanged():
		return s.failIteration(problem{
			Kind: problemNoChanges, Headline: "the Worker changed nothing", Detail: s.state.Summary, cameBack: cameBack,
		}), nil
	case cameBack:
		return s.failIteration(problem{
			Kind: problemSameTree, Headline: "the Worker handed in files that had already failed", cameBack: true,
		}), nil
	}
	return s.heed(findings), nil
}

// callWorker continues the Worker's conversation, and starts afresh once if that fails.
func (s *step) callWorker(ctx context.Context) (agent.Result, error) {
	run := &s.state.Run
	var input promptInput
	if s.run.Parent == nil { // a subtask's words are never published as they are
		conventions, err := s.run.Conventions(ctx)
		if err != nil {
			return agent.Result{}, err
		}
		input.Conventions = conventions
	}
	result, err := s.call(ctx, s.Worker, agent.Request{KeepSession: true, Session: run.Session}, input)
	failure, failed := errors.AsType[*agent.Failure](err)
	if failed && run.Session != "" && (failure.Kind == agent.LostSession || failure.Kind == agent.FailedWork) {
		run.Session = ""
		return s.callWorker(ctx)
	}
	run.Session = ""
	if err == nil {
		run.Session = result.Session
	}
	return result, err
}

// backToWorker replaces a stage that would check work which steering has made out of date.
func (s *step) backToWorker(context.Context) (flow.Outcome, error) {
	return next(stageWorker, "skipped: the Worker has new instructions"), nil
}

// nextStage names the first thing that the work still lacks. Going by that,
// rather than by the last stage, lets a gate be turned on in the middle of a run.
func (s *step) nextStage() string {
	switch work := s.state.Run.Work; {
	case s.onlyAnswers():
	case s.run.Tests.Checks != "" && !work.ChecksPassed && !s.onlyEdits():
		return stageChecks
	case s.needsReview() && !work.Review.approves():
		return stageReviewer
	case s.onlyEdits(): // no commit is pushed, so there is nothing to test
	case s.run.Tests.WhyNot() == "" && !work.TestsPassed:
		return stageTester
	case s.needsProof() && !s.settleProof():
		return stageProof
	case s.Documenter.Enabled && !work.Documented && s.run.Repair == nil && s.run.Submission == nil:
		return stageDocumenter
	}
	return stagePublish
}
