package eval

import (
	"slices"
	"time"

	"github.com/openswarm/openswarm/pkg/agent"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

// Record is what has been noted of one replay. It is stored.
type Record struct {
	// BeganAt is the end of the setup, which every arm has alike. EndedAt is when the agents and gates were done.
	BeganAt time.Time `json:"beganAt,omitzero"`
	EndedAt time.Time `json:"endedAt,omitzero"`
	// SentBackBy has the gate for each time that one sent the work back.
	SentBackBy []string `json:"sentBackBy,omitempty"`
	// HeldBy is empty for work that was handed in. Otherwise it is a gate, or [TheAgent], and Why is the task's reason.
	HeldBy string      `json:"heldBy,omitempty"`
	Why    task.Reason `json:"why,omitzero"`
	// Graded says that the hidden tests have run, and Failed has what failed.
	Graded bool     `json:"graded,omitempty"`
	Failed []string `json:"failed,omitempty"`
}

// TheAgent holds work back by asking, giving up or changing nothing.
const TheAgent = "the agent"

// Outcome is how a replay counts.
type Outcome string

// The outcomes. One that is Unjudged says nothing of its arm, and is in no figure.
const (
	Resolved Outcome = "resolved"
	Wrong    Outcome = "wrong"
	HeldBack Outcome = "held_back"
	Unjudged Outcome = "unjudged"
	Pending  Outcome = "pending"
)

// Slot is a place in an eval, for which a replay is made. Repeat counts from 1.
type Slot struct {
	Case   string `json:"case"`
	Arm    string `json:"arm"`
	Repeat int    `json:"repeat"`
}

// Replay is one try of one arm at one case.
type Replay struct {
	Slot
	// Task is the id of the task, which has its diff and its log.
	Task    string  `json:"task"`
	Outcome Outcome `json:"outcome"`
	// Detail has the hidden tests that failed, or else the task's reason.
	Detail     string   `json:"detail,omitempty"`
	HeldBy     string   `json:"heldBy,omitempty"`
	SentBackBy []string `json:"sentBackBy,omitempty"`
	// WasRight says that work which was held back passes the hidden tests.
	WasRight bool        `json:"wasRight,omitempty"`
	Usage    agent.Usage `json:"usage"`
	Seconds  float64     `json:"seconds"`
	// Code is the task's reason code, if it has one.
	Code task.ReasonCode `json:"reasonCode,omitempty"`
}

// heldOutsideTheFlow has what holds work back, by the reasons for which the engine itself ends a replay.
var heldOutsideTheFlow = map[task.ReasonCode]string{
	task.ReasonTaskBudget: "the task's budget", task.ReasonProtectedPath: flow.GateGuards,
	task.ReasonPublishDenied:  flow.GateGuards,
	task.ReasonSubtaskStopped: "a subtask",
}

// ReplayOf returns how a replay counts, by its task and its record.
func ReplayOf(slot Slot, t task.Task, record Record, usage agent.Usage) Replay {
	r := Replay{Slot: slot, Task: t.ID, Code: t.Code, Detail: t.Text, SentBackBy: record.SentBackBy, Usage: usage}
	ended := record.EndedAt
	switch {
	case !t.Status.Ended():
		r.Outcome = Pending
	case record.Graded && record.HeldBy != "":
		r.Outcome, r.HeldBy, r.WasRight = HeldBack, record.HeldBy, len(record.Failed) == 0
	case record.Graded && len(record.Failed) == 0:
		r.Outcome = Resolved
	case record.Graded:
		r.Outcome, r.Detail = Wrong, "Failed: "+List(record.Failed)
	case heldOutsideTheFlow[t.Code] != "":
		r.Outcome, r.HeldBy, ended = HeldBack, heldOutsideTheFlow[t.Code], t.UpdatedAt
	default:
		r.Outcome = Unjudged
	}
	if r.IsJudged() && !record.BeganAt.IsZero() {
		r.Seconds = ended.Sub(record.BeganAt).Seconds()
	}
	return r
}

// IsJudged reports whether the replay counts in its arm's figures.
func (r Replay) IsJudged() bool {
	return slices.Contains([]Outcome{Resolved, Wrong, HeldBack}, r.Outcome)
}

// WasCutShort reports whether the replay would have been judged, had its eval gone on.
func (r Replay) WasCutShort() bool {
	return r.Outcome == Pending || r.Code == task.ReasonCancelled || r.Code == task.ReasonEvalBudget
}
