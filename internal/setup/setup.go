// Package setup makes a first config for the daemon: it finds what it can, asks for
// the rest, and tries each token before it keeps it.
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
	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/internal/redact"
	"github.com/openswarm/openswarm/internal/runtimes"
	"github.com/openswarm/openswarm/internal/runtimes/harness"
	"github.com/openswarm/openswarm/internal/workspace"
)

// none is the answer that turns a suggestion down.
const none = "none"

// Answers are those that the command line gives. Each may be empty.
type Answers struct {
	Path, Adapter                    string
	LinearTeam, DiscordChannel       string
	GitHubURL, LinearURL, DiscordURL string
	// TakeDefaults has nothing asked.
	TakeDefaults bool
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
	iv := &interview{Answers: answers, person: person, cfg: cfg, secrets: redact.New(cfg.Secrets()...), plan: Plan{location: location}}
	for _, address := range []string{answers.GitHubURL, answers.LinearURL, answers.DiscordURL} {
		if err := config.CheckURL(address); err != nil && address != "" {
			iv.refuse("%q will not do: %v", address, err)
		}
	}
	for _, step := range []func(context.Context){iv.findProject, iv.chooseAgent, iv.connectGitHub, iv.connectLinear, iv.connectDiscord} {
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
			iv.tell("No project is set. List repositories in autonomous.allowedProjects later.")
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

func (iv *interview) describeProject(ctx context.Context, workspaces *workspace.Manager, path string) {
	var usual Commands
	root, err := workspaces.HeadFiles(ctx, path)
	if err == nil {
		usual, err = DetectCommands(ctx, root)
	}
	if err != nil {
		iv.tell("Its files cannot be read yet: %v.", err)
	}
	project := projectBlock{Path: literal(fromHome(path, iv.cfg.Env["HOME"]))}
	project.Test = literal(iv.ask("Command that tests it", usual.Test))
	project.Setup = literal(iv.ask("Command that prepares a fresh checkout", usual.Setup))
	if project.Test == "" {
		iv.tell("Without a test command, every result says that it was not tested.")
	}
	iv.plan.config.Projects = []projectBlock{project}
}

func (iv *interview) chooseAgent(context.Context) {
	if iv.Adapter != "" {
		iv.plan.config.Adapter, iv.err = iv.Adapter, iv.cfg.CheckAdapter(iv.Adapter)
		return
	}
	var paid, unpaid []option
	for _, name := range config.AdapterNames() {
		if _, err := exec.LookPath(name); err != nil || name == config.AdapterCommand {
			continue
		}
		account, _ := runtimes.New(name, iv.cfg.Adapters, harness.Site{Env: iv.cfg.AgentEnv()}).Account() // `doctor` names a broken file
		if account.Payer != "" {
			paid = append(paid, option{name, account.Program.Name + ", paid by " + account.Payer})
		} else {
			unpaid = append(unpaid, option{name, account.Program.Name + ", with no login or key. " + account.Remedy})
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
	if iv.plan.config.Adapter = chosen.value; chosen.value != "" {
		iv.tell("The agent is %s", strings.TrimSuffix(chosen.label, ".")+".")
	}
}

func (iv *interview) tell(format string, args ...any) {
	if iv.err == nil {
		iv.person.Tell(iv.secrets.Clean(fmt.Sprintf(format, args...)))
	}
}

func (iv *interview) refuse(format string, args ...any) {
	iv.err = cmp.Or[error](iv.err, &config.Error{Problems: []string{iv.secrets.Clean(fmt.Sprintf(format, args...)) + "; nothing was written"}})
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

type option struct {
	value, label string
}

// choose takes an option's number or value, and suggests the first. It returns the zero option for [none].
func (iv *interview) choose(question string, options []option) option {
	for i, o := range options {
		iv.tell("  %d. %s", i+1, o.label)
	}
	for {
		answer := iv.ask(question, "1")
		if answer == "" || iv.err != nil {
			return option{}
		}
		for i, o := range options {
			if answer == strconv.Itoa(i+1) || strings.EqualFold(answer, o.value) {
				return o
			}
		}
		iv.tell("  Type a number from 1 to %d, or %s.", len(options), none)
	}
}
