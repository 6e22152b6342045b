package timezone_test

import (
	"archive/zip"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/openswarm/openswarm/pkg/timezone"
)

func TestEveryZoneIsFoundInAnyLetterCase(t *testing.T) {
	t.Parallel()
	root, err := exec.CommandContext(t.Context(), "go", "env", "GOROOT").Output()
	if err != nil {
		t.Fatal(err)
	}
	database, err := zip.OpenReader(filepath.Join(strings.TrimSpace(string(root)), "lib/time/zoneinfo.zip"))
	if err != nil {
		t.Fatal(err)
	}
	defer database.Close()
	for _, file := range database.File {
		for _, typed := range []string{strings.ToLower(file.Name), strings.ToUpper(strings.ReplaceAll(file.Name, "_", " "))} {
			if zone, err := timezone.Load(typed); err != nil || zone.String() != file.Name {
				t.Errorf("%q: got %v (%v), want %s", typed, zone, err, file.Name)
			}
		}
	}
}

func TestAnUnknownZoneIsNamed(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"Europe/Berlim", "../../etc/passwd", "Берлин"} {
		if _, err := timezone.Load(name); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%q: got %v", name, err)
		}
	}
}
