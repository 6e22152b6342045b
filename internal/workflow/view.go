package workflow

import (
	"encoding/json"
	"slices"

	"github.com/openswarm/openswarm/internal/lazyregexp"
	"github.com/openswarm/openswarm/pkg/task"
)

// Standing is the status of a step or a story.
type Standing string

// The standings.
const (
	Pending Standing = "pending"
	Running Standing = "running"
	// Waiting is for what is next in a task that is not running.
	Waiting Standing = "waiting"
	Done    Standing = "done"
	Failed  Standing = "failed"
)

// retried matches the summary of a stage that [stage.retry] has ended. What an agent said comes after a semicolon.
var retried = lazyregexp.New(`^[^;]* \(retry \d+ of \d+\): `)

// IsSetback reports whether a stage's summary says that work is to be done again.
func IsSetback(summary string) bool { return retried().MatchString(summary) }

// Progress is how far a workflow's run has come. Its JSON form is what commands print.
type Progress struct {
	Steps   []StepProgress  `json:"steps"`
	Stories []StoryProgress `json:"stories"`
	// Result is the latest output that counted.
	Result string `json:"result"`
}

// StepProgress is how far one step has come.
type StepProgress struct {
	ID       string   `json:"id"`
	Agent    string   `json:"agent,omitempty"`
	Status   Standing `json:"status"`
	Attempts int      `json:"attempts"`
}

// StoryProgress is how far one story has come.
type StoryProgress struct {
	ID     string   `json:"id"`
	Title  string   `json:"title"`
	Status Standing `json:"status"`
	// Feedback is what it was last sent back for.
	Feedback string `json:"feedback,omitempty"`
}

// ProgressOf reads the stored state of a task's flow. There are no steps before its run has begun.
func ProgressOf(t task.Task, stored json.RawMessage) (Progress, error) {
	var s state
	err := s.decode(stored)
	now := Waiting
	if t.Status == task.Running {
		now = Running
	} else if s.Stopped && (t.Status == task.Failed || t.Status == task.NeedsInput) {
		now = Failed
	}

	p := Progress{Steps: []StepProgress{}, Stories: []StoryProgress{}, Result: s.Result}
	for i, step := range s.Steps {
		shown := StepProgress{ID: step.ID, Agent: step.Agent, Status: Pending, Attempts: step.Attempts}
		runsAt := i
		if step.Verifies != "" && !s.Rechecking {
			runsAt = slices.IndexFunc(s.Steps, func(loop standing) bool { return loop.ID == step.Verifies })
		}
		switch {
		case runsAt == s.At && (runsAt == i || s.Verifying):
			shown.Status = now
		case runsAt < s.At || s.Rechecking:
			shown.Status = Done
		}
		p.Steps = append(p.Steps, shown)
	}
	for _, story := range s.Stories {
		shown := StoryProgress{ID: story.ID, Title: story.Title, Status: Pending, Feedback: story.Feedback}
		if story.Done {
			shown.Status, shown.Feedback = Done, ""
		} else if story.ID == s.pending().ID && s.At < len(s.Steps) && s.Steps[s.At].IsLoop {
			shown.Status = now
		}
		p.Stories = append(p.Stories, shown)
	}
	return p, err
}

// Track returns the stages of a run in their order.
func (p Progress) Track() []string {
	track := []string{stageBegin}
	for _, step := range p.Steps {
		track = append(track, stageOf(step.ID))
	}
	return append(track, stageGates, stagePublish)
}
