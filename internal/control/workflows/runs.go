package workflows

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/lazyregexp"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/textsearch"
	"github.com/openswarm/openswarm/pkg/task"
)

// minRunPrefix keeps a slip of the hand from naming a run.
const minRunPrefix = 4

// criteria matches the usual ways to say when a task is done: a heading for it, or a list.
var criteria = lazyregexp.New(`(?im)acceptance|criteria|done when|definition of done|^\s*([-*•]|\d+[.)])\s`)

// CriteriaReminder returns what to tell a person whose task does not say when it is done, or "".
func CriteriaReminder(text task.Text) string {
	if criteria().MatchString(text.Title + "\n" + text.Body) {
		return ""
	}
	return "The task has no acceptance criteria. Agents plan and verify by them, " +
		"so list what must be true when it is done."
}

// WorkflowRuns returns the tasks that follow a workflow, newest first.
func (s Service) WorkflowRuns(ctx context.Context) ([]task.Task, error) {
	tasks, err := s.core.Store().WorkflowTasks(ctx)
	return s.core.Views(tasks), err
}

// FindRun returns the id of the task that name stands for.
// name is the task's id, its number, or the start of its run's id.
func (s Service) FindRun(ctx context.Context, name string) (string, error) {
	runs, err := s.core.Store().WorkflowTasks(ctx)
	if err != nil {
		return "", err
	}
	name = strings.ToLower(strings.TrimPrefix(strings.TrimSpace(name), "#"))
	i := slices.IndexFunc(runs, func(t store.Task) bool { return strings.EqualFold(t.ID, name) || t.ID == "T"+name })
	if i >= 0 {
		return runs[i].ID, nil
	}
	runs = slices.DeleteFunc(runs, func(t store.Task) bool {
		return len(name) < minRunPrefix || !strings.HasPrefix(t.Options.Workflow.RunID, name)
	})
	if len(runs) != 1 {
		return "", control.Refuse("%.80q names %d runs; `workflow runs` lists them with their ids", name, len(runs))
	}
	return runs[0].ID, nil
}

// SearchRuns is [Service.FindRun], or else the newest run whose title is, or has, the query.
// An empty query means the newest run.
func (s Service) SearchRuns(ctx context.Context, query string) (string, error) {
	id, err := s.FindRun(ctx, query)
	if err == nil {
		return id, nil
	}
	runs, listErr := s.core.Store().WorkflowTasks(ctx)
	for _, matches := range []func(title, query string) bool{strings.EqualFold, strings.Contains} {
		if i := slices.IndexFunc(runs, func(t store.Task) bool {
			return matches(textsearch.Fold(t.Title), textsearch.Fold(query))
		}); i >= 0 {
			return runs[i].ID, nil
		}
	}
	if len(runs) == 0 {
		err = control.Refuse("no workflow has been run; `workflow list` shows those that can be")
	}
	return "", cmp.Or(listErr, err)
}

// ResumeRun resumes a task that needs input, or retries a task that was given up. Either way the task gets the answer.
func (s Service) ResumeRun(ctx context.Context, id string, word control.GoAhead) (task.Task, error) {
	if err := control.CheckAnswer(word.Text); err != nil {
		return task.Task{}, err
	}
	return control.PublicTask(s.core.Engine().GoOn(ctx, id, word))
}
