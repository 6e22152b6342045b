// Package openclaw runs OpenClaw's `agent exec` as an agent.
package openclaw

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/internal/runtimes/harness"
	"github.com/openswarm/openswarm/pkg/agent"
)

// The files of the state folder, which is OpenClaw's too.
const (
	settingsFile = "openclaw.json"
	retriesFile  = "agents/main/agent/settings.json"
)

var program = harness.Program{Name: "OpenClaw", Package: "openclaw"}

// Runtime runs the program `openclaw` on PATH, which need not exist yet.
type Runtime struct {
	Site     harness.Site
	Settings config.AgentAdapter
}

var _ agent.Runtime = Runtime{}

// Run implements [agent.Runtime]. OpenClaw cannot continue a conversation.
func (r Runtime) Run(ctx context.Context, req agent.Request) (agent.Result, error) {
	// Its logins are rows in a database with all its other secrets, and a copy that refreshed would log the user out.
	if r.Settings.Billing == config.BillingSubscription {
		return agent.Result{}, harness.Fail(agent.BadCredentials,
			"OpenClaw's logins cannot be shared with a task. Set adapters.openclaw.billing to api, and give it a key.")
	}
	chosen, err := readChoice(r.Site.Env, req.Model)
	if err != nil {
		return agent.Result{}, program.Unprepared(err)
	}
	r.Site.Secrets.Add(chosen.keys()...)
	r.Site.Pricing = chosen.pricesUnder(r.Site.Pricing)
	run := func(ctx context.Context, conn harness.Connection) (agent.Result, error) {
		r.Site = conn.Site
		return r.run(ctx, conn, chosen)
	}
	return program.Connect(ctx, r.Site, req, r.route(chosen), run)
}

// run starts OpenClaw, which reports usage only with its result.
func (r Runtime) run(ctx context.Context, conn harness.Connection, chosen choice) (agent.Result, error) {
	req, inside, environ := conn.Request, chosen, r.environment(chosen)
	if gateway, has := conn.Gateway(); has {
		inside, environ = chosen.through(gateway), harness.With(environ, chosen.withoutKeys())
	} else if chosen.definition != nil && len(r.route(chosen).Hosts) == 0 {
		// The provider has no known address, so its key is of no use and stays out.
		own := chosen.defined()
		own.Key = ""
		inside.definition, environ = &own, harness.With(environ, chosen.withoutKeys())
	}
	if err := r.prepareState(req, inside); err != nil {
		return agent.Result{}, program.Unprepared(err)
	}

	seen, started := newTranscript(req.Log), time.Now()
	output, diagnostics := &harness.Lines{Each: seen.readOutput}, &harness.Lines{Each: seen.readDiagnostic}
	err := r.Site.Run(ctx, proc.Spec{
		// Started in the worktree, it would load the repository's .env.
		Argv: r.arguments(req, chosen), Dir: r.Site.StateDir, Env: environ,
		Stdin:  strings.NewReader(harness.Instructions(req.Dir, "AGENTS.md") + strings.ToValidUTF8(req.Prompt, "\uFFFD")),
		Stdout: output, Stderr: diagnostics,
		Timeout: req.Timeout, Silence: req.Silence, Finished: seen.finished,
	})
	output.Flush()
	diagnostics.Flush()
	if err := r.Site.Clear(); err != nil { // its own transcript is not redacted
		seen.Sayf("OpenClaw's transcript stays until the worktree is removed: %v.", err)
	}

	result := agent.Result{
		Text: seen.result.Final, Model: cmp.Or(seen.result.Model, chosen.model), Usage: seen.result.usage(),
	}
	if err != nil && ctx.Err() != nil {
		return result, context.Cause(ctx)
	}
	ended := ending{transcript: seen, processErr: err, chosen: chosen}
	if limit := ownTimeout(req); limit > 0 && time.Since(started) >= limit {
		ended.overdue = &proc.TimeoutError{After: limit}
	}
	if failure := ended.failure(); failure != nil {
		return result, failure
	}
	return result, nil
}

// lockFolder is where OpenClaw locks its databases, whatever TMPDIR says.
func lockFolder() string { return fmt.Sprintf("/tmp/openclaw-state-locks-%d", os.Getuid()) }

func (r Runtime) prepareState(req agent.Request, chosen choice) error {
	if r.Site.Sandboxed {
		_ = os.Mkdir(lockFolder(), 0o700) // sandbox.write opens only what exists, and bubblewrap needs none
	}
	return r.Site.Reset(nil, harness.Files{settingsFile: r.settings(req, chosen), retriesFile: []byte(retries)})
}

// ownTimeout has OpenClaw end a call before it is stopped, since only then does it
// report the usage. Its clock leaves out its slow start. Zero is no bound.
func ownTimeout(req agent.Request) time.Duration {
	const headroom = time.Minute
	return (req.Timeout - min(headroom, req.Timeout*3/4)).Truncate(time.Second)
}

// arguments joins each value to its flag, so that no value can be taken for one.
func (r Runtime) arguments(req agent.Request, chosen choice) []string {
	argv := []string{
		Name, "agent", "exec", "--json", "--message-file=-", "--code-mode=direct",
		"--cwd=" + req.Dir, "--state-dir=" + r.Site.StateDir,
		fmt.Sprintf("--timeout=%.0f", ownTimeout(req).Seconds()),
	}
	if chosen.model != "" {
		argv = append(argv, "--model="+chosen.reference())
	}
	return argv
}

func (r Runtime) environment(chosen choice) []string {
	return append(chosen.env.ForChild(append(chosen.knownKeyVariables(), r.Settings.Env...)...),
		"OPENCLAW_HOME="+r.Site.StateDir, "OPENCLAW_STATE_DIR="+r.Site.StateDir,
		"OPENCLAW_NO_RESPAWN=1", "OPENCLAW_NO_AUTO_UPDATE=1",
		// A login shell would replace PATH, and with it the project's toolchain.
		"OPENCLAW_EXEC_SHELL_SNAPSHOT=0",
		// It would run compiled code from TMPDIR, which a project's tests can write.
		"NODE_DISABLE_COMPILE_CACHE=1",
	)
}
