package detect

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/openswarm/openswarm/internal/lazyregexp"
)

var (
	rustEdition = lazyregexp.New(`(?m)^edition *= *["'](\d{4})["']`)
	// crateName matches the keys, table headers and renames by which a Cargo.toml may name a dependency.
	crateName = lazyregexp.New(`(?m)^([\w-]+)[ .=]|dependencies\.([\w-]+)\]|package *= *"([\w-]+)"`)
)

// crate is a Cargo.toml.
type crate struct {
	Package   struct{ Name string }
	Workspace *struct{ Exclude []string }
}

func (d *detector) detectCargo() {
	crates, byName := map[string]crate{}, map[string]string{}
	for _, dir := range slices.DeleteFunc(d.folders("Cargo.toml"), testProject().MatchString) {
		var manifest crate
		_ = toml.Unmarshal([]byte(d.text(path.Join(dir, "Cargo.toml"))), &manifest) // a broken one is no package
		crates[dir], byName[manifest.Package.Name] = manifest, dir
	}
	dirs := slices.Sorted(maps.Keys(crates))
	dependencies := graph{}
	for _, dir := range dirs {
		for _, match := range crateName().FindAllStringSubmatch(d.text(path.Join(dir, "Cargo.toml")), -1) {
			other, local := byName[match[1]+match[2]+match[3]]
			if local {
				dependencies[dir] = append(dependencies[dir], other)
			}
		}
	}
	for _, dir := range dirs {
		if crates[dir].Package.Name != "" {
			d.addCrate(dir, cargoRoot(crates, dir), dependencies.closure(dir))
		}
	}
}

// cargoRoot returns the folder of the workspace that the crate in dir belongs to, or else dir.
func cargoRoot(crates map[string]crate, dir string) string {
	for root := dir; ; root = path.Dir(root) {
		workspace := crates[root].Workspace
		if workspace != nil && !isMember(root, workspace.Exclude, dir) {
			return root
		}
		if root == "." {
			return dir
		}
	}
}

func (d *detector) addCrate(dir, root string, watches []string) {
	p := project{dir: dir, basis: path.Join(dir, "Cargo.toml"), watches: watches, extensions: []string{".rs"}}
	d.addPackage(p)
	rootManifest := path.Join(root, "Cargo.toml")
	if d.installed("rustfmt") {
		run := "rustfmt"
		edition := rustEdition().FindStringSubmatch(d.text(p.basis) + "\n" + d.text(rootManifest))
		if edition != nil {
			run += " --edition " + edition[1]
		}
		d.addFormatter(p, "rustfmt", run+` "$@"`, ".rs")
	}
	fetch := "CARGO_NET_RETRY=1 cargo fetch"
	if d.has(root, "Cargo.lock") {
		fetch += " --locked"
	}
	p.setup = d.addSetup(root, rootManifest, "cargo", fetch)
	// Any source file may hold tests, so every crate has a suite.
	d.addSuite(p, "cargo", "cargo test --no-fail-fast")
	usesClippy := d.nearest(dir, "clippy.toml", ".clippy.toml") != "" ||
		strings.Contains(d.automation(dir)+d.text(p.basis)+d.text(rootManifest), "clippy")
	if usesClippy && d.installed("cargo-clippy") {
		d.addCheck(p, "clippy", "cargo clippy --all-targets -- -D warnings")
	}
}
