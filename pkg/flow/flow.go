// Package flow is the contract between the engine and the state machines that
// it drives. A flow only answers "given this state, do the next stage"; the
// engine stores the answer, and applies limits, timeouts and crash recovery.
package flow

import (
	"context"
	"encoding/json"
	"time"

	"github.com/openswarm/openswarm/pkg/agent"
	"github.com/openswarm/openswarm/pkg/task"
)

// Flow is a state machine that a run follows.
type Flow interface {
	// First names the stage with which every run begins.
	First() string

	// Step does run.Stage. It is called again for the same stage if the process
	// dies before the outcome is stored, so it must be safe to repeat.
	//
	// Return errors from the means in run as they are, unless they are the work's
	// own failure. The engine then holds the run at this stage, at no cost in attempts.
	Step(ctx context.Context, run Run) (Outcome, error)
}

// Run is what a flow gets for one stage.
type Run struct {
	TaskID string
	Text   task.Text

	Stage string
	// State is what the last stage returned, also over the task's runs. It is
	// empty before the first stage.
	State json.RawMessage
	// Answer is what a person said when resuming the task. It is set until the
	// next outcome is stored.
	Answer string
	// Steering is what people have said unasked since the last outcome was stored.
	// Publish refuses to go ahead while there is more, and the stage is then repeated.
	Steering []string

	// BaseCommit is the commit on which the work builds, and BaseTree its tree.
	BaseCommit, BaseTree string
	// Repair is set if the run mends a pull request.
	Repair *Repair

	// Parent is set for a subtask: it is the text of the whole task.
	Parent *task.Text
	// Conflict is set once a subtask's work has been merged with that of others which
	// it conflicts with. The base has theirs, and the files had markers at first.
	Conflict *Merge
	// Parts are the task's subtasks, once the files have all of their work.
	Parts []Part

	Means
}

// Means are the ways in which a stage acts. They all work on the task's worktree.
type Means struct {
	// CallAgent makes one agent call. What one that is ReadOnly or NoEdits does to
	// the files that git does not ignore is undone.
	CallAgent func(ctx context.Context, call AgentCall) (agent.Result, error)
	// RunCommand runs a shell command. What it leaves behind stays out of snapshots.
	RunCommand func(ctx context.Context, cmd Command) (CommandResult, error)
	// NeedsSetup reports whether the worktree's files have been checked out anew
	// since a command last ran with KeepNewFiles, so that what it made is gone.
	NeedsSetup func() bool
	// Snapshot stores the worktree's files and returns the id of their git tree.
	Snapshot func(ctx context.Context) (string, error)
	// Restore makes the worktree's files those of tree.
	Restore func(ctx context.Context, tree string) error
	// Diff compares two trees.
	Diff func(ctx context.Context, from, to string) (Diff, error)
	// Graft returns the base's tree, with the given paths as they are in tree.
	Graft func(ctx context.Context, tree string, paths []string) (string, error)
	// Impact returns the base's files that the task's text concerns, and Reach what
	// depends on the given ones. Both only help, so they are zero if that cannot be told.
	Impact func(ctx context.Context) Impact
	Reach  func(ctx context.Context, paths []string) Impact
	// Guard looks a change over. Call it before any gate.
	Guard func(ctx context.Context, req GuardRequest) (Findings, error)
	// ReadBase returns a file of the base commit, or an error that is
	// [io/fs.ErrNotExist]. Only files in the repository's root can be read.
	ReadBase func(ctx context.Context, name string) ([]byte, error)
	// Publish turns a tree into a branch, and a pull request where it can. It is
	// safe to repeat, and refuses a tree that has not passed the named gates, or
	// that Guard refuses or holds. In a repair it adds a commit to the pull request,
	// unless there is neither a change nor a merge, and answers the comments. A subtask's
	// work is merged into its parent's instead; after a conflict, the run begins again.
	Publish func(ctx context.Context, p Publication) error
}

// AgentCall is a request for the runtime named Adapter. The engine fills in
// the request's TaskID, Dir and Log.
type AgentCall struct {
	Adapter string
	agent.Request
}

// Command is a shell command of the project.
type Command struct {
	Script string
	// Env has further variables, each as NAME=value.
	Env []string
	// Tree, if set, is what the worktree holds while the command runs. Ignored
	// files are out of sight then, but for those of setup and installed dependencies.
	Tree string
	// KeepNewFiles leaves the files that the command creates in the worktree, as
	// a setup command needs. Otherwise they are removed, unless git ignores them.
	KeepNewFiles bool
	// Timeout bounds the command, and Silence the time without output.
	Timeout, Silence time.Duration
}

// CommandResult is how a command ended.
type CommandResult struct {
	// Failure is empty if the command exited 0, and else says how it ended.
	Failure string
	// Output is standard output and error together; a long one lacks its middle.
	Output string
}

// Diff is the difference between two trees, as git sees it.
type Diff struct {
	// Paths lists every changed path; a rename is its two paths.
	Paths []string
	// Patch lacks its middle if Truncated.
	Patch     string
	Truncated bool
}

// Impact is what the Code Registry knows of some files. Each list has the most telling first.
type Impact struct {
	// Dependents import Files, directly or not, and Tests reach them.
	Files, Dependents, Tests []string
	// Scope is small, medium or large.
	Scope string
	// State describes the registry, and anything notable in Files.
	State string
}

// Publication is finished work.
type Publication struct {
	Tree string
	// Gates must each have passed Tree in an earlier stage's outcome.
	Gates []string
	// TestCommand is as in [GuardRequest].
	TestCommand string
	// Summary and Checks describe the work in its pull request.
	Summary string
	Checks  []task.Check
	// Title, if set, replaces the task's there, and Remarks get a section of their own.
	Title   string
	Remarks []string
	// Commits, if there are several, are the way to Tree, which the last one has. One that
	// the guards would not let through is folded into the next.
	Commits []Commit
	// Replies answer the comments of a repair, in their order. Summary stands in for an empty one.
	Replies []string
}

// Commit is the work as of some point, with a line that says what it adds.
type Commit struct {
	Tree    string `json:"tree"`
	Subject string `json:"subject"`
}
