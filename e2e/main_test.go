// Package e2e_test drives the built programs as a user would, with real git and a
// real database, against the fake services.
package e2e_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"testing"
)

// binDir holds openswarm and openswarmd, and raceDir the same with the race
// detector, if the tests have it.
var binDir, raceDir string

func TestMain(m *testing.M) {
	var err error
	if binDir, err = os.MkdirTemp("", "openswarm-e2e-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(binDir)
	build(binDir)

	var flags []string
	info, _ := debug.ReadBuildInfo() // every test program has it
	for _, setting := range info.Settings {
		if setting.Key == "-race" || setting.Key == "-gcflags" {
			flags = append(flags, setting.Key+"="+setting.Value)
		}
	}
	if raceDir = binDir; len(flags) > 0 {
		raceDir = filepath.Join(binDir, "race")
		build(raceDir, flags...)
	}
	m.Run()
}

func build(dir string, flags ...string) {
	args := slices.Concat([]string{"build", "-o", dir + "/"}, flags, []string{"../cmd/..."})
	if output, err := exec.CommandContext(context.Background(), "go", args...).CombinedOutput(); err != nil {
		panic(fmt.Sprintf("build: %v\n%s", err, output))
	}
}

// programPath keeps the race detector for what drives runs. The other commands do
// one thing at a time, and with it would take four times as long to start.
func programPath(program string, args []string) string {
	if len(args) == 0 || slices.Contains([]string{"start", "run", "demo"}, args[0]) {
		return filepath.Join(raceDir, program)
	}
	return filepath.Join(binDir, program)
}
