package flow

import "github.com/openswarm/openswarm/pkg/task"

// Repair is what a run is to mend in a pull request, whose head is then the run's
// base. All of its text comes from outside.
type Repair struct {
	// Merge, if set, has been made already: the base's files are its result.
	Merge    *Merge
	Failures []FailedCheck
	Comments []ReviewComment
	// Labels are the pull request's labels.
	Labels []string
	// Files are the paths that the pull request changes, as far as they are known.
	Files []string
	// Issue is the text of the task that opened the pull request. It is nil if OpenSwarm did not open it.
	Issue *task.Text
}

// PullEdits are changes to a pull request other than its code. An empty field changes nothing.
type PullEdits struct {
	Title        string   `json:"title,omitempty"`
	Description  string   `json:"description,omitempty"`
	AddLabels    []string `json:"addLabels,omitempty"`
	RemoveLabels []string `json:"removeLabels,omitempty"`
}

// Any reports whether there is anything to change.
func (e PullEdits) Any() bool {
	return e.Title != "" || e.Description != "" || len(e.AddLabels)+len(e.RemoveLabels) > 0
}

// Merge brings the branch that a pull request targets into it.
type Merge struct {
	Branch string `json:"branch"`
	// Conflicts are the paths that git could not merge. Most of them hold markers.
	Conflicts []string `json:"conflicts,omitempty"`
	// Report is git's account of them. Ours and Theirs have the messages of the commits
	// that touched them, in the pull request and in Branch.
	Report string `json:"report,omitempty"`
	Ours   string `json:"ours,omitempty"`
	Theirs string `json:"theirs,omitempty"`
}

// FailedCheck is a check that is red on the head.
type FailedCheck struct {
	Name string `json:"name"`
	// Step is empty if it is not known.
	Step string `json:"step,omitempty"`
	URL  string `json:"url,omitempty"`
	// Output is the part of the log that holds the failure, or else what the check says of itself.
	Output string `json:"output,omitempty"`
}

// ReviewComment is a remark by someone who may ask for changes.
type ReviewComment struct {
	Author string `json:"author"`
	Body   string `json:"body"`
	// Place is a path, with a line where one is known, and Context what the remark is about.
	// Both are empty for a comment on the pull request as a whole.
	Place   string `json:"place,omitempty"`
	Context string `json:"context,omitempty"`
	// Earlier is the end of what has been said in its thread.
	Earlier string `json:"earlier,omitempty"`
}
