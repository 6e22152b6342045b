package detect

import (
	"cmp"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/openswarm/openswarm/internal/lazyregexp"
)

var (
	// developmentGroup matches the names of the extras and dependency groups that tests and checks need.
	developmentGroup = lazyregexp.New(`^(dev|develop|tests?|testing|lint|linting|typing)$`)
	requirementsFile = lazyregexp.New(`^(requirements([-_/](base|dev|tests?|testing))?|` +
		`(dev|tests?)[-_/]requirements)\.txt$`)
	// setupExtra matches an extra of setup.py or setup.cfg that holds the needs of tests.
	setupExtra      = lazyregexp.New(`(?s)extras_require.*?["'\n](tests?|testing|dev)["']?\s*[:=]`)
	requirementName = lazyregexp.New(`(?m)^\s*([A-Za-z0-9][\w.-]*)`)
	nameSeparators  = lazyregexp.New(`[-_.]+`)

	pythonSettings = strings.Fields("pyproject.toml setup.cfg tox.ini pytest.ini mypy.ini .mypy.ini .flake8 " +
		"ruff.toml .ruff.toml .isort.cfg pyrightconfig.json")
)

// pythonProject is a pyproject.toml, and the files that stand in for one.
type pythonProject struct {
	Project struct {
		Name         string
		Dependencies []string
		Extras       map[string][]string `toml:"optional-dependencies"`
	}
	// Groups holds requirements, and tables that include other groups.
	Groups map[string][]any `toml:"dependency-groups"`
	Tool   struct {
		Poetry struct {
			Name         string
			Dependencies poetryDependencies
			Development  poetryDependencies `toml:"dev-dependencies"`
			Group        map[string]struct{ Dependencies poetryDependencies }
		}
		Hatch struct {
			Build struct{ Hooks struct{ VCS versionFile } }
		}
		SetuptoolsSCM versionFile `toml:"setuptools_scm"`
	}

	dir, basis string
	// settings has the names and text of the files in which tools are configured.
	settings string
	// requirementFiles are paths from dir. requirements has their text.
	requirementFiles []string
	requirements     string
}

// poetryDependencies maps a name to a version, a table or a list. Only the names matter here.
type poetryDependencies map[string]any

// versionFile names the module that a build writes from git's tags.
type versionFile struct {
	Hatch   string `toml:"version-file"`
	SCM     string `toml:"version_file"`
	WriteTo string `toml:"write_to"`
}

func (d *detector) readPythonProject(dir string) *pythonProject {
	py := &pythonProject{dir: dir, basis: d.first(dir, slices.Concat(pythonManifests, pythonHints)...)}
	_ = toml.Unmarshal([]byte(d.text(path.Join(dir, "pyproject.toml"))), py) // the tests will report a broken one
	for _, name := range pythonSettings {
		if d.has(dir, name) {
			py.settings += name + "\n" + commentLine().ReplaceAllString(d.text(path.Join(dir, name)), "") + "\n"
		}
	}
	for _, file := range d.matching(dir, requirementsFile()) {
		py.requirementFiles = append(py.requirementFiles, relative(dir, file))
		py.requirements += d.text(file) + "\n"
	}
	return py
}

func (p *pythonProject) name() string {
	return cmp.Or(p.Project.Name, p.Tool.Poetry.Name)
}

func developmentGroups[T any](groups map[string]T) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(groups)), func(name string) bool {
		return !developmentGroup().MatchString(name)
	})
}

// groupRequirements returns the requirements in the development groups, and in the groups that those include.
func (p *pythonProject) groupRequirements() []string {
	includes, requirements := graph{}, map[string][]string{}
	for name, entries := range p.Groups {
		for _, entry := range entries {
			switch entry := entry.(type) {
			case string:
				requirements[name] = append(requirements[name], entry)
			case map[string]any:
				included, _ := entry["include-group"].(string)
				includes[name] = append(includes[name], included)
			}
		}
	}
	var all []string
	for _, name := range includes.closure(developmentGroups(p.Groups)...) {
		all = append(all, requirements[name]...)
	}
	return all
}

// poetryNames returns the dependencies that Poetry's own tables give for development.
func (p *pythonProject) poetryNames() []string {
	names := slices.Sorted(maps.Keys(p.Tool.Poetry.Development))
	for _, group := range developmentGroups(p.Tool.Poetry.Group) {
		names = append(names, slices.Sorted(maps.Keys(p.Tool.Poetry.Group[group].Dependencies))...)
	}
	return names
}

// requires reports whether the project needs the named distribution, to run or for development.
func (p *pythonProject) requires(name string) bool {
	lines := slices.Concat(p.Project.Dependencies, p.groupRequirements(), p.poetryNames(), []string{p.requirements},
		slices.Collect(maps.Keys(p.Tool.Poetry.Dependencies)))
	for _, extra := range developmentGroups(p.Project.Extras) {
		lines = append(lines, p.Project.Extras[extra]...)
	}
	found := requirementName().FindAllStringSubmatch(strings.Join(lines, "\n"), -1)
	name = nameSeparators().ReplaceAllString(name, "-")
	return slices.ContainsFunc(found, func(match []string) bool {
		return strings.EqualFold(nameSeparators().ReplaceAllString(match[1], "-"), name)
	})
}

// pythonEnvironment is the virtual environment that a setup makes.
type pythonEnvironment struct {
	// setup is the setup's name, and bin the path of the programs from the project's folder.
	setup, bin string
}

// addPythonSetup installs py, and the projects of the repository that it imports, which are in the folders local.
func (d *detector) addPythonSetup(py *pythonProject, local []string) pythonEnvironment {
	environment := pythonEnvironment{bin: ".venv/bin"}
	name, install := "pip", d.pipInstall(py, local)
	lock := d.nearest(py.dir, "uv.lock")
	switch {
	case d.installed("uv") && lock != "" && d.locks(lock, py):
		root := d.readPythonProject(path.Dir(lock))
		environment.bin = relative(py.dir, path.Join(root.dir, ".venv/bin"))
		py, name, install = root, "uv", uvSync(root)
	case d.installed("poetry") && (d.has(py.dir, "poetry.lock") || py.Tool.Poetry.Name != ""):
		name, install = "poetry", "POETRY_VIRTUALENVS_IN_PROJECT=true poetry install --no-interaction"
		install += shellWords(" --extras ", developmentGroups(py.Project.Extras))
	}
	// After a failure, half an environment must not hide the machine's own packages from the tests.
	recovery := "rm -rf .venv; "
	scm := py.Tool.SetuptoolsSCM
	generated := cmp.Or(py.Tool.Hatch.Build.Hooks.VCS.Hatch, scm.SCM, scm.WriteTo)
	if path.Ext(generated) == ".py" && filepath.IsLocal(generated) && !d.has(py.dir, generated) {
		recovery += `echo '__version__ = version = "0+unknown"' > ` + quote(generated) + "; "
	}
	environment.setup = d.addSetup(py.dir, py.basis, name, install+" || { "+recovery+"exit 1; }")
	return environment
}

// locks reports whether a uv.lock is the lock file of py, or of a workspace that py belongs to.
func (d *detector) locks(lock string, py *pythonProject) bool {
	return path.Dir(lock) == py.dir || strings.Contains(d.text(lock), `= "`+relative(path.Dir(lock), py.dir)+`" }`)
}

func uvSync(root *pythonProject) string {
	install := "uv sync --frozen"
	if strings.Contains(root.settings, "[tool.uv.workspace]") {
		install += " --all-packages"
	}
	extras, groups := developmentGroups(root.Project.Extras), developmentGroups(root.Groups)
	return install + shellWords(" --extra ", extras) + shellWords(" --group ", groups)
}

func (d *detector) pipInstall(py *pythonProject, local []string) string {
	var arguments []string
	for _, dir := range local {
		if dir != py.dir {
			arguments = append(arguments, "-e", "./"+relative(py.dir, dir))
		}
	}
	legacy := d.text(path.Join(py.dir, "setup.py")) + d.text(path.Join(py.dir, "setup.cfg"))
	if py.name() != "" || d.has(py.dir, "setup.py") || strings.Contains(legacy, "[metadata]") {
		target, extras := ".", developmentGroups(py.Project.Extras)
		for _, extra := range setupExtra().FindAllStringSubmatch(legacy, 1) {
			extras = append(extras, extra[1])
		}
		if len(extras) > 0 {
			target += "[" + strings.Join(extras, ",") + "]"
		}
		arguments = append(arguments, "-e", target)
	}
	for _, file := range py.requirementFiles {
		arguments = append(arguments, "-r", file)
	}
	// Only the newest pip reads dependency groups, so their requirements are spelled out.
	for _, requirement := range slices.Concat(py.groupRequirements(), py.poetryNames(), []string{"pytest"}) {
		if !slices.Contains(arguments, requirement) {
			arguments = append(arguments, requirement)
		}
	}
	return "python3 -m venv .venv && PIP_RETRIES=1 .venv/bin/pip install --quiet" + shellWords(" ", arguments)
}
