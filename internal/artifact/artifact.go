// Package artifact tells the files that somebody has written from those that a build or
// a package manager has made. It goes by names and conventions, so it can be wrong.
package artifact

import (
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/lazyregexp"
)

var (
	// sourceExtensions are the file extensions of code, styles and schemas.
	sourceExtensions = strings.Fields(`
		.go .rs .py .pyi .pyx .rb .php .pl .lua .r .jl .ex .exs .erl .hs .ml .clj .dart .zig .swift .m .mm
		.js .mjs .cjs .jsx .ts .mts .cts .tsx .vue .svelte .astro .html .css .scss .less .tmpl
		.java .kt .scala .groovy .cs .fs .c .h .cc .cpp .cxx .hpp .sh .bash .ps1 .sql .proto .graphql .tf`)
	// neverBuilt are the source extensions that no build writes, even into a folder such as dist.
	neverBuilt = strings.Fields(`.go .rs .ts .tsx .vue .svelte .swift .kt .rb .sh .tf`)
	// sourceNames are files that have no source extension, but bear on what agents or git do.
	sourceNames = strings.Fields(`AGENTS.md CLAUDE.md GEMINI.md .gitattributes Makefile Dockerfile`)

	// compiledFrom lists, for each extension that compilers write, those that they read.
	compiledFrom = map[string][]string{
		".js": scripts, ".mjs": scripts, ".cjs": scripts,
		".css": {".scss", ".sass", ".less"}, ".html": {".md", ".rst"},
		".c": {".pyx", ".y", ".l"}, ".cpp": {".pyx"}, ".h": {".y"},
	}
	scripts     = strings.Fields(`.ts .tsx .mts .cts .jsx .coffee .vue .svelte`)
	moduleKinds = strings.Fields(`esm cjs es umd commonjs`)

	// installFolders always hold dependencies or caches, and outputFolders usually hold what is built.
	installFolders = strings.Fields(`node_modules bower_components site-packages __pycache__ Pods`)
	outputFolders  = strings.Fields(`dist build _build out obj bin coverage htmlcov lcov-report site _site public
		gen generated storybook-static playwright-report test-results tmp`)
	// installMarks are files by which a tool claims the folder that they are in.
	installMarks = strings.Fields(`pyvenv.cfg CACHEDIR.TAG CMakeCache.txt conda-meta`)
	// installedBeside has folder names that are a tool's only next to one of its files.
	installedBeside = map[string][]string{
		"target": {"Cargo.toml", "pom.xml", "build.sbt"},
		"vendor": {"go.mod", "composer.json", "Gemfile", "Cargo.toml"},
		"deps":   {"mix.exs"},
	}

	generatedName   = lazyregexp.New(`\.(min|bundle|pb|gen|generated)\.\w+$|\.d\.[mc]?ts$|_pb2(_grpc)?\.pyi?$`)
	generatedHeader = lazyregexp.New(`(?i)do not edit|@generated|auto-?generated|generated (by|from|with)`)
)

// headerBytes is how far into a file a generator's notice is looked for.
const headerBytes = 512

// Project is a folder of files, some of which git tracks. It is not safe for concurrent use.
type Project struct {
	files   fs.FS
	tracked map[string]bool
	// trackedByName has the tracked paths by their last part, and trackedFolders each folder above one.
	trackedByName  map[string][]string
	trackedFolders map[string]bool
	// installed remembers the answer for each folder that has been judged.
	installed map[string]bool
}

// NewProject returns the project with the given files, of which git tracks the given paths.
func NewProject(files fs.FS, tracked []string) *Project {
	p := &Project{
		files: files, tracked: map[string]bool{}, trackedByName: map[string][]string{},
		trackedFolders: map[string]bool{}, installed: map[string]bool{".": false},
	}
	for _, name := range tracked {
		p.tracked[name] = true
		p.trackedByName[path.Base(name)] = append(p.trackedByName[path.Base(name)], name)
		for dir := path.Dir(name); dir != "." && !p.trackedFolders[dir]; dir = path.Dir(dir) {
			p.trackedFolders[dir] = true
		}
	}
	return p
}

// IsInstalled reports whether name lies in a folder of dependencies, or in a tool's cache.
func (p *Project) IsInstalled(name string) bool {
	dir := path.Dir(name)
	installed, judged := p.installed[dir]
	if !judged {
		installed = p.IsInstalled(dir) || (!p.trackedFolders[dir] && p.belongsToTool(dir))
		p.installed[dir] = installed
	}
	return installed
}

func (p *Project) belongsToTool(dir string) bool {
	name := path.Base(dir)
	hasMark := func(mark string) bool { return p.exists(path.Join(dir, mark)) }
	hasNeighbour := func(file string) bool { return p.exists(path.Join(path.Dir(dir), file)) }
	return slices.Contains(installFolders, name) ||
		slices.ContainsFunc(installMarks, hasMark) || slices.ContainsFunc(installedBeside[name], hasNeighbour)
}

// IsSource reports whether an untracked file looks like source code that somebody has written.
func (p *Project) IsSource(name string) bool {
	extension := strings.ToLower(path.Ext(name))
	switch {
	case !slices.Contains(sourceExtensions, extension) && !slices.Contains(sourceNames, path.Base(name)):
		return false
	case p.IsInstalled(name), p.isInUntrackedFolder(name, isHidden), strings.HasPrefix(name, ".pnp."):
		return false
	case p.isInUntrackedFolder(name, isOutput) && !slices.Contains(neverBuilt, extension):
		return false
	}
	return !generatedName().MatchString(name) && !p.isCompiled(name) && !p.saysItIsGenerated(name)
}

func isHidden(folder string) bool { return strings.HasPrefix(folder, ".") }
func isOutput(folder string) bool { return slices.Contains(outputFolders, folder) }

// isInUntrackedFolder reports whether a folder above name has a matching name, and no tracked file.
func (p *Project) isInUntrackedFolder(name string, matches func(folder string) bool) bool {
	for dir := path.Dir(name); dir != "." && !p.trackedFolders[dir]; dir = path.Dir(dir) {
		if matches(path.Base(dir)) {
			return true
		}
	}
	return false
}

// isCompiled reports whether name has a source map, or a tracked file from which a compiler would make it.
func (p *Project) isCompiled(name string) bool {
	extension := path.Ext(name)
	stem := strings.TrimSuffix(path.Base(name), extension)
	hasSource := func(sourceExtension string) bool {
		return slices.ContainsFunc(p.trackedByName[stem+sourceExtension], func(source string) bool {
			return mirrors(path.Dir(name), path.Dir(source))
		})
	}
	if p.exists(name+".map") || slices.ContainsFunc(compiledFrom[extension], hasSource) {
		return true
	}
	// Babel and its like write src/x.js to lib/x.js.
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if p.tracked[path.Join(path.Dir(dir), "src", strings.TrimPrefix(name, dir))] {
			return true
		}
	}
	return false
}

// mirrors reports whether a compiler would write to the folder output what it reads in the folder source: the two
// are the same but for one folder, as web/lib/a and web/src/a are, and perhaps one for the kind of module.
func mirrors(output, source string) bool {
	split := func(dir string) []string {
		return slices.DeleteFunc(strings.Split(dir, "/"), func(folder string) bool { return folder == "." })
	}
	outputs, sources := split(output), split(source)
	for len(outputs) > 0 && len(sources) > 0 && outputs[0] == sources[0] {
		outputs, sources = outputs[1:], sources[1:]
	}
	if len(outputs) == 0 {
		return len(sources) == 0
	}
	outputs = slices.DeleteFunc(outputs[1:], func(folder string) bool { return slices.Contains(moduleKinds, folder) })
	return slices.Equal(outputs, sources) || (len(sources) > 0 && slices.Equal(outputs, sources[1:]))
}

func (p *Project) saysItIsGenerated(name string) bool {
	// Opening a pipe would wait for a writer.
	if info, err := fs.Lstat(p.files, name); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := p.files.Open(name)
	if err != nil {
		return false
	}
	defer file.Close()
	header, _ := io.ReadAll(io.LimitReader(file, headerBytes)) // what cannot be read says nothing
	return generatedHeader().Match(header)
}

func (p *Project) exists(name string) bool {
	_, err := fs.Lstat(p.files, name)
	return err == nil
}
