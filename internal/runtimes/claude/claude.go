// Package claude runs Claude Code as an agent.
package claude

import (
	"cmp"
	"context"
	"io"
	"strconv"
	"strings"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/internal/runtimes/harness"
	"github.com/openswarm/openswarm/pkg/agent"
)

const (
	program = "claude"
	// maxTurns ends an agent that goes round in circles. Real work stays far below it.
	maxTurns          = 300
	maxComplaintBytes = 2 << 10

	// Naming the tools leaves out those that schedule work for later or move to another worktree.
	readingTools = "Read,Grep,Glob"
	workingTools = readingTools + ",Edit,Write,NotebookEdit,Bash,Task"
)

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
	req.Model = cmp.Or(req.Model, defaultModels[req.Role])
	billing := r.billing()
	seen := newTranscript(req)
	lines := &harness.Lines{Each: seen.read}
	complaints := proc.NewCapture(maxComplaintBytes)

	err := r.Site.Run(ctx, proc.Spec{
		Argv: arguments(req), Dir: req.Dir, Env: r.environment(billing),
		Stdin:  strings.NewReader(req.Prompt),
		Stdout: lines, Stderr: io.MultiWriter(complaints, req.Log),
		Timeout: req.Timeout, Silence: req.Silence, Finished: seen.finished,
	})
	lines.Flush()

	result := seen.reply()
	result.Model = cmp.Or(result.Model, req.Model)
	if err != nil && ctx.Err() != nil {
		return result, context.Cause(ctx)
	}
	ended := ending{transcript: seen, processErr: err, stderr: complaints.String(), model: cmp.Or(req.Model, result.Model), billing: billing}
	if failure := ended.failure(); failure != nil {
		return result, failure
	}
	return result, nil
}

// arguments joins each value to its flag, so that no value can be taken for one.
func arguments(req agent.Request) []string {
	argv := []string{
		program, "--print", "--output-format=stream-json", "--verbose",
		// Without these a long reply would look like silence.
		"--include-partial-messages",
		"--max-turns=" + strconv.Itoa(maxTurns),
		// Its own transcript would keep the prompt and the output unredacted.
		"--no-session-persistence",
		// A Worker can write the repository's settings, and those can run commands or
		// name the server that gives the Reviewer's verdict. Ignoring them also drops
		// CLAUDE.md, which adding the directory brings back.
		"--setting-sources=user", "--add-dir=" + req.Dir,
		`--settings={"disableAllHooks":true}`, "--strict-mcp-config",
	}
	if req.ReadOnly {
		argv = append(argv, "--permission-mode=dontAsk", "--tools="+readingTools)
	} else {
		// Claude Code refuses root the modes that skip permissions altogether.
		argv = append(argv, "--permission-mode=acceptEdits", "--tools="+workingTools, "--allowedTools=Bash")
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
