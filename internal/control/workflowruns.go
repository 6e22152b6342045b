package control

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/markdown"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/workflow"
	"github.com/openswarm/openswarm/pkg/task"
)

// minRunPrefix keeps a slip of the hand from naming a run.
const minRunPrefix = 4

// criteria matches the usual ways to say when a task is done: a heading for it, or a list.
var criteria = regexp.MustCompile(`(?im)acceptance|criteria|done when|definition of done|^\s*([-*•]|\d+[.)])\s`)

// CriteriaReminder returns what to tell a person whose task does not say when it is done, or "".
func CriteriaReminder(text task.Text) string {
	if criteria.MatchString(text.Title + "\n" + text.Body) {
		return ""
	}
	return "The task has no acceptance criteria. Agents plan and verify by them, so list what must be true when it is done."
}

// WorkflowRun is how far a task has come with its workflow.
type WorkflowRun struct {
	// ID is its {{run_id}}. It may be empty until the task starts.
	ID string `json:"id"`
	workflow.Progress
}

func (r WorkflowRun) String() string {
	var lines []string
	for _, step := range r.Steps {
		line := fmt.Sprintf("%-8s %s", step.Status, step.ID)
		if step.Attempts > 1 {
			line += fmt.Sprintf(" (%d attempts)", step.Attempts)
		}
		lines = append(lines, line)
	}
	for i, story := range r.Stories {
		if i == 0 {
			lines = append(lines, "", "Stories:")
		}
		lines = append(lines, fmt.Sprintf("%-8s %s", story.Status, markdown.Line(story.ID+": "+story.Title, maxTitleLength)))
	}
	return strings.Join(lines, "\n")
}

// runOf returns nil for a task that follows no workflow.
func (s *Service) runOf(ctx context.Context, t *store.Task) (*WorkflowRun, error) {
	if t.Workflow == "" {
		return nil, nil
	}
	stored, err := s.store.FlowState(ctx, t.ID)
	if err != nil {
		return nil, err
	}
	progress, err := workflow.ProgressOf(s.view(*t), stored)
	return &WorkflowRun{ID: t.Order.Workflow.RunID, Progress: progress}, err
}

// WorkflowRuns returns the tasks that follow a workflow, newest first.
func (s *Service) WorkflowRuns(ctx context.Context) ([]task.Task, error) {
	tasks, err := s.store.WorkflowTasks(ctx)
	return s.views(tasks), err
}

// FindRun returns the id of the task that name stands for: its own, its number, or the start of its run's.
func (s *Service) FindRun(ctx context.Context, name string) (string, error) {
	runs, err := s.store.WorkflowTasks(ctx)
	if err != nil {
		return "", err
	}
	name = strings.ToLower(strings.TrimPrefix(strings.TrimSpace(name), "#"))
	if i := slices.IndexFunc(runs, func(t store.Task) bool { return strings.EqualFold(t.ID, name) || t.ID == "T"+name }); i >= 0 {
		return runs[i].ID, nil
	}
	runs = slices.DeleteFunc(runs, func(t store.Task) bool {
		return len(name) < minRunPrefix || !strings.HasPrefix(t.Order.Workflow.RunID, name)
	})
	if len(runs) != 1 {
		return "", refuse("%.80q names %d runs; `workflow runs` lists them with their ids", name, len(runs))
	}
	return runs[0].ID, nil
}

// SearchRuns is [Service.FindRun], or else the newest run whose title is, or has, the query. An empty one means the newest.
func (s *Service) SearchRuns(ctx context.Context, query string) (string, error) {
	id, err := s.FindRun(ctx, query)
	if err == nil {
		return id, nil
	}
	runs, listErr := s.store.WorkflowTasks(ctx)
	for _, matches := range []func(title, query string) bool{strings.EqualFold, strings.Contains} {
		if i := slices.IndexFunc(runs, func(t store.Task) bool { return matches(strings.ToLower(t.Title), strings.ToLower(query)) }); i >= 0 {
			return runs[i].ID, nil
		}
	}
	if len(runs) == 0 {
		err = refuse("no workflow has been run; `workflow list` shows those that can be")
	}
	return "", cmp.Or(listErr, err)
}

// GoOn resumes a task that needs input, or retries one that was given up. Either way it gets the answer.
func (s *Service) GoOn(ctx context.Context, id, answer, by string) (task.Task, error) {
	if err := CheckAnswer(answer); err != nil {
		return task.Task{}, err
	}
	return public(s.engine.GoOn(ctx, id, answer, by))
}
