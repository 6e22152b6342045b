package task

import "time"

// Event is a stored fact. Every view and report is built from events.
type Event struct {
	// ID rises with the order in which events were stored.
	ID int64 `json:"id"`
	// TaskID is empty for an event about OpenSwarm as a whole.
	TaskID string    `json:"taskId,omitempty"`
	Kind   EventKind `json:"kind"`
	Time   time.Time `json:"time"`
	Stage  string    `json:"stage,omitempty"`
	// Text may quote issues, agents and logs: escape it wherever it is shown.
	Text string `json:"text,omitempty"`
	// Actions are what a person could do about the event when it happened.
	Actions []Action `json:"actions,omitempty"`
}

// Advised returns the event's text with its actions, as [WithAdvice] words them.
func (e Event) Advised() string { return WithAdvice(e.Text, e.Actions) }

// EventKind says what happened. Later releases add kinds, so skip unknown ones.
type EventKind string

// The kinds of event.
const (
	EventCreated           EventKind = "created"
	EventApprovalRequested EventKind = "approval_requested"
	EventApproved          EventKind = "approved"
	EventRejected          EventKind = "rejected"
	EventStarted           EventKind = "started" // the first run since the task was created or retried
	EventStageStarted      EventKind = "stage_started"
	EventStageFinished     EventKind = "stage_finished"
	EventFeedback          EventKind = "review_feedback"
	EventSplit             EventKind = "split"
	EventSubtaskDone       EventKind = "subtask_done"
	EventStuck             EventKind = "stuck"
	EventNote              EventKind = "note"
	EventSteered           EventKind = "steered"
	EventBudgetWarning     EventKind = "budget_warning"
	EventInterrupted       EventKind = "interrupted"
	EventWaiting           EventKind = "waiting"
	EventNeedsInput        EventKind = "needs_input"
	EventResumed           EventKind = "resumed"
	EventAttemptFailed     EventKind = "attempt_failed"
	EventSucceeded         EventKind = "succeeded"
	EventFailed            EventKind = "failed"
	EventCancelled         EventKind = "cancelled"
	EventRetried           EventKind = "retried"
	EventCIFailed          EventKind = "ci_failed"
	EventCIRecovered       EventKind = "ci_recovered"
	EventRepaired          EventKind = "repaired"
	EventCommented         EventKind = "commented" // on a pull request
	EventMerged            EventKind = "pr_merged"
	EventClosed            EventKind = "pr_closed" // without a merge
	EventReverted          EventKind = "pr_reverted"
	EventNotified          EventKind = "notified" // an operation's agent has a message for the user
	EventDigest            EventKind = "digest"
	EventAlert             EventKind = "alert" // a service or runtime needs attention

	// EventPublicationChecked says what is left on a code host by a task
	// that was given up while it was being published.
	EventPublicationChecked EventKind = "publication_checked"
	// EventLeftOut names the attachments that a task's agents do not get, and says why.
	EventLeftOut EventKind = "attachment_left_out"
	// EventCommentHeld shows comments on the task's issue that reach no agent until they are approved.
	EventCommentHeld EventKind = "comment_held"
	// EventReplied is what OpenSwarm says on the task's issue about something that a person has done there.
	EventReplied EventKind = "replied"
	// EventLessonProposed shows a lesson that takes effect once a person accepts it.
	EventLessonProposed EventKind = "lesson_proposed"
)
