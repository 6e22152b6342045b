package setup

import (
	"context"
	"strings"

	"github.com/openswarm/openswarm/internal/workspace"
	"github.com/openswarm/openswarm/pkg/flow"
)

// Commands are a project's. Either may be empty.
type Commands struct {
	Setup, Test string
}

// installers has, for each package manager, its lock file and the command that installs what that names.
var installers = map[string]struct{ lockFile, command string }{
	"npm":  {"package-lock.json", "npm ci"},
	"pnpm": {"pnpm-lock.yaml", "pnpm install --frozen-lockfile"},
	"yarn": {"yarn.lock", "yarn install --frozen-lockfile"},
}

// DetectCommands returns the usual commands for a repository with those files.
func DetectCommands(ctx context.Context, root *workspace.RootFiles) (Commands, error) {
	test, err := flow.Means{ReadBase: root.Read}.DetectTestCommand(ctx)
	program, _, _ := strings.Cut(test, " ")
	if installer, known := installers[program]; known {
		if _, err := root.Read(ctx, installer.lockFile); err == nil {
			return Commands{Setup: installer.command, Test: test}, nil
		}
	}
	return Commands{Test: test}, err
}
