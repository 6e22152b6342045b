package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/runner"
	"github.com/openswarm/openswarm/pkg/task"
)

var (
	errIssueClosed = errors.New("the issue was closed")
	// usableID admits what is safe as a folder's name and inside a branch's.
	usableID = regexp.MustCompile(`^\w{1,16}-\d{1,9}$`)
)

// Backlog returns the built-in backlog as a source.
func (e *Engine) Backlog() runner.Source { return backlog{e.store} }

type backlog struct {
	store *store.Store
}

// Candidates leaves out the text, which never changes once a task is added.
func (b backlog) Candidates(ctx context.Context) ([]runner.Candidate, error) {
	tasks, err := b.store.TasksIn(ctx, task.AwaitingApproval, task.Queued, task.Waiting)
	var candidates []runner.Candidate
	for _, t := range tasks {
		if t.Source == task.FromBacklog {
			candidates = append(candidates, runner.Candidate{
				Source: t.Source, Key: t.SourceKey, Identifier: t.Identifier, Text: task.Text{Title: t.Title},
				Progress: runner.Todo, Path: t.Path, CreatedAt: t.CreatedAt,
			})
		}
	}
	return candidates, err
}

func (n *Node) decide(candidates []runner.Candidate) []runner.Decision {
	var decider runner.DecisionEngine
	for _, project := range n.Config().AllowedProjects() {
		decider.Projects = append(decider.Projects, runner.Project{Name: project.Name, Path: project.Path, LinearProject: project.LinearProject})
	}
	return decider.Decide(candidates, n.engine.now())
}

// Findings are what one heartbeat found.
type Findings struct {
	Candidates []runner.Candidate
	// Complete lists the sources that answered.
	Complete []task.Source
	// Requested says that a person asked for the heartbeat, which lets its tasks
	// start even while autonomous mode is stopped.
	Requested bool
}

// Consider decides on candidates and acts on the decisions in one transaction,
// so that an issue is claimed at most once however it is found.
func (n *Node) Consider(ctx context.Context, found Findings) error {
	return n.engine.update(ctx, func(c *change) error {
		tasks := make([]*store.Task, len(found.Candidates))
		for i := range found.Candidates {
			candidate := &found.Candidates[i]
			t, err := c.TaskFrom(ctx, candidate.Source, candidate.Key)
			if err == nil {
				tasks[i] = &t
				candidate.Record.Status, candidate.Record.Reason, candidate.Record.RunOpen = t.Status, t.Reason, t.Progress.RunID != 0
			} else if !errors.Is(err, store.ErrNotFound) {
				return err
			}
		}
		decisions := n.decide(found.Candidates)
		for i, decision := range decisions {
			if err := c.actOn(ctx, tasks[i], &found.Candidates[i], decision, found.Requested); err != nil {
				return fmt.Errorf("take in %s: %w", found.Candidates[i].Identifier, err)
			}
		}
		for _, source := range found.Complete {
			if err := c.saveDecisions(ctx, source, found.Candidates, decisions); err != nil {
				return err
			}
		}
		c.settings.LastBeatAt, c.settings.Configured.Projects = c.now, Configured(n.Config()).Projects
		return c.SaveSettings(ctx, c.settings)
	})
}

// CancelClosed cancels the tasks of those candidates that are closed.
func (e *Engine) CancelClosed(ctx context.Context, candidates []runner.Candidate) error {
	return e.update(ctx, func(c *change) error {
		for _, candidate := range candidates {
			t, err := c.TaskFrom(ctx, candidate.Source, candidate.Key)
			if err == nil && candidate.Progress == runner.Closed && !t.Status.Ended() {
				err = c.cancelForClosedIssue(ctx, &t)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func (c *change) cancelForClosedIssue(ctx context.Context, t *store.Task) error {
	reason := because(task.ReasonIssueClosed, "The issue was closed or deleted, so the task was cancelled. Reopen the issue to have it done.")
	return c.end(ctx, t, task.Cancelled, reason, reason.Text)
}

// actOn applies a decision to a candidate whose task, t, may be nil.
func (c *change) actOn(ctx context.Context, t *store.Task, candidate *runner.Candidate, decision runner.Decision, requested bool) error {
	if t == nil {
		if !decision.Taken() {
			return nil
		}
		var err error
		if t, err = c.claim(ctx, candidate, decision); err != nil {
			return err
		}
	} else if err := c.applyDecision(ctx, t, candidate, decision); err != nil {
		return err
	}
	if !requested || !decision.Taken() || c.settings.IsEnabled() {
		return nil
	}
	t.Approval.OrderedAt = c.now
	return c.SaveTask(ctx, t)
}

// claim makes a task of a candidate. Its identifier becomes the ID where it can.
func (c *change) claim(ctx context.Context, candidate *runner.Candidate, decision runner.Decision) (*store.Task, error) {
	t := &store.Task{
		Task:      task.Task{Source: candidate.Source, URL: candidate.URL, Project: decision.Project.Name, Path: decision.Project.Path},
		SourceKey: candidate.Key, Identifier: candidate.Identifier, Rank: decision.Rank,
		Order: store.Order{Workflow: store.WorkflowOrder{ID: decision.Workflow}},
	}
	if _, err := c.Task(ctx, candidate.Identifier); errors.Is(err, store.ErrNotFound) && usableID.MatchString(candidate.Identifier) {
		t.ID = candidate.Identifier
	}
	return t, c.create(ctx, t, candidate.Text)
}

// canChangeProject reports whether t has no worktree yet to tie it to a repository.
func canChangeProject(t *store.Task) bool { return t.Progress.BaseCommit == "" }

// applyDecision brings an existing task into line with its source.
func (c *change) applyDecision(ctx context.Context, t *store.Task, candidate *runner.Candidate, decision runner.Decision) error {
	switch code := decision.Reason.Code; {
	case t.Status.GivenUp() && decision.Taken():
		// Whoever can edit an issue can revive it, so the old approval does not carry over.
		t.Approval.ApprovedDigest = ""
		if _, err := c.refresh(ctx, t, candidate, decision); err != nil {
			return err
		}
		if err := c.restart(ctx, t, "Taken up again after a change in Linear."); err != nil || t.Code != task.ReasonTextChanged {
			return err
		}
		return c.announce(ctx, t)
	case t.Status.Ended(), code == task.ReasonUnderWay, code == task.ReasonBackoff:
		return nil
	case code == task.ReasonIssueClosed:
		return c.cancelForClosedIssue(ctx, t)
	case t.Status == task.Waiting && t.Code == task.ReasonBackoff && t.Until.After(c.now):
		return nil // holding it now would cut the backoff short when the hold lifts
	case !decision.Taken():
		if t.Status == task.Waiting && sameReason(t.Reason, decision.Reason) {
			return nil
		}
		return c.move(ctx, t, task.Waiting, decision.Reason, task.EventWaiting, decision.Reason.Text)
	}

	relisted := t.Rank != decision.Rank || t.Identifier != candidate.Identifier || t.URL != candidate.URL
	reworded, err := c.refresh(ctx, t, candidate, decision)
	switch {
	case err != nil:
		return err
	case reworded && t.Approval.Shown:
		// Whoever has seen or approved it hears at once, however many requests are open.
		if err := c.enqueue(ctx, t); err != nil || t.Status != task.AwaitingApproval {
			return err
		}
		return c.announce(ctx, t)
	case reworded, t.Status == task.Waiting && t.Until.IsZero():
		return c.enqueue(ctx, t)
	case relisted:
		return c.SaveTask(ctx, t)
	}
	return nil
}

// refresh copies what the source says onto t, and reports whether that changes
// what an approval covers. The caller saves t.
func (c *change) refresh(ctx context.Context, t *store.Task, candidate *runner.Candidate, decision runner.Decision) (bool, error) {
	t.Rank, t.Identifier, t.URL = decision.Rank, candidate.Identifier, candidate.URL
	if t.Source != task.FromLinear {
		return false, nil
	}
	moved := relabel(t, decision.Workflow) || (decision.Project.Path != t.Path && canChangeProject(t))
	if moved {
		t.Project, t.Path, t.Approval.ApprovedDigest = decision.Project.Name, decision.Project.Path, ""
	}
	reworded, err := c.setText(ctx, t, candidate.Text)
	t.Approval.Reworded = t.Approval.Reworded || ((moved || reworded) && t.Approval.Shown)
	return moved || reworded, err
}

// saveDecisions stores, for `why`, those decisions on a source that have changed.
func (c *change) saveDecisions(ctx context.Context, source task.Source, candidates []runner.Candidate, decisions []runner.Decision) error {
	stored, err := c.Decisions(ctx, source)
	if err != nil {
		return err
	}
	unlisted := make(map[string]store.Decision, len(stored))
	for _, decision := range stored {
		unlisted[decision.Key] = decision
	}

	var changed []store.Decision
	for i, decision := range decisions {
		candidate := &candidates[i]
		if candidate.Source != source {
			continue
		}
		old := unlisted[candidate.Key]
		delete(unlisted, candidate.Key)
		now := store.Decision{
			Source: source, Key: candidate.Key, Identifier: cmp.Or(candidate.Identifier, old.Identifier),
			Title: cmp.Or(c.secrets.Clean(candidate.Text.Title), old.Title), Rank: decision.Rank, Reason: decision.Reason,
		}
		now.Reason.Text = c.secrets.Clean(now.Reason.Text)
		if now.Identifier != old.Identifier || now.Title != old.Title || now.Rank != old.Rank || !sameReason(now.Reason, old.Reason) {
			changed = append(changed, now)
		}
	}
	gone := because(task.ReasonNotReady, "It is no longer among the open issues in Todo or In Progress.")
	for _, old := range unlisted {
		if source == task.FromLinear && !slices.Contains([]task.ReasonCode{gone.Code, task.ReasonIssueClosed}, old.Reason.Code) {
			old.Rank, old.Reason = 0, gone
			changed = append(changed, old)
		}
	}
	for _, decision := range changed {
		decision.DecidedAt = c.now
		if err := c.SaveDecision(ctx, decision); err != nil {
			return err
		}
	}
	return nil
}
