package sandbox

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/egress/registries"
)

// environment is a process's variables, by name.
type environment map[string]string

func parseEnvironment(entries []string) environment {
	env := environment{}
	for _, entry := range entries {
		if name, value, ok := strings.Cut(entry, "="); ok {
			env[name] = value
		}
	}
	return env
}

func (e environment) list() []string {
	var entries []string
	for _, name := range slices.Sorted(maps.Keys(e)) {
		entries = append(entries, name+"="+e[name])
	}
	return entries
}

// userDirs are where the user's own tools keep things.
type userDirs struct {
	home, resolvedHome string
	cache              string
	golang             goSettings
}

func userDirsIn(env environment) userDirs {
	home := filepath.Clean(cmp.Or(env["HOME"], "/nonexistent"))
	resolved, _, _ := trace(home)
	cache := cmp.Or(env["XDG_CACHE_HOME"], filepath.Join(home, ".cache"))
	return userDirs{
		home: home, resolvedHome: cmp.Or(resolved, home), cache: cache, golang: readGoSettings(env, home, cache),
	}
}

// furnish links what is opened in the user's home and cache into their stand-ins,
// so that ~/.rustup, or the ~/data of a test, is found where it is looked for.
func (c *Cell) furnish() {
	opened := slices.Concat(c.view.named, c.openedWithHome())
	slices.Sort(opened)
	for _, path := range opened {
		if !withinAny(path, c.policy.Hidden) {
			linkInto(c.policy.Home, c.user.home, path)
			linkInto(c.policy.Cache, c.user.cache, path)
		}
	}
	for _, file := range c.policy.Network.Mirrors {
		writeIfMissing(c.policy.Home, file)
	}
}

// writeIfMissing leaves alone the user's own file, where that is opened, and one that a process has written.
func writeIfMissing(home string, file registries.SettingsFile) {
	root, err := os.OpenRoot(home)
	if err != nil {
		return
	}
	defer root.Close()
	if _, err := root.Lstat(file.Name); errors.Is(err, fs.ErrNotExist) &&
		root.MkdirAll(filepath.Dir(file.Name), 0o700) == nil {
		_ = root.WriteFile(file.Name, []byte(file.Content), 0o600) // without it, the public registry serves
	}
}

// openedWithHome lists what is in the user's home, if all of that is opened. It
// leaves out the names with a dot, under which tools must be able to keep their own state.
func (c *Cell) openedWithHome() (paths []string) {
	if c.view.accessTo(c.user.resolvedHome) == closed {
		return nil
	}
	entries, _ := os.ReadDir(c.user.home) // what cannot be listed gets no link
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") {
			paths = append(paths, filepath.Join(c.user.home, entry.Name()))
		}
	}
	return paths
}

// linkInto makes path, if it is below original, appear at the same place below standIn,
// in place of what a tool made there while path was still closed.
// It fails where a parent is linked already, or a process has spoilt its own home.
func linkInto(standIn, original, path string) {
	name, below := strings.CutPrefix(path, original+"/")
	if !below {
		return
	}
	root, err := os.OpenRoot(standIn)
	if err != nil {
		return
	}
	defer root.Close()
	target, _ := root.Readlink(name)
	if target != path && root.MkdirAll(filepath.Dir(name), 0o700) == nil && root.RemoveAll(name) == nil {
		_ = root.Symlink(path, name)
	}
}

// fixedCachePath is where a process finds its cache under [Policy.FixedCachePath].
const fixedCachePath = "/tmp/.cache"

// cachePath returns the name under which the process sees its cache.
func (c *Cell) cachePath() string {
	if c.view.cache != "" {
		return fixedCachePath
	}
	return c.policy.Cache
}

// redirect points the variables at the stand-ins.
func (c *Cell) redirect(env environment) {
	p, golang := c.policy, c.user.golang
	inHome := func(name string) string { return filepath.Join(c.user.home, name) }
	for _, cache := range []struct{ variable, users, ours string }{
		{"XDG_CACHE_HOME", c.user.cache, ""},
		{"GOPATH", golang.path, "go"},
		{"GOMODCACHE", golang.modules, "go-modules"},
		{"GOCACHE", golang.cache, "go-build"},
		{"npm_config_cache", inHome(".npm"), "npm"},
		{"PNPM_HOME", cmp.Or(env["PNPM_HOME"], inHome(".local/share/pnpm")), "pnpm-home"},
		{"YARN_GLOBAL_FOLDER", inHome(".yarn/berry"), "yarn-berry"},
		{"CARGO_HOME", cmp.Or(env["CARGO_HOME"], inHome(".cargo")), "cargo"},
		{"GRADLE_USER_HOME", inHome(".gradle"), "gradle"},
	} {
		env[cache.variable] = filepath.Join(c.cachePath(), cache.ours)
		if withinAny(cache.users, p.Write) {
			env[cache.variable] = cache.users
		}
	}
	if exists(golang.downloads()) {
		env["GOPROXY"] = golang.proxyWithDownloads()
	}
	env["MAVEN_OPTS"] = strings.TrimSpace(c.mavenOptions() + " " + env["MAVEN_OPTS"])
	env["GOENV"] = golang.file
	env["HOME"], env["TMPDIR"] = p.Home, c.sandbox.backend.tmpDir(p.Tmp)
	for _, name := range []string{"XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"} {
		delete(env, name)
	}
}

// mavenOptions point Maven at the stand-ins, since Java finds the home in /etc/passwd and not in HOME.
// Maven splits them at spaces, so a path that has one is left out.
func (c *Cell) mavenOptions() string {
	options := []string{"-Duser.home=" + c.policy.Home}
	if !withinAny(filepath.Join(c.user.home, ".m2/repository"), c.policy.Write) {
		options = append(options, "-Dmaven.repo.local="+filepath.Join(c.cachePath(), "maven"))
	}
	return strings.Join(slices.DeleteFunc(options, func(option string) bool {
		return strings.Contains(option, " ")
	}), " ")
}
