package testrunner

import (
	"path"
	"slices"

	"github.com/openswarm/openswarm/internal/guard/testfile"
	"github.com/openswarm/openswarm/internal/lazyregexp"
)

// settingsFormat undoes the edits to the runner's part of a file. A missing file counts as an empty one.
type settingsFormat func(before, after string) restoration

var (
	// wholeSettings matches the names of files that do nothing but set up a test runner.
	wholeSettings = lazyregexp.New(
		`^(?:\.?pytest\.(?:ini|toml)|\.coveragerc|noxfile\.py)$`,
		`^(?:\.rspec|phpunit(?:\.dist)?\.xml(?:\.dist)?|nextest\.toml)$`,
		`^(?:\.mocharc|\.nycrc|\.c8rc|\.taprc)(?:\.\w+)?$`,
		`^(?:mocha\.opts|jasmine\.json|junit-platform\.properties)$`,
		`^(?:jest|vitest|playwright|cypress|karma|ava|nyc)(?:\.\w+)?`+
			`\.(?:config|conf|preset|workspace|projects)(?:\.\w+)+$`,
	)
	// conventionalScript matches the names of scripts that usually run the tests.
	conventionalScript = lazyregexp.New(
		`^(?:run[-_]?)?tests?\.(?:sh|bash)$`,
		`^run[-_]?tests?(?:\.(?:py|[cm]?js|rb|pl))?$`,
	)
	viteConfig  = lazyregexp.New(`^vite\.config\.\w+$`)
	cargoConfig = lazyregexp.New(`(?:^|/)\.cargo/config(?:\.toml)?$`)

	// packageManifests are the files that make a folder a package.
	packageManifests = []string{
		manifestName, "pyproject.toml", "setup.py", "setup.cfg", "Cargo.toml", "Gemfile", "composer.json",
		"pom.xml", "build.gradle", "build.gradle.kts",
	}
)

// settingsFormatOf returns nil for a file that is not known to hold a runner's settings.
func settingsFormatOf(file string) settingsFormat {
	name := path.Base(file)
	switch {
	case wholeSettings().MatchString(name):
		return restoreWhole
	case viteConfig().MatchString(name):
		return restoreViteConfig
	case cargoConfig().MatchString(file):
		return tomlSettings("target.*.runner", "alias", "profile.test")
	}
	switch name {
	case "pyproject.toml":
		return tomlSettings("tool.pytest", "tool.coverage", "tool.tox.env_list", "tool.tox.*.commands*",
			"tool.tox.env.*.commands*", "tool.hatch.envs.*.scripts", "tool.*.tasks.test*", "tool.pdm.scripts.test*")
	case "tox.toml":
		return tomlSettings("env_list", "*.commands*", "env.*.commands*", "*.ignore_*", "env.*.ignore_*")
	case "bunfig.toml":
		return tomlSettings("test")
	case "setup.cfg", "tox.ini":
		return restorePythonINI
	case ".npmrc":
		return restoreNpmrc
	case "conftest.py":
		return restoreConftest
	case "build.gradle", "build.gradle.kts":
		return restoreGradleBuild
	case "pom.xml":
		return restorePOM
	}
	return nil
}

func restoreWhole(before, after string) restoration {
	return restoration{isEdit: before != after, whole: true}
}

// compareSettings finds the edits to the settings of test runners, whether or not the command is seen to use them.
func (c *comparison) compareSettings() {
	for _, name := range c.changed {
		format := settingsFormatOf(name)
		if path.Base(name) == "Cargo.toml" {
			format = c.cargoManifest(path.Dir(name))
		}
		_, isRun := c.baseChain.scripts[name]
		isScript := !isRun && conventionalScript().MatchString(path.Base(name)) && c.base.Has(name) &&
			!declaresTests(name, c.base.Text(name))
		switch {
		case format == nil && !isScript, isSample(name) && !isRun, c.isOfAddedOrRemovedPackage(name):
		case isScript:
			c.compareScript(name, executed)
		default:
			c.compareSettingsFile(name, format)
		}
	}
	// A settings file that is a link changes with its target.
	for _, name := range c.base.Links() {
		format := settingsFormatOf(name)
		if format != nil && !c.isSame(name) && !isSample(name) && !c.isOfAddedOrRemovedPackage(name) {
			c.compareSettingsFile(name, format)
		}
	}
}

func (c *comparison) compareSettingsFile(name string, format settingsFormat) {
	restored := format(c.base.Text(name), c.work.Text(name))
	if wholeSettings().MatchString(path.Base(name)) && c.base.Has(name) != c.work.Has(name) {
		restored.isEdit = true // even an empty pytest.ini hides the settings in other files
	}
	restored.whole = restored.whole || !c.work.Has(name)
	c.recordParts(name, restored)
}

// isOfAddedOrRemovedPackage reports whether a file belongs to a package that only one of the trees has.
// A manifest that is added around the base's tests does not make them a new package's, nor does one that is removed
// from around tests that stay.
func (c *comparison) isOfAddedOrRemovedPackage(file string) bool {
	has, lacks := c.work, c.base
	if !has.Has(file) {
		has, lacks = lacks, has
	}
	if lacks.Has(file) {
		return false
	}
	for folder := range upwards(path.Dir(file)) {
		isOwnPackage := slices.ContainsFunc(packageManifests, func(name string) bool {
			return has.Has(path.Join(folder, name)) && !lacks.Has(path.Join(folder, name))
		})
		if isOwnPackage && !hasTests(lacks, folder) {
			return true
		}
	}
	return false
}

func hasTests(tree Tree, folder string) bool {
	for file := range tree.Under(folder) {
		if testfile.Is(file) {
			return true
		}
	}
	return false
}
