package limit

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestOnlyWhatFillsTheDiskIsStoppedBelowItsLimit(t *testing.T) {
	t.Parallel()
	const gibibyte = 1024 * mebibyte
	for name, test := range map[string]struct {
		free  int64
		usage diskUsage
		want  Breach
	}{
		"much added, and room left": {10 * gibibyte, diskUsage{total: 20 * gibibyte, added: 20 * gibibyte}, None},
		"much added, and no room": {
			100 * mebibyte, diskUsage{total: 20 * gibibyte, added: 20 * gibibyte}, FullDisk,
		},
		"another has filled the disk": {100 * mebibyte, diskUsage{total: 20 * gibibyte, added: 50 * mebibyte}, None},
	} {
		meter := diskMeter{maxBytes: 50 * gibibyte, space: space{free: test.free}}
		if got := meter.judge(test.usage); got != test.want {
			t.Errorf("%s: got %v, want %v", name, got, test.want)
		}
	}
}

func TestAWalkThatIsCutShortMakesNoOldFileCountAsAdded(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "old"), make([]byte, 2*mebibyte), 0o600))
	meter := newDiskMeter(Limits{DiskMB: 1, OwnDirs: []string{dir}}, newTree())
	meter.began = time.Now().Add(time.Hour)
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	meter.measure(ended)
	usage := meter.measure(t.Context())
	if usage.added != 0 {
		t.Errorf("got %d bytes added, want none", usage.added)
	}
}
