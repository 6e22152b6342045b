package gatekeeper

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/execenv"
	"github.com/openswarm/openswarm/internal/gate"
	"github.com/openswarm/openswarm/internal/recipe"
	"github.com/openswarm/openswarm/internal/recipe/load"
	"github.com/openswarm/openswarm/internal/recipeexec"
	"github.com/openswarm/openswarm/internal/redact"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

// maxShownCommands bounds the commands of one kind that a prompt or a summary names.
const maxShownCommands = 8

// Terms are what a stage's work is judged by.
type Terms struct {
	// Gates are stored with the stage's commit, so that no reload weakens them. They are zero until they are settled.
	Gates store.Gates
	// Memory is the project's memory as of the stage's start.
	Memory store.ProjectMemory
	Recipe recipe.Recipe
	// Digest stands for the recipe's commands, and for the network on which they run.
	Digest string

	// judge remembers how those commands fare on the base.
	judge *gate.Judge
}

// Pin stores the gates on t, and also the teardown command if that comes from the repository's recipe file.
func (terms Terms) Pin(t *store.Task) {
	if terms.Gates.RunID != 0 {
		t.Progress.Gates = terms.Gates
	}
	if teardown := terms.Recipe.Teardown; teardown.Origin == recipe.FromFile {
		t.Progress.Teardown = teardown.Value
	}
}

// Loader works out the terms of each stage of one run. It reads the repository again only if something has changed.
// The zero value is ready to use.
type Loader struct {
	// commands maps the redacted text of each command in the config, which is what is stored, to its full text.
	commands map[string]string
	from     recipeSources
	// last has the Recipe, the Digest and the judge that were worked out from the sources in from.
	last Terms
}

// Request has the inputs from which terms are worked out.
type Request struct {
	// Env is the execution environment of the task's worktree. The task must have its base.
	Env     execenv.Env
	Project config.Project
	Roles   config.ResolvedRoles
	Memory  store.ProjectMemory
	Base    Base
}

type recipeSources struct {
	baseTree            string
	configured, adopted config.Recipe
	tester              bool
	network             networkSettings
}

// networkSettings are the sandbox settings that can make a command fail which otherwise passes.
type networkSettings struct {
	Closed, ForTests bool
	Allow            []string
}

// Settle returns the terms of the stage that begins. Even with an error, the terms have their Gates.
func (l *Loader) Settle(ctx context.Context, request Request) (Terms, error) {
	progress := request.Env.Task.Progress
	gates := tighten(progress.Gates, request.Project, request.Roles)
	configured := l.withoutSecrets(request.Env.Secrets, request.Project.Recipe)
	if gates.RunID != progress.RunID {
		gates.RunID, gates.Adopted = progress.RunID, request.Memory.Adopted
		gates.Configured = recipeForNextRun(gates.Configured, configured)
	}
	terms, err := l.Load(ctx, request, gates)
	if err != nil {
		return terms, err
	}
	gates.Configured = recipeWithinRun(gates.Configured, configured, terms.Recipe.Steps)
	return l.Load(ctx, request, gates)
}

// Load returns the terms for the given gates. It reads the recipe from the base, so that a change cannot switch to
// other commands.
func (l *Loader) Load(ctx context.Context, request Request, gates store.Gates) (Terms, error) {
	failed := Terms{Gates: gates, Memory: request.Memory}
	configured, err := l.withSecrets(gates.Configured)
	if err != nil {
		return failed, err
	}
	overall := request.Env.Config().Sandbox
	from := recipeSources{
		baseTree: request.Env.Task.Progress.BaseTree, configured: configured, adopted: gates.Adopted, tester: gates.Tester,
		network: networkSettings{
			Closed: overall.ClosesNetwork(), ForTests: overall.TestNetwork,
			Allow: slices.Concat(overall.Allow, request.Project.Sandbox.Allow),
		},
	}
	if !reflect.DeepEqual(from, l.from) {
		read, err := readRecipe(ctx, request, from)
		if err != nil {
			return failed, err
		}
		l.from, l.last = from, read
	}
	terms := l.last
	terms.Gates, terms.Memory = gates, request.Memory
	return terms, nil
}

func readRecipe(ctx context.Context, request Request, from recipeSources) (Terms, error) {
	files, err := request.Env.Worktree.Files(ctx, cmp.Or(request.Base.RecipeCommit, from.baseTree))
	if err != nil {
		return Terms{}, err
	}
	loaded, err := load.Recipe(files, from.configured, from.adopted)
	if invalid, ok := errors.AsType[*config.Error](err); ok {
		reason := task.Reasonf(task.ReasonInvalidRecipe, "%v\nCorrect it on the base branch.", invalid)
		return Terms{}, &flow.StageError{Recovery: flow.AskPersonAndEndRun, Reason: reason}
	}
	if err != nil {
		return Terms{}, err
	}
	if !from.tester {
		loaded.Suites, loaded.Checks = nil, nil
	}
	commands, err := json.Marshal(struct {
		Recipe  recipe.Recipe
		Network networkSettings
	}{recipe.Recipe{Steps: loaded.Steps, Services: loaded.Services, RedBase: loaded.RedBase}, from.network})
	judge := &gate.Judge{
		BaseTree: from.baseTree, BaseIsBroken: request.Base.Broken,
		PublishOnRedBase: loaded.RedBase.Value == config.RedBasePublish,
	}
	return Terms{Recipe: loaded, Digest: recipeexec.Digest(request.Env.Secrets, string(commands)), judge: judge}, err
}

// withoutSecrets returns a recipe of the config as it can be stored. The loader keeps its secrets in memory.
func (l *Loader) withoutSecrets(secrets *redact.Secrets, configured config.Recipe) config.Recipe {
	if l.commands == nil {
		l.commands = map[string]string{}
	}
	return configured.MapCommands(func(command string) string {
		hidden := secrets.Clean(command)
		l.commands[hidden] = command
		return hidden
	})
}

// withSecrets puts the secrets back into a stored recipe.
func (l *Loader) withSecrets(stored config.Recipe) (whole config.Recipe, err error) {
	whole = stored.MapCommands(func(hidden string) string {
		command, known := l.commands[hidden]
		if known || !strings.Contains(hidden, redact.Mask) {
			return cmp.Or(command, hidden)
		}
		err = flow.NeedsPerson(task.ReasonGatesChanged,
			"The run began with `%s`, which has left the config and holds a secret, so it was not stored. "+
				"Put it back or set another command.", hidden)
		return hidden
	})
	return whole, err
}

// Describe returns steps as one shell command, without secrets.
func Describe(secrets *redact.Secrets, steps []recipe.Step) string {
	return secrets.Clean(recipe.Lines(steps))
}

// ForFlow returns what a flow is told of the checks and tests of work on the given base.
func (terms Terms) ForFlow(secrets *redact.Secrets, baseTree string) flow.Tests {
	briefly := func(steps []recipe.Step) string {
		if more := len(steps) - maxShownCommands; more > 0 {
			return fmt.Sprintf("%s # and %d more", Describe(secrets, steps[:maxShownCommands]), more)
		}
		return Describe(secrets, steps)
	}
	tests := flow.Tests{
		Command: briefly(terms.Recipe.Suites), Checks: briefly(terms.Recipe.Checks),
		Off: !terms.Gates.Tester, Recipe: terms.Digest, Flaky: gate.List(terms.Memory.Flakes),
	}
	if last := terms.Memory.Preflight; last.BaseTree == baseTree && strings.HasPrefix(last.Key, terms.Digest) {
		tests.Failing = last.Failing
	}
	return tests
}
