package service

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/openswarm/openswarm/internal/config"
)

var update = flag.Bool("update", false, "write the units in deploy/systemd")

// shipped are the units that packages install. They find the daemon on the PATH.
var shipped = map[string]unit{
	"openswarm.service": {
		Heading: "# A user's unit. `openswarm service install` writes the same, with your PATH. By hand:\n#\n" +
			"#   systemctl --user enable --now openswarm\n#   loginctl enable-linger",
		Program: "/usr/bin/env openswarmd",
		Environment: []string{
			"PATH=%h/.local/bin:%h/go/bin:%h/.cargo/bin:/usr/local/go/bin:/usr/local/bin:/usr/bin:/bin",
		},
	},
	"openswarm@.service": {
		Heading: "# A system unit that runs as the user whom its instance names. " +
			"`openswarm service install --system`\n" +
			"# writes the same, with your PATH. By hand:\n#\n#   sudo systemctl enable --now openswarm@$USER",
		System: true, Program: "/usr/bin/env openswarmd",
	},
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// analyze fails the test if systemd has any complaint, since it only warns of a key that it does not know.
func analyze(t *testing.T, system bool, path string, env ...string) string {
	t.Helper()
	if _, err := exec.LookPath("systemd-analyze"); err != nil && os.Getenv("CI") == "" {
		t.Skip("systemd-analyze is not installed")
	}
	scope := map[bool]string{true: "--system", false: "--user"}[system]
	cmd := exec.CommandContext(t.Context(), "systemd-analyze", scope, "verify", "--man=no", path)
	cmd.Env = append([]string{"HOME=" + t.TempDir(), "XDG_RUNTIME_DIR=" + t.TempDir()}, env...)
	output, err := cmd.CombinedOutput()
	if err != nil || (len(env) == 0 && strings.Contains(string(output), "openswarm")) {
		t.Errorf("systemd-analyze verify: %v\n%s", err, output)
	}
	return string(output)
}

func TestTheShippedUnitsAreCurrentAndValid(t *testing.T) {
	for name, content := range shipped {
		path := filepath.Join("..", "..", "deploy", "systemd", name)
		want, err := content.text()
		must(t, err)
		if *update {
			must(t, os.WriteFile(path, []byte(want), 0o644))
		}
		if got, _ := os.ReadFile(path); string(got) != want {
			t.Errorf("%s is out of date; run go test ./internal/service -update", path)
		}
		analyze(t, content.System, path)
	}
}

func TestSystemdReadsAwkwardPathsAsTheyAre(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "Zoë 100%h")
	program, odd := filepath.Join(dir, "openswarmd"), `/opt/"a" \b $c %u`
	must(t, os.Mkdir(dir, 0o700))
	must(t, os.WriteFile(program, nil, 0o700))
	env := Environment(config.Location{
		Home: dir, File: "/a\nUser=root", Named: true,
	}, ".:/usr/bin::bin:"+odd+":/usr/bin")

	for _, system := range []bool{false, true} {
		text, err := unitFor(system, program, env).text()
		path := filepath.Join(t.TempDir(), "openswarm@ada.service")
		must(t, err)
		must(t, os.WriteFile(path, []byte(text), 0o644))
		analyze(t, system, path)
		read := analyze(t, system, path, "SYSTEMD_LOG_LEVEL=debug")
		for _, want := range []string{
			"PATH=/usr/bin:" + odd, "OPENSWARM_HOME=" + dir, "OPENSWARM_CONFIG=/a\nUser=root",
		} {
			if !strings.Contains(read, "Environment: "+want+"\n") {
				t.Errorf("systemd did not read %q from:\n%s", want, text)
			}
		}
	}
}
