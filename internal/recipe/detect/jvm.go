package detect

import (
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/lazyregexp"
)

// jvmTool is Maven or Gradle.
type jvmTool struct {
	name, program, wrapper, options string
	// manifests mark a build, and the first of them that exists is the basis of its steps.
	manifests []string
	// plugins are checks. formatTask is Spotless's, which rewrites files.
	plugins    []jvmPlugin
	formatTask string
}

type jvmPlugin struct{ name, task string }

var (
	jvmExtensions = []string{".java", ".kt", ".scala", ".groovy"}
	jvmTestFile   = lazyregexp.New(`(^|/)(test|\w+Test)/.*\.(java|kt|scala|groovy)$`)

	jvmTools = []jvmTool{{
		name: "maven", program: "mvn", wrapper: "mvnw", options: "-B -ntp", manifests: []string{"pom.xml"},
		plugins:    []jvmPlugin{{"spotless", "spotless:check"}, {"checkstyle", "checkstyle:check"}},
		formatTask: "spotless:apply",
	}, {
		name: "gradle", program: "gradle", wrapper: "gradlew", options: "--no-daemon",
		manifests: []string{"build.gradle.kts", "build.gradle", "settings.gradle.kts", "settings.gradle"},
		plugins: []jvmPlugin{
			{"spotless", "spotlessCheck"},
			{"checkstyle", "checkstyleMain"},
			{"ktlint", "ktlintCheck"},
			{"detekt", "detekt"},
		},
		formatTask: "spotlessApply",
	}}
)

// detectJVM takes a build with all its modules as one package. Where both tools build a folder, Maven does.
func (d *detector) detectJVM() {
	var builds []string
	for _, tool := range jvmTools {
		for _, dir := range slices.DeleteFunc(d.folders(tool.manifests...), testProject().MatchString) {
			if innermost(builds, d.first(dir, tool.manifests...)) == "" {
				builds = append(builds, dir)
				d.addJVMBuild(tool, dir)
			}
		}
	}
}

func (d *detector) addJVMBuild(tool jvmTool, dir string) {
	p := project{dir: dir, basis: d.first(dir, tool.manifests...), watches: []string{dir}, extensions: jvmExtensions}
	d.addPackage(p)
	command := tool.program + " " + tool.options + " "
	wrapped := d.has(dir, tool.wrapper)
	if wrapped {
		command = "./" + tool.wrapper + " " + tool.options + " "
	}
	if len(d.matching(dir, jvmTestFile())) > 0 {
		d.addSuite(p, tool.name, command+"test")
	}
	if !d.installed("java") || (!wrapped && !d.installed(tool.program)) {
		return
	}
	build := d.text(p.basis)
	for _, plugin := range tool.plugins {
		if strings.Contains(build, plugin.name) {
			d.addCheck(p, plugin.name, command+plugin.task)
		}
	}
	if strings.Contains(build, "spotless") {
		d.addFormatter(p, "spotless", command+tool.formatTask, jvmExtensions...)
	}
}
