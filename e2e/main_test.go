// Package e2e_test drives the built programs as a user would, with real git and a
// real database, against the fake services.
package e2e_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/gofrs/flock"

	fakeopenclaw "github.com/openswarm/openswarm/internal/fake/openclaw"
)

// binDir holds openswarm and openswarmd, and raceDir the same with the race
// detector, if the tests have it.
var binDir, raceDir string

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "gateway" { // see installFakeOpenClaw
		log.Fatal(fakeopenclaw.Run(os.Args[1:]))
	}
	if filepath.Base(os.Args[0]) == "probe" { // see installProbe
		fmt.Println(probe(context.Background(), os.Args[1], os.Args[2]))
		return
	}
	if len(os.Args) > 1 && os.Args[1] == askModelFlag {
		askModel()
		return
	}
	var err error
	if binDir, err = os.MkdirTemp("", "openswarm-e2e-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(binDir)
	build("plain", binDir)

	var flags []string
	info, _ := debug.ReadBuildInfo() // every test program has it
	for _, setting := range info.Settings {
		if setting.Key == "-race" || setting.Key == "-gcflags" {
			flags = append(flags, setting.Key+"="+setting.Value)
		}
	}
	if raceDir = binDir; slices.Contains(flags, "-race=true") {
		raceDir = filepath.Join(binDir, "race")
		build("race", raceDir, flags...)
	}
	m.Run()
}

// build installs the programs in dir as the Makefile does. Linux keeps a file that the linker has
// just written in larger pieces, of which a process then has some 7 MiB more resident.
// They are linked in a folder that lasts, one for each variant of flags, so that Go links them only after a change.
func build(variant, dir string, flags ...string) {
	linked := filepath.Join("..", ".tools", "e2e", variant)
	for _, folder := range []string{linked, dir} {
		if err := os.MkdirAll(folder, 0o700); err != nil {
			panic(err)
		}
	}
	lock := flock.New(linked + ".lock") // several suites may run at once
	if err := lock.Lock(); err != nil {
		panic(err)
	}
	defer lock.Close()
	for _, argv := range [][]string{
		slices.Concat([]string{"go", "build", "-o", linked + "/"}, flags, []string{"../cmd/..."}),
		{"install", linked + "/openswarm", linked + "/openswarmd", dir},
	} {
		if output, err := exec.CommandContext(context.Background(), argv[0], argv[1:]...).CombinedOutput(); err != nil {
			panic(fmt.Sprintf("%s: %v\n%s", argv, err, output))
		}
	}
}

// programPath keeps the race detector for what drives runs. The other commands do
// one thing at a time, and with it would take four times as long to start.
func programPath(program string, args []string) string {
	if len(args) == 0 || slices.Contains([]string{"start", "run", "demo", "chat", "mcp"}, args[0]) {
		return filepath.Join(raceDir, program)
	}
	return filepath.Join(binDir, program)
}
