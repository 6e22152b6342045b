package gatekeeper

import (
	"reflect"
	"testing"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/recipe"
	"github.com/openswarm/openswarm/internal/store"
)

func TestGatesOnlyTighten(t *testing.T) {
	t.Parallel()
	strict := store.Gates{Tester: true, Reviewer: true, Proof: config.ProofRequired, ProtectedPaths: []string{"a"}}
	project := config.Project{Proof: config.ProofOff, ProtectedPaths: []string{"b", "a"}}
	want := store.Gates{Tester: true, Reviewer: true, Proof: config.ProofRequired, ProtectedPaths: []string{"a", "b"}}
	if got := tighten(strict, project, config.ResolvedRoles{}); !reflect.DeepEqual(got, want) {
		t.Errorf("under a looser config: got %+v, want %+v", got, want)
	}
	on := config.ResolvedRoles{Tester: config.ResolvedRole{Enabled: true}, Reviewer: config.ResolvedRole{Enabled: true}}
	project = config.Project{Proof: config.ProofRequired, ProtectedPaths: []string{"a"}}
	if got := tighten(store.Gates{Proof: config.ProofOff}, project, on); !reflect.DeepEqual(got, strict) {
		t.Errorf("under a stricter config: got %+v, want %+v", got, strict)
	}
}

func TestWhatAChangedConfigDoesToARecipe(t *testing.T) {
	t.Parallel()
	lint, types := config.Check{Name: "lint", Run: "old"}, config.Check{Name: "types", Run: "tsc"}
	newLint := config.Check{Name: "lint", Run: "new"}
	kept := config.Recipe{Setup: "install", Test: "old", Checks: []config.Check{lint}, RedBase: config.RedBaseHold}
	inForce := recipe.Steps{Suites: []recipe.Step{{Run: "old"}}, Checks: []recipe.Step{{Run: "old"}}}
	for name, c := range map[string]struct{ configured, within, next config.Recipe }{
		"everything is dropped": {config.Recipe{}, kept, kept},
		"the commands change": {
			config.Recipe{Test: "new", Checks: []config.Check{newLint}, RedBase: config.RedBasePublish},
			kept,
			config.Recipe{Test: "new", Checks: []config.Check{newLint}, RedBase: config.RedBaseHold},
		},
		"another check takes the place of the first": {
			config.Recipe{Checks: []config.Check{types}},
			config.Recipe{Setup: "install", Test: "old", Checks: []config.Check{lint, types}, RedBase: config.RedBaseHold},
			config.Recipe{Setup: "install", Test: "old", Checks: []config.Check{types, lint}, RedBase: config.RedBaseHold},
		},
	} {
		if got := recipeWithinRun(kept, c.configured, inForce); !reflect.DeepEqual(got, c.within) {
			t.Errorf("%s, within the run: got %+v, want %+v", name, got, c.within)
		}
		if got := recipeForNextRun(kept, c.configured); !reflect.DeepEqual(got, c.next) {
			t.Errorf("%s, for the next run: got %+v, want %+v", name, got, c.next)
		}
	}
}
