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
	// testRule matches a Makefile's rule for tests, with its recipe.
	testRule = lazyPattern(`^(?:[^\s:#=]+ +)*[\w-]*(?:test|check)[\w -]*:.*(?:\n\t.*)*`)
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
		return packageTestSettings(file.Content)
	case name == "pyproject.toml", name == "setup.cfg":
		return strings.TrimSpace(string(bytes.Join(pytestSection().FindAll(file.Content, -1), nil)))
	case slices.Contains([]string{"Makefile", "makefile", "GNUmakefile"}, name):
		return string(bytes.Join(testRule().FindAll(file.Content, -1), nil))
	case runnerFile().MatchString(name), c.commandNames(file.Path):
		return file.Path + file.ID
	}
	return ""
}

func (c *checker) commandNames(file string) bool {
	words := " " + strings.NewReplacer(`\ `, " ", `"`, " ", "'", " ", ";", " ", "&", " ", "|", " ", "(", " ", ")", " ", "=", " ", "\n", " ").Replace(c.TestCommand) + " "
	return strings.Contains(words, " "+file+" ") || strings.Contains(words, " ./"+file+" ")
}

func packageTestSettings(content []byte) string {
	var manifest struct {
		Scripts          map[string]string
		Jest, Mocha, Ava json.RawMessage
	}
	_ = json.Unmarshal(content, &manifest) // a broken one has none, and so differs from one that had some
	settings := strings.Fields(string(slices.Concat(manifest.Jest, manifest.Mocha, manifest.Ava)))
	for _, name := range slices.Sorted(maps.Keys(manifest.Scripts)) {
		// The test script may do its work through others.
		if strings.Contains(name, "test") || slices.Contains(strings.Fields(manifest.Scripts["test"]), name) {
			settings = append(settings, name, manifest.Scripts[name])
		}
	}
	return strings.Join(settings, "")
}
