package command_test

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/internal/runtimes/command"
	"github.com/openswarm/openswarm/internal/runtimes/harness"
	"github.com/openswarm/openswarm/pkg/agent"
)

const key = "a-made-up-key-for-tests"

// fail calls a program that is given one variable and the copied files, and that fails without a request.
func fail(t *testing.T, variable string, copied ...string) error {
	t.Helper()
	_, err := command.Runtime{
		Settings: config.CommandAdapter{Argv: []string{"agent"}, Env: []string{variable}},
		Site: harness.Site{
			Env: config.Env{variable: key}, Copied: copied,
			Run: func(context.Context, proc.Spec) error { return &proc.ExitError{Code: 1} },
		},
	}.Run(t.Context(), agent.Request{Log: io.Discard})
	return err
}

func TestAProgramThatGoesPastTheGatewayIsToldHowToUseIt(t *testing.T) {
	t.Parallel()
	for variable, want := range map[string]string{
		"ANTHROPIC_API_KEY": "adapters.command.direct", "MY_AGENT_KEY": "adapters.command.providers", "COLOUR": "exit status 1",
	} {
		if got := fail(t, variable).Error(); !strings.Contains(got, want) || (variable == "COLOUR" && got != want) {
			t.Errorf("with %s it fails with %q, want %q", variable, got, want)
		}
	}
}

func TestNoAgentStartsWhereACopiedFileHoldsItsKey(t *testing.T) {
	t.Parallel()
	dotenv := filepath.Join(t.TempDir(), ".env")
	for content, want := range map[string]bool{"KEY=" + key: true, "KEY=another": false} {
		if err := os.WriteFile(dotenv, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if err := fail(t, "ANTHROPIC_API_KEY", dotenv); errors.As(err, new(*harness.ExposedKeyError)) != want {
			t.Errorf("with %s it fails with %v", content, err)
		}
	}
}
