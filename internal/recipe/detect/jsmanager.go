package detect

import (
	"cmp"
	"path"
	"strings"

	"github.com/openswarm/openswarm/internal/lazyregexp"
)

// oneRetry spares npm and pnpm the minute that they wait before a second retry, when the registry is out of reach.
const oneRetry = " --fetch-retries=1"

var (
	// managerField matches "packageManager". The version goes into commands, so it may hold nothing else.
	managerField    = lazyregexp.New(`^(npm|pnpm|yarn|bun)@(\d[\w.-]*)(\+|$)`)
	pnpmLockVersion = lazyregexp.New(`(?m)^lockfileVersion: ['"]?(\d+)`)
	// pnpmForLock has the major version of pnpm for each older format of its lock file.
	pnpmForLock = map[string]string{"5": "7", "6": "8"}
)

// jsManager is a package manager, and the way to start it on this machine.
type jsManager struct {
	// name is npm, pnpm, yarn or bun.
	name string
	// command starts it, and install is the command that installs the dependencies.
	command, install string
}

func (m jsManager) run(script string) string {
	if script == "test" && m.name != "bun" {
		return m.command + " test"
	}
	return m.command + " run " + quote(script)
}

// exec returns the command that runs a program of the dependencies.
func (m jsManager) exec(program string) string {
	if m.name == "yarn" { // it may keep no node_modules
		return m.command + " run " + program
	}
	return "node_modules/.bin/" + program
}

func (d *detector) jsManager(root *jsPackage) jsManager {
	name, version := "npm", ""
	declared := managerField().FindStringSubmatch(root.PackageManager)
	switch {
	case declared != nil:
		name, version = declared[1], declared[2]
	case d.has(root.dir, "pnpm-lock.yaml", "pnpm-workspace.yaml"):
		name = "pnpm"
	case d.has(root.dir, "bun.lock", "bun.lockb", "bunfig.toml"):
		name = "bun"
	case d.has(root.dir, "yarn.lock") && !d.has(root.dir, "package-lock.json"):
		name = "yarn"
	}
	switch name {
	case "pnpm":
		return d.pnpm(root.dir, version)
	case "yarn":
		return d.yarn(root.dir, version)
	case "bun":
		command := "bun"
		if !d.installed("bun") {
			command = "npx -y bun@" + cmp.Or(version, "1")
		}
		return jsManager{name, command, command + " install" + d.frozen(root.dir, "bun.lock", "bun.lockb")}
	}
	if d.has(root.dir, "package-lock.json", "npm-shrinkwrap.json") {
		return jsManager{name, "npm", "npm ci --no-audit" + oneRetry}
	}
	return jsManager{name, "npm", "npm install --no-audit --no-package-lock" + oneRetry}
}

func (d *detector) frozen(dir string, lockFiles ...string) string {
	if d.has(dir, lockFiles...) {
		return " --frozen-lockfile"
	}
	return ""
}

// pnpm uses Corepack only for a declared version. Without one, Corepack would take the newest, which may not read
// the lock file.
func (d *detector) pnpm(dir, version string) jsManager {
	command, shims := "pnpm", ""
	switch {
	case d.installed("pnpm"):
	case version != "" && d.installed("corepack"):
		command = "corepack pnpm"
		// Scripts that call pnpm themselves find it among the programs of the dependencies.
		shims = "mkdir -p node_modules/.bin && corepack enable --install-directory node_modules/.bin pnpm && "
	default:
		format := pnpmLockVersion().FindStringSubmatch(d.text(path.Join(dir, "pnpm-lock.yaml")))
		if format != nil {
			version = cmp.Or(version, pnpmForLock[format[1]])
		}
		command = "npx -y pnpm@" + cmp.Or(version, "10")
	}
	return jsManager{"pnpm", command, shims + command + " install" + d.frozen(dir, "pnpm-lock.yaml") + oneRetry}
}

// yarn needs no shims, since Yarn puts itself on the PATH of its scripts.
func (d *detector) yarn(dir, version string) jsManager {
	berry := (version != "" && !strings.HasPrefix(version, "1.")) || d.has(dir, ".yarnrc.yml")
	// Any Yarn hands over to a release that the repository holds.
	bundled := strings.Contains(d.text(path.Join(dir, ".yarnrc.yml")), "yarnPath:")
	var command string
	switch {
	case d.installed("yarn") && (!berry || bundled):
		command = "yarn"
	case version != "" && !bundled && d.installed("corepack"):
		command = "corepack yarn"
	case berry && !bundled:
		command = "npx -y @yarnpkg/cli-dist@" + cmp.Or(version, "4")
	default:
		command = "npx -y yarn@1"
	}
	if berry && d.has(dir, "yarn.lock") {
		return jsManager{"yarn", command, command + " install --immutable"}
	}
	return jsManager{"yarn", command, command + " install" + d.frozen(dir, "yarn.lock")}
}
