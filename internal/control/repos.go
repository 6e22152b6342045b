package control

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/store"
)

// Repo is an allowed project.
type Repo struct {
	Name   string `json:"name"`
	Path   string `json:"path"`
	Paused bool   `json:"paused"`
}

// Repos lists the allowed projects.
type Repos []Repo

// Repos returns the allowed projects.
func (s *Service) Repos(ctx context.Context) (Repos, error) {
	settings, err := s.store.Settings(ctx)
	repos := Repos{}
	for _, project := range s.Config().AllowedProjects() {
		repos = append(repos, Repo{
			Name: project.Name, Path: project.Path, Paused: settings.Paused || settings.Projects[project.Path].Paused,
		})
	}
	return repos, err
}

func (r Repos) String() string {
	if len(r) == 0 {
		return "No project is allowed. `openswarm project add` allows one."
	}
	lines := make([]string, len(r))
	for i, repo := range r {
		lines[i] = repo.Name + ": " + repo.Path
		if repo.Paused {
			lines[i] += " (paused)"
		}
	}
	return strings.Join(lines, "\n")
}

// ProjectPath returns the path of the allowed project with the given name, in
// any letter case. An empty name means the only project.
func (s *Service) ProjectPath(name string) (string, error) {
	return findProject(engine.Configured(s.Config()).Projects, name)
}

func findProject(projects []store.ConfiguredProject, name string) (string, error) {
	matches := slices.DeleteFunc(slices.Clone(projects), func(p store.ConfiguredProject) bool {
		return name != "" && !strings.EqualFold(norm.NFC.String(p.Name), norm.NFC.String(name))
	})
	if len(matches) == 1 {
		return matches[0].Path, nil
	}
	names := make([]string, len(projects))
	for i, project := range projects {
		names[i] = project.Name
	}
	switch {
	case len(projects) == 0:
		return "", &InvalidError{Text: "no project is allowed; allow one with `openswarm project add PATH`"}
	case name != "" && len(matches) > 1:
		return "", &InvalidError{
			Text: fmt.Sprintf("several projects are called %s; give each its own name under projects", name),
		}
	}
	return "", &InvalidError{Text: "name one of the projects: " + strings.Join(names, ", ")}
}
