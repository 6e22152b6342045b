package lessons

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/openswarm/openswarm/internal/lesson"
	"github.com/openswarm/openswarm/internal/store/lessonstore"
	"github.com/openswarm/openswarm/pkg/task"
)

// Status says whether a lesson is in effect.
type Status string

// The statuses of a lesson.
const (
	Proposed Status = "proposed"
	Accepted Status = "accepted"
)

// Lesson is a lesson as people see it.
type Lesson struct {
	ID string `json:"id"`
	// Ref names the lesson as it now reads, which is what an acceptance needs.
	Ref      string `json:"ref"`
	Revision int    `json:"revision"`
	Project  string `json:"project"`
	Status   Status `json:"status"`
	Text     string `json:"text"`
	// Paths is empty for a lesson that holds for the whole project.
	Paths      []string        `json:"paths"`
	Sources    []lesson.Source `json:"sources"`
	AcceptedBy string          `json:"acceptedBy,omitempty"`
	// Off says that its project has lessons turned off, so that no agent gets it.
	Off     bool          `json:"off,omitempty"`
	Actions []task.Action `json:"actions,omitempty"`
}

func (s Service) view(stored lesson.Lesson) Lesson {
	project := s.core.Config().ProjectAt(stored.Path)
	view := Lesson{
		ID: stored.ID(), Ref: stored.Ref(), Revision: stored.Revision, Project: project.Name, Status: Proposed,
		Text: stored.Text, Paths: append([]string{}, stored.Paths...), Sources: stored.Sources,
		AcceptedBy: stored.AcceptedBy, Off: !project.HasLessons(), Actions: stored.Actions(),
	}
	if stored.IsAccepted() {
		view.Status = Accepted
	}
	return view
}

func (l Lesson) String() string {
	head := fmt.Sprintf("%s (%s) in %s", l.Ref, l.Status, l.Project)
	if l.Off {
		head += ", which has lessons off"
	}
	lines := []string{head, "  " + l.Text, "  For: " + lesson.Lesson{Paths: l.Paths}.Scope()}
	for _, source := range l.Sources {
		lines = append(lines, fmt.Sprintf("  From: %s, %s %s", source.Words(), source.At.Local().Format(time.DateOnly), source.URL))
	}
	return strings.Join(lines, "\n")
}

// Lessons has the proposed lessons and then the accepted ones, each oldest first.
type Lessons []Lesson

// In returns the lessons that have a status.
func (all Lessons) In(status Status) Lessons {
	return slices.DeleteFunc(append(Lessons{}, all...), func(l Lesson) bool { return l.Status != status })
}

func (all Lessons) String() string {
	if len(all) == 0 {
		return "There are no lessons. They are proposed when a pull request ends that people have commented on or edited."
	}
	described := make([]string, len(all))
	for i, l := range all {
		described[i] = l.String()
	}
	return strings.Join(described, "\n\n")
}

// Actions returns what can be done about the first lesson that waits for a person, as an example for the others.
func (all Lessons) Actions() []task.Action {
	if len(all) == 0 {
		return nil
	}
	return all[0].Actions
}

// Lessons returns the lessons of the project with a name, or those of every project for "".
func (s Service) Lessons(ctx context.Context, project string) (Lessons, error) {
	stored, err := lessonstore.All(ctx, s.core.Store().Queries)
	if err == nil && project != "" {
		var path string
		path, err = s.core.ProjectPath(project)
		stored = slices.DeleteFunc(stored, func(l lesson.Lesson) bool { return l.Path != path })
	}
	var all Lessons
	for _, l := range stored {
		all = append(all, s.view(l))
	}
	return append(all.In(Proposed), all.In(Accepted)...), err
}

// Lesson returns the lesson with an id.
func (s Service) Lesson(ctx context.Context, id string) (Lesson, error) {
	stored, _, err := find(ctx, s.core.Store().Queries, id)
	return s.view(stored), err
}

// Export is a project's accepted lessons, as a section for its AGENTS.md.
type Export struct {
	Project string `json:"project"`
	// Markdown is empty if there is no accepted lesson.
	Markdown string `json:"markdown"`
}

// Export returns the accepted lessons of the project with a name. The name may be empty while there is only one project.
func (s Service) Export(ctx context.Context, project string) (Export, error) {
	path, err := s.core.ProjectPath(project)
	if err != nil {
		return Export{}, err
	}
	return s.ExportAt(ctx, path)
}

// ExportAt is [Service.Export] for the project at path.
func (s Service) ExportAt(ctx context.Context, path string) (Export, error) {
	stored, err := lessonstore.OfProject(ctx, s.core.Store().Queries, path)
	accepted := slices.DeleteFunc(stored, func(l lesson.Lesson) bool { return !l.IsAccepted() })
	return Export{Project: s.core.Config().ProjectAt(path).Name, Markdown: lesson.ForAgentsFile(accepted)}, err
}
