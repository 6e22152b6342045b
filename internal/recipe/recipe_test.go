package recipe_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/recipe"
)

func TestKeyByKeyTheConfigWinsOverTheFileAndThatOverDetection(t *testing.T) {
	t.Parallel()
	detected := func(run string) recipe.Step { return recipe.Step{Run: run, Origin: recipe.Detected} }
	got := recipe.Resolve([]recipe.Layer{
		{Origin: recipe.FromConfig, Recipe: config.Recipe{Test: "mine", Checks: []config.Check{}}},
		{
			Origin: recipe.FromFile,
			Recipe: config.Recipe{
				Test: "theirs", Format: "theirs", RedBase: "publish", Checks: []config.Check{{Run: "theirs"}},
			},
		},
	}, recipe.Steps{
		Setups: []recipe.Step{detected("install")}, Suites: []recipe.Step{detected("first"), detected("further")},
		Formatters: []recipe.Step{detected("format")}, Checks: []recipe.Step{detected("lint")},
	})
	var parts []string
	for _, step := range slices.Concat(got.Setups, got.Suites, got.Formatters, got.Checks) {
		parts = append(parts, step.Run+" from "+string(step.Origin))
	}
	const want = "[install from detected mine from config theirs from .openswarm.yaml] {publish .openswarm.yaml}"
	if text := fmt.Sprint(parts, got.RedBase); text != want {
		t.Errorf("got %s, want %s", text, want)
	}
}
