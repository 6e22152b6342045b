package flow

import (
	"slices"
	"strings"

	"github.com/openswarm/openswarm/pkg/task"
)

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
	// GoneTestFiles are the paths in TestFiles that the change deletes, or moves away.
	GoneTestFiles []string
}

// Finding is one thing about one file. It never quotes a credential.
type Finding struct {
	Path string `json:"path"`
	// Text goes on from Path as a sentence.
	Text string `json:"text"`
}

func (f Finding) String() string { return f.Path + " " + f.Text }

// LeftOut is what is in the worktree but not in its snapshot, apart from build output and dependencies.
type LeftOut struct {
	// Files are source files that git ignores, and all that it cannot read or store.
	Files []Finding `json:"files,omitempty"`
	// EmptyFolders are the empty folders that no rule ignores. Git stores no empty folder.
	EmptyFolders []string `json:"emptyFolders,omitempty"`
}

// HasNews reports whether l has a file that earlier lacks.
func (l LeftOut) HasNews(earlier LeftOut) bool {
	return slices.ContainsFunc(l.Files, func(file Finding) bool { return !slices.Contains(earlier.Files, file) })
}

// String has a line for each file and folder. It is empty if there is none.
func (l LeftOut) String() string {
	var lines []string
	for _, file := range l.Files {
		lines = append(lines, file.String())
	}
	for _, folder := range l.EmptyFolders {
		lines = append(lines, folder+" is an empty folder, which git does not store")
	}
	return strings.Join(lines, "\n")
}
