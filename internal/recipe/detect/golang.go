package detect

import (
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/openswarm/openswarm/internal/lazyregexp"
)

var (
	// goIgnored matches what the go command ignores, and the tools.go that only pins the versions of tools.
	goIgnored = lazyregexp.New(`(^|/)(([_.][^/]*|testdata|vendor)/|tools\.go$)`)
	goProgram = lazyregexp.New(`(^|/)main\.go$`)
	goSource  = lazyregexp.New(`\.go$`)

	golangciConfigs = []string{".golangci.yml", ".golangci.yaml", ".golangci.toml", ".golangci.json"}
)

type goModule struct {
	dir     string
	file    *modfile.File
	sources []string
	// work is the go.work above the module, if there is one. used says whether that lists the module.
	work string
	used bool
}

func (d *detector) detectGo() {
	var modules []goModule
	for _, dir := range d.folders("go.mod") {
		modules = append(modules, d.readGoModule(dir))
	}
	dependencies := goGraph(modules)
	for _, module := range modules {
		if len(module.sources) > 0 {
			d.addGoModule(module, dependencies.closure(module.dir))
		}
	}
}

// goGraph links each module to those whose copy in the checkout it is built with.
func goGraph(modules []goModule) graph {
	// In a go.work, a module may import another without requiring it. Programs often do, and so must
	// all the modules of a workspace in which none requires another.
	declared := slices.ContainsFunc(modules, func(m goModule) bool { return slices.ContainsFunc(modules, m.requires) })
	dependencies := graph{}
	for _, m := range modules {
		mayImportAny := !declared || slices.ContainsFunc(m.sources, goProgram().MatchString)
		for _, other := range modules {
			sharesWork := m.used && other.used && m.work == other.work
			imports := m.requires(other) || (mayImportAny && !other.requires(m))
			if m.replaces(other) || (sharesWork && imports) {
				dependencies[m.dir] = append(dependencies[m.dir], other.dir)
			}
		}
	}
	return dependencies
}

func (d *detector) readGoModule(dir string) goModule {
	module := goModule{dir: dir, file: &modfile.File{}, work: d.nearest(dir, "go.work")}
	file, err := modfile.Parse("go.mod", []byte(d.text(path.Join(dir, "go.mod"))), nil)
	if err == nil {
		module.file = file
	}
	work, err := modfile.ParseWork("go.work", []byte(d.text(module.work)), nil)
	// A go.work that does not parse is left in force, so that the tests report it.
	module.used = err != nil || slices.ContainsFunc(work.Use, func(use *modfile.Use) bool {
		return path.Join(path.Dir(module.work), use.Path) == dir
	})
	module.sources = slices.DeleteFunc(d.matching(dir, goSource()), func(file string) bool {
		return goIgnored().MatchString(file) || path.Dir(d.nearest(path.Dir(file), "go.mod")) != dir
	})
	return module
}

func (m goModule) replaces(other goModule) bool {
	return slices.ContainsFunc(m.file.Replace, func(replace *modfile.Replace) bool {
		return path.Join(m.dir, replace.New.Path) == other.dir
	})
}

func (m goModule) requires(other goModule) bool {
	return other.file.Module != nil && slices.ContainsFunc(m.file.Require, func(require *modfile.Require) bool {
		return require.Mod.Path == other.file.Module.Mod.Path
	})
}

func (d *detector) addGoModule(module goModule, watches []string) {
	p := project{
		dir: module.dir, basis: path.Join(module.dir, "go.mod"),
		watches: watches, extensions: []string{".go", ".c", ".h"},
	}
	d.addPackage(p)
	automation := d.automation(p.dir)
	golangci := d.nearest(p.dir, golangciConfigs...)
	style := automation + commentLine().ReplaceAllString(d.text(golangci), "")
	formatter := "gofmt"
	for _, stricter := range []string{"goimports", "gofumpt"} {
		if strings.Contains(style, stricter) && d.installed(stricter) {
			formatter = stricter
		}
	}
	if d.installed(formatter) {
		d.addFormatter(p, formatter, formatter+` -w "$@"`, ".go")
	}

	env := ""
	if module.work != "" && !module.used {
		env = "GOWORK=off "
	}
	if len(module.file.Require) > 0 && d.nearest(p.dir, "vendor/modules.txt") == "" {
		p.setup = d.addSetup(p.dir, p.basis, "go", env+"go mod download")
	}
	if slices.ContainsFunc(module.sources, func(file string) bool { return strings.HasSuffix(file, "_test.go") }) {
		d.addSuite(p, "go", env+"go test ./...")
	} else {
		d.addSuiteForFirstTests(p, "go", env+"go test ./...", "*_test.go")
	}
	if d.installed("go") {
		d.addCheck(p, "vet", env+"go vet ./...")
	}
	if (golangci != "" || strings.Contains(automation, "golangci-lint")) && d.installed("golangci-lint") {
		d.addCheck(p, "golangci-lint", env+"golangci-lint run --fix=false --allow-parallel-runners")
	}
	if strings.Contains(automation, "staticcheck") && d.installed("staticcheck") {
		d.addCheck(p, "staticcheck", env+"staticcheck ./...")
	}
}
