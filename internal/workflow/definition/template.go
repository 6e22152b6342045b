package definition

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// StoriesKey begins the stories in a step's output.
const StoriesKey = "STORIES_JSON"

// The variables that OpenSwarm sets. No output and no context can replace them.
const (
	Task               = "task"
	PrevOutput         = "prev_output"
	RunID              = "run_id"
	Repo               = "repo"
	BaseBranch         = "base_branch"
	Progress           = "progress"
	VerifyFeedback     = "verify_feedback"
	HasFrontendChanges = "has_frontend_changes"

	CurrentStory      = "current_story"
	CurrentStoryID    = "current_story_id"
	CurrentStoryTitle = "current_story_title"
	CompletedStories  = "completed_stories"
	StoriesRemaining  = "stories_remaining"
)

var (
	storyVariables = []string{CurrentStory, CurrentStoryID, CurrentStoryTitle, CompletedStories, StoriesRemaining}
	placeholder    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{\{\w+(\.\w+)*\}\}`) })
)

// builtIns lists the variables that OpenSwarm sets.
func builtIns() []string {
	return append([]string{Task, PrevOutput, RunID, Repo, BaseBranch, Progress, VerifyFeedback, HasFrontendChanges},
		storyVariables...)
}

// IsBuiltIn reports whether name, in any letter case, is a variable that OpenSwarm sets.
func IsBuiltIn(name string) bool { return slices.Contains(builtIns(), strings.ToLower(name)) }

// Fill replaces a template's placeholders, in one pass, with the last of the variables
// that has the name: as it is written, or else in lower case.
func Fill(template string, variables []Variable) string {
	return placeholder().ReplaceAllStringFunc(template, func(match string) string {
		name := strings.Trim(match, "{}")
		if value, ok := lookUp(variables, name); ok {
			return value
		}
		return "[missing: " + name + "]"
	})
}

func lookUp(variables []Variable, name string) (string, bool) {
	for _, spelling := range []string{name, strings.ToLower(name)} {
		for _, variable := range slices.Backward(variables) {
			if variable.Name == spelling {
				return variable.Value, true
			}
		}
	}
	return "", false
}

// Uses reports whether a template has a placeholder for a built-in variable.
func Uses(template, name string) bool {
	return strings.Contains(strings.ToLower(template), "{{"+name+"}}")
}

// EnvName returns the name under which a command finds a variable. The prefix keeps
// an agent's output from setting PATH, or anything else that programs heed.
func EnvName(variable string) string {
	return "WORKFLOW_" + strings.Map(func(r rune) rune {
		if (r < 'A' || r > 'Z') && (r < '0' || r > '9') {
			return '_'
		}
		return r
	}, strings.ToUpper(variable))
}
