package detect

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/lazyregexp"
)

var (
	pythonTestFile = lazyregexp.New(`(^|/)(test_[^/]*|[^/]*_test|tests?)\.py$`)
	// pytestFile matches the files that pytest finds by itself.
	pytestFile = lazyregexp.New(`(^|/)(test_[^/]*|[^/]*_test)\.py$`)
	// pytestSearch matches the settings by which a project tells pytest where its tests are.
	pytestSearch = lazyregexp.New(`(?m)^(\S+\.)?(testpaths|python_files) *=`)
	pythonSource = lazyregexp.New(`\.py$`)

	pythonManifests = []string{"pyproject.toml", "setup.py", "setup.cfg"}
	// pythonHints mark a project only where there is none above them.
	pythonHints = []string{"requirements.txt", "pytest.ini", "tox.ini", "manage.py"}
)

// pythonTool is a linter, type checker or formatter.
type pythonTool struct {
	program, arguments string
	// evidence matches the settings, commands or names of files that show its use.
	evidence *regexp.Regexp
}

var (
	pythonChecks = []pythonTool{
		{"ruff", "check --no-fix .", regexp.MustCompile(`\[tool\.ruff|ruff\.toml|ruff[ -]check|(?m)id: ruff$`)},
		{"flake8", "--extend-exclude .venv", regexp.MustCompile(`(?m)[\[.]flake8\]?$|(id:|run:|\t) ?flake8\b`)},
		{"mypy", "", regexp.MustCompile(`\[(tool\.)?mypy\]|mypy\.ini|(id:|run:?|-m|\t) ?mypy\b`)},
		{"pyright", "", regexp.MustCompile(`\[tool\.pyright\]|pyrightconfig\.json|(id:|run:?|\t) ?pyright\b`)},
	}
	pythonFormatters = []pythonTool{
		{"isort", `--filter-files "$@"`, regexp.MustCompile(`\[(tool\.)?isort\]|\.isort\.cfg|id: isort`)},
		{"ruff", `format --force-exclude "$@"`, regexp.MustCompile(`ruff[ .-]format|(?m)^\[format\]`)},
		{"black", `"$@"`, regexp.MustCompile(`\[tool\.black\]|id: black|psf/black|\bblack (--check|\.)`)},
	}
	mypyFiles = lazyregexp.New(`(?m)^(files|packages|modules) *=`)
)

func (d *detector) detectPython() {
	dirs := slices.DeleteFunc(d.folders(pythonManifests...), testProject().MatchString)
	for _, dir := range d.folders(pythonHints...) {
		if innermost(dirs, dir+"/x") == "" && !testProject().MatchString(dir+"/") {
			dirs = append(dirs, dir)
		}
	}
	stray := slices.ContainsFunc(d.matching(".", pytestFile()), func(file string) bool {
		return innermost(dirs, file) == "" && !ancillary(path.Dir(file))
	})
	if stray {
		dirs = append(dirs, ".")
	}
	slices.Sort(dirs)

	projects := map[string]*pythonProject{}
	for _, dir := range dirs {
		projects[dir] = d.readPythonProject(dir)
	}
	dependencies := graph{}
	for _, dir := range dirs {
		for _, other := range dirs {
			if other != dir && projects[dir].requires(projects[other].name()) {
				dependencies[dir] = append(dependencies[dir], other)
			}
		}
	}
	for _, dir := range dirs {
		d.addPythonProject(projects[dir], dirs, dependencies.closure(dir))
	}
}

// addPythonProject adds the steps of py. all has the folders of all projects, and watches those that py imports.
func (d *detector) addPythonProject(py *pythonProject, all, watches []string) {
	if len(d.matching(py.dir, pythonSource())) == 0 {
		return
	}
	var tests, foreign []string
	for _, file := range d.matching(py.dir, pythonTestFile()) {
		top, _, _ := strings.Cut(relative(py.dir, file), "/")
		switch {
		case ancillary(top):
			foreign = append(foreign, top)
		case innermost(all, file) != py.dir:
			foreign = append(foreign, relative(py.dir, innermost(all, file)))
		default:
			tests = append(tests, relative(py.dir, file))
		}
	}
	if py.basis == "" { // only its tests show this project
		py.basis = tests[0]
	}
	p := project{dir: py.dir, basis: py.basis, watches: watches, extensions: []string{".py", ".pyx"}}
	d.addPackage(p)
	environment := d.addPythonSetup(py, watches)
	p.setup = environment.setup
	// Each program comes from the virtual environment if the setup has made one, and else from the machine.
	inVenv := `PATH="$PWD/` + environment.bin + `:$PATH" `

	var importPath []string
	for _, dir := range slices.Backward(watches) {
		importPath = append(importPath, d.importPath(py.dir, dir))
	}
	withImports := inVenv + "PYTHONPATH=" + strings.Join(importPath, ":") + " "
	name, run := d.pythonRunner(py, tests, slices.Compact(foreign))
	if len(tests) > 0 {
		d.addSuite(p, name, withImports+run)
	} else {
		d.addSuiteForFirstTests(p, name, withImports+run, "test_*.py", "*_test.py")
	}
	d.addPythonTools(p, py, inVenv)
}

// addPythonTools adds the formatters and checks that py shows it uses, and that its setup or the machine provides.
func (d *detector) addPythonTools(p project, py *pythonProject, inVenv string) {
	evidence := py.settings + d.automation(py.dir)
	available := func(tool pythonTool) bool {
		return tool.evidence.MatchString(evidence) && (py.requires(tool.program) || d.installed(tool.program))
	}
	for _, tool := range pythonFormatters {
		if available(tool) {
			d.addFormatter(p, tool.program, inVenv+tool.program+" "+tool.arguments, ".py", ".pyi")
		}
	}
	for _, tool := range pythonChecks {
		if tool.program == "mypy" && !mypyFiles().MatchString(py.settings) {
			tool.arguments = d.sourceFolder(py.dir)
		}
		if available(tool) {
			d.addCheck(p, tool.program, strings.TrimSpace(inVenv+tool.program+" "+tool.arguments))
		}
	}
}

// pythonRunner returns the name and command of the suite that runs tests, and nothing in the foreign folders.
func (d *detector) pythonRunner(py *pythonProject, tests, foreign []string) (name, run string) {
	if d.has(py.dir, "manage.py") && !strings.Contains(py.settings, "pytest") && !py.requires("pytest-django") {
		return "django", "python3 manage.py test"
	}
	switch {
	case pytestSearch().MatchString(py.settings):
		return "pytest", "pytest"
	case len(tests) > 0 && !slices.ContainsFunc(tests, pytestFile().MatchString):
		return "pytest", "pytest" + shellWords(" ./", tests)
	}
	return "pytest", "pytest" + shellWords(" --ignore=", foreign)
}

// sourceFolder returns the folder from which the project in dir is imported: "src" or ".".
func (d *detector) sourceFolder(dir string) string {
	if len(d.matching(path.Join(dir, "src"), pythonSource())) > 0 {
		return "src"
	}
	return "."
}

// importPath returns the entries of PYTHONPATH that put the checkout's copy of project before any installed one.
func (d *detector) importPath(from, project string) string {
	source := relative(from, path.Join(project, d.sourceFolder(project)))
	switch {
	case source == ".":
		return `"$PWD"`
	case from == project: // tests import their helpers, and some "src" itself, from the project's folder
		return `"$PWD/src:$PWD"`
	}
	return `"$PWD"/` + quote(source)
}
