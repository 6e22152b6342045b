package disk_test

import (
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/openswarm/openswarm/internal/disk"
)

func TestFreeSpaceIsWhatDfSaysEvenBeforeTheFolderExists(t *testing.T) {
	dir := t.TempDir()
	table, err := exec.CommandContext(t.Context(), "df", "-Pk", dir).Output()
	if err != nil {
		t.Fatal(err)
	}
	_, row, _ := strings.Cut(string(table), "\n")
	kilobytes, err := strconv.Atoi(strings.Fields(row)[3])
	if err != nil {
		t.Fatal(err)
	}
	// Others write meanwhile.
	want := kilobytes >> 10
	if got, err := disk.FreeMB(filepath.Join(dir, "not", "yet")); err != nil || got < want/2 || got > want*2 {
		t.Errorf("got %d MB and %v, want about %d", got, err, want)
	}
}
