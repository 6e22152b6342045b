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
	var inFile config.Recipe
	if slices.Contains(tree.Paths, config.RecipeFile) {
		content, err := tree.Read(config.RecipeFile)
		if err != nil {
			return recipe.Recipe{}, err
		}
		inFile, err = config.ReadRecipe(content)
		if err != nil {
			return recipe.Recipe{}, err
		}
	}
	detected, err := detect.Steps(tree, IsInstalled)
	if err != nil {
		return recipe.Recipe{}, err
	}
	return recipe.Resolve([]recipe.Layer{
		{Recipe: configured, Origin: recipe.FromConfig},
		{Recipe: inFile, Origin: recipe.FromFile},
		{Recipe: adopted, Origin: recipe.Adopted},
	}, detected), nil
}

// IsInstalled reports whether a program is on PATH.
func IsInstalled(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}
