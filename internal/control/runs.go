package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/openswarm/openswarm/internal/kind/operation"
	"github.com/openswarm/openswarm/internal/markdown"
	"github.com/openswarm/openswarm/internal/squad"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/workflow"
)

// WorkflowRun is how far a task has come with its workflow.
type WorkflowRun struct {
	// ID is the run's {{run_id}}. It may be empty until the task starts.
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
		lines = append(lines,
			fmt.Sprintf("%-8s %s", story.Status, markdown.Line(story.ID+": "+story.Title, MaxTitleLength)))
	}
	return strings.Join(lines, "\n")
}

// runOf returns a task's workflow run, or nil if the task follows no workflow.
func (s *Service) runOf(ctx context.Context, t *store.Task) (*WorkflowRun, error) {
	if t.Workflow == "" {
		return nil, nil
	}
	stored, err := s.store.FlowState(ctx, t.ID)
	if err != nil {
		return nil, err
	}
	progress, err := workflow.ProgressOf(s.View(*t), stored)
	return &WorkflowRun{ID: t.Options.Workflow.RunID, Progress: progress}, err
}

// Operation returns one operation.
func (s *Service) Operation(ctx context.Context, id string) (squad.Operation, error) {
	// The task is read first, so that an operation which has ended has its summary.
	t, taskErr := s.store.Task(ctx, strings.TrimSpace(id))
	o, err := s.store.Operation(ctx, t.ID)
	err = cmp.Or(taskErr, err)
	if errors.Is(err, store.ErrNotFound) {
		return squad.Operation{}, operation.Unknown(id)
	}
	return o.Public(s.View(t)), err
}
