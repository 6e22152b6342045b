// Package load puts a project's recipe together from the config and the files of one commit.
package load

import (
	"os/exec"
	"slices"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/recipe"
	"github.com/openswarm/openswarm/internal/recipe/detect"
)

// Recipe returns the recipe of a project whose files are tree. configured is what the user's config
// says of it, and adopted what a person has accepted from an agent.
// If the repository's own file is invalid, the error is a [*config.Error].
func Recipe(tree recipe.Tree, configured, adopted config.Recipe) (recipe.Recipe, error) {
	inFile, err := RepositoryFile(tree)
	if err != nil {
		return recipe.Recipe{}, err
	}
	detected, err := detect.Steps(tree, IsInstalled)
	if err != nil {
		return recipe.Recipe{}, err
	}
	return recipe.Resolve([]recipe.Layer{
		{Recipe: configured, Origin: recipe.FromConfig},
		{Recipe: inFile.Recipe, Origin: recipe.FromFile},
		{Recipe: adopted, Origin: recipe.Adopted},
	}, detected), nil
}

// RepositoryFile returns what the repository's own file sets, which is nothing if tree lacks the file.
// If the file is invalid, the error is a [*config.Error].
func RepositoryFile(tree recipe.Tree) (config.RepositoryFile, error) {
	if !slices.Contains(tree.Paths, config.RecipeFile) {
		return config.RepositoryFile{}, nil
	}
	content, err := tree.Read(config.RecipeFile)
	if err != nil {
		return config.RepositoryFile{}, err
	}
	return config.ReadRepositoryFile(content)
}

// IsInstalled reports whether a program is on PATH.
func IsInstalled(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}
