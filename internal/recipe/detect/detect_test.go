package detect_test

import (
	"errors"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/openswarm/openswarm/internal/recipe"
	"github.com/openswarm/openswarm/internal/recipe/detect"
)

// files is a repository: the content of each file by its path.
type files map[string]string

// example is a repository, and the steps that it has on a machine with the installed programs.
// Each step is written "name: command". A kind of step that is nil is not compared.
type example struct {
	files                              files
	installed                          string
	setups, suites, formatters, checks []string
}

var none = []string{}

func (f files) steps(t *testing.T, installed string) recipe.Steps {
	t.Helper()
	read := map[string]bool{}
	tree := recipe.Tree{Paths: slices.Sorted(maps.Keys(f)), Read: func(path string) ([]byte, error) {
		content, exists := f[path]
		if !exists || read[path] {
			t.Errorf("%s is read twice, or does not exist", path)
		}
		read[path] = true
		return []byte(content), nil
	}}
	steps, err := detect.Steps(tree, func(program string) bool {
		return slices.Contains(strings.Fields(installed), program)
	})
	if err != nil {
		t.Fatal(err)
	}
	return steps
}

// runExamples also tries each repository as an editor on Windows saves it.
func runExamples(t *testing.T, examples map[string]example) {
	t.Helper()
	for name, e := range examples {
		t.Run(name, func(t *testing.T) {
			windows := files{}
			for path, content := range e.files {
				windows[path] = "\uFEFF" + strings.ReplaceAll(content, "\n", "\r\n")
			}
			for _, repository := range []files{e.files, windows} {
				steps := repository.steps(t, e.installed)
				compare(t, "setups", steps.Setups, e.setups)
				compare(t, "suites", steps.SuitesWithTests(), e.suites)
				compare(t, "formatters", steps.Formatters, e.formatters)
				compare(t, "checks", steps.Checks, e.checks)
			}
		})
	}
}

func compare(t *testing.T, kind string, steps []recipe.Step, want []string) {
	t.Helper()
	var got []string
	for _, step := range steps {
		got = append(got, step.Name+": "+step.Run)
		if step.Origin != recipe.Detected || step.Basis == "" {
			t.Errorf("%s has origin %q and basis %q", step.Name, step.Origin, step.Basis)
		}
	}
	if want != nil && !slices.Equal(got, want) {
		t.Errorf("%s are\n  %s\nwant\n  %s", kind, strings.Join(got, "\n  "), strings.Join(want, "\n  "))
	}
}

// wantSuites checks which suites a change to each file concerns. Their names are separated by ", ".
func wantSuites(t *testing.T, steps recipe.Steps, byFile map[string]string) {
	t.Helper()
	for file, want := range byFile {
		var names []string
		for _, suite := range steps.Concerned(steps.Suites, []string{file}) {
			names = append(names, suite.Name)
		}
		slices.Sort(names)
		got := strings.Join(names, ", ")
		if got != want {
			t.Errorf("a change to %s runs %q, want %q", file, got, want)
		}
	}
}

// write puts the files in a new folder. All are executable, so that some can stand in for programs.
func (f files) write(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	for path, content := range f {
		path = filepath.Join(dir, path)
		err := os.MkdirAll(filepath.Dir(path), 0o755)
		if err != nil {
			t.Fatal(err)
		}
		err = os.WriteFile(path, []byte(content), 0o755)
		if err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// run runs a step as the engine does, with the checkout's bin folder first on PATH.
func run(t *testing.T, checkout string, step recipe.Step) (string, error) {
	t.Helper()
	command := exec.CommandContext(t.Context(), "sh", "-ec", step.Run)
	command.Dir = filepath.Join(checkout, step.Dir)
	command.Env = []string{"PATH=" + filepath.Join(checkout, "bin") + ":/usr/bin:/bin", "TMPDIR=" + t.TempDir()}
	output, err := command.CombinedOutput()
	return string(output), err
}

func TestSeveralEcosystems(t *testing.T) {
	repository := files{
		"package.json": `{"scripts": {"test": "jest"}}`, "index.js": "",
		"pyproject.toml": "", "app.py": "", "test_app.py": "",
		"api/go.mod": "module api", "api/a.go": "", "api/b.go": "", "api/a_test.go": "",
	}
	steps := repository.steps(t, "")
	if steps.Suites[0].Name != "pytest" || steps.Suites[2].Dir != "api" {
		t.Errorf("suites are %v, want first the root's that has the most code, and api's last", steps.Suites)
	}
	wantSuites(t, steps, map[string]string{
		"app.py": "npm, pytest", "api/a.go": "go (api)", "README.md": "go (api), npm, pytest",
	})
}

func TestCodeInTheFolderOfAnotherPackage(t *testing.T) {
	steps := files{
		"go.mod": "module m", "m_test.go": "", "web/embed.go": "",
		"web/package.json": `{"scripts": {"test": "jest"}}`, "site/package.json": `{"scripts": {"test": "jest"}}`,
	}.steps(t, "go")
	wantSuites(t, steps, map[string]string{"web/embed.go": "go, npm (web)", "site/a.js": "npm (site)", "m.go": "go"})
	if len(steps.Concerned(steps.Checks, []string{"web/embed.go"})) != 1 {
		t.Error("a change to web/embed.go is not vetted")
	}
}

func TestNothingComesFromAncillaryFolders(t *testing.T) {
	repository := files{"test/project/package.json": `{"scripts": {"test": "jest"}}`}
	const dirs = "examples/a docs vendor/b a/testdata a/__fixtures__/b .github/a node_modules/a"
	for dir := range strings.FieldsSeq(dirs) {
		maps.Copy(repository, files{
			dir + "/package.json": `{"scripts": {"test": "jest"}}`, dir + "/go.mod": "module a", dir + "/a_test.go": "",
			dir + "/setup.py": "", dir + "/test_a.py": "", dir + "/Makefile": "test:\n\t./run\n",
			dir + "/Cargo.toml": "[package]\nname = 'a'", dir + "/pom.xml": "", dir + "/src/test/A.java": "",
		})
	}
	runExamples(t, map[string]example{"all": {repository, "go gofmt make rustfmt", none, none, none, none}})
}

func TestBrokenManifestsHideNoOtherSuite(t *testing.T) {
	runExamples(t, map[string]example{"all": {
		files: files{
			"package.json": "{", "Cargo.toml": "[", "pyproject.toml": "[",
			"go.mod": "(", "go.work": "(", "a_test.go": "",
		},
		suites: []string{"go: go test ./..."},
	}})
}

func TestAFileThatCannotBeReadIsAnError(t *testing.T) {
	broken := errors.New("broken")
	tree := recipe.Tree{Paths: []string{"go.mod"}, Read: func(string) ([]byte, error) { return nil, broken }}
	_, err := detect.Steps(tree, func(string) bool { return true })
	if !errors.Is(err, broken) {
		t.Errorf("error is %v, want %v", err, broken)
	}
}

func TestAPackageWithoutTestsHasASuiteOnlyForAChangeThatAddsSome(t *testing.T) {
	steps := files{"go.mod": "module a", "a.go": "", "tool/setup.py": "", "tool/a.py": ""}.steps(t, "")
	for changed, want := range map[string]string{
		"a.go": "", "tool/a.py": "", "sub/a_test.go": "go", "tool/tests/test_a.py": "pytest (tool)",
	} {
		var names []string
		for _, suite := range steps.Concerned(steps.Suites, []string{changed}) {
			names = append(names, suite.Name)
		}
		if got := strings.Join(names, ", "); got != want {
			t.Errorf("a change to %s runs %q, want %q", changed, got, want)
		}
	}
}

func TestARootScriptDoesNotStandInForAMemberWhoseTestsNeedABrowser(t *testing.T) {
	steps := files{
		"package.json":             `{"workspaces": ["packages/*"], "scripts": {"test": "node check-links.js"}}`,
		"packages/ui/package.json": `{"name": "ui", "scripts": {"test": "playwright test"}}`, "packages/ui/a.js": "",
	}.steps(t, "npm")
	if got := steps.Uncovered(steps.Suites, []string{"packages/ui/a.js"}); len(got) != 1 {
		t.Errorf("uncovered are %q, want the member's file", got)
	}
}
