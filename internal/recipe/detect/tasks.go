package detect

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/lazyregexp"
	"github.com/openswarm/openswarm/internal/recipe"
)

var (
	makefiles = []string{"GNUmakefile", "makefile", "Makefile"}
	justfiles = []string{"justfile", "Justfile", ".justfile"}

	// commandPrefix matches what stands before the name of a command's program.
	commandPrefix = lazyregexp.New(`^([@+(-]+ *|(do|then|else) +|\w+=("[^"]*"|\S*) +)+`)
	// routine matches the commands that neither test nor check anything beyond what the languages' own steps do.
	routine = lazyregexp.New(`^(echo|printf|cd|mkdir|rm|set|export|exit|true|for|done|if|fi)\b|` +
		`^#|^\$\((info|warning) |` +
		`^(go|cargo|npm|pnpm|yarn|pip3?|uv|poetry|coverage) ` +
		`(build|vet|clean|tool cover|mod|get|install|ci|sync|report|html|xml)\b`)
	// linter matches the commands that check, and test nothing.
	linter = lazyregexp.New(`(lint|fmt)\b|\b(staticcheck|ruff|flake8|mypy|black|isort|prettier|clippy|tsc)\b`)
	// packageScript matches the commands that do the work of a package.json's steps.
	packageScript = lazyregexp.New(`\b(npm|pnpm|yarn|bun) (run )?(test|lint|typecheck)\b|` + jsRunner().String())
)

// toolCalls matches the commands that do the work of a step, by the first word of the step's name.
// For any other step, those are the commands that have that word.
var toolCalls = map[string]*regexp.Regexp{
	"go":     regexp.MustCompile(`\bgo\)? test\b|\b(gotestsum|ginkgo)\b`),
	"cargo":  regexp.MustCompile(`\bcargo (\+\S+ )?(test|nextest)\b`),
	"pytest": regexp.MustCompile(`\b(py\.?test|unittest|tox|nox|setup\.py test)\b`),
	"django": regexp.MustCompile(`manage\.py test\b`),
	"maven":  regexp.MustCompile(`\bmvnw?\b`),
	"gradle": regexp.MustCompile(`\bgradlew?\b`),
	"npm":    packageScript(), "pnpm": packageScript(), "yarn": packageScript(), "bun": packageScript(),
}

func (d *detector) detectTaskRunners() {
	for _, dir := range slices.DeleteFunc(d.folders(slices.Concat(makefiles, justfiles)...), testProject().MatchString) {
		if d.has(dir, justfiles...) && (d.installed("just") || len(d.steps.Suites) == 0) {
			d.addTasks("just", d.first(dir, justfiles...))
		}
		if d.has(dir, makefiles...) && (d.installed("make") || len(d.steps.Suites) == 0) {
			d.addTasks("make", d.first(dir, makefiles...))
		}
	}
}

func (d *detector) addTasks(runner, file string) {
	p := project{dir: path.Dir(file), basis: file}
	for _, setup := range d.steps.Setups {
		if path.Clean(setup.Dir) == p.dir && p.setup == "" {
			p.setup = setup.Name
		}
	}
	if p.dir != "." && slices.Contains(d.steps.Packages, p.dir) {
		p.watches = []string{p.dir}
	}
	tasks := parseTasks(d.text(file), runner)
	if !d.hasTaskSuite(p.dir) {
		d.addTaskSuite(p, runner, tasks)
	}
	for _, target := range []string{"lint", "typecheck"} {
		script := tasks.script(target, everyTarget)
		novel := d.novel(script)
		missing := slices.ContainsFunc(novel, func(command string) bool {
			program, _, _ := strings.Cut(command, " ")
			return !d.installed(program) && !d.has(p.dir, program)
		})
		if len(novel) > 0 && !missing && readOnly(strings.Join(script, "\n")) {
			d.addCheck(p, runner+" "+target, runner+" "+target)
		}
	}
}

func (d *detector) addTaskSuite(p project, runner string, tasks taskFile) {
	// The prerequisites of tests mostly build and lint, so beside other suites only those that test count as new.
	counts := func(name string) bool { return strings.Contains(name, "test") || len(d.steps.Suites) == 0 }
	for _, target := range []string{"test", "tests", "check"} {
		script := strings.Join(tasks.script(target, everyTarget), "\n")
		if script == "" {
			continue
		}
		tests := slices.DeleteFunc(d.novel(tasks.script(target, counts)), linter().MatchString)
		// "check" means tests in C's tradition, and linters elsewhere.
		meansTests := target != "check" || strings.Contains(strings.Join(tests, "\n"), "test")
		if len(tests) > 0 && meansTests && unattended(script) {
			d.addSuite(p, runner, runner+" "+target)
		}
		return
	}
}

func everyTarget(string) bool { return true }

// hasTaskSuite reports whether a task runner has a suite in dir or above it. Such a suite calls those below it.
func (d *detector) hasTaskSuite(dir string) bool {
	return slices.ContainsFunc(d.steps.Suites, func(suite recipe.Step) bool {
		return len(suite.Extensions) == 0 && within(suite.Dir, dir)
	})
}

// novel returns the commands of a script that do what no step found so far does.
func (d *detector) novel(script []string) []string {
	found := slices.Concat(d.steps.Suites, d.steps.Checks)
	var novel []string
	for _, command := range script {
		command = commandPrefix().ReplaceAllString(command, "")
		repeated := slices.ContainsFunc(found, func(step recipe.Step) bool { return repeats(command, step) })
		if !repeated && !routine().MatchString(command) {
			novel = append(novel, command)
		}
	}
	return novel
}

// repeats reports whether command does the work of step.
func repeats(command string, step recipe.Step) bool {
	tool, _, _ := strings.Cut(step.Name, " ")
	calls, known := toolCalls[tool]
	if known {
		return calls.MatchString(command)
	}
	return slices.Contains(strings.FieldsFunc(command, func(r rune) bool { return r == ' ' || r == '/' }), tool)
}
