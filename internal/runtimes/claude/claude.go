// Package claude runs Claude Code as an agent.
package claude

import (
	"cmp"
	"context"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/internal/runtimes/harness"
	"github.com/openswarm/openswarm/pkg/agent"
)

const (
	// maxTurns ends an agent that goes round in circles. Real work stays far below it.
	maxTurns = 300

	// Naming the tools leaves out those that schedule work for later or move to another worktree.
	readingTools = "Read,Grep,Glob"
	editingTools = "Edit,Write,NotebookEdit,Task"
	webTools     = "WebSearch,WebFetch"
)

var program = harness.Program{Name: "Claude Code", Package: "@anthropic-ai/claude-code"}

// defaultModels has the roles that do not use Claude Code's own default.
var defaultModels = map[string]string{"draft": "haiku"}

// Runtime runs the program `claude` on PATH, which need not exist yet.
type Runtime struct {
	Site     harness.Site
	Settings config.AgentAdapter
}

var _ agent.Runtime = Runtime{}

// Run implements [agent.Runtime].
func (r Runtime) Run(ctx context.Context, req agent.Request) (agent.Result, error) {
	if req.ReadOnly { // a workflow may call any agent "draft"
		req.Model = cmp.Or(req.Model, defaultModels[req.Role])
	}
	user := readUser(r.Site.Env)
	r.Site.Secrets.Add(user.consoleKey)
	taken, err := user.settings()
	if err != nil {
		return agent.Result{}, program.Unprepared(err)
	}
	billing := r.billing(user)
	c := call{user: user, billing: billing, taken: taken, environ: r.environment(user, billing)}
	if !r.sharesLogin(billing) {
		return program.Connect(ctx, r.Site, req, c.route(), r.running(c))
	}
	renewal, err := harness.AwaitRenewal(ctx, filepath.Join(user.configDir, loginFile), isDueForRenewal)
	if err != nil {
		return agent.Result{}, err
	}
	result, err := program.Connect(ctx, r.Site, req, c.route(), r.running(c))
	return result, renewal.End(program, err)
}

// call is what one call is set up with.
type call struct {
	user    user
	billing string
	taken   settings
	environ []string
}

func (r Runtime) running(c call) harness.Call {
	return func(ctx context.Context, conn harness.Connection) (agent.Result, error) {
		r.Site = conn.Site
		return r.run(ctx, conn.Request, c.connected(conn))
	}
}

func (r Runtime) run(ctx context.Context, req agent.Request, c call) (agent.Result, error) {
	stopSharing, err := r.prepareState(req, c)
	if err != nil {
		return agent.Result{}, program.Unprepared(err)
	}

	seen := newTranscript(req)
	lines := &harness.Lines{Each: seen.read}
	complaints := proc.NewCapture(harness.MaxComplaintBytes)
	err = r.Site.Run(ctx, proc.Spec{
		Argv: r.arguments(req), Dir: req.Dir, Env: c.environ,
		Stdin:  input(req),
		Stdout: lines, Stderr: io.MultiWriter(complaints, req.Log),
		Timeout: req.Timeout, Silence: req.Silence, Finished: seen.finished,
	})
	lines.Flush()
	if err := stopSharing(); err != nil {
		seen.Sayf("You may have to log in to Claude Code again: %v.", err)
	}

	result := seen.reply()
	result.Model = cmp.Or(result.Model, req.Model)
	if !req.KeepSession {
		result.Session = ""
	}
	if err != nil && ctx.Err() != nil {
		return result, context.Cause(ctx)
	}
	ended := ending{
		transcript: seen, processErr: err, stderr: complaints.String(),
		model: cmp.Or(req.Model, result.Model), billing: c.billing,
	}
	if failure := ended.failure(); failure != nil {
		return result, failure
	}
	return result, nil
}

// arguments joins each value to its flag, so that no value can be taken for one.
func (r Runtime) arguments(req agent.Request) []string {
	argv := []string{
		Name, "--print", "--output-format=stream-json", "--verbose",
		// Without these a long reply would look like silence.
		"--include-partial-messages",
		"--max-turns=" + strconv.Itoa(maxTurns),
		"--append-system-prompt-file=" + filepath.Join(r.Site.StateDir, instructionsFile),
		"--strict-mcp-config", "--mcp-config=" + filepath.Join(r.Site.StateDir, serversFile),
	}
	servers := slices.Sorted(maps.Keys(r.Site.MCPServers))
	if !r.Site.TrustAgentConfig {
		// A Worker can write the repository's settings, and those can run commands or
		// name the server that gives the Reviewer's verdict. Ignoring them also drops
		// CLAUDE.md, which adding the directory brings back.
		argv = append(argv, "--setting-sources=user", "--add-dir="+req.Dir, `--settings={"disableAllHooks":true}`)
	} else if theirs := repositoryServers(req.Dir); len(theirs) > 0 {
		argv = append(argv, "--mcp-config="+filepath.Join(req.Dir, repositoryServersFile))
		servers = append(servers, theirs...)
	}
	for _, server := range servers {
		argv = append(argv, "--allowedTools=mcp__"+server)
	}
	if req.ReadOnly {
		argv = append(argv, "--permission-mode=dontAsk", "--tools="+readingTools)
	} else {
		// Claude Code refuses root the modes that skip permissions altogether.
		argv = append(argv, "--permission-mode=acceptEdits", "--tools="+workingTools(req), "--allowedTools=Bash,"+webTools)
	}
	if len(r.Site.Opened) > 0 {
		// These can then reach no more than the shell. Adding a folder would bring in its CLAUDE.md.
		argv = append(argv, "--allowedTools="+readingTools+",Edit,Write")
	}
	if req.AttachmentDir != "" {
		argv = append(argv, "--add-dir="+req.AttachmentDir)
	}
	if len(req.Images) > 0 {
		argv = append(argv, "--input-format=stream-json")
	}
	if req.Session != "" {
		argv = append(argv, "--resume="+req.Session)
	} else if !req.KeepSession {
		// Its own transcript would keep the prompt and the output unredacted.
		argv = append(argv, "--no-session-persistence")
	}
	if req.Model != "" {
		argv = append(argv, "--model="+req.Model)
	}
	if req.MaxCostUSD > 0 {
		argv = append(argv, "--max-budget-usd="+strconv.FormatFloat(req.MaxCostUSD, 'f', -1, 64))
	}
	if len(req.Schema) > 0 {
		argv = append(argv, "--json-schema="+string(req.Schema))
	}
	return argv
}

func workingTools(req agent.Request) string {
	tools := readingTools + ",Bash"
	if !req.NoEdits {
		tools += "," + editingTools
	}
	if req.Web {
		tools += "," + webTools
	}
	return tools
}
