package task

import (
	"strconv"
	"strings"
)

// Action is something that a person can do about a [Reason]. Each face words it in its own way: as a command, or as a
// button.
type Action struct {
	Verb Verb `json:"action"`
	// Target is what the verb acts on: a task's id, a project's name, a pull request or a lesson.
	// It is empty for a switch.
	Target string `json:"target,omitempty"`
	// Purpose completes "To …", as in "grant one more budget".
	Purpose string `json:"purpose"`
	// TakesText says that the action needs a person's words. Without it, the action is meant to have none.
	TakesText bool `json:"takesText,omitempty"`
	// Question, if set, is the [Task.Question] that the action answers.
	Question int `json:"question,omitempty"`
}

// Verb names an action, by the words of its command.
type Verb string

// The verbs. They are stored, so they never change.
const (
	Approve    Verb = "approve"
	Reject     Verb = "reject"
	Cancel     Verb = "cancel"
	Retry      Verb = "retry"
	Resume     Verb = "resume"
	Steer      Verb = "steer"
	FollowUp   Verb = "followup"
	Checkout   Verb = "checkout"
	Submit     Verb = "submit"
	ShowDiff   Verb = "diff"
	ShowLogs   Verb = "logs"
	ListPulls  Verb = "pr list"
	FixPull    Verb = "pr fix"
	StartAuto  Verb = "auto start"
	ResumeAuto Verb = "auto resume"
	TurboOn    Verb = "turbo on"
	Reload     Verb = "reload"
	Restart    Verb = "restart"

	AcceptLesson Verb = "lessons accept"
	RemoveLesson Verb = "lessons remove"
)

// To returns the action that applies the verb to target.
func (v Verb) To(purpose, target string) Action {
	return Action{Verb: v, Target: target, Purpose: purpose}
}

// WithText returns the action as one that needs a person's words.
func (a Action) WithText() Action {
	a.TakesText = true
	return a
}

// Command returns the action as it is typed, without the prefix of a terminal or a chat.
func (a Action) Command() string {
	command := strings.TrimSpace(string(a.Verb) + " " + a.Target)
	if a.Question != 0 {
		command += " --question " + strconv.Itoa(a.Question)
	}
	if a.TakesText {
		command += ` "…"`
	}
	return command
}

// Advice words the action as one line, with the command as it is typed after prefix.
func (a Action) Advice(prefix string) string {
	return "To " + a.Purpose + ": `" + prefix + a.Command() + "`"
}

// WithAdvice returns text, and below it a line for each action. It is the wording for a terminal, and for any place
// that has no wording of its own.
func WithAdvice(text string, actions []Action) string {
	for _, action := range actions {
		text += "\n" + action.Advice("")
	}
	return strings.TrimSpace(text)
}
