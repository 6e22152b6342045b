package guard

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"
)

var (
	// runnerFile matches the names of files that do nothing but run or set up tests.
	runnerFile = lazyPattern(
		`^(?:run[-_]?)?tests?\.(?:sh|bash)$`, `^run[-_]?tests?(?:\.\w+)?$`,
		`^(?:pytest\.ini|tox\.ini|conftest\.py|noxfile\.py|\.rspec|\.mocharc\.\w+|phpunit\.xml(?:\.dist)?|nextest\.toml)$`,
		`^(?:jest|vitest|playwright|cypress|karma|ava)\.(?:config|conf|workspace)\.\w+$`,
	)
	// pytestSection matches pytest's part of a file of settings.
	pytestSection = lazyPattern(`^\[tool[.:]pytest.*(?:\n(?:[^\[\n].*)?)*`)
	// makeRule has a rule's targets in one group, and its prerequisites and recipe in the other.
	makeRule = lazyPattern(`^([^\s:#=][^\n:#=]*):(.*(?:(?:\n(?:#.*)?)*\n\t.*)*)`)
	// taskRunners has the programs that run a file of recipes, by its name in lower case.
	taskRunners = map[string][]string{"justfile": {"just"}, "taskfile.yml": {"task"}, "taskfile.yaml": {"task"}, "rakefile": {"rake", "bin/rake"}}
)

// checkTestScript notes a change to what decides how the tests run, and so whether they pass.
func (c *checker) checkTestScript(change Change) {
	file := cmp.Or(change.Old.Path, change.New.Path)
	if c.testSettings(change.Old) != c.testSettings(change.New) {
		c.note(file, "changes how the tests are run")
	}
}

// testSettings returns what stands for the part of a file that bears on running the tests.
func (c *checker) testSettings(file File) string {
	if file.Path == "" {
		return ""
	}
	switch name := path.Base(file.Path); {
	case name == "package.json":
		return c.packageTestSettings(file.Content)
	case name == "pyproject.toml", name == "setup.cfg":
		return strings.TrimSpace(string(bytes.Join(pytestSection().FindAll(file.Content, -1), nil)))
	case slices.Contains([]string{"Makefile", "makefile", "GNUmakefile"}, name):
		return c.makefileTestSettings(file.Content)
	case runnerFile().MatchString(name), c.commandNames(file.Path), slices.ContainsFunc(taskRunners[strings.ToLower(name)], c.commandNames):
		return file.Path + file.ID
	}
	return ""
}

// operators end a word in a shell command.
var operators = strings.NewReplacer(`\ `, " ", `"`, " ", "'", " ", ";", " ", "&", " ", "|", " ", "(", " ", ")", " ", "=", " ", "\n", " ")

func (c *checker) commandNames(word string) bool {
	words := " " + operators.Replace(c.TestCommand) + " "
	return strings.Contains(words, " "+word+" ") || strings.Contains(words, " ./"+word+" ")
}

// testRecipes returns those of a file's named recipes that are called for tests, or
// that the test command names, and all that these name in turn.
func (c *checker) testRecipes(recipes map[string]string, isForTests func(name string) bool) string {
	wanted := strings.Fields(operators.Replace(c.TestCommand))
	for name := range recipes {
		if isForTests(name) {
			wanted = append(wanted, name)
		}
	}
	reached := map[string]string{}
	for ; len(wanted) > 0; wanted = wanted[1:] {
		name := wanted[0]
		if recipe, exists := recipes[name]; exists && reached[name] == "" {
			reached[name] = name + ":" + recipe
			wanted = append(append(wanted, "pre"+name, "post"+name), strings.Fields(operators.Replace(recipe))...) // npm runs those two by itself
		}
	}
	return strings.Join(slices.Sorted(maps.Values(reached)), "\n")
}

func (c *checker) makefileTestSettings(content []byte) string {
	recipes := map[string]string{}
	for _, rule := range makeRule().FindAllSubmatch(content, -1) {
		for target := range strings.FieldsSeq(string(rule[1])) {
			recipes[target] += string(rule[2])
		}
	}
	return c.testRecipes(recipes, func(target string) bool { return strings.Contains(target, "test") || strings.Contains(target, "check") })
}

func (c *checker) packageTestSettings(content []byte) string {
	var manifest struct {
		Scripts          map[string]string
		Jest, Mocha, Ava json.RawMessage
	}
	_ = json.Unmarshal(content, &manifest) // a broken one has none, and so differs from one that had some
	settings := strings.Join(strings.Fields(string(slices.Concat(manifest.Jest, manifest.Mocha, manifest.Ava))), "")
	return settings + c.testRecipes(manifest.Scripts, func(script string) bool { return strings.Contains(script, "test") })
}
