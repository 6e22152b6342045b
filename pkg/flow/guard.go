package flow

import "github.com/openswarm/openswarm/pkg/task"

// GuardRequest asks the guards about the change from the base to Tree.
type GuardRequest struct {
	Tree string
	// TestCommand, if set, lets them see a change to the script that it runs.
	TestCommand string
}

// Findings are what the guards make of a change.
type Findings struct {
	// Refused is what can never be published, such as a credential. Have it mended
	// before anyone else sees the diff.
	Refused []Finding
	// Hold has a Code if the change needs a person's consent, which they give by
	// resuming the task. End the stage with [Ask] and this reason, and then ask again.
	Hold task.Reason
	// Noted is what a reviewer should look at. Publish lists it in the pull request.
	Noted []Finding

	// TestFiles are the changed paths that belong to the tests, their data included.
	// NewTests names the tests that they have gained.
	TestFiles, NewTests []string
	// GoneTestFiles are those of TestFiles that the change deletes, or moves away.
	GoneTestFiles []string
}

// Finding is one thing about one file. It never quotes a credential.
type Finding struct {
	Path string
	// Text goes on from Path as a sentence.
	Text string
}

func (f Finding) String() string { return f.Path + " " + f.Text }
