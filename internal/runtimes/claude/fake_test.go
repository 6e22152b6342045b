package claude_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/internal/redact"
	"github.com/openswarm/openswarm/internal/runtimes/claude"
	"github.com/openswarm/openswarm/internal/runtimes/harness"
	"github.com/openswarm/openswarm/pkg/agent"
)

const (
	initLine    = `{"type":"system","subtype":"init","model":"claude-sonnet-9"}`
	successLine = `{"subtype":"success","is_error":false,"api_error_status":null,"result":"Done.","total_cost_usd":0.25,"type":"result"}`
)

// fakeClaude is a script named claude, first on PATH. It records how it was
// called, prints a stream and then runs a shell command.
type fakeClaude struct {
	t        *testing.T
	dir      string
	settings config.AgentAdapter
	env      config.Env
	secrets  *redact.Secrets
	log      *proc.Capture
}

func newFakeClaude(t *testing.T, then string, stream ...string) *fakeClaude {
	t.Helper()
	bin, dir := t.TempDir(), t.TempDir()
	writeFile(t, filepath.Join(bin, "claude"), "#!/bin/sh\nprintf '%s\\n' \"$@\" >args; env >env; cat >prompt; cat stream\n"+then)
	writeFile(t, filepath.Join(dir, "stream"), strings.Join(stream, "\n")+"\n")
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	return &fakeClaude{
		t: t, dir: dir, secrets: redact.New(), log: proc.NewCapture(1 << 16),
		env: config.Env{"PATH": os.Getenv("PATH"), "HOME": t.TempDir()},
	}
}

func (c *fakeClaude) run(ctx context.Context, req agent.Request) (agent.Result, error) {
	req.Dir = c.dir
	if req.Log == nil {
		req.Log = c.log
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	return claude.Runtime{Site: harness.Site{Run: proc.NewRunner(c.t.Name(), c.secrets).Run, Env: c.env}, Settings: c.settings}.Run(ctx, req)
}

func (c *fakeClaude) mustRun(req agent.Request) agent.Result {
	c.t.Helper()
	result, err := c.run(c.t.Context(), req)
	if err != nil {
		c.t.Fatal(err)
	}
	return result
}

// recorded returns the lines of what the script saw: "args", "env" or "prompt".
func (c *fakeClaude) recorded(what string) []string {
	c.t.Helper()
	return strings.Split(readFile(c.t, filepath.Join(c.dir, what)), "\n")
}
