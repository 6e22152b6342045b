// Package gemini runs Google's Gemini CLI as an agent.
package gemini

import (
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/internal/runtimes/harness"
	"github.com/openswarm/openswarm/pkg/agent"
)

// The files of the state folder, which Gemini CLI takes for the user's home.
const (
	settingsFile     = ".gemini/settings.json"
	policyFile       = ".gemini/policy.toml"
	instructionsFile = ".gemini/GEMINI.md"
	loginFile        = ".gemini/oauth_creds.json"
	sessionsFolders  = ".gemini/tmp/*/chats"
	exceptionsFile   = "not-ignored"
	tmpFolder        = "tmp"
)

var program = harness.Program{Name: "Gemini CLI", Package: "@google/gemini-cli"}

// defaultModels has the roles that do not use Gemini CLI's own default.
var defaultModels = map[string]string{"draft": "flash"}

// Runtime runs the program `gemini` on PATH, which need not exist yet.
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
	for _, name := range keyVariables {
		r.Site.Secrets.Add(user.env[name])
	}
	if req.ReadOnly { // a workflow may call any agent "draft"
		req.Model = cmp.Or(req.Model, defaultModels[req.Role])
	}
	req.Model = cmp.Or(req.Model, user.model)
	billing := cmp.Or(r.Settings.Billing, user.billing())
	run := func(ctx context.Context, conn harness.Connection) (agent.Result, error) {
		r.Site = conn.Site
		return r.run(ctx, conn, user, billing)
	}
	return program.Connect(ctx, r.Site, req, user.route(billing), run)
}

// run starts Gemini CLI, which reports tokens but no cost.
func (r Runtime) run(ctx context.Context, conn harness.Connection, user user, billing string) (agent.Result, error) {
	req, environ := conn.Request, r.environment(user)
	if gateway, has := conn.Gateway(); has {
		api := apis[user.authType(billing)]
		environ = harness.With(environ, config.Env{api.urlVariable: gateway.URL, api.keyVariables[0]: gateway.Token})
	}
	stopSharing, err := r.prepareState(req, user, billing)
	if err != nil {
		return agent.Result{}, program.Unprepared(err)
	}

	seen, metered := newTranscript(req.Log, r.Site.Secrets.Hide), newMeter(r.Site)
	events, complaints := &harness.Lines{Each: seen.read}, &harness.Lines{Each: seen.readComplaint}
	stderr := proc.NewCapture(harness.MaxComplaintBytes)
	stopMetering := metered.record.Meter(&metered.soFar, req.OnUsage)
	err = r.Site.Run(ctx, proc.Spec{
		Argv: r.arguments(req), Dir: req.Dir, Env: environ,
		// The blank line keeps a prompt that starts with a slash from being taken for a command.
		Stdin:  strings.NewReader("\n" + req.Prompt),
		Stdout: events, Stderr: io.MultiWriter(stderr, complaints),
		Timeout: req.Timeout, Silence: req.Silence, Finished: seen.finished,
	})
	events.Flush()
	complaints.Flush()
	stopMetering()
	if err := stopSharing(); err != nil {
		seen.Sayf("You may have to log in to Gemini CLI again: %v.", err)
	}

	result := metered.soFar
	result.Text, result.Model = seen.reply(), cmp.Or(result.Model, seen.model, req.Model)
	// The agent can write to what the meter reads, so the stream's own count is the least.
	if seen.usage.Tokens() > result.Usage.Tokens() {
		result.Usage = seen.usage
	}
	if req.KeepSession {
		result.Session = seen.session
	} else if err := r.Site.Clear(loginFile); err != nil { // its own transcript is not redacted
		seen.Sayf("Gemini CLI's transcript stays until the worktree is removed: %v.", err)
	}
	if err != nil && ctx.Err() != nil {
		return result, context.Cause(ctx)
	}
	ended := ending{transcript: seen, processErr: err, stderr: stderr.String(), model: result.Model, billing: billing}
	if failure := ended.failure(); failure != nil {
		return result, failure
	}
	return result, nil
}

// prepareState sets up the state folder afresh, but for the sessions and the login.
func (r Runtime) prepareState(req agent.Request, user user, billing string) (stopSharing func() error, err error) {
	kept := []string{sessionsFolders}
	if billing == config.BillingSubscription {
		kept = append(kept, loginFile)
	}
	resetErr := r.Site.Reset(kept, harness.Files{
		settingsFile:         r.settings(user.authType(billing), req.Dir),
		exceptionsFile:       r.exceptions(req.Dir),
		policyFile:           policy(req),
		instructionsFile:     []byte(harness.Instructions(req.Dir, "GEMINI.md")),
		tmpFolder + "/.keep": nil,
	})
	if resetErr != nil || billing != config.BillingSubscription {
		return func() error { return nil }, resetErr
	}
	return r.Site.ShareLogin(filepath.Join(user.home, loginFile), loginFile)
}

// arguments joins each value to its flag, so that no value can be taken for one.
func (r Runtime) arguments(req agent.Request) []string {
	argv := []string{
		Name, "--output-format=stream-json", "--policy=" + filepath.Join(r.Site.StateDir, policyFile),
		// This trusts the folder only after the settings are read, which leaves out the repository's.
		"--skip-trust",
	}
	if req.ReadOnly {
		argv = append(argv, "--approval-mode=default")
	} else {
		argv = append(argv, "--approval-mode=yolo")
	}
	// The agent reads images itself: a reference such as "@shot.png" in the prompt does not send one.
	for _, path := range slices.Concat(r.Site.Opened, []string{req.AttachmentDir}) {
		if info, err := os.Stat(path); err == nil && info.IsDir() && !strings.Contains(path, ",") { // it splits at commas
			argv = append(argv, "--include-directories="+path)
		}
	}
	if req.Model != "" {
		argv = append(argv, "--model="+req.Model)
	}
	if req.Session != "" {
		argv = append(argv, "--resume="+req.Session)
	}
	return argv
}
