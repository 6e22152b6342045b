//go:build !cgo

package registry_test

import (
	"strings"
	"testing"

	"github.com/openswarm/openswarm/internal/registry"
)

func TestWithoutCgoOnlyGoIsParsedAndItSaysSo(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"a.go": "package a\nfunc InGo() {}\n", "b.py": "def in_python(): pass\n"})
	expect(t, "symbols", p.names(registry.Query{}), "InGo")
	impact := p.impact("Fix b.py")
	expect(t, "files", impact.Files, "b.py")
	if !p.totals().GoOnly || !strings.Contains(impact.State, "parses Go alone") {
		t.Errorf("the state does not say that it parses Go alone:\n%s", impact.State)
	}
}
