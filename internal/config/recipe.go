package config

import (
	"bytes"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/guard"
	"github.com/openswarm/openswarm/internal/lazyregexp"
	"github.com/openswarm/openswarm/internal/userfile"
)

// RecipeFile is where a repository keeps its own recipe, in its root.
const RecipeFile = ".openswarm.yaml"

// The values of a recipe's RedBase.
const (
	RedBaseHold    = "hold"
	RedBasePublish = "publish"
)

// Recipe says how a project is set up, formatted, checked and tested, as a person has written it
// in the config or in the [RecipeFile]. A zero field is not set. Tasks store it as JSON.
type Recipe struct {
	Setup    string `json:"setup,omitempty"    yaml:"setup"`
	Test     string `json:"test,omitempty"     yaml:"test"`
	Teardown string `json:"teardown,omitempty" yaml:"teardown"`
	Format   string `json:"format,omitempty"   yaml:"format"`
	// Checks and Services count as set unless they are nil, even if they are empty.
	Checks   []Check         `json:"checks,omitzero"   yaml:"checks"`
	Services []RecipeService `json:"services,omitzero" yaml:"services"`
	// Instructions are for every agent of the project.
	Instructions string `json:"instructions,omitempty" yaml:"instructions"`
	RedBase      string `json:"redBase,omitempty"      oneOf:"hold publish" yaml:"redBase"`
}

// Check is a command that a change must pass.
type Check struct {
	Name string `json:"name" yaml:"name"`
	Run  string `json:"run"  yaml:"run"`
	// Dir is where it runs, from the repository's root.
	Dir string `json:"dir,omitempty" yaml:"dir"`
	// Paths, if set, limits the check to changes that touch one of these paths.
	Paths OneOrMany `json:"paths,omitempty" yaml:"paths"`
}

// RecipeService is a server that runs beside the Worker, the tests and the checks.
type RecipeService struct {
	Name string `json:"name" yaml:"name"`
	Run  string `json:"run"  yaml:"run"`
	// Ready, if set, is a command that passes once the server can be used.
	Ready string `json:"ready,omitempty" yaml:"ready"`
}

// MapCommands returns a copy of the recipe in which change has been applied to each shell command.
func (r Recipe) MapCommands(change func(command string) string) Recipe {
	r.Setup, r.Test, r.Teardown, r.Format = change(r.Setup), change(r.Test), change(r.Teardown), change(r.Format)
	r.Checks, r.Services = slices.Clone(r.Checks), slices.Clone(r.Services)
	for i, check := range r.Checks {
		r.Checks[i].Run = change(check.Run)
	}
	for i, service := range r.Services {
		r.Services[i].Run, r.Services[i].Ready = change(service.Run), change(service.Ready)
	}
	return r
}

// RepositoryFile is what a [RecipeFile] can set.
type RepositoryFile struct {
	Recipe
	PullRequest PullRequest `yaml:"pullRequest"`
}

// ReadRepositoryFile reads the content of a [RecipeFile].
// Whoever can commit can write that file, so no variable in it is expanded. Its error is an [*Error].
func ReadRepositoryFile(content []byte) (RepositoryFile, error) {
	var file RepositoryFile
	document, err := userfile.ReadYAML(bytes.NewReader(content))
	if err != nil {
		return file, &Error{Path: RecipeFile, Problems: []string{err.Error()}}
	}
	r := &reader{lines: map[string]int{}, inRepository: true}
	if document != nil {
		r.read(document, reflect.ValueOf(&file).Elem(), "")
	}
	if len(r.problems) == 0 {
		r.validateRecipe("", &file.Recipe)
		r.validatePullRequest("pullRequest", file.PullRequest)
	}
	if len(r.problems) > 0 {
		return RepositoryFile{}, &Error{Path: RecipeFile, Problems: r.problems}
	}
	return file, nil
}

// refuseInRepository refuses a key of the [RecipeFile] that a repository cannot set, and explains why.
func (r *reader) refuseInRepository(e userfile.Entry, key string, known []string) {
	ofPullRequest, isOfPullRequest := strings.CutPrefix(key, "pullRequest.")
	if hasKey[Project](key) || hasKey[Config](key) || (isOfPullRequest && hasKey[ProjectPullRequest](ofPullRequest)) {
		r.failAt(e.Line, key, "a repository cannot set this; move it to your own config")
		return
	}
	r.failAt(e.Line, key, "unknown key; %s", userfile.SuggestKey(e.Key, known))
}

// validateRecipe checks a recipe. prefix comes before each of its keys, as in "projects[0].".
func (r *reader) validateRecipe(prefix string, recipe *Recipe) {
	r.validateCommand(prefix+"setup", recipe.Setup)
	r.validateCommand(prefix+"test", recipe.Test)
	r.validateCommand(prefix+"teardown", recipe.Teardown)
	r.validateCommand(prefix+"format", recipe.Format)
	var names []string
	for i, check := range recipe.Checks {
		key := fmt.Sprintf("%schecks[%d]", prefix, i)
		r.validateNamedCommand(key, check.Name, check.Run, names)
		names = append(names, check.Name)
		if check.Dir != "" && !filepath.IsLocal(check.Dir) {
			r.fail(key+".dir", "%s is not inside the repository; write it from the root, such as api", check.Dir)
		}
		for j, pattern := range check.Paths {
			if err := guard.CheckPattern(pattern); err != nil {
				r.fail(fmt.Sprintf("%s.paths[%d]", key, j), "%v", err)
			}
		}
	}
	names = nil
	for i, service := range recipe.Services {
		r.validateNamedCommand(fmt.Sprintf("%sservices[%d]", prefix, i), service.Name, service.Run, names)
		r.validateCommand(fmt.Sprintf("%sservices[%d].ready", prefix, i), service.Ready)
		names = append(names, service.Name)
	}
}

func (r *reader) validateNamedCommand(key, name, run string, earlierNames []string) {
	switch {
	case strings.TrimSpace(name) == "":
		r.fail(key, "name is missing; give it a short one, which reports will show")
	case slices.Contains(earlierNames, name):
		r.fail(key+".name", "an earlier one is called %s too; rename one", name)
	case strings.TrimSpace(run) == "":
		r.fail(key, "run is missing; set it to the shell command")
	default:
		r.validateCommand(key+".run", run)
	}
}

func (r *reader) validateCommand(key, command string) {
	switch {
	case command != "" && strings.TrimSpace(command) == "":
		r.fail(key, "it is blank; write the command, or remove the key")
	case unquotedNoBreakSpace().MatchString(command):
		r.fail(key, "it has a no-break space, which came along with pasted text and is no space to the shell; "+
			"type a plain one in its place")
	}
}

// unquotedNoBreakSpace matches a no-break space in a shell command, before any quote or comment.
var unquotedNoBreakSpace = lazyregexp.New(`^[^'"#]*[\x{A0}\x{202F}\x{2007}]`)
