package doctor

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/daemon"
	"github.com/openswarm/openswarm/internal/gate"
	"github.com/openswarm/openswarm/internal/lazyregexp"
	"github.com/openswarm/openswarm/internal/recipe"
	"github.com/openswarm/openswarm/internal/recipe/load"
)

// usualProgram matches a command that starts with a toolchain's program, which no setup would install.
var usualProgram = lazyregexp.New(
	`^(go|cargo|npm|npx|pnpm|yarn|bun|corepack|node|python3?|uv|make|just|mvn|gradle|dotnet|bundle)\s`)

// checkCommands reads a project's recipe, and runs nothing.
func (e *exam) checkCommands(ctx context.Context, n *notes, project config.Project) {
	if files, err := e.workspaces.Git.HeadFiles(ctx, project.Path); err == nil { // a project with a url has no files here
		attributes, _ := files.Read(".gitattributes")
		if bytes.Contains(attributes, []byte("filter=lfs")) && !load.IsInstalled("git-lfs") {
			n.Fail("it keeps files in Git LFS", "install git-lfs")
		}
	}
	app, err := daemon.Open(ctx, e.location, e.cfg)
	if err != nil {
		return // the database's own check says so
	}
	defer app.Close()
	found, err := app.Recipe(ctx, project.Path)
	if invalid, ok := errors.AsType[*config.Error](err); ok {
		for _, problem := range invalid.Problems {
			n.Fail("its "+invalid.Path+" does not load", problem)
		}
	}
	if err != nil {
		return // the repository's own check says so
	}
	suites := found.SuitesWithTests()
	for _, step := range slices.Concat(found.SetupsFor(nil), suites[:min(len(suites), 1)]) {
		if program := usualProgram().FindStringSubmatch(step.Run + " "); program != nil && !load.IsInstalled(program[1]) {
			n.Fail("`"+step.Line()+"` cannot run", "install "+program[1]+", and put it on PATH")
			return
		}
	}
	switch {
	case !e.cfg.ResolveRoles(project, config.Choice{}).Tester.Enabled:
		n.Warn("the Tester is off, so its results are not tested", "set tester.enabled to true")
	case len(suites) == 0:
		n.Warn("it has no test command, so its results are not tested", "set the project's test")
	default:
		n.Pass("tested by `" + recipe.Lines(suites) + "`, which `doctor --test` tries")
	}
}

// tryRecipes runs each project's recipe on its base. If there is no project, it runs the current repository's recipe.
func (e *exam) tryRecipes(ctx context.Context, announce func(project string)) (findings []Finding) {
	app, err := daemon.Open(ctx, e.location, e.cfg)
	if err != nil {
		return nil // the database's own check says so
	}
	defer app.Close()
	projects := e.cfg.AllowedProjects()
	if here, err := config.RepositoryAround("."); err == nil && len(projects) == 0 {
		projects = append(projects, e.cfg.ProjectAt(here))
	}
	for _, project := range projects {
		announce(project.Name)
		n := &notes{subject: "project " + project.Name, secrets: e.secrets}
		found, err := app.TryRecipe(ctx, project, io.Discard)
		if err != nil {
			n.Fail("its recipe could not be tried", err.Error())
		} else {
			n.addPreflight(found)
		}
		findings = append(findings, n.findings...)
	}
	return findings
}

func (n *notes) addPreflight(found gate.Preflight) {
	switch {
	case len(found.Results) == 0:
		n.Warn("its recipe has nothing to run", "set the project's test")
	case found.IsOutage():
		n.Fail("it cannot be tested: "+found.Obstacle(), "check the network, and the registry")
		return
	case len(found.Obstacles) > 0:
		n.Fail("it cannot be tested: "+found.Obstacle(), "install what is missing, or set the project's setup and test")
		return
	}
	for _, result := range found.Results {
		switch {
		case !result.IsRed():
			n.Pass("`" + result.Script + "` passes on the base")
		case found.Skips(result):
			n.Warn("on the base, "+gate.Summary(result), "it is skipped for as long as it fails there")
		default:
			n.Warn("on the base, "+gate.Summary(result),
				"mend that, or set the project's redBase to publish; until then only a change that mends it is published")
		}
	}
}
