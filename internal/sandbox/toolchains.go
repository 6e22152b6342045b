package sandbox

import (
	"cmp"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Many a folder with a bin also holds its tool's login (~/.cargo, ~/.docker,
// ~/.local). So the whole of it is opened only if it has the mark of a toolchain,
// and else just the parts that an installed program needs.
var (
	// These files mark an installation of Go, conda, Homebrew, pyenv and its like, a JDK and Volta.
	toolchainMarks = strings.Fields(`pkg/tool conda-meta Cellar shims lib/jvm.cfg tools/image`)
	installedParts = strings.Fields(`lib lib64 libexec include pyvenv.cfg`)
)

// toolVariables name files and folders that toolchains read.
var toolVariables = strings.Fields(`
	GOROOT JAVA_HOME RUSTUP_HOME PYENV_ROOT NVM_DIR
	SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE`)

// toolFinder collects what the programs on a PATH need to read.
type toolFinder struct {
	user   userDirs
	hidden []string
	found  []string
}

func (f *toolFinder) addToolchains(env environment) {
	for _, dir := range filepath.SplitList(env["PATH"]) {
		f.addPathDir(filepath.Clean(dir))
	}
	if venv := env["VIRTUAL_ENV"]; venv != "" {
		f.addPathDir(filepath.Join(venv, "bin"))
	}
	for _, name := range toolVariables {
		f.add(filepath.SplitList(env[name])...)
	}
	f.add(f.user.golang.file, f.user.golang.downloads(), filepath.Join(f.user.home, ".tool-versions"),
		cmp.Or(env["RUSTUP_HOME"], filepath.Join(f.user.home, ".rustup")))
}

func (f *toolFinder) addPathDir(dir string) {
	if !f.add(dir) || f.addInstallation(dir) || isDistributions(dir) {
		return
	}
	// pipx, uv and npm keep their programs elsewhere, and put links on PATH.
	entries, _ := os.ReadDir(dir) // what cannot be read holds no tools
	for _, entry := range entries {
		if entry.Type() == fs.ModeSymlink {
			f.addProgram(filepath.Join(dir, entry.Name()))
		}
	}
}

// isDistributions reports whether dir has thousands of programs, none of which needs anything opened.
func isDistributions(dir string) bool {
	return slices.Contains([]string{"/bin", "/sbin", "/usr/bin", "/usr/sbin"}, dir)
}

// addInstallation opens what belongs to a folder of programs, and reports whether that was a whole toolchain.
func (f *toolFinder) addInstallation(dir string) bool {
	prefix := filepath.Dir(dir)
	if !slices.Contains([]string{"bin", "sbin", "shims", "condabin"}, filepath.Base(dir)) || f.isPrivate(prefix) {
		return false
	}
	if prefix != filepath.Join(f.user.home, ".local") &&
		slices.ContainsFunc(toolchainMarks, func(mark string) bool { return exists(filepath.Join(prefix, mark)) }) {
		return f.add(prefix)
	}
	for _, part := range installedParts {
		f.add(filepath.Join(prefix, part))
	}
	// Maven and its like cannot start without their conf. Anywhere else, that is where passwords are.
	if conf := filepath.Join(prefix, "conf"); exists(conf) {
		if jars, _ := fs.Glob(os.DirFS(prefix), "lib/*.jar"); len(jars) > 0 {
			f.add(conf, filepath.Join(prefix, "boot"))
		}
	}
	// A virtual environment borrows the interpreter that made it.
	python := filepath.Join(dir, "python")
	if exists(filepath.Join(prefix, "pyvenv.cfg")) && !slices.Contains(f.found, python) {
		f.addProgram(python)
	}
	return false
}

func (f *toolFinder) addPrograms(programs []string) {
	for _, program := range programs {
		if path, err := exec.LookPath(program); err == nil {
			f.addProgram(path)
		}
	}
}

func (f *toolFinder) addProgram(path string) {
	resolved, _, err := trace(path)
	if err != nil || !isProgram(resolved) {
		return
	}
	f.add(path)
	if packages, _, ok := strings.Cut(resolved, "/node_modules/"); ok {
		f.add(packages + "/node_modules")
	} else if dir := filepath.Dir(resolved); filepath.Base(dir) == "bin" && !slices.Contains(f.found, dir) &&
		f.add(dir) {
		f.addInstallation(dir)
	}
}

// add reports whether it took the last of paths.
func (f *toolFinder) add(paths ...string) (took bool) {
	for _, path := range paths {
		took = exists(path) && !f.isPrivate(path)
		if took {
			f.found = append(f.found, path)
		}
	}
	return took
}

// isPrivate reports whether a folder is far more than a tool's: it holds the home, or is hidden.
func (f *toolFinder) isPrivate(dir string) bool {
	resolved, err := filepath.EvalSymlinks(dir)
	return err != nil || !filepath.IsAbs(dir) || resolved == "/tmp" ||
		within(f.user.home, dir) || within(f.user.resolvedHome, resolved) || slices.Contains(f.hidden, resolved)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func isProgram(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}
