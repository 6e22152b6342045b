// Package flow is the contract between the engine and the state machines that
// it drives. A flow only answers "given this state, do the next stage"; the
// engine stores the answer, and applies limits, timeouts and crash recovery.
package flow

import (
	"context"
	"encoding/json"
	"fmt"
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
	// Return errors from the tools in run as they are, unless they are the work's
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
	// Moved says that finished work has just been moved onto this base,
	// since the previous base was taken out of its branch. It is set until the next outcome is stored.
	Moved bool
	// Tests say how the run's work is tested. A reload can turn them on, but cannot change them otherwise.
	Tests Tests
	// Repair is set if the run mends a pull request.
	Repair *Repair
	// FollowUp is set if the task goes on from one that has succeeded.
	FollowUp *FollowUp

	// Submission is set if the files are a person's. They are to be judged as they are, and no agent may edit them.
	Submission *Submission

	// Parent is set for a subtask: it is the text of the whole task.
	Parent *task.Text
	// Conflict is set once the work has been merged onto a base with which it conflicts.
	// That base is the work of other subtasks, or a branch that was force-pushed.
	// The merge left conflict markers in the files.
	Conflict *Merge
	// Parts are the task's subtasks, once the files have all of their work.
	Parts []Part

	Tools
}

// Tools are the ways in which a stage acts. They work on the task's worktree, unless they say otherwise.
type Tools struct {
	// CallAgent makes one agent call.
	// If the call is ReadOnly or NoEdits, its changes to the files that git does not ignore are undone.
	CallAgent func(ctx context.Context, call AgentCall) (agent.Result, error)
	// RunCommand runs a shell command. What it leaves behind stays out of snapshots.
	RunCommand func(ctx context.Context, cmd Command) (CommandResult, error)
	// SetUp runs the project's setup, unless what it made for this base is still there. If it fails
	// on files that an agent has changed, that is no error: the agent can mend it, and the gates will say so.
	SetUp func(ctx context.Context) error
	// Format runs the project's formatters, and keeps their edits to the files that the work changes.
	// It returns a line for reports on each formatter that had to be skipped.
	Format func(ctx context.Context) ([]task.Check, error)
	// CheckGate and TestGate put a tree through the checks or the tests, in a clean checkout. If it
	// passes, the engine records that with the stage's outcome. No flow can do so itself.
	CheckGate, TestGate func(ctx context.Context, tree string) (GateResult, error)
	// RunTests runs the suites that concern the given paths on a tree, once and in a clean checkout,
	// and records nothing. It returns the first failure, with the output of all the suites.
	RunTests func(ctx context.Context, tree string, paths []string) (CommandResult, error)
	// InCleanCheckout calls use, during which CallAgent and RunCommand work in a clean checkout.
	// If the setup fails there, it returns that result instead.
	InCleanCheckout func(ctx context.Context, checkout CleanCheckout, use func() error) (CommandResult, error)
	// LeftOut returns what the last snapshot lacks, though its author may take it for part of the work.
	LeftOut func(ctx context.Context) (LeftOut, error)
	// Snapshot stores the worktree's files and returns the id of their git tree.
	Snapshot func(ctx context.Context) (string, error)
	// Restore replaces the worktree's files with the files of tree.
	Restore func(ctx context.Context, tree string) error
	// Diff compares two trees.
	Diff func(ctx context.Context, from, to string) (Diff, error)
	// SaveDiff writes all of a diff to files, which the stage's agents can read.
	SaveDiff func(ctx context.Context, from, to string) (DiffFiles, error)
	// Graft returns the base's tree, with the given paths as they are in tree.
	Graft func(ctx context.Context, tree string, paths []string) (string, error)
	// Impact returns the base's files that the task's text concerns, and Reach returns what depends on the given files.
	// Both only help, so they are zero if that cannot be told.
	Impact func(ctx context.Context) Impact
	Reach  func(ctx context.Context, paths []string) Impact
	// Related returns other work that may do what the task asks, likeliest first. It too only helps.
	Related func(ctx context.Context) []RelatedWork
	// Conventions returns how the repository's contributors word their commits and pull requests.
	Conventions func(ctx context.Context) (Conventions, error)
	// Guard looks a change over. Call it before any gate.
	Guard func(ctx context.Context, tree string) (Findings, error)
	// Publish turns a tree into a branch, and a pull request where it can. It is
	// safe to repeat, and refuses a tree that lacks a gate which the engine requires, or
	// that Guard refuses or holds. In a repair it adds a commit to the pull request,
	// unless there is neither a change nor a merge, and answers the comments. A subtask's
	// work is merged into its parent's instead; after a conflict, the run begins again.
	Publish func(ctx context.Context, p Publication) error
}

// AgentCall is a request for the runtime named Adapter. The engine fills in
// the request's TaskID, Dir and Log.
type AgentCall struct {
	Adapter string
	// WithServices runs the project's services for the length of the call.
	WithServices bool
	// WithLessons adds to the prompt the project's lessons that fit the files at hand. Those are the files that the
	// task's text concerns, those that the work has changed, and any in Files.
	WithLessons bool
	Files       []string
	// Verbatim adds neither the project's instructions nor any note of the engine's to the prompt.
	Verbatim bool
	agent.Request
}

// Command is a shell command of a workflow.
type Command struct {
	Script string
	// Env has further variables, each as NAME=value.
	Env []string
	// Timeout bounds the command, and Silence the time without output.
	Timeout, Silence time.Duration
}

// CommandResult is how a command ended.
type CommandResult struct {
	// Script is the command, without secrets. InSetup says that it was the project's setup.
	Script  string
	InSetup bool
	// Failure is empty if the command exited 0, and else says how it ended.
	Failure string
	// ExitStatus is -1 if the command was stopped.
	// If one of its services never got ready, it is the status that a missing program would give.
	ExitStatus int
	// OverLimit says that the command was stopped by one of sandbox.limits, which Failure names.
	OverLimit bool
	// Output is standard output and error together; long output has its middle cut out.
	Output string
	// Network is what the sandbox saw of a command that failed.
	Network NetworkTrouble `json:"-"`
}

// NetworkTrouble is why a command could not reach a host, or zero.
type NetworkTrouble int

// The kinds of trouble.
const (
	// HostClosed says that the sandbox or the user's proxy refused the command a host,
	// or that the command has no network.
	HostClosed NetworkTrouble = iota + 1
	// HostDown says that a host which is open to the command did not answer.
	HostDown
)

// Headline says in a line how a command has failed.
func (r CommandResult) Headline() string { return fmt.Sprintf("`%s` failed (%s)", r.Script, r.Failure) }

// Diff is the difference between two trees, as git sees it.
type Diff struct {
	// Paths lists every changed path; a rename is its two paths.
	Paths []string
	// Patch lacks its middle if Truncated.
	Patch     string
	Truncated bool
}

// DiffFiles are the paths of two files that together hold a diff.
type DiffFiles struct {
	// Patch has git's patch, and Paths a line for each changed path.
	Patch, Paths string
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
