package web

import (
	"context"
	"net/http"
	"path/filepath"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/attachment"
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/control/schedules"
	"github.com/openswarm/openswarm/pkg/task"
)

// The orders that the forms and the API share.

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
	return "", &control.InvalidError{Text: "name the project, which must be one of autonomous.allowedProjects"}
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

// taskOrders name what can be done to a task.
var taskOrders = []string{"approve", "reject", "cancel", "retry", "resume", "steer", "followup"}

// orderDetails go with an order about a task.
type orderDetails struct {
	// text is for resume, steer and followup.
	text string
	// version, if set, identifies the version of the task's text that an approval is for.
	version string
}

func (s *server) order(r *http.Request, name string, details orderDetails, by string) (task.Task, error) {
	t, err := s.task(r)
	if err != nil {
		return t, err
	}
	switch ctx := r.Context(); {
	case name == "approve" && details.version != "":
		return s.Control.ApproveAsShown(ctx, t.ID, details.version, by)
	case name == "approve":
		return s.Control.Approve(ctx, t.ID, by)
	case name == "reject":
		return s.Control.Reject(ctx, t.ID, by)
	case name == "cancel":
		return s.Control.Cancel(ctx, t.ID, by)
	case name == "retry":
		return s.Control.Retry(ctx, t.ID, by)
	case name == "resume":
		return s.Control.Resume(ctx, t.ID, details.text, by)
	case name == "followup":
		return s.Control.FollowUp(ctx, t.ID, details.text, by)
	default:
		return s.Control.Steer(ctx, t.ID, details.text, by)
	}
}

// onSchedule applies an order to the schedule that the path names.
func onSchedule[Result any](
	s *server, order func(context.Context, string) (Result, error),
) func(*http.Request) (Result, error) {
	return func(r *http.Request) (none Result, _ error) {
		all, err := schedules.For(s.Control).Schedules(r.Context())
		name := r.PathValue("name")
		if err == nil &&
			!slices.ContainsFunc(all, func(one schedules.Schedule) bool { return strings.EqualFold(one.Name, name) }) {
			err = &statusError{http.StatusNotFound, "there is no schedule " + name}
		}
		if err != nil {
			return none, err
		}
		return order(r.Context(), name)
	}
}
