// Package copilot runs GitHub Copilot CLI as an agent.
package copilot

import (
	"cmp"
	"context"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/internal/runtimes/harness"
	"github.com/openswarm/openswarm/pkg/agent"
)

// The files of the state folder, which is Copilot CLI's home.
const (
	settingsFile   = "settings.json"
	serversFile    = "mcp-config.json"
	loginFile      = "config.json"
	sessionsFolder = "session-state"
	cacheFolder    = "cache"
)

var (
	// The search tool is grep for some models and rg for others.
	readingTools = []string{"view", "grep", "rg", "glob"}
	// Naming the tools leaves out those that delegate, or act as the user on GitHub.
	editingTools = []string{"create", "edit", "apply_patch"}
	workingTools = append([]string{"bash", "read_bash", "write_bash", "stop_bash", "list_bash", "skill"}, readingTools...)
)

var program = harness.Program{Name: "Copilot CLI", Package: "@github/copilot"}

// Runtime runs the program `copilot` on PATH, which need not exist yet.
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
	req.Model = cmp.Or(req.Model, user.model)
	billing := cmp.Or(r.Settings.Billing, user.billing)
	run := func(ctx context.Context, conn harness.Connection) (agent.Result, error) {
		r.Site = conn.Site
		return r.run(ctx, conn, user, billing)
	}
	return program.Connect(ctx, r.Site, req, r.route(user, billing), run)
}

// run starts Copilot CLI, which reports a cost only where GitHub bills in credits.
func (r Runtime) run(ctx context.Context, conn harness.Connection, user user, billing string) (agent.Result, error) {
	req := conn.Request
	stopSharing, err := r.prepareState(user, billing)
	if err != nil {
		return agent.Result{}, program.Unprepared(err)
	}

	seen, metered := newTranscript(req.Log), newMeter(r.Site, req)
	lines := &harness.Lines{Each: seen.read}
	complaints := proc.NewCapture(harness.MaxComplaintBytes)
	stopMetering := metered.record.Meter(&metered.soFar, req.OnUsage)
	err = r.Site.Run(ctx, proc.Spec{
		Argv: r.arguments(req), Dir: req.Dir, Env: connected(r.environment(billing), conn),
		Stdin:  strings.NewReader(req.Prompt),
		Stdout: lines, Stderr: io.MultiWriter(complaints, req.Log),
		Timeout: req.Timeout, Silence: req.Silence, Finished: seen.finished,
	})
	lines.Flush()
	stopMetering()
	if err := stopSharing(); err != nil {
		seen.Sayf("You may have to log in to Copilot CLI again: %v.", err)
	}

	result, kept := metered.soFar, []string{loginFile}
	result.Text = seen.reply
	if req.KeepSession {
		result.Session, kept = seen.session, append(kept, sessionsFolder)
	}
	if err := r.Site.Clear(kept...); err != nil { // its transcript is not redacted, and its cache is large
		seen.Sayf("Copilot CLI's files stay until the worktree is removed: %v.", err)
	}
	if err != nil && ctx.Err() != nil {
		return result, context.Cause(ctx)
	}
	ended := ending{
		transcript: seen, processErr: err, stderr: complaints.String(), model: result.Model, billing: billing,
		cutOff: metered.cutOff,
	}
	if failure := ended.failure(); failure != nil {
		return result, failure
	}
	return result, nil
}

// prepareState sets up the state folder afresh, but for the sessions and the login.
func (r Runtime) prepareState(user user, billing string) (stopSharing func() error, err error) {
	kept := []string{sessionsFolder}
	if billing == config.BillingSubscription {
		kept = append(kept, loginFile)
	}
	err = r.Site.Reset(kept, harness.Files{settingsFile: r.settings(), serversFile: r.servers()})
	if err != nil || billing != config.BillingSubscription {
		return func() error { return nil }, err
	}
	// The folders that the user trusts are in the same file.
	return r.Site.ShareAccount(filepath.Join(user.home, loginFile), loginFile, "authTokens", "loggedInUsers",
		"lastLoggedInUser")
}

// arguments joins each value to its flag, so that no value can be taken for one.
func (r Runtime) arguments(req agent.Request) []string {
	argv := []string{
		Name, "--output-format=json", "--no-ask-user", "--no-auto-update", "--disable-client-telemetry",
		// These would act as the user on GitHub, or put the conversation there.
		"--disable-builtin-mcps", "--no-remote-export",
	}
	tools, servers := workingTools, slices.Sorted(maps.Keys(r.Site.MCPServers))
	if req.ReadOnly {
		tools, argv = readingTools, append(argv, "--allow-all-tools", "--deny-tool=write", "--deny-tool=shell")
	} else {
		argv = append(argv, "--allow-all")
	}
	if !req.ReadOnly && !req.NoEdits {
		tools = slices.Concat(editingTools, tools)
	}
	if req.Web {
		tools = slices.Concat(tools, []string{"web_fetch"})
	}
	if r.Site.TrustAgentConfig {
		argv, servers = append(argv, "--trust-folder"), append(servers, repositoryServers(req.Dir)...)
	}
	argv = append(argv, "--available-tools="+strings.Join(slices.Concat(tools, servers), ","))
	if req.AttachmentDir != "" {
		argv = append(argv, "--add-dir="+req.AttachmentDir)
	}
	for _, image := range req.Images {
		argv = append(argv, "--attachment="+image.Path)
	}
	if req.Model != "" {
		argv = append(argv, "--model="+req.Model)
	}
	if req.Session != "" {
		argv = append(argv, "--resume="+req.Session)
	}
	return argv
}
