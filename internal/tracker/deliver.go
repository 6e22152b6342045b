package tracker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/linear"
	"github.com/openswarm/openswarm/pkg/runner"
	"github.com/openswarm/openswarm/pkg/task"
)

// Deliver makes an effect's write, and is safe to repeat. Linear's failures come
// back as an [*engine.DeliveryError].
func (t *Tracker) Deliver(ctx context.Context, delivery engine.Delivery) error {
	err := t.deliver(ctx, delivery)
	if problem := asProblem(err); problem != nil {
		return &engine.DeliveryError{Reason: problem.Reason}
	}
	return err
}

func (t *Tracker) deliver(ctx context.Context, delivery engine.Delivery) error {
	// Every write waits for a sound config: one that landed would clear the problem,
	// and the next heartbeat would alert again.
	flows, err := t.workflows(ctx)
	if err != nil {
		return err
	}
	issueID := delivery.Task.SourceKey
	memory, err := t.store.LinearIssue(ctx, issueID)
	if err != nil {
		return err
	}
	switch delivery.Action {
	case store.Post:
		return finalIfRefused(t.client.AddComment(ctx, linear.NewComment{ID: delivery.UUID, IssueID: issueID, Body: comment(delivery, memory.Labelled)}))
	case store.CreateSubIssue:
		return finalIfRefused(t.createSubIssue(ctx, flows, &delivery.Task))
	case store.AttachPR:
		return finalIfRefused(t.client.Attach(ctx, linear.Attachment{IssueID: issueID, URL: delivery.Task.PullRequestURL, Title: "Pull request by OpenSwarm"}))
	default:
		return t.change(ctx, flows, memory, delivery.Action)
	}
}

// change moves or labels an issue, according to how it stands now.
func (t *Tracker) change(ctx context.Context, flows workflows, memory store.LinearIssue, action store.Action) error {
	issues, err := t.lookUp(ctx, []string{memory.ID})
	if err != nil {
		return err
	}
	edit := issueEdit{client: t.client, flows: flows, issue: issues[0], memory: memory}
	edit.memory.SeenState = stateOf(edit.issue)
	err = finalIfRefused(edit.apply(ctx, action))

	// A write that is given up is remembered too: there is no later try to do it, and
	// what we saw must not pass for a person's change.
	if _, final := errors.AsType[*engine.DeliveryError](err); err != nil && !final {
		return err
	}
	if saveErr := t.store.Update(ctx, func(tx *store.Tx) error { return tx.SaveLinearIssue(ctx, edit.memory) }); saveErr != nil {
		return saveErr
	}
	return err
}

// issueEdit is one change to an issue that has just been read, and to its memory.
type issueEdit struct {
	client *linear.Client
	flows  workflows
	issue  linear.Issue
	memory store.LinearIssue
}

func (e *issueEdit) apply(ctx context.Context, action store.Action) error {
	team := e.flows[e.issue.TeamID]
	switch action {
	case store.MoveToStarted:
		return e.start(ctx, team.inProgress)
	case store.MoveToReview:
		return e.handOver(ctx, cmp.Or(team.review, team.done))
	case store.MoveToJoined:
		if team.review.ID == "" {
			return nil
		}
		return e.handOver(ctx, team.review)
	case store.MoveToDone:
		return e.finish(ctx, team.done)
	case store.MoveBack:
		return e.handOver(ctx, team.todo)
	case store.AddStuck:
		return e.addStuck(ctx)
	case store.RemoveStuck:
		return e.removeStuck(ctx)
	case store.Look:
		return nil
	default:
		return giveUp("This version of OpenSwarm does not know the action %q.", action)
	}
}

// start makes the issue ours, unless a person has put it where no work is due.
func (e *issueEdit) start(ctx context.Context, inProgress linear.State) error {
	e.memory.WorkingState = ""
	switch e.flows.progress(e.issue) {
	case runner.Todo:
		if err := e.move(ctx, inProgress); err != nil {
			return err
		}
		e.memory.WorkingState = inProgress.ID
	case runner.InProgress:
		e.memory.WorkingState = e.issue.State.ID
	default:
	}
	return nil
}

// handOver ends our claim. It moves the issue only from where we worked on it:
// any other state is a person's, or that of an earlier try.
func (e *issueEdit) handOver(ctx context.Context, to linear.State) error {
	working := e.memory.WorkingState
	e.memory.WorkingState = ""
	if _, ours := e.flows[e.issue.TeamID]; !ours || stateOf(e.issue) != working {
		return nil
	}
	return e.move(ctx, to)
}

// finish closes the issue from any open state: its work has been merged.
func (e *issueEdit) finish(ctx context.Context, done linear.State) error {
	if done.ID == "" || e.flows.progress(e.issue) == runner.Closed {
		return nil
	}
	return e.move(ctx, done)
}

func (e *issueEdit) move(ctx context.Context, to linear.State) error {
	err := e.client.Move(ctx, e.issue.ID, to.ID)
	if err == nil {
		e.memory.SeenState = to.ID
	}
	return err
}

func (e *issueEdit) addStuck(ctx context.Context) (err error) {
	if e.issue.Archived {
		err = giveUp("The issue was deleted or archived.")
	} else if !hasStuck(e.issue) {
		err = e.client.AddLabel(ctx, e.issue, runner.LabelStuck)
	}
	e.memory.Labelled = err == nil
	return err
}

func (e *issueEdit) removeStuck(ctx context.Context) error {
	// A person's act revives the task once, whether or not the label comes off.
	e.memory.Touched = false
	if i := slices.IndexFunc(e.issue.Labels, isStuck); i >= 0 {
		if err := e.client.RemoveLabel(ctx, e.issue.ID, e.issue.Labels[i].ID); err != nil {
			return err
		}
	}
	e.memory.Labelled = false
	return nil
}

// finalIfRefused gives up a write that Linear would refuse on every try.
func finalIfRefused(err error) error {
	switch failure, ok := errors.AsType[*linear.Error](err); {
	case ok && failure.Kind == linear.NotFound:
		return giveUp("What it was about no longer exists in Linear (%s).", failure.Message)
	case ok && failure.Kind == linear.Refused:
		return giveUp("Linear refused it (%s). Check that linear.apiKey may write to the issue.", failure.Message)
	}
	return err
}

func giveUp(format string, args ...any) error {
	return &engine.DeliveryError{Reason: task.Reason{Text: fmt.Sprintf(format, args...)}, Final: true}
}
