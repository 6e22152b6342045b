package recipe_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/openswarm/openswarm/internal/recipe"
)

// monorepo has a Go module at its root, and JavaScript packages of which app depends on lib and on util.
func monorepo() recipe.Steps {
	suite := func(name, dir, extension string, watches ...string) recipe.Step {
		return recipe.Step{
			Name: name, Dir: dir, Origin: recipe.Detected, Extensions: []string{extension}, Watches: watches,
		}
	}
	return recipe.Steps{
		Packages: []string{".", "app", "lib", "site", "util"},
		Suites: []recipe.Step{
			suite("go", "", ".go", "."),
			suite("app", "app", ".js", "app", "lib", "util"),
			suite("lib", "lib", ".js", "lib"),
		},
	}
}

func TestConcerned(t *testing.T) {
	steps := monorepo()
	candidates := append(slices.Clone(steps.Suites),
		recipe.Step{Name: "always"}, recipe.Step{Name: "paths", Paths: []string{"*.sql", "/api/"}})
	for changed, want := range map[string]string{
		"cmd/main.go":          "go always",
		"lib/a.js":             "app lib always",
		"app/a.js cmd/main.go": "go app always",
		"site/a.js":            "always",
		"site/a.go":            "go always",
		"package-lock.json":    "go app lib always",
		"application/a.js":     "go app lib always",
		"site/db/a.sql":        "always paths",
		"api/v1/a.go":          "go always paths",
		"cmd/api/a.go":         "go always",
	} {
		var names []string
		for _, step := range steps.Concerned(candidates, strings.Fields(changed)) {
			names = append(names, step.Name)
		}
		if !slices.Equal(names, strings.Fields(want)) {
			t.Errorf("a change to %s concerns %v, want %s", changed, names, want)
		}
	}
}

func TestUncovered(t *testing.T) {
	steps := monorepo()
	candidates := append(slices.Clone(steps.Suites),
		recipe.Step{Name: "configured", Dir: "app", Origin: recipe.FromConfig},
		recipe.Step{Name: "make", Origin: recipe.Detected},
		recipe.Step{Name: "make-app", Dir: "app", Origin: recipe.Detected})
	for _, test := range []struct{ name, ran, changed, want string }{
		{"its own suite", "go lib", "a.go lib/a.js", ""},
		{"another language", "go", "a.go tool.py", "tool.py"},
		{"a package without tests", "go app lib", "site/a.js", "site/a.js"},
		{"a dependent's suite for a package without one", "app", "util/a.js", ""},
		{"a dependent's suite for one that was skipped", "app", "lib/a.js", "lib/a.js"},
		{"no code", "", "README.md go.mod docs/conf.py app/examples/a.js a/testdata/b.go app/vite.config.ts", ""},
		{"Java's com/example", "go", "src/com/example/A.java", "src/com/example/A.java"},
		{"a helper script", "go", "a.go release.sh", ""},
		{"only a script", "go", "release.sh", "release.sh"},
		{"a configured suite", "configured", "tool.py site/a.js", ""},
		{"Make", "make", "tool.py site/a.js", ""},
		{"Make, for a package whose own suite was skipped", "make", "lib/a.js", "lib/a.js"},
		{"a new module", "go", "a.go svc/go.mod svc/a.go", "svc/a.go"},
		{"a new module, under a configured suite", "configured", "svc/go.mod svc/a.go", ""},
		{"Make in a folder", "make-app", "app/a.c tool.py", "tool.py"},
	} {
		ran := slices.DeleteFunc(slices.Clone(candidates), func(suite recipe.Step) bool {
			return !slices.Contains(strings.Fields(test.ran), suite.Name)
		})
		got := steps.Uncovered(ran, strings.Fields(test.changed))
		if !slices.Equal(got, strings.Fields(test.want)) {
			t.Errorf("%s: uncovered are %v, want %q", test.name, got, test.want)
		}
	}
}
