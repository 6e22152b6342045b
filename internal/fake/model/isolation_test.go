package fakemodel_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	fakemodel "github.com/openswarm/openswarm/internal/fake/model"
)

func TestAnotherClaudeIsNotIsolated(t *testing.T) {
	bin := t.TempDir()
	if err := os.WriteFile(filepath.Join(bin, "claude"), nil, 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	if err := fakemodel.CheckIsolation(); err == nil || !strings.Contains(err.Error(), "pinned claude") {
		t.Errorf("got %v, want a refusal that names the program", err)
	}
}
