//go:build packages && cgo

package registry_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"testing"
)

// These tests install real packages, so `make test-packages` runs them and `make test` does not.

func TestRealPythonPackagesAgreeWithImportlib(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"django", "jinja2"} { // the one imports by full names, and the other by relative ones
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			run(t, dir, "sh", "-c",
				`apt-get download -qq "python3-$0" && dpkg-deb --extract ./*.deb . && find . -type l -delete`, name)
			root := filepath.Join(dir, "usr/lib/python3/dist-packages")
			expectAgreement(t, copyOf(t, root, "src"), "src", run(t, ".", "python3", "testdata/imports.py", root, name))
		})
	}
}

func TestRealTypeScriptPackagesAgreeWithTheCompiler(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	run(t, dir, "npm", "install", "--prefix", ".", "--ignore-scripts", "--no-audit", "--no-fund", "typescript@5.9.3",
		"rxjs@7.8.2", "zod@4.1.12")
	for _, name := range []string{"rxjs", "zod"} { // the one leaves extensions out, and the other writes .js
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			root := filepath.Join(dir, name)
			if err := os.Rename(filepath.Join(dir, "node_modules", name), root); err != nil {
				t.Fatal(err)
			}
			expectAgreement(t, copyOf(t, root, "."), ".",
				run(t, ".", "env", "NODE_PATH="+filepath.Join(dir, "node_modules"), "node", "testdata/imports.cjs",
					root))
		})
	}
}

func run(t *testing.T, dir string, argv ...string) []byte {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), argv[0], argv[1:]...)
	cmd.Dir, cmd.Stderr = dir, t.Output()
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%q: %v", argv, err)
	}
	return output
}

// expectAgreement counts an import that only one side has against us, whichever side that is.
func expectAgreement(t *testing.T, p *project, root string, theirGraph []byte) {
	t.Helper()
	var theirs map[string][]string
	p.check(json.Unmarshal(theirGraph, &theirs))
	ours := p.imports()
	agreed, all := 0, 0
	for name, targets := range theirs {
		file := path.Join(root, name)
		for i, target := range targets {
			targets[i] = path.Join(root, target)
		}
		for _, target := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(targets, ours[file])))) {
			if target == file {
				continue
			}
			all++
			if byUs := slices.Contains(ours[file], target); byUs && slices.Contains(targets, target) {
				agreed++
			} else {
				t.Logf("%s imports %s (found by us: %t)", file, target, byUs)
			}
		}
	}
	t.Logf("%d of %d imports agree", agreed, all)
	if all < 50 || agreed*100 < all*95 {
		t.Error("want at least 50 imports, and 95% of them to agree")
	}
}
