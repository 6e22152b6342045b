// Package setup writes the daemon's config. For a first one it finds what it can, asks for the rest, and tries each
// token before it keeps it. Later it adds and removes projects.
package setup

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/integration"
	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/internal/recipe"
	"github.com/openswarm/openswarm/internal/recipe/load"
	"github.com/openswarm/openswarm/internal/redact"
	"github.com/openswarm/openswarm/internal/runtimes"
	"github.com/openswarm/openswarm/internal/runtimes/harness"
	"github.com/openswarm/openswarm/internal/workspace"
)

// none is the answer that turns a suggestion down.
const none = "none"

// Answers are the answers that the command line gives. Each may be empty.
type Answers struct {
	Path, Adapter string
	// Services has the answers about each of [Services], by the service's name.
	Services map[string]*ServiceAnswers
	// TakeDefaults says to ask nothing, and take the defaults.
	TakeDefaults bool
}

// ServiceAnswers are the values of the flags in a service's [integration.Setup].
type ServiceAnswers struct {
	Choice, URL string
}

// Person is whoever runs the command.
type Person interface {
	Ask(question string) (string, error)
	// AskSecret does not show what is typed.
	AskSecret(question string) (string, error)
	Tell(text string)
}

// interview keeps its first error, after which it asks nothing.
type interview struct {
	Answers
	person Person
	// cfg has the defaults, and the variables of the environment and of any .env.
	cfg     *config.Config
	secrets *redact.Secrets
	plan    Plan
	err     error
}

// Interview makes a plan for the config at location, which must not exist. It writes
// nothing. A bad answer on the command line is a [*config.Error].
func Interview(ctx context.Context, location config.Location, answers Answers, person Person) (Plan, error) {
	if err := checkFree(location.File); err != nil {
		return Plan{}, err
	}
	location.Named = false
	cfg, err := location.Load()
	if err != nil {
		return Plan{}, err
	}
	iv := &interview{
		Answers: answers, person: person, cfg: cfg, secrets: redact.New(cfg.Secrets()...), plan: Plan{location: location},
	}
	iv.checkURLs()
	for _, step := range []func(context.Context){iv.findProject, iv.chooseAgent, iv.checkSandbox, iv.connectServices} {
		if iv.err == nil {
			step(ctx)
		}
	}
	return iv.plan, iv.err
}

func (iv *interview) findProject(ctx context.Context) {
	here, _ := config.RepositoryAround("") // outside one there is nothing to suggest
	workspaces := workspace.NewManager("", proc.NewRunner("setup", iv.secrets), iv.cfg.Env.ForGit())
	for iv.err == nil {
		place := iv.Path
		if place == "" {
			place = iv.ask("Repository to work on", here)
		}
		if place == "" {
			iv.tell("No project is set. `openswarm project add` allows one later.")
			return
		}
		switch path, err := config.RepositoryAround(place); {
		case err == nil:
			iv.describeProject(ctx, workspaces, path)
			return
		case iv.Path != "":
			iv.err = err
		default:
			iv.tell("  %s is not in a git repository. Name a folder of one, or type %s.", place, none)
		}
	}
}

// doNothing is the command that takes the place of a detected one which a person has turned down.
const doNothing = "true"

// describeProject writes down only commands that differ from the detected ones. Those follow the
// repository as it changes, and a test in the config would turn off the search for further suites.
func (iv *interview) describeProject(ctx context.Context, workspaces *workspace.Manager, path string) {
	var usual recipe.Recipe
	files, err := workspaces.Git.HeadFiles(ctx, path)
	if err == nil {
		usual, err = load.Recipe(files, config.Recipe{}, config.Recipe{})
	}
	if err != nil {
		iv.tell("Its files cannot be read yet: %v.", err)
	}
	project := projectBlock{Path: literal(fromHome(path, iv.cfg.Env["HOME"]))}
	usualTest, usualSetup := recipe.Lines(usual.SuitesWithTests()), recipe.Lines(usual.Setups)
	test := iv.ask("Command that tests it", usualTest)
	if test != usualTest {
		project.Test = literal(test)
	}
	if setup := iv.ask("Command that prepares a fresh checkout", usualSetup); setup != usualSetup {
		project.Setup = literal(cmp.Or(setup, doNothing))
	}
	switch {
	case test != "":
	case usualTest == "":
		iv.tell("Without a test command, every result says that it was not tested.")
	default:
		iv.tell("The detected tests still run. To publish without any, set tester.enabled to false.")
	}
	iv.plan.config.Projects = []projectBlock{project}
}

func (iv *interview) chooseAgent(context.Context) {
	if iv.Adapter != "" {
		iv.plan.config.Adapter, iv.err = iv.Adapter, iv.cfg.CheckAdapter(iv.Adapter)
		return
	}
	var paid, unpaid []integration.Option
	for _, runtime := range iv.cfg.Agents() {
		name := runtime.Name
		if _, err := exec.LookPath(name); err != nil {
			continue
		}
		// `doctor` names a broken file of settings.
		account, _ := runtimes.New(name, iv.cfg, harness.Site{Env: iv.cfg.AgentEnv()}).Account()
		if account.Payer != "" {
			paid = append(paid, integration.Option{Value: name, Label: runtime.Title + ", paid by " + account.Payer})
		} else {
			label := runtime.Title + ", with no login or key. " + account.Remedy
			unpaid = append(unpaid, integration.Option{Value: name, Label: label})
		}
	}
	found := slices.Concat(paid, unpaid)
	if len(found) == 0 {
		iv.tell("\nBefore any work can start: %v.", iv.cfg.CheckAdapter(""))
		return
	}
	chosen := found[0]
	if len(found) > 1 && !iv.TakeDefaults {
		iv.tell("\nThese agents are installed:")
		chosen = iv.choose("Agent", found)
	}
	iv.plan.config.Adapter = chosen.Value
	if chosen.Value != "" {
		iv.tell("The agent is %s", strings.TrimSuffix(chosen.Label, ".")+".")
	}
}

func (iv *interview) tell(format string, args ...any) {
	if iv.err == nil {
		iv.person.Tell(iv.secrets.Clean(fmt.Sprintf(format, args...)))
	}
}

func (iv *interview) refuse(format string, args ...any) {
	problem := iv.secrets.Clean(fmt.Sprintf(format, args...)) + "; nothing was written"
	iv.err = cmp.Or[error](iv.err, &config.Error{Problems: []string{problem}})
}

// ask returns the suggestion for an empty answer, and "" for [none].
func (iv *interview) ask(question, suggestion string) string {
	if iv.TakeDefaults || iv.err != nil {
		return suggestion
	}
	var answer string
	answer, iv.err = iv.person.Ask(question + " [" + cmp.Or(suggestion, none) + "]: ")
	if strings.EqualFold(answer, none) {
		return ""
	}
	return cmp.Or(answer, suggestion)
}

// choose takes an option's number or value, and suggests the first. It returns the zero option for [none].
func (iv *interview) choose(question string, options []integration.Option) integration.Option {
	for i, o := range options {
		iv.tell("  %d. %s", i+1, o.Label)
	}
	for {
		answer := iv.ask(question, "1")
		if answer == "" || iv.err != nil {
			return integration.Option{}
		}
		for i, o := range options {
			if answer == strconv.Itoa(i+1) || strings.EqualFold(answer, o.Value) {
				return o
			}
		}
		iv.tell("  Type a number from 1 to %d, or %s.", len(options), none)
	}
}
