package detect_test

import (
	"strings"
	"testing"
)

const (
	inVenv   = `PATH="$PWD/.venv/bin:$PATH" `
	pytest   = inVenv + `PYTHONPATH="$PWD" pytest`
	pip      = "pip: python3 -m venv .venv && PIP_RETRIES=1 .venv/bin/pip install --quiet "
	recovery = " || { rm -rf .venv; exit 1; }"
)

func TestPython(t *testing.T) {
	const project = `[project]
name = "a"
optional-dependencies = {tests = ["pytest"], gpu = ["torch"]}
[dependency-groups]
dev = [{include-group = "style"}]
style = ["ruff>=0.5"]
docs = ["sphinx"]
[tool.ruff.format]
[tool.mypy]
`
	locked := files{"pyproject.toml": project, "uv.lock": "", "src/a/a.py": "", "tests/test_a.py": ""}
	poetry := files{"pyproject.toml": "[tool.poetry]\nname = 'a'\n", "test_a.py": ""}
	runExamples(t, map[string]example{
		"uv": {
			files: locked, installed: "uv mypy black",
			setups:     []string{"uv: uv sync --frozen --extra tests --group dev" + recovery},
			suites:     []string{"pytest: " + inVenv + `PYTHONPATH="$PWD/src:$PWD" pytest`},
			formatters: []string{"ruff: " + inVenv + `ruff format --force-exclude "$@"`},
			checks:     []string{"ruff: " + inVenv + "ruff check --no-fix .", "mypy: " + inVenv + "mypy src"},
		},
		"neither uv nor mypy installed": {
			files:  locked,
			setups: []string{pip + "-e '.[tests]' 'ruff>=0.5' pytest" + recovery},
			checks: []string{"ruff: " + inVenv + "ruff check --no-fix ."},
		},
		"Poetry": {
			files: poetry, installed: "poetry",
			setups: []string{"poetry: POETRY_VIRTUALENVS_IN_PROJECT=true poetry install --no-interaction" + recovery},
		},
		"setup.py and requirements": {
			files: files{
				"setup.py": `setup(extras_require={"test": ["mock"]})`, "test.py": "",
				"requirements-dev.txt": "", "requirements-docs.txt": "",
			},
			setups: []string{pip + "-e '.[test]' -r requirements-dev.txt pytest" + recovery},
			suites: []string{"pytest: " + pytest + " ./test.py"},
		},
		"tests and nothing else": {files: files{"tools/test_a.py": ""}, suites: []string{"pytest: " + pytest}},
		"no tests":               {files: files{"setup.py": "", "a.py": ""}, suites: none},
		"tests of examples and of another project": {
			files: files{
				"setup.py": "", "tests/templates/test_a.py": "", "examples/test_b.py": "",
				"my plugin/setup.py": "", "my plugin/test_c.py": "",
			},
			suites: []string{
				"pytest: " + pytest + " --ignore=examples --ignore='my plugin'", "pytest (my plugin): " + pytest,
			},
		},
		"Django": {
			files:  files{"manage.py": "", "app/tests.py": ""},
			suites: []string{"django: " + inVenv + `PYTHONPATH="$PWD" python3 manage.py test`},
		},
	})
}

func TestUVWorkspace(t *testing.T) {
	repository := files{
		"pyproject.toml":     "[tool.uv.workspace]\nmembers = ['*']\n",
		"uv.lock":            "source = { editable = \"app\" }\nsource = { editable = \"lib\" }\n",
		"app/pyproject.toml": "[project]\nname = 'app'\ndependencies = ['My_Lib>=1']\n", "app/test_a.py": "",
		"lib/pyproject.toml": "[project]\nname = 'my-lib'\n", "lib/test_a.py": "",
	}
	runExamples(t, map[string]example{"one environment": {
		files: repository, installed: "uv",
		setups: []string{"uv: uv sync --frozen --all-packages" + recovery},
		suites: []string{
			`pytest (app): PATH="$PWD/../.venv/bin:$PATH" PYTHONPATH="$PWD":"$PWD"/../lib pytest`,
			`pytest (lib): PATH="$PWD/../.venv/bin:$PATH" PYTHONPATH="$PWD" pytest`,
		},
	}})
	wantSuites(t, repository.steps(t, "uv"), map[string]string{
		"lib/a.py": "pytest (app), pytest (lib)", "app/a.py": "pytest (app)",
	})
}

func TestPythonIsTestableAfterAFailedInstall(t *testing.T) {
	repository := files{
		"pyproject.toml": "[tool.hatch]\nbuild.hooks.vcs.version-file = 'src/a/_version.py'\n",
		"uv.lock":        "", "src/a/__init__.py": "", "test_a.py": "",
		"bin/uv":     "#!/bin/sh\nmkdir -p .venv/bin; cp bin/uv .venv/bin/pytest; echo no network; exit 2\n",
		"bin/pytest": "#!/bin/sh\ncat \"${PYTHONPATH%%:*}/a/_version.py\"\n",
	}
	steps, checkout := repository.steps(t, "uv"), repository.write(t)
	output, err := run(t, checkout, steps.Setups[0])
	if err == nil || output != "no network\n" {
		t.Errorf("the setup ends with %v and %q, want the installer's failure", err, output)
	}
	output, err = run(t, checkout, steps.Suites[0])
	if err != nil || !strings.HasPrefix(output, "__version__ = ") {
		t.Errorf("the suite ends with %v and %q, want the machine's pytest to find the version in src", err, output)
	}
}
