package web

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/attachment"
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/control/schedules"
	"github.com/openswarm/openswarm/internal/control/squads"
	"github.com/openswarm/openswarm/internal/squad"
	"github.com/openswarm/openswarm/pkg/task"
)

// The orders for new work, which the forms and the API share.

type newTask struct {
	Title string `json:"title"`
	Body  string `json:"body"`
	// Project is a name. Neither it nor Path is needed where there is only one.
	Project  string `json:"project"`
	Path     string `json:"path"`
	Workflow string `json:"workflow"`
	// files come only with the form.
	files []attachment.Offer
}

type newSchedule struct {
	newTask
	Name     string `json:"name"`
	Cron     string `json:"cron"`
	Timezone string `json:"timezone"`
}

func (n newTask) workAt(path string) control.Work {
	text := control.ParseText(n.Title)
	text.Body = strings.TrimSpace(text.Body + "\n\n" + n.Body)
	return control.Work{Text: text, Files: n.files, Path: path, Workflow: n.Workflow}
}

func (s *server) pathOf(ctx context.Context, n newTask) (string, error) {
	if n.Path != "" && n.Project != "" {
		return "", &control.InvalidError{Text: "give either the project or its path, not both"}
	}
	repos, err := s.Control.Repos(ctx)
	switch {
	case err != nil:
		return "", err
	case slices.ContainsFunc(repos, func(r control.Repo) bool { return r.Path == n.Path }): // which may be a URL
		return n.Path, nil
	case n.Path != "":
		// A relative path would go by wherever the daemon was started.
		path, err := config.RepositoryAround(n.Path)
		if err != nil || !filepath.IsAbs(n.Path) {
			return "", &control.InvalidError{
				Text: n.Path +
					" is not in a git repository, or is not an absolute path; give that of a project, or its name",
			}
		}
		return path, nil
	case n.Project != "":
		return s.Control.ProjectPath(n.Project)
	case len(repos) == 1:
		return repos[0].Path, nil
	}
	return "", &control.InvalidError{Text: "name the project, which must be one of the allowed projects"}
}

func (s *server) addTask(ctx context.Context, n newTask) (task.Task, error) {
	path, err := s.pathOf(ctx, n)
	if err != nil {
		return task.Task{}, err
	}
	return s.Control.Add(ctx, n.workAt(path))
}

func (s *server) addSchedule(ctx context.Context, n newSchedule) (schedules.Schedule, error) {
	path, err := s.pathOf(ctx, n.newTask)
	if err != nil {
		return schedules.Schedule{}, err
	}
	return schedules.For(s.Control).AddSchedule(ctx, schedules.NewSchedule{
		Name: n.Name, Cron: n.Cron, Timezone: n.Timezone, Work: n.workAt(path),
	})
}

// runWorkflow orders a task that follows a workflow. Like the command's, it needs no approval.
func (s *server) runWorkflow(ctx context.Context, n newTask, by string) (task.Task, error) {
	path, err := s.pathOf(ctx, n)
	if err != nil {
		return task.Task{}, err
	}
	if n.Workflow == "" {
		return task.Task{}, control.Invalid("name the workflow")
	}
	return s.Control.AddApproved(ctx, n.workAt(path), by)
}

type newOperation struct {
	Brief   string `json:"brief"`
	Details string `json:"details"`
	// If Squad is empty, one is chosen.
	Squad string `json:"squad"`
	// Project is the name of the project of which it gets a copy, if any.
	Project string `json:"project"`
}

func (s *server) dispatch(ctx context.Context, n newOperation) (squad.Operation, error) {
	return squads.For(s.Control).Dispatch(ctx, squad.Request{
		Brief: n.Brief, Details: n.Details, Squad: n.Squad, Project: n.Project,
	})
}
