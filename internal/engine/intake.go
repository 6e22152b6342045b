package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/stack"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/runner"
	"github.com/openswarm/openswarm/pkg/task"
)

var (
	// usableID matches what is safe as a folder's name and inside a branch's name.
	usableID = regexp.MustCompile(`^\w[\w-]{0,23}-\d{1,9}$`)
	notInID  = regexp.MustCompile(`\W+`)
)

// Backlog returns the built-in backlog as a source.
func (e *Engine) Backlog() runner.Source { return backlog{e.Store} }

type backlog struct {
	store *store.Store
}

// Candidates leaves out the tasks' bodies, which never change once a task is added.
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

// Findings are what one heartbeat has found.
type Findings struct {
	Candidates []runner.Candidate
	// Complete lists the sources that answered.
	Complete []task.Source
	// Requested says that a person asked for the heartbeat. Its tasks then start even while autonomous mode is stopped.
	Requested bool
}

// Consider decides on candidates and acts on the decisions in one transaction, so that an issue is claimed at most
// once however it is found.
func (e *Engine) Consider(ctx context.Context, cfg *config.Config, found Findings) error {
	return e.Update(ctx, func(tx *Txn) error {
		tasks, err := tx.tasksOf(ctx, found.Candidates)
		if err != nil {
			return err
		}
		decisions, err := decide(ctx, tx.Queries, cfg, tx.Now, found.Candidates)
		if err != nil {
			return err
		}
		for i, decision := range decisions {
			candidate := &found.Candidates[i]
			if err := tx.actOn(ctx, tasks[i], candidate, decision, found.Requested); err != nil {
				return fmt.Errorf("take in %s: %w", candidate.Identifier, err)
			}
		}
		for _, source := range found.Complete {
			if err := tx.saveDecisions(ctx, source, found.Candidates, decisions); err != nil {
				return err
			}
		}
		tx.Settings.LastBeatAt, tx.Settings.Configured.Projects = tx.Now, Configured(cfg).Projects
		return tx.SaveSettings(ctx, tx.Settings)
	})
}

// tasksOf returns each candidate's task, or nil, at the same index. It fills in the candidate's Record from that task.
func (tx *Txn) tasksOf(ctx context.Context, candidates []runner.Candidate) ([]*store.Task, error) {
	tasks := make([]*store.Task, len(candidates))
	for i := range candidates {
		t, err := tx.TaskFrom(ctx, candidates[i].Source, candidates[i].Key)
		if errors.Is(err, store.ErrNotFound) {
			continue
		}
		if err != nil {
			return nil, err
		}
		tasks[i] = &t
		record := &candidates[i].Record
		record.Status, record.Reason, record.RunOpen = t.Status, t.Reason, t.Progress.RunID != 0
	}
	return tasks, nil
}

// decide fills in each candidate's Stack, and returns the DecisionEngine's decision on it at the same index.
func decide(
	ctx context.Context, db store.Queries, cfg *config.Config, now time.Time, candidates []runner.Candidate,
) (_ []runner.Decision, err error) {
	for i := range candidates {
		candidates[i].Stack, err = stack.OfIssue(ctx, db, cfg, &candidates[i])
		if err != nil {
			return nil, err
		}
	}
	var decider runner.DecisionEngine
	for _, project := range cfg.AllowedProjects() {
		decider.Projects = append(decider.Projects,
			runner.Project{Name: project.Name, Path: project.Path, TrackerProject: project.TrackerProject})
	}
	return decider.Decide(candidates, now), nil
}

// actOn applies a decision to a candidate whose task, t, may be nil.
func (tx *Txn) actOn(
	ctx context.Context, t *store.Task, candidate *runner.Candidate, decision runner.Decision, requested bool,
) (err error) {
	switch {
	case t != nil:
		err = tx.applyDecision(ctx, t, candidate, decision)
	case decision.Taken():
		t, err = tx.claim(ctx, candidate, decision)
	}
	if err != nil || !requested || !decision.Taken() || tx.Settings.IsEnabled() {
		return err
	}
	t.Approval.OrderedAt = tx.Now
	return tx.SaveTask(ctx, t)
}

// claim makes a task of a candidate. Its identifier becomes the task's id where it can, as acme-api-12 for acme/api#12.
func (tx *Txn) claim(ctx context.Context, candidate *runner.Candidate, decision runner.Decision) (*store.Task, error) {
	t := &store.Task{
		Task: task.Task{
			Source: candidate.Source, URL: candidate.URL, Project: decision.Project.Name, Path: decision.Project.Path,
		},
		SourceKey: candidate.Key, Identifier: candidate.Identifier, Rank: decision.Rank,
		Options: store.RunOptions{Workflow: store.WorkflowOptions{ID: decision.Workflow}, After: candidate.Stack.Tasks},
	}
	id := notInID.ReplaceAllString(candidate.Identifier, "-")
	if _, err := tx.Task(ctx, id); errors.Is(err, store.ErrNotFound) && usableID.MatchString(id) {
		t.ID = id
	}
	return t, tx.Create(ctx, t, candidate.Text)
}

// saveDecisions stores, for `why`, each decision on a source's candidates that has changed.
func (tx *Txn) saveDecisions(
	ctx context.Context, source task.Source, candidates []runner.Candidate, decisions []runner.Decision,
) error {
	stored, err := tx.Decisions(ctx, source)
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
		latest := store.Decision{
			Source: source, Key: candidate.Key, Identifier: cmp.Or(candidate.Identifier, old.Identifier),
			Title: cmp.Or(tx.Secrets.Clean(candidate.Text.Title), old.Title), Rank: decision.Rank, Reason: decision.Reason,
		}
		latest.Reason.Text = tx.Secrets.Clean(latest.Reason.Text)
		if !sameDecision(latest, old) {
			changed = append(changed, latest)
		}
	}
	gone := task.Reasonf(task.ReasonNotReady, "It is no longer among the open issues in Todo or In Progress.")
	for _, old := range unlisted {
		if source.IsTracker() && old.Reason.Code != gone.Code && old.Reason.Code != task.ReasonIssueClosed {
			old.Rank, old.Reason = 0, gone
			changed = append(changed, old)
		}
	}
	for _, decision := range changed {
		decision.DecidedAt = tx.Now
		if err := tx.SaveDecision(ctx, decision); err != nil {
			return err
		}
	}
	return nil
}

func sameDecision(a, b store.Decision) bool {
	return a.Identifier == b.Identifier && a.Title == b.Title && a.Rank == b.Rank && a.Reason.Equal(b.Reason)
}
