package project

import (
	"context"

	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/internal/recipe"
	"github.com/openswarm/openswarm/internal/recipe/load"
	"github.com/openswarm/openswarm/internal/redact"
	"github.com/openswarm/openswarm/internal/workspace"
)

// Recipe is how a project is set up, checked and tested. Its JSON form is what `project show` prints.
type Recipe struct {
	Name string `json:"name"`
	Path string `json:"path"`
	recipe.Recipe
	// Flakes are the tests that have both failed and passed on the same files.
	Flakes []string `json:"flakes"`
}

// Recipe returns the recipe of the project at path, without secrets. It goes by the checkout's last commit or,
// for a project that has only an address, by its base branch, for which it takes token.
func (s Service) Recipe(ctx context.Context, path, token string) (Recipe, error) {
	cfg := s.core.Config()
	project, secrets := cfg.ProjectAt(path), redact.New(cfg.Secrets()...)
	memory, err := s.core.Store().ProjectMemory(ctx, path)
	if err != nil {
		return Recipe{}, err
	}
	git := workspace.NewManager(s.core.Home(), proc.NewRunner("recipe", secrets), cfg.Env.ForGit())
	files, err := git.ProjectFiles(ctx, path, project.BaseBranch, token)
	if err != nil {
		return Recipe{}, err
	}
	loaded, err := load.Recipe(files, project.MapCommands(secrets.Clean), memory.Adopted)
	loaded.Instructions.Value = secrets.Clean(loaded.Instructions.Value)
	return Recipe{Name: project.Name, Path: path, Recipe: loaded, Flakes: memory.Flakes}, err
}
