package flow

import (
	"encoding/json"

	"github.com/openswarm/openswarm/pkg/task"
)

// Outcome is how a stage ends. The engine stores all of it in one commit.
type Outcome struct {
	Kind OutcomeKind
	// Stage is where the run goes on after Next or Ask. An Ask without one ends
	// the run, and resuming the task starts another on a fresh base.
	Stage string
	// State is handed to the next stage. Give it a version: it outlives releases.
	State json.RawMessage
	// Reason is required for Ask, FailAttempt and FailTask.
	Reason task.Reason

	// Summary says in a line what the stage did or, for Done, what the task did.
	Summary string
	// Events are further facts to record. Only their Kind and Text are used.
	Events []task.Event
	// Passed lists the gates that passed in this stage.
	Passed []Gate
	// Checks, if any, replace the task's.
	Checks []task.Check
}

// OutcomeKind says what the engine does after a stage.
type OutcomeKind string

// The kinds of outcome.
const (
	Next        OutcomeKind = "next"
	Ask         OutcomeKind = "ask" // wait for a person
	Done        OutcomeKind = "done"
	FailAttempt OutcomeKind = "fail_attempt" // end the run at the cost of an attempt
	FailTask    OutcomeKind = "fail_task"    // give the task up for good
)

// Gate records that the check called Name passed Tree.
type Gate struct {
	Name, Tree string
}
