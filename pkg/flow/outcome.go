package flow

import (
	"encoding/json"

	"github.com/openswarm/openswarm/pkg/task"
)

// Outcome is how a stage ends. The engine stores all of it in one commit.
type Outcome struct {
	Kind OutcomeKind
	// Stage is where the run goes on after Next, Spawn or Ask.
	// An Ask without a Stage ends the run, and resuming the task starts another run on a fresh base.
	Stage string
	// State is handed to the next stage. Give it a version: it outlives releases.
	State json.RawMessage
	// Reason is required for Ask, FailAttempt and FailTask.
	Reason task.Reason
	// Subtasks are required for Spawn. A task can spawn once, and a subtask never.
	Subtasks []Subtask

	// Summary says in a line what the stage did or, for Done, what the task did.
	Summary string
	// Events are further facts to record. Only their Kind and Text are used.
	Events []task.Event
	// Passed lists the gates that the stage's agent or command has passed. The tests are not the flow's to list.
	Passed []Gate
	// FailedGate is the gate that the work has failed in this stage, if any.
	FailedGate string
	// Checks, if any, replace the task's checks.
	Checks []task.Check
}

// OutcomeKind says what the engine does after a stage.
type OutcomeKind string

// The kinds of outcome.
const (
	Next        OutcomeKind = "next"
	Ask         OutcomeKind = "ask"   // wait for a person
	Spawn       OutcomeKind = "spawn" // wait until subtasks have changed the files
	Done        OutcomeKind = "done"
	FailAttempt OutcomeKind = "fail_attempt" // end the run at the cost of an attempt
	FailTask    OutcomeKind = "fail_task"    // give the task up for good
)

// Subtask is a part of a task. It follows the same flow, in a worktree of its own.
type Subtask struct {
	Text task.Text
	// After has the indexes of the earlier subtasks whose work it starts from.
	After []int
	// State is what its first stage gets.
	State json.RawMessage
}

// Part is a subtask that has succeeded.
type Part struct {
	Title, Summary string
	// State is what its last stage returned.
	State json.RawMessage
}
