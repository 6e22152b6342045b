package store

import "github.com/openswarm/openswarm/internal/config"

// Gates are what a task's work must pass. They are kept with the task, so that no reload weakens them.
type Gates struct {
	// RunID is the run for which the commands were chosen. It is 0 if they are to be chosen again.
	RunID int64 `json:"runId,omitempty"`
	// Configured is what the config said of the project's recipe, without secrets, and
	// Adopted what a person had accepted. The rest of the recipe comes from the base commit.
	Configured config.Recipe `json:"configured,omitzero"`
	Adopted    config.Recipe `json:"adopted,omitzero"`

	// Tester and Reviewer say that those roles are on.
	Tester   bool `json:"tester,omitempty"`
	Reviewer bool `json:"reviewer,omitempty"`
	// Proof and ProtectedPaths are as in a project's config.
	Proof          string   `json:"proof,omitempty"`
	ProtectedPaths []string `json:"protectedPaths,omitempty"`
}
