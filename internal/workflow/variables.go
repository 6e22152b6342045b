package workflow

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/openswarm/openswarm/internal/workflow/definition"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

// Linux refuses to start a program with a variable over 128 KiB, or with 2 MiB of them.
const (
	maxEnvValueBytes = 100 << 10
	maxEnvBytes      = 1 << 20
)

// variables returns the variables that the current step can use. A later variable overrides an earlier one of the
// same name. withDiff adds has_frontend_changes, which costs a look at the change.
func (s *stage) variables(ctx context.Context, withDiff bool) ([]definition.Variable, error) {
	variables := slices.Clone(s.Context)
	var earlier strings.Builder
	for _, of := range s.state.Outputs {
		variables = append(variables, of.Keys...)
		for _, key := range of.Keys {
			fmt.Fprintf(&earlier, "%s: %s\n", strings.ToUpper(key.Name), key.Value)
		}
	}
	set := func(name, value string) { variables = append(variables, definition.Variable{Name: name, Value: value}) }
	set(definition.Task, taskText(s.run.Text))
	set(definition.PrevOutput, strings.TrimSuffix(earlier.String(), "\n"))
	set(definition.RunID, s.RunID)
	set(definition.Repo, s.Env.Repo())
	set(definition.BaseBranch, s.Env.BaseBranch())
	set(definition.Progress, s.state.progress())
	set(definition.VerifyFeedback, s.feedback())
	s.state.describeStories(set)
	if !withDiff {
		return variables, nil
	}
	diff, err := s.run.Diff(ctx, s.state.BaseTree, s.state.tree())
	set(definition.HasFrontendChanges, strconv.FormatBool(slices.ContainsFunc(diff.Paths, isFrontend)))
	return variables, err
}

// feedback returns what the current step is being done again for, or "".
func (s *stage) feedback() string {
	if story := s.story(); story != nil && story.Feedback != "" {
		return story.Feedback
	}
	return s.state.Redo.Feedback
}

func taskText(text task.Text) string {
	parts := []string{text.Title, text.Body}
	if cut, wasCut := strings.CutSuffix(text.Title, "…"); wasCut &&
		strings.HasPrefix(strings.Join(strings.Fields(text.Body), " "), cut) {
		parts = parts[1:] // the title is only the body's beginning
	}
	parts = append(parts, text.Background.Parts()...)
	for _, comment := range text.CommentsForAgents() {
		parts = append(parts, comment.Author+" commented:\n"+comment.Body)
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n")
}

func (w *work) progress() string {
	var text string
	for _, note := range w.Notes {
		text = cmp.Or(text, strings.TrimSpace(note.Text))
	}
	return cmp.Or(text, "(no progress yet)")
}

// describeStories sets the variables about stories, or nothing before the first loop.
// After a loop, its last story stays the current story.
func (s *state) describeStories(set func(name, value string)) {
	if s.Story == "" {
		return
	}
	var completed []string
	for _, story := range s.Stories {
		if story.Done {
			completed = append(completed, "- "+story.ID+": "+story.Title)
		}
		if story.ID == s.Story {
			set(definition.CurrentStory, story.String())
			set(definition.CurrentStoryID, story.ID)
			set(definition.CurrentStoryTitle, story.Title)
		}
	}
	set(definition.CompletedStories, cmp.Or(strings.Join(completed, "\n"), "(none yet)"))
	set(definition.StoriesRemaining, strconv.Itoa(len(s.Stories)-len(completed)))
}

func isFrontend(file string) bool {
	if strings.Contains(file, ".test.") || strings.Contains(file, ".spec.") || strings.Contains(file, "__tests__/") {
		return false
	}
	folders := strings.Fields("public static assets components pages views styles")
	return slices.Contains(
		strings.Fields(".html .css .scss .less .jsx .tsx .vue .svelte"), strings.ToLower(path.Ext(file))) ||
		slices.ContainsFunc(strings.Split(path.Dir(file), "/"), func(folder string) bool {
			return slices.Contains(folders, folder)
		})
}

// environment hands variables to a command, the latest first for as long as there is room.
func environment(variables []definition.Variable) (env []string) {
	room, seen := maxEnvBytes, map[string]bool{}
	for _, variable := range slices.Backward(variables) {
		name := definition.EnvName(variable.Name)
		entry := name + "=" + flow.Clip(strings.ReplaceAll(variable.Value, "\x00", ""), maxEnvValueBytes)
		if !seen[name] && len(entry) <= room {
			env, room = append(env, entry), room-len(entry)
		}
		seen[name] = true
	}
	return env
}
