package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/lazyregexp"
	"github.com/openswarm/openswarm/internal/stack"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/runner"
	"github.com/openswarm/openswarm/pkg/task"
)

var (
	// usableID matches what is safe as a folder's name and inside a branch's name.
	usableID = lazyregexp.New(`^\w[\w-]{0,23}-\d{1,9}$`)
	notInID  = lazyregexp.New(`\W+`)
)

// Backlog returns the built-in backlog as a source.
func (e *Engine) Backlog() runner.Source { return backlog{e.Store} }

type backlog struct {
	store *store.Store
}

// Candidates leaves out the tasks' bodies, which never change once a task is added.
func (b backlog) Candidates(ctx context.Context) ([]runner.Candidate, error) {
	tasks, err := b.store.Backlog(ctx)
	var candidates []runner.Candidate
	for _, t := range tasks {
		candidates = append(candidates, runner.Candidate{
			Source: t.Source, Key: t.SourceKey, Identifier: t.Identifier, Text: task.Text{Title: t.Title},
			Progress: runner.Todo, Path: t.Path, CreatedAt: t.CreatedAt,
		})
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
	e.intake.Lock()
	defer e.intake.Unlock()
	var outcomes outcomes
	err := e.Update(ctx, func(tx *Txn) (err error) {
		outcomes, err = tx.consider(ctx, cfg, found, e.intake.last)
		if err != nil {
			return err
		}
		tx.Settings.LastBeatAt, tx.Settings.Configured.Projects = tx.Now, Configured(cfg).Projects
		return tx.SaveSettings(ctx, tx.Settings)
	})
	e.intake.last = nil
	if err == nil {
		e.intake.last = outcomes
	}
	return err
}

// consider does nothing for a candidate whose source, task and decision are all as they were at the last heartbeat.
func (tx *Txn) consider(ctx context.Context, cfg *config.Config, found Findings, last outcomes) (outcomes, error) {
	if found.Requested && !tx.Settings.IsEnabled() { // every task that is taken gets an order to start
		last = nil
	}
	unchanged, err := tx.recall(ctx, found, last)
	if err != nil {
		return nil, err
	}
	decisions, err := decide(ctx, tx.Queries, cfg, tx.Now, found.Candidates)
	if err != nil {
		return nil, err
	}
	next, actedOn := outcomes{}, map[task.Source]bool{}
	for i, decision := range decisions {
		candidate := &found.Candidates[i]
		result := last[candidate.Source][candidate.Key]
		if !unchanged[i] || result.verdict != verdictOf(candidate, decision) {
			result, err = tx.actOn(ctx, candidate, decision, found.Requested)
			if err != nil {
				return nil, fmt.Errorf("take in %s: %w", candidate.Identifier, err)
			}
			actedOn[candidate.Source] = true
		}
		next.put(candidate, result)
	}
	for _, source := range found.Complete {
		if len(last[source]) > 0 && len(last[source]) == len(next[source]) && !actedOn[source] {
			continue
		}
		if err := tx.saveDecisions(ctx, source, found.Candidates, decisions); err != nil {
			return nil, err
		}
	}
	return next, nil
}

// taskOf returns a candidate's task, or nil.
func (tx *Txn) taskOf(ctx context.Context, candidate *runner.Candidate) (*store.Task, error) {
	t, err := tx.TaskFrom(ctx, candidate.Source, candidate.Key)
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil
	}
	return &t, err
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

// actOn applies a decision to a candidate.
func (tx *Txn) actOn(
	ctx context.Context, candidate *runner.Candidate, decision runner.Decision, requested bool,
) (outcome, error) {
	t, err := tx.taskOf(ctx, candidate)
	switch {
	case err != nil:
	case t == nil && decision.Taken():
		t, err = tx.claim(ctx, candidate, decision)
	case t == nil:
	case t.Status == task.Succeeded && decision.Taken():
		t, err = tx.sendBack(ctx, t, candidate, decision)
	default:
		err = tx.applyDecision(ctx, t, candidate, decision)
	}
	if err == nil && requested && decision.Taken() && !tx.Settings.IsEnabled() {
		t.Approval.OrderedAt = tx.Now
		err = tx.SaveTask(ctx, t)
	}
	if err != nil {
		return outcome{}, err
	}
	record, err := tx.recordOf(ctx, t, candidate)
	return outcome{
		version: candidate.Version, standing: standingOf(t), record: record, verdict: verdictOf(candidate, decision),
	}, err
}

// claim makes a task of a candidate. Its identifier becomes the task's id where it can, as acme-api-12 for acme/api#12.
func (tx *Txn) claim(ctx context.Context, candidate *runner.Candidate, decision runner.Decision) (*store.Task, error) {
	t := taskFor(candidate, decision)
	id := notInID().ReplaceAllString(candidate.Identifier, "-")
	if _, err := tx.Task(ctx, id); errors.Is(err, store.ErrNotFound) && usableID().MatchString(id) {
		t.ID = id
	}
	return t, tx.createFor(ctx, t, candidate)
}

func taskFor(candidate *runner.Candidate, decision runner.Decision) *store.Task {
	return &store.Task{
		Task: task.Task{
			Source: candidate.Source, URL: candidate.URL, Project: decision.Project.Name, Path: decision.Project.Path,
		},
		SourceKey: candidate.Key, Identifier: candidate.Identifier, Rank: decision.Rank,
		Options: store.RunOptions{Workflow: store.WorkflowOptions{ID: decision.Workflow}, After: candidate.Stack.Tasks},
	}
}

// createFor stores the new task of a candidate, which a hand-over may have approved.
func (tx *Txn) createFor(ctx context.Context, t *store.Task, candidate *runner.Candidate) error {
	if err := tx.Create(ctx, t, t.Conversation.Text(candidate)); err != nil {
		return err
	}
	if handedOver, err := tx.acceptHandOver(ctx, t, candidate); !handedOver || err != nil {
		return err
	}
	return tx.Enqueue(ctx, t)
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
