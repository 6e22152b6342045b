// Package codex runs OpenAI's Codex as an agent.
package codex

import (
	"context"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/internal/runtimes/harness"
	"github.com/openswarm/openswarm/pkg/agent"
)

// The files of the state folder, which is Codex's home.
const (
	settingsFile   = "config.toml"
	schemaFile     = "schema.json"
	loginFile      = "auth.json"
	sessionsFolder = "sessions"
)

var program = harness.Program{Name: "Codex", Package: "@openai/codex"}

// Runtime runs the program `codex` on PATH, which need not exist yet.
type Runtime struct {
	Site     harness.Site
	Settings config.AgentAdapter
}

var _ agent.Runtime = Runtime{}

// Run implements [agent.Runtime].
func (r Runtime) Run(ctx context.Context, req agent.Request) (agent.Result, error) {
	user, err := readUser(r.Site.Env)
	if err != nil {
		return agent.Result{}, program.Unprepared(err)
	}
	r.Site.Secrets.Add(user.login.Key)
	billing := r.billing(user)
	run := func(ctx context.Context, conn harness.Connection) (agent.Result, error) {
		r.Site = conn.Site
		return r.run(ctx, conn, user, billing)
	}
	if billing != config.BillingSubscription {
		return program.Connect(ctx, r.Site, req, r.routeWithKey(user), run)
	}
	renewal, err := harness.AwaitRenewal(ctx, filepath.Join(user.home, loginFile), isDueForRenewal)
	if err != nil {
		return agent.Result{}, err
	}
	result, err := program.Connect(ctx, r.Site, req, r.routeWithLogin(user), run)
	return result, renewal.End(program, err)
}

// run starts Codex, which reports tokens but no cost.
func (r Runtime) run(ctx context.Context, conn harness.Connection, user user, billing string) (agent.Result, error) {
	req, environ := conn.Request, r.environment(user)
	if gateway, has := conn.Gateway(); has {
		environ = harness.With(environ, user.choice.variablesFor(gateway))
		user.choice = user.choice.through(gateway)
	}
	stopSharing, err := r.prepareState(req, user, billing)
	if err != nil {
		return agent.Result{}, program.Unprepared(err)
	}

	seen, metered := newTranscript(req.Log), newMeter(r.Site, req)
	lines := &harness.Lines{Each: seen.read}
	complaints := proc.NewCapture(harness.MaxComplaintBytes)
	stopMetering := metered.record.Meter(&metered.soFar, req.OnUsage)
	err = r.Site.Run(ctx, proc.Spec{
		Argv: r.arguments(req), Dir: req.Dir, Env: environ,
		Stdin:  strings.NewReader(strings.ToValidUTF8(req.Prompt, "\ufffd")), // it refuses anything else
		Stdout: lines, Stderr: io.MultiWriter(complaints, req.Log),
		Timeout: req.Timeout, Silence: req.Silence, Finished: seen.finished,
	})
	lines.Flush()
	stopMetering()
	if err := stopSharing(); err != nil {
		seen.Sayf("You may have to log in to Codex again: %v.", err)
	}

	result := metered.soFar
	result.Text = seen.reply
	// The agent can write to what the meter reads, so the stream's own count is the least.
	if streamed := seen.total.since(parseSession(req.Session).used); streamed.Tokens() > result.Usage.Tokens() {
		result.Usage = streamed
	}
	if req.KeepSession {
		result.Session = session{thread: seen.thread, used: seen.total}.String()
	} else if err := r.Site.Clear(loginFile); err != nil { // its own transcript is not redacted
		seen.Sayf("Codex's transcript stays until the worktree is removed: %v.", err)
	}
	if err != nil && ctx.Err() != nil {
		return result, context.Cause(ctx)
	}
	ended := ending{
		transcript: seen, processErr: err, stderr: complaints.String(), model: result.Model, billing: billing,
		zone: r.Site.Env["TZ"],
	}
	if failure := ended.failure(); failure != nil {
		return result, failure
	}
	return result, nil
}

// prepareState sets up the state folder afresh, but for the sessions and the login.
func (r Runtime) prepareState(req agent.Request, user user, billing string) (stopSharing func() error, err error) {
	kept := []string{sessionsFolder}
	if billing == config.BillingSubscription {
		kept = append(kept, loginFile)
	}
	settings, err := r.settings(req, user)
	if err != nil {
		return nil, err
	}
	err = r.Site.Reset(kept, harness.Files{settingsFile: settings, schemaFile: req.Schema})
	if err != nil || !slices.Contains(kept, loginFile) {
		return func() error { return nil }, err
	}
	// The file's other entry is an API key.
	return r.Site.ShareLogin(filepath.Join(user.home, loginFile), loginFile, "auth_mode", "tokens", "last_refresh")
}

// arguments joins each value to its flag, so that no value can be taken for one.
func (r Runtime) arguments(req agent.Request) []string {
	argv := []string{Name, "exec", "--json", "--skip-git-repo-check"}
	// Codex's own sandbox cannot start under Landlock, and would keep a Worker from
	// its build caches and from git. It is only needed where nothing else stops a write.
	if req.ReadOnly && !r.Site.Sandboxed {
		argv = append(argv, "--sandbox=read-only", "--ignore-rules") // a rule can exempt a command
	} else {
		argv = append(argv, "--sandbox=danger-full-access")
	}
	if r.Site.TrustAgentConfig {
		argv = append(argv, "--dangerously-bypass-hook-trust") // or each hook would wait for a person
	}
	if req.Model != "" {
		argv = append(argv, "--model="+req.Model)
	}
	if len(req.Schema) > 0 {
		argv = append(argv, "--output-schema="+filepath.Join(r.Site.StateDir, schemaFile))
	}
	for _, image := range req.Images {
		if !strings.Contains(image.Path, ",") { // it splits at commas; the agent can still open the file
			argv = append(argv, "--image="+image.Path)
		}
	}
	if req.Session != "" {
		argv = append(argv, "resume", "--", parseSession(req.Session).thread)
	}
	return append(argv, "-")
}
