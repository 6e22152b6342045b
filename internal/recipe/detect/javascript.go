package detect

import (
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/openswarm/openswarm/internal/lazyregexp"
)

var (
	jsExtensions       = strings.Fields(".js .jsx .mjs .cjs .ts .tsx .mts .cts .vue .svelte .astro")
	prettierExtensions = slices.Concat(jsExtensions, strings.Fields(".json .css .scss .less .html .md .mdx .yaml .yml"))
	biomeExtensions    = slices.Concat(jsExtensions, strings.Fields(".json .jsonc .css"))

	jsTestFile     = lazyregexp.New(`[._](test|spec)\.[cm]?[jt]sx?$`)
	jsEntryPoint   = lazyregexp.New(`"([^"*]+\.[cm]?js)"`)
	prettierConfig = lazyregexp.New(`^(\.prettierrc|prettier\.config\.)[^/]*$`)
)

// jsPackage is a package.json.
type jsPackage struct {
	Name, PackageManager                            string
	Scripts                                         scripts
	Dependencies, DevDependencies, PeerDependencies map[string]string
	// Each of these has several forms.
	Workspaces, Main, Exports, Prettier json.RawMessage

	dir string
	// members are the packages of the workspace whose root this is.
	members []*jsPackage
}

// needs reports whether the package has a dependency of that name.
func (p *jsPackage) needs(name string) bool {
	return p.Dependencies[name]+p.DevDependencies[name]+p.PeerDependencies[name] != ""
}

func (p *jsPackage) hasDependencies() bool {
	return len(p.Dependencies)+len(p.DevDependencies)+len(p.members) > 0
}

// expand returns the text of all scripts that run when the named script does, including the members' scripts.
func (p *jsPackage) expand(name string) string {
	texts := []string{p.Scripts.expand(name)}
	if delegation().MatchString(texts[0]) {
		for _, member := range p.members {
			texts = append(texts, member.Scripts.expand(name))
		}
	}
	return strings.Join(texts, "")
}

// check returns the name of the script that is the package's check of a kind, or "".
func (p *jsPackage) check(kind string) string {
	for _, name := range checkScripts[kind] {
		if p.Scripts.usable(name) && readOnly(p.expand(name)) {
			return name
		}
	}
	return ""
}

func (d *detector) detectJavaScript() {
	var roots []*jsPackage
	for _, dir := range d.folders("package.json") {
		workspace := slices.IndexFunc(roots, func(root *jsPackage) bool {
			return within(root.dir, dir) && isMember(root.dir, d.workspacePatterns(root), dir)
		})
		if workspace < 0 && testProject().MatchString(dir) {
			continue
		}
		pkg := &jsPackage{dir: dir}
		// A field of an unexpected type is left empty, and the others are still read.
		_ = json.Unmarshal([]byte(d.text(path.Join(dir, "package.json"))), pkg)
		switch {
		case workspace >= 0:
			roots[workspace].members = append(roots[workspace].members, pkg)
		case dir == "." || len(pkg.Scripts) > 0 || pkg.hasDependencies() || len(d.workspacePatterns(pkg)) > 0:
			roots = append(roots, pkg)
		}
	}
	for _, root := range roots {
		d.addJSWorkspace(root, jsGraph(roots))
	}
}

func (d *detector) workspacePatterns(root *jsPackage) []string {
	// The list stands by itself or under "packages". What does not parse names no members.
	var list struct{ Packages []string }
	_ = json.Unmarshal(root.Workspaces, &list.Packages)
	_ = json.Unmarshal(root.Workspaces, &list)
	_ = yaml.Unmarshal([]byte(d.text(path.Join(root.dir, "pnpm-workspace.yaml"))), &list)
	return list.Packages
}

// jsGraph links packages by their names: in a workspace, and between those that need each other by a path.
func jsGraph(roots []*jsPackage) graph {
	dependencies := graph{}
	for _, root := range roots {
		workspace := append([]*jsPackage{root}, root.members...)
		for _, pkg := range workspace {
			for _, other := range workspace {
				if pkg.needs(other.Name) {
					dependencies[pkg.dir] = append(dependencies[pkg.dir], other.dir)
				}
			}
			for _, other := range roots {
				_, target, _ := strings.Cut(pkg.Dependencies[other.Name]+pkg.DevDependencies[other.Name], ":")
				if target != "" && path.Join(pkg.dir, target) == other.dir {
					dependencies[pkg.dir] = append(dependencies[pkg.dir], other.dir)
				}
			}
		}
	}
	return dependencies
}

// addJSWorkspace adds the steps of a package, and of its members if it has any.
func (d *detector) addJSWorkspace(root *jsPackage, dependencies graph) {
	manager := d.jsManager(root)
	top := project{dir: root.dir, basis: path.Join(root.dir, "package.json"), extensions: jsExtensions}
	dirs := []string{root.dir}
	for _, member := range root.members {
		dirs = append(dirs, member.dir)
	}
	top.watches = dependencies.closure(dirs...)
	if root.hasDependencies() {
		setup := append([]string{manager.install}, d.jsBuild(root, manager, dependencies)...)
		top.setup = d.addSetup(top.dir, top.basis, manager.name, strings.Join(setup, " && "))
	}

	// A root script that only calls the members' scripts gives way to them, so that a change can run fewer suites.
	rootSuites := d.jsSuites(root)
	if slices.ContainsFunc(root.members, func(member *jsPackage) bool { return len(d.jsSuites(member)) > 0 }) {
		rootSuites = slices.DeleteFunc(rootSuites, root.Scripts.onlyDelegates)
	}
	if len(root.members) == 0 || len(rootSuites) > 0 {
		d.addPackage(top)
	}
	d.addJSSuites(top, root, manager, rootSuites)
	d.addJSFormatter(top, root, manager)
	rootChecks := d.addJSChecks(top, root, manager, nil)

	for _, member := range root.members {
		p := top
		p.dir, p.basis = member.dir, path.Join(member.dir, "package.json")
		p.watches = dependencies.closure(member.dir)
		d.addPackage(p)
		if len(d.jsSuites(member)) == 0 && !unattended(member.expand("test")) {
			d.steps.Unrunnable = append(d.steps.Unrunnable, member.dir)
		}
		d.addJSSuites(p, member, manager, slices.DeleteFunc(d.jsSuites(member), func(suite string) bool {
			return slices.ContainsFunc(rootSuites, func(rootSuite string) bool {
				return includesMember(root.Scripts.expand(rootSuite), member.Scripts.expand(suite))
			})
		}))
		d.addJSChecks(p, member, manager, rootChecks)
	}
}

// jsSuites returns the names of the scripts that are the package's suites.
func (d *detector) jsSuites(pkg *jsPackage) []string {
	names := pkg.Scripts.suites(pkg.Scripts.calledBy(d.ci()))
	return slices.DeleteFunc(names, func(name string) bool { return !unattended(pkg.expand(name)) })
}

func (d *detector) addJSSuites(p project, pkg *jsPackage, manager jsManager, names []string) {
	for i, name := range names {
		label := manager.name
		if i > 0 {
			label += " " + name
		}
		d.addSuite(p, label, manager.run(name))
	}
	// Bun has a test runner of its own, and its packages often have no script for it.
	if manager.name == "bun" && pkg.Scripts["test"] == "" && len(names)+len(pkg.members) == 0 &&
		len(d.matching(pkg.dir, jsTestFile())) > 0 {
		d.addSuite(p, "bun", manager.command+" test")
	}
}

// addJSChecks adds a check of each kind that is not among done, and returns the kinds that it added.
func (d *detector) addJSChecks(p project, pkg *jsPackage, manager jsManager, done []string) []string {
	var added []string
	for _, kind := range slices.Sorted(maps.Keys(checkScripts)) {
		name := pkg.check(kind)
		if name != "" && !slices.Contains(done, kind) {
			d.addCheck(p, kind, manager.run(name))
			added = append(added, kind)
		}
	}
	return added
}

func (d *detector) addJSFormatter(p project, pkg *jsPackage, manager jsManager) {
	scripts := strings.Join(slices.Collect(maps.Values(pkg.Scripts)), "\n")
	usesPrettier := strings.Contains(scripts, "prettier") || pkg.Prettier != nil ||
		len(d.matching(pkg.dir, prettierConfig())) > 0
	switch {
	case pkg.needs("prettier") && usesPrettier:
		d.addFormatter(p, "prettier", manager.exec(`prettier --write --ignore-unknown "$@"`), prettierExtensions...)
	case pkg.needs("@biomejs/biome") && d.has(pkg.dir, "biome.json", "biome.jsonc"):
		run := manager.exec(`biome format --write --no-errors-on-unmatched "$@"`)
		d.addFormatter(p, "biome", run, biomeExtensions...)
	case pkg.needs("oxfmt"):
		d.addFormatter(p, "oxfmt", manager.exec(`oxfmt --no-error-on-unmatched-pattern "$@"`), jsExtensions...)
	}
}

// jsBuild returns the commands that build what the tests import and the repository does not hold.
func (d *detector) jsBuild(root *jsPackage, manager jsManager, dependencies graph) []string {
	var imported []string
	for _, pkg := range append([]*jsPackage{root}, root.members...) {
		imported = append(imported, dependencies[pkg.dir]...)
	}
	needed := d.ciBuildsFirst(root.Scripts) && (len(root.members) > 0 || d.isUnbuilt(root))
	var builds []string
	for _, dir := range dependencies.closure(imported...) {
		i := slices.IndexFunc(root.members, func(member *jsPackage) bool { return member.dir == dir })
		if i < 0 || !d.isUnbuilt(root.members[i]) {
			continue
		}
		needed = true
		if root.members[i].Scripts.usable("build") {
			builds = append(builds, "(cd "+quote("./"+relative(root.dir, dir))+" && "+manager.run("build")+")")
		}
	}
	if needed && root.Scripts.usable("build") && !slices.Contains(root.Scripts.reach("test"), "build") {
		return []string{manager.run("build")}
	}
	return builds
}

// ciBuildsFirst reports whether CI calls the script "build" before it first runs tests.
func (d *detector) ciBuildsFirst(s scripts) bool {
	called := s.calledBy(d.ci())
	tests := slices.IndexFunc(called, func(name string) bool { return strings.HasPrefix(name, "test") })
	return slices.Contains(called[:max(tests, 0)], "build")
}

// isUnbuilt reports whether the package has an entry point that is not in the repository.
func (d *detector) isUnbuilt(pkg *jsPackage) bool {
	entries := jsEntryPoint().FindAllStringSubmatch(string(pkg.Main)+string(pkg.Exports), -1)
	return slices.ContainsFunc(entries, func(entry []string) bool { return !d.has(pkg.dir, entry[1]) })
}
