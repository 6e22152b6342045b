package pipeline

import (
	"context"
	"embed"
	"strings"
	"sync"
	"text/template"

	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

//go:embed prompts/*.md.tmpl
var promptFiles embed.FS

var prompts = sync.OnceValues(func() (*template.Template, error) {
	return template.New("").Funcs(template.FuncMap{
		"quote": flow.Quote, "lines": lines, "paths": listPaths, "registry": registryState, "edits": describeEdits,
		"work":    describeWork,
		"ordinal": func(i int) int { return i + 1 },
	}).ParseFS(promptFiles, "prompts/*.md.tmpl")
})

// promptInput is what the templates can show.
type promptInput struct {
	// Diff, Impact, Related and Conventions are set by the stages that need them, and DiffFiles if Diff is truncated.
	// The rest is the same for all.
	Diff        flow.Diff
	DiffFiles   flow.DiffFiles
	Impact      flow.Impact
	Related     []flow.RelatedWork
	Conventions flow.Conventions

	Text task.Text
	// Repair is nil unless the run mends a pull request.
	Repair *flow.Repair
	// FollowUp, Parent and Conflict are as in [flow.Run].
	FollowUp *flow.FollowUp
	Parent   *task.Text
	Conflict *flow.Merge
	State    *state
	Tests    flow.Tests
	Reviewed bool
}

// prompt fills in the template that is named after the current stage.
// A conversation that is continued gets a shorter prompt, with only what is new.
func (s *step) prompt(input promptInput, continued bool) (string, error) {
	templates, err := prompts()
	if err != nil {
		return "", err
	}
	input.Text, input.Repair, input.State, input.Reviewed = s.run.Text, s.run.Repair, &s.state, s.Reviewer.Enabled
	input.FollowUp, input.Parent, input.Conflict = s.run.FollowUp, s.run.Parent, s.run.Conflict
	input.Tests = s.run.Tests
	name := s.run.Stage
	if continued {
		name += "-again"
	}
	var prompt strings.Builder
	err = templates.ExecuteTemplate(&prompt, name+".md.tmpl", input)
	return prompt.String(), err
}

func lines(items []string) string { return flow.Clip(strings.Join(items, "\n"), 4*maxDetailBytes) }

// showChange returns the input for a prompt that shows the change from the base to tree.
func (s *step) showChange(ctx context.Context, tree string) (input promptInput, err error) {
	input.Diff, err = s.run.Diff(ctx, s.run.BaseTree, tree)
	if err == nil && input.Diff.Truncated {
		input.DiffFiles, err = s.run.SaveDiff(ctx, s.run.BaseTree, tree)
	}
	return input, err
}
