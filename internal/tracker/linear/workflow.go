package linear

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/openswarm/openswarm/internal/tracker"
	"github.com/openswarm/openswarm/pkg/linear"
	"github.com/openswarm/openswarm/pkg/runner"
)

// workflow is what a team's states mean to OpenSwarm.
type workflow struct {
	team                   linear.Team
	todo, inProgress, done linear.State
	// review is zero for a team that has no such state.
	review linear.State
}

// workflows has the configured teams by id.
type workflows map[string]workflow

// workflowsMaxAge bounds how long a renamed or reordered state goes unnoticed.
const workflowsMaxAge = 5 * time.Minute

// teamsRead is the configured teams as they were at some time.
type teamsRead struct {
	flows workflows
	at    time.Time
}

// recentWorkflows returns the teams as they were no longer than workflowsMaxAge ago.
func (t *Tracker) recentWorkflows(ctx context.Context) (workflows, error) {
	if cached := t.cached.Load(); cached != nil && t.now().Sub(cached.at) < workflowsMaxAge {
		return cached.flows, nil
	}
	return t.refreshWorkflows(ctx)
}

// workflowsFor returns the teams, read anew if one of the issues is in a state that is new or has changed.
func (t *Tracker) workflowsFor(ctx context.Context, issues []linear.Issue) (workflows, error) {
	flows, err := t.workflows(ctx)
	if err != nil {
		return nil, err
	}
	for _, issue := range issues {
		w, ours := flows[issue.TeamID]
		if ours && !issue.Archived && !slices.Contains(w.team.States, issue.State) {
			return t.refreshWorkflows(ctx)
		}
	}
	return flows, nil
}

// workflows returns the teams as they were last read.
func (t *Tracker) workflows(ctx context.Context) (workflows, error) {
	if cached := t.cached.Load(); cached != nil {
		return cached.flows, nil
	}
	return t.refreshWorkflows(ctx)
}

func (t *Tracker) refreshWorkflows(ctx context.Context) (workflows, error) {
	teams, err := t.client.Teams(ctx, t.cfg.Teams)
	if failure, ok := errors.AsType[*linear.Error](err); ok && failure.Kind == linear.NotFound {
		t.cached.Store(nil)
		return nil, tracker.Misconfigured(
			"In Linear, %s. Correct linear.teamId and restart OpenSwarm.", failure.Message)
	} else if err != nil {
		return nil, t.credential.readError(err)
	}
	flows := workflows{}
	for _, team := range teams {
		flows[team.ID], err = newWorkflow(team, t.cfg.States)
		if err != nil {
			t.cached.Store(nil)
			return nil, err
		}
	}
	t.cached.Store(&teamsRead{flows: flows, at: t.now()})
	return flows, nil
}

func newWorkflow(team linear.Team, names StateNames) (workflow, error) {
	w := workflow{team: team}
	roles := []struct {
		key, name string
		state     *linear.State
	}{
		{"todo", names.Todo, &w.todo},
		{"inProgress", names.InProgress, &w.inProgress},
		{"inReview", names.InReview, &w.review},
		{"done", names.Done, &w.done},
	}
	for _, role := range roles {
		*role.state = w.named(role.name)
		if role.name != "" && role.state.ID == "" {
			return w, tracker.Misconfigured("The Linear team %s has no state called %q. "+
				"Set linear.states.%s to one of %s, and restart OpenSwarm.",
				team.Key, role.name, role.key, w.stateNames())
		}
	}

	w.review = cmp.Or(w.review, w.first(func(s linear.State) bool {
		return s.Type == linear.Started && saysReview(s) && s != w.inProgress
	}))
	w.todo = cmp.Or(w.todo, w.usual("Todo", linear.Unstarted))
	w.inProgress = cmp.Or(w.inProgress, w.usual("In Progress", linear.Started))
	w.done = cmp.Or(w.done, w.usual("Done", linear.Completed))

	for _, role := range roles {
		if role.state.ID == "" && role.state != &w.review {
			return w, tracker.Misconfigured("OpenSwarm cannot tell which state of the Linear team %s to use as %s. "+
				"Set linear.states.%[2]s to one of %s, and restart OpenSwarm.",
				team.Key, role.key, w.stateNames())
		}
	}
	if w.inProgress.Type != linear.Started || w.inProgress == w.review {
		return w, tracker.Misconfigured("OpenSwarm cannot work on issues in %q of the Linear team %s. "+
			"Set linear.states.inProgress to a started state other than the review state, and restart OpenSwarm.",
			w.inProgress.Name, team.Key)
	}
	return w, nil
}

// first returns the team's first state that matches, or the zero state.
func (w workflow) first(matches func(linear.State) bool) linear.State {
	if i := slices.IndexFunc(w.team.States, matches); i >= 0 {
		return w.team.States[i]
	}
	return linear.State{}
}

func (w workflow) named(name string) linear.State {
	return w.first(func(s linear.State) bool {
		return strings.EqualFold(strings.TrimSpace(s.Name), strings.TrimSpace(name))
	})
}

// usual returns the state with Linear's own name for a type, else the first of
// that type that is not for review.
func (w workflow) usual(name string, stateType linear.StateType) linear.State {
	if state := w.named(name); state.Type == stateType && state != w.review {
		return state
	}
	return w.first(func(s linear.State) bool { return s.Type == stateType && !w.inReview(s) })
}

func (w workflow) stateNames() string {
	names := make([]string, len(w.team.States))
	for i, state := range w.team.States {
		names[i] = state.Name
	}
	return strings.Join(names, ", ")
}

func saysReview(state linear.State) bool {
	return strings.Contains(strings.ToLower(state.Name), "review")
}

// inReview reports whether a state is the review state or one beyond it, such as
// "QA". The state in which we work never is, whatever its name and position.
func (w workflow) inReview(state linear.State) bool {
	if state.Type != linear.Started || state.ID == w.inProgress.ID {
		return false
	}
	return state.ID == w.review.ID || saysReview(state) ||
		(w.review.Type == linear.Started && state.Position > w.review.Position)
}

// progress says how far an issue has come. An issue that has moved to a team that is not configured is not ready.
func (flows workflows) progress(issue linear.Issue) runner.Progress {
	w, ours := flows[issue.TeamID]
	switch {
	case issue.Archived || issue.State.Type.Closed():
		return runner.Closed
	case !ours:
		return runner.NotReady
	case w.inReview(issue.State):
		return runner.InReview
	case issue.State.Type == linear.Started:
		return runner.InProgress
	case issue.State.Type == linear.Unstarted:
		return runner.Todo
	}
	return runner.NotReady
}

// lists reports whether the issues in a state are among the open issues that we fetch.
func (flows workflows) lists(stateID string) bool {
	for _, w := range flows {
		if state := w.first(func(s linear.State) bool { return s.ID == stateID }); state.ID != "" {
			return state.Type == linear.Unstarted || state.Type == linear.Started
		}
	}
	return false
}
