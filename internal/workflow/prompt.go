package workflow

import (
	"context"
	_ "embed"
	"path/filepath"
	"strings"
	"sync"
	"text/template"

	"github.com/openswarm/openswarm/internal/workflow/definition"
	"github.com/openswarm/openswarm/pkg/flow"
)

//go:embed prompt.md.tmpl
var promptText string

var promptTemplate = sync.OnceValues(func() (*template.Template, error) {
	return template.New("prompt").Funcs(template.FuncMap{"quote": flow.Quote}).Parse(promptText)
})

// promptInput is what the template can show.
type promptInput struct {
	Workflow string
	Step     definition.Step
	Agent    definition.Agent
	// Input is the step's input, with its placeholders filled in.
	Input string

	Repo, Base, Branch, ProgressFile, GH string
	// Reading has the paths of the agent's skills and further files.
	Reading []string

	// Feedback is set if Input has no place for it.
	Feedback, Flaw string
	Guidance       []string
	Rechecking     bool
	// Verifies says that the step works in a clean checkout.
	Verifies bool
	// Noted is what the guards point out, for a step that verifies or only looks at the change.
	Noted string
	// LeftOut is set for a step that edits or verifies.
	LeftOut string
	// Tests and Proves are set for a step that edits. Proves says that the work will be proved as a bug fix.
	Tests  flow.Tests
	Proves bool
}

func (s *stage) prompt(ctx context.Context, step definition.Step, branch string) (string, error) {
	variables, err := s.variables(ctx, definition.Uses(step.Input, definition.HasFrontendChanges))
	if err != nil {
		return "", err
	}
	input := promptInput{
		Workflow: s.ID, Step: step, Agent: s.AgentOf(step), Input: strings.TrimSpace(definition.Fill(step.Input, variables)),
		Repo: s.Env.Repo(), Base: s.Env.BaseBranch(), Branch: branch,
		ProgressFile: filepath.Join(s.Env.Repo(), s.progressFile()),
		GH:           s.Env.GH(), Flaw: s.state.Flaw, Guidance: s.state.Guidance, Rechecking: s.state.Rechecking,
	}
	for _, path := range input.Agent.Reading() {
		input.Reading = append(input.Reading, filepath.Join(s.Env.AgentDir(), path))
	}
	input.Verifies = s.Verifies(step)
	if input.Verifies || input.Agent.Role.Edits() {
		input.LeftOut = s.state.LeftOut.String()
	}
	if input.Agent.Role.Edits() {
		input.Tests, input.Proves = s.run.Tests, s.needsProof()
	}
	if input.Verifies || (!input.Agent.Role.Edits() && len(s.state.Commits) > 0) {
		findings, err := s.run.Guard(ctx, s.state.tree())
		if err != nil {
			return "", err
		}
		input.Noted = strings.TrimSpace(listFindings("", findings.Noted))
	}
	mends := step.Loop || s.place() == s.state.Redo.From || input.Agent.Role.Edits()
	if feedback := s.feedback(); mends && !strings.Contains(input.Input, feedback) {
		input.Feedback = feedback
	}
	parsed, err := promptTemplate()
	if err != nil {
		return "", err
	}
	var prompt strings.Builder
	err = parsed.Execute(&prompt, input)
	return prompt.String(), err
}
