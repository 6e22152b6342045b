package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/workflow/definition"
	"github.com/openswarm/openswarm/internal/workflow/stepenv"
	"github.com/openswarm/openswarm/pkg/agent"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

const (
	// plainProgressFile is a second name for the progress file, in a workflow that uses it.
	plainProgressFile = "progress.txt"
	// maxComments and maxUnpublished bound how many of the agents' comments and unpublished pushes are kept.
	maxComments, maxUnpublished = 20, 20
)

// reply is how an agent's call or a command ended.
type reply struct {
	output
	// failure is empty unless the call or command did not finish, or the command exited with an error.
	failure string
	// inSetup says that the project's setup failed on the work, so that the step never began.
	inSetup bool
}

// attempt does the current step once, with a fresh context.
func (s *stage) attempt(ctx context.Context) (flow.Outcome, error) {
	step := s.current()
	if story := s.story(); story != nil {
		s.state.Story = story.ID
	} else if step.Loop {
		return s.stopForStories(step), nil
	}
	if s.Verifies(step) {
		// A person, or an attempt that did not count, may have changed the files since the last commit.
		if _, err := s.commit(ctx, step.ID, "Changes made before "+step.ID); err != nil {
			return flow.Outcome{}, err
		}
	}
	if s.judgesFinishedWork() {
		if outcome, stopped, err := s.screen(ctx); stopped || err != nil {
			return outcome, err
		}
	}
	s.state.Steps[s.place()].Attempts++
	got, err := s.perform(ctx, step)
	if err != nil {
		return flow.Outcome{}, err
	}
	if got.inSetup {
		return s.reject(step, got.failure), nil
	}
	rejects := got.failure != ""
	if step.Run == "" {
		if got.failure != "" {
			return s.fail(step, got.failure), nil
		}
		rejects = got.rejects()
	}
	if !rejects {
		if outcome, stopped := s.check(step, got.output); stopped {
			return outcome, nil
		}
	}
	alreadyTold := s.state.LeftOut
	if err := s.keepWork(ctx, step, got.output); err != nil {
		return flow.Outcome{}, err
	}
	if !rejects && s.state.LeftOut.HasNews(alreadyTold) && !s.state.LeftOutSentBack {
		s.state.LeftOutSentBack = true
		s.state.Flaw = "Some of its files were left out of the change. " +
			"Deal with those that the change needs, and reply again."
		return s.next("left out: " + firstLine(s.state.LeftOut.String())), nil
	}
	if rejects {
		return s.reject(step, cmp.Or(got.failure, got.complaint())), nil
	}
	return s.pass(step, summarise(step, got.output)), nil
}

// check ends an attempt whose output will not do. Otherwise it has stored the output's stories.
func (s *stage) check(step definition.Step, out output) (outcome flow.Outcome, stopped bool) {
	if flaw := out.flaw(step.Expects, s.Verifies(step) && step.RetryStep != step.ID); flaw != "" && step.Run == "" {
		s.state.Question = flow.Clip(out.value(keyQuestion), maxReasonBytes)
		if s.state.Question != "" {
			before, _, _ := strings.Cut(out.text, strings.ToUpper(keyQuestion)+":")
			return s.ask("has a question", flow.Question("The step "+step.ID, s.state.Question, before)), true
		}
		return s.fail(step, flaw+"\n"+flow.Excerpt(out.text, maxReasonBytes)), true
	}
	switch err := s.takeStories(step, out); {
	case errors.Is(err, errNoStories):
		s.state.SawNoStories, s.state.Flaw = true, definition.StoriesKey+": "+err.Error()
		return s.next("gave no stories, and is asked to make sure"), true
	case err != nil:
		return s.fail(step, definition.StoriesKey+": "+err.Error()), true
	}
	return outcome, false
}

// keepWork takes in the output and the files of an attempt that counts.
func (s *stage) keepWork(ctx context.Context, step definition.Step, out output) error {
	s.state.keep(step.ID, out)
	if text := strings.TrimSpace(out.text); text != "" {
		s.state.Result = flow.Clip(text, maxValueBytes)
	}
	edits := s.AgentOf(step).Role.Edits()
	if !edits && s.place() != s.Gate() {
		return nil
	}
	of, subject := step.ID, cmp.Or(out.value("changes"), step.ID+": "+s.run.Text.Title)
	if story := s.story(); story != nil {
		of, subject = s.Steps[s.state.At].ID+"/"+story.ID, story.headline()
	}
	changed, err := s.commit(ctx, of, subject)
	if changed && edits {
		s.state.Editor = step.ID
	}
	if err == nil && edits && !s.Verifies(step) {
		s.state.LeftOut, err = s.run.LeftOut(ctx)
	}
	return err
}

func summarise(step definition.Step, out output) string {
	if step.Run != "" {
		return "passed: " + firstLine(step.Run)
	}
	for _, key := range out.variables() {
		if key.Name != keyStatus && key.Value != "" {
			return "done; " + strings.ToUpper(key.Name) + ": " + firstLine(key.Value)
		}
	}
	return "done"
}

func (s *stage) progressFile() string { return "progress-" + s.RunID + ".txt" }

// perform runs a step in the worktree or, if the step judges the work, in a clean checkout.
func (s *stage) perform(ctx context.Context, step definition.Step) (got reply, err error) {
	if !s.Verifies(step) {
		if err := s.run.SetUp(ctx); err != nil {
			return got, err
		}
		got, err = s.inStepEnv(ctx, step)
		if err == nil && s.AgentOf(step).Role.Edits() {
			s.state.FormatLines, err = s.run.Format(ctx)
		}
		return got, err
	}
	checkout := flow.CleanCheckout{
		Tree: s.state.tree(), SetUp: true, ForAgent: step.Run == "", KeepEdits: s.AgentOf(step).Role.Edits(),
	}
	setup, err := s.run.InCleanCheckout(ctx, checkout, func() (err error) {
		got, err = s.inStepEnv(ctx, step)
		return err
	})
	if setup.Failure != "" {
		got = reply{failure: describeFailure(setup) + "\n" + ranInAClone, inSetup: true}
	}
	return got, err
}

// inStepEnv runs the step in an environment that is laid out for it, and keeps what the step leaves there.
func (s *stage) inStepEnv(ctx context.Context, step definition.Step) (got reply, err error) {
	if len(s.state.Notes) == 0 {
		s.state.Notes = []stepenv.Note{{Name: s.progressFile()}}
		if s.Mentions(plainProgressFile) {
			s.state.Notes = append(s.state.Notes, stepenv.Note{Name: plainProgressFile})
		}
	}
	layout := stepenv.Layout{
		Branch: s.state.Branch, Commits: s.state.history(), Files: s.AgentOf(step).Files, Notes: s.state.Notes,
		Pull: s.state.Pull,
	}
	if len(layout.Commits) > 0 {
		layout.Branch = cmp.Or(layout.Branch, s.state.said("branch"))
	}
	branch, err := s.Env.Lay(ctx, layout)
	if err != nil {
		return got, err
	}
	if step.Run != "" {
		got, err = s.runCommand(ctx, step)
	} else {
		got, err = s.callAgent(ctx, step, branch)
	}
	if err != nil {
		return got, err // the progress file stays for the next try, as the other files do
	}
	left, err := s.Env.Clear()
	if err != nil {
		return got, err
	}
	s.state.takeLeft(left)
	if left.OnBase && len(layout.Commits) > 0 && s.AgentOf(step).Role.Edits() && !s.Verifies(step) {
		err = s.returnFromBase(ctx)
	}
	return got, err
}

// returnFromBase brings the work back after an agent has done no more than check the base out.
func (s *stage) returnFromBase(ctx context.Context) error {
	if tree, err := s.run.Snapshot(ctx); err != nil || tree != s.state.BaseTree {
		return err
	}
	return s.run.Restore(ctx, s.state.tree())
}

func (w *work) takeLeft(left stepenv.Left) {
	w.Branch = cmp.Or(left.Branch, w.Branch)
	for _, note := range left.Notes {
		w.Notes[slices.IndexFunc(w.Notes, func(known stepenv.Note) bool { return known.Name == note.Name })] = note
	}
	for _, what := range left.Unpublished {
		if !slices.Contains(w.Unpublished, what) && len(w.Unpublished) < maxUnpublished {
			w.Unpublished = append(w.Unpublished, what)
		}
	}
	if left.Pull == nil {
		return
	}
	w.Pull = *left.Pull
	w.Pull.Title, w.Pull.Body = flow.Clip(w.Pull.Title, maxReasonBytes), flow.Clip(w.Pull.Body, maxValueBytes)
	w.Pull.Labels, w.Pull.Reviewers = clipNames(w.Pull.Labels), clipNames(w.Pull.Reviewers)
	w.Pull.Comments = w.Pull.Comments[max(len(w.Pull.Comments)-maxComments, 0):]
	for i := range w.Pull.Comments {
		comment := &w.Pull.Comments[i]
		comment.State, comment.Body = firstLine(comment.State), flow.Clip(comment.Body, maxDetailBytes)
	}
}

func (s *stage) callAgent(ctx context.Context, step definition.Step, branch string) (reply, error) {
	member := s.AgentOf(step)
	prompt, err := s.prompt(ctx, step, branch)
	if err != nil {
		return reply{}, err
	}
	call := flow.AgentCall{WithServices: member.Role.RunsCode(), WithLessons: true, Request: agent.Request{
		Role: member.ID, Prompt: prompt, NoEdits: !member.Role.Edits(), Web: member.Role.Searches(), Timeout: member.Timeout,
		Silence: s.AgentSilence,
	}}
	for _, other := range s.state.Steps {
		if other.Agent == member.ID {
			call.Iteration += other.Attempts
		}
	}
	call.Adapter, call.Model = s.Of(member)
	if call.Model == "" && member.Model != "" && call.Iteration == 1 {
		s.report(task.EventNote,
			fmt.Sprintf("The agent %s uses the default model, since %s is not one for %s.",
				member.ID, member.Model, call.Adapter))
	}
	if call.Model == "" && call.Adapter == s.Default {
		call.Model = s.DefaultModel
	}
	result, err := s.run.CallAgent(ctx, call)
	if failure, failed := flow.FailedAs(err, agent.FailedWork); failed {
		return reply{failure: flow.Clip(failure, maxDetailBytes)}, nil
	}
	return reply{output: parseOutput(result.Text)}, err
}

func (s *stage) runCommand(ctx context.Context, step definition.Step) (reply, error) {
	variables, err := s.variables(ctx, true)
	if err != nil {
		return reply{}, err
	}
	result, err := s.run.RunCommand(ctx, flow.Command{
		Script: step.Run, Env: environment(variables), Timeout: cmp.Or(step.Timeout, s.CommandTimeout),
		Silence: s.CommandSilence,
	})
	got := reply{output: parseOutput(result.Output)}
	if result.Failure != "" {
		got.failure = describeFailure(result)
	}
	return got, err
}

func describeFailure(result flow.CommandResult) string {
	result.Script = firstLine(result.Script)
	return strings.TrimSpace(result.Headline() + "\n" + flow.Excerpt(result.Output, maxDetailBytes))
}

// clipNames bounds the labels or the reviewers that agents have asked for.
func clipNames(names []string) (clipped []string) {
	const maxNames, maxNameBytes = 15, 200
	for _, name := range names[:min(len(names), maxNames)] {
		clipped = append(clipped, flow.Clip(name, maxNameBytes))
	}
	return clipped
}
