package source_test

import (
	"testing"

	"github.com/openswarm/openswarm/internal/registry/source"
)

func TestRoleOf(t *testing.T) {
	t.Parallel()
	for want, paths := range map[source.Role][]string{
		source.RoleSource:  {"a.go", "src/history.ts", "lib/tax.rb", "src/main/java/com/example/test/A.java"},
		source.RoleTest:    {"a_test.go", "tests/helpers.py", "conftest.py", "examples/tests/a.js"},
		source.RoleExample: {"examples/a.rs", "docs/conf.py"},
		source.RoleOther:   {"README.md", "docs/guide.md", "package.json", "Makefile"},
		source.RoleFixture: {"testdata/a.go", "tests/fixtures/a/index.js", "tests/input.json", "src/a.ts.snap"},
		source.RoleDerived: {"vendor/a/a.go", "yarn.lock", "a.pb.go", "generated/a.ts", "CHANGELOG.md", ".changeset/a.md"},
	} {
		for _, path := range paths {
			if got := source.RoleOf(path); got != want {
				t.Errorf("%s: got role %d, want %d", path, got, want)
			}
		}
	}
}
