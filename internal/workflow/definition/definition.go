// Package definition reads a workflow.yml, in Antfarm's format, together with
// the files that it names. It also has the workflows that OpenSwarm ships.
package definition

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"
)

// format is the version of the stored form.
const format = 1

// Workflow is a checked workflow with all of its files. Its JSON form is stored.
type Workflow struct {
	Format      int    `json:"format"`
	ID          string `json:"id"`
	Name        string `json:"name,omitempty"`
	Description string `json:"description,omitempty"`
	// Context has the variables with which a run begins.
	Context []Variable `json:"context,omitempty"`
	// NotifyURL may hold a credential.
	NotifyURL string  `json:"notifyUrl,omitempty"`
	Agents    []Agent `json:"agents"`
	Steps     []Step  `json:"steps"`
}

// Variable is what a placeholder stands for.
type Variable struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Agent is a member of a workflow's team.
type Agent struct {
	ID   string `json:"id"`
	Name string `json:"name,omitempty"`
	Role Role   `json:"role"`
	// Adapter and Model are empty for the defaults.
	Adapter string        `json:"adapter,omitempty"`
	Model   string        `json:"model,omitempty"`
	Timeout time.Duration `json:"timeout"`
	// Files are the agent's persona, and its skills, each in a folder below skills/.
	Files []File `json:"files,omitempty"`
}

// File is one of an agent's files.
type File struct {
	// Path is clean, and stays inside the agent's folder.
	Path       string `json:"path"`
	Content    []byte `json:"content"`
	Executable bool   `json:"executable,omitempty"`
}

// Step is the work of an Agent, a command to Run, or only an Approval.
type Step struct {
	ID      string `json:"id"`
	Agent   string `json:"agent,omitempty"`
	Input   string `json:"input,omitempty"`
	Expects string `json:"expects,omitempty"`
	Run     string `json:"run,omitempty"`
	// Timeout, if set, bounds Run.
	Timeout time.Duration `json:"timeout,omitempty"`
	// Approval says that a person is asked before the step is done.
	Approval bool `json:"approval,omitempty"`

	// Loop says that the step is done once for each story. VerifyStep, if set, follows each time.
	Loop       bool   `json:"loop,omitempty"`
	VerifyStep string `json:"verifyStep,omitempty"`

	MaxRetries int    `json:"maxRetries"`
	RetryStep  string `json:"retryStep,omitempty"`
	EscalateTo string `json:"escalateTo,omitempty"`
}

// Encode returns the stored form.
func (w *Workflow) Encode() ([]byte, error) { return json.Marshal(w) }

// Decode reads the stored form.
func Decode(stored []byte) (*Workflow, error) {
	var w Workflow
	if err := json.Unmarshal(stored, &w); err != nil {
		return nil, fmt.Errorf("read a stored workflow: %w", err)
	}
	if w.Format > format {
		return nil, fmt.Errorf("the workflow %s was installed by a newer OpenSwarm; upgrade this one", w.ID)
	}
	return &w, nil
}

// AgentOf returns a step's agent, or the zero agent for a step that has none.
func (w *Workflow) AgentOf(step Step) Agent {
	if i := slices.IndexFunc(w.Agents, func(a Agent) bool { return a.ID == step.Agent }); i >= 0 {
		return w.Agents[i]
	}
	return Agent{}
}

// Index returns the place of the step with that id, or -1.
func (w *Workflow) Index(id string) int {
	return slices.IndexFunc(w.Steps, func(s Step) bool { return s.ID == id })
}

// LoopOf returns the place of the last loop that has the step as its VerifyStep, or -1.
// Such a step does not run in its own place.
func (w *Workflow) LoopOf(step Step) int {
	for i, loop := range slices.Backward(w.Steps) {
		if loop.VerifyStep == step.ID {
			return i
		}
	}
	return -1
}

// Verifies reports whether the step judges the work of others.
func (w *Workflow) Verifies(step Step) bool {
	return !step.Loop && (step.RetryStep != "" || w.LoopOf(step) >= 0)
}

// Gate returns the place of the step that must pass the work before it is published, or -1.
// Of the steps that verify, that is the last to run.
func (w *Workflow) Gate() int {
	for i, step := range slices.Backward(w.Steps) {
		if step.VerifyStep != "" {
			return w.Index(step.VerifyStep)
		} else if w.Verifies(step) && w.LoopOf(step) < 0 {
			return i
		}
	}
	return -1
}

// wording returns all that a step's agent is told, or its command.
func (w *Workflow) wording(step Step) string {
	return step.Input + "\n" + step.Run + "\n" + w.AgentOf(step).Persona()
}

// Mentions reports whether text is in any step's input, command or persona.
func (w *Workflow) Mentions(text string) bool {
	return slices.ContainsFunc(w.Steps, func(step Step) bool { return strings.Contains(w.wording(step), text) })
}

// Planner returns the place of the step that owes stories to the loop at the given place, or -1. That is the
// nearest step since the previous loop that asks for stories in its input, or else in its agent's persona.
func (w *Workflow) Planner(loop int) int {
	byPersona := -1
	for i := loop - 1; i >= 0 && !w.Steps[i].Loop; i-- {
		if step := w.Steps[i]; strings.Contains(step.Input+step.Run, StoriesKey) {
			return i
		} else if byPersona < 0 && strings.Contains(w.wording(step), StoriesKey) {
			byPersona = i
		}
	}
	return byPersona
}
